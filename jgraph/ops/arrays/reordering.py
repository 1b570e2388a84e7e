"""Ops that permute axes, or the elements along them."""

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Operand, Operation, Output, Trait, adding_ops, apply, define, gradient, types
from jgraph.ops.arrays.shape_arithmetic import checked_axes, one_per_axis, require_early, unrolled_loop
from jgraph.ops.row_partitions import counts_of
from jgraph.program import INDICES, Value, dtypes, prims as p

__all__ = ["invert_permutation", "reverse", "reverse_sequence", "roll", "transpose"]

_PERMUTED = "x: T, perm: Tperm -> y: T"

define("Transpose", _PERMUTED, Tperm=INDEX, traits=Trait.CANNOT_FAIL)(p.transpose)
define("ConjugateTranspose", _PERMUTED, Tperm=INDEX)(lambda x, perm: p.conjugate(p.transpose(x, perm)))


@gradient("Transpose ConjugateTranspose")
def _transpose_gradient(op: Operation, grad: Output) -> list[Output]:
    perm = op.inputs[1]
    from_front = apply("FloorMod", perm, apply("Size", perm, out_type=perm.dtype))
    return [apply(op.type, grad, invert_permutation(from_front))]


def transpose(a: Operand, perm: Operand | None = None, *, conjugate: bool = False, name: str | None = None) -> Output:
    """Axis k of the result is axis `perm[k]` of `a`. Without `perm`, the axes are reversed."""
    with adding_ops(a, perm):
        if perm is None:
            perm = apply("Range", apply("Rank", a) - 1, -1, -1)
        return apply("ConjugateTranspose" if conjugate else "Transpose", a, perm, name=name)


@define("InvertPermutation", "x: T -> y: T", T=INDEX)
def _invert_permutation(x: Value) -> Value:
    order = p.argsort(p.expect_rank(x, 1, "a permutation"), descending=False)
    is_permutation = p.equal(p.long(p.gather(x, order)), p.iota(p.size(x)))
    require_early(is_permutation, "{} is not a permutation: it must hold each number from 0 up to its length once.", x)
    return p.cast(order, x.dtype)


def invert_permutation(x: Operand, *, name: str | None = None) -> Output:
    """The permutation that undoes `x`."""
    return apply("InvertPermutation", x, name=name)


@define("Reverse", "tensor: T, dims: bool -> output: T")
def _reverse_flagged(x: Value, flags: Value) -> Value:
    x, flags = one_per_axis(x, flags, "the flags")
    unused = p.filled(p.rank(x), 0)
    flipped = p.strided_slice(x, unused, unused, 1 - 2 * flags, masks=(~0, ~0, 0, 0, 0))
    return flipped if flipped.shape == x.shape else p.same_shape(flipped, x, "the result")


@define("ReverseV2", "tensor: T, axis: Tidx -> output: T", Tidx=INDEX)
def _reverse(x: Value, axes: Value) -> Value:
    front = checked_axes(p.expect_rank(axes, 1, "the axes"), x)
    counts = counts_of(front, p.rank(x))
    require_early(counts <= 1, "The axes {} name an axis twice.", axes)
    return _reverse_flagged(x, counts)


gradient("Reverse ReverseV2")(lambda op, grad: [apply(op.type, grad, op.inputs[1])])


def reverse(tensor: Operand, axis: Operand, *, name: str | None = None) -> Output:
    """Reverse the order of the elements along each of the given axes."""
    return apply("ReverseV2", tensor, [axis] if isinstance(axis, int) else axis, name=name)


@define(
    "ReverseSequence",
    "input: T, seq_lengths: Tlen -> output: T",
    seq_dim=int,
    batch_dim=0,
    Tlen=types(INDICES, dtypes.int64),
)
def _reverse_sequence(x: Value, lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    if seq_dim == batch_dim or min(seq_dim, batch_dim) < 0:
        raise InvalidArgumentError(f"seq_dim ({seq_dim}) and batch_dim ({batch_dim}) must be two axes, from 0 up.")
    leading = max(seq_dim, batch_dim) + 1
    checked_axes(p.long(leading - 1), x)
    lengths = p.expect_shape(p.long(lengths), [p.dim(x, batch_dim)], "seq_lengths")
    steps = p.dim(x, seq_dim)
    require_early(
        (lengths >= 0) & (lengths <= steps), "Each length must be from 0 to {}, but they are {}.", steps, lengths
    )
    k, ends = p.iota(steps), p.expand_dims(lengths, 1)
    others = [axis for axis in range(leading) if axis not in (seq_dim, batch_dim)]
    order = p.vector([batch_dim, seq_dim, *others], p.cut(p.iota(p.rank(x)), leading, None))
    flipped = p.gather(p.transpose(x, order), p.select(k < ends, ends - 1 - k, k), 1, batch_dims=1)
    return p.transpose(flipped, p.argsort(order, descending=False))


@gradient("ReverseSequence")
def _reverse_sequence_gradient(op: Operation, grad: Output) -> list[Output]:
    return [reverse_sequence(grad, op.inputs[1], op.get_attr("seq_dim"), op.get_attr("batch_dim"))]


def reverse_sequence(
    input: Operand, seq_lengths: Operand, seq_axis: int, batch_axis: int = 0, *, name: str | None = None
) -> Output:
    """Reverse the first `seq_lengths[i]` steps of each sequence i, and leave the rest in place."""
    return apply("ReverseSequence", input, seq_lengths, name=name, seq_dim=seq_axis, batch_dim=batch_axis)


@define("Roll", "input: T, shift: Tshift, axis: Taxis -> output: T", Tshift=INDICES, Taxis=INDICES)
def _roll(x: Value, shifts: Value, axes: Value) -> Value:
    require_early(p.rank(axes) <= 1, "The axes must be a scalar or a vector, but their rank is {}.", p.rank(axes))
    shifts, axes = p.vector(p.same_shape(shifts, axes, "the shifts and the axes")), p.vector(checked_axes(axes, x))

    def roll_axis(i: Value, y: Value) -> Value:
        axis = p.item(axes, i)
        size = p.dim(x, axis)
        return p.gather(y, p.floor_mod(p.iota(size) - p.item(shifts, i), p.maximum(size, 1)), axis)

    rolled = unrolled_loop(p.size(axes), roll_axis, x)
    return rolled if rolled.shape == x.shape else p.same_shape(rolled, x, "the result")


gradient("Roll")(lambda op, grad: [roll(grad, -op.inputs[1], op.inputs[2])])


def roll(input: Operand, shift: Operand, axis: Operand, *, name: str | None = None) -> Output:
    """Move the elements toward the end of each axis, wrapping around."""
    return apply("Roll", input, shift, axis, name=name)
