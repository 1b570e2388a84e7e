"""Ops that add a border to a tensor."""

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Operand, Operation, Output, apply, choice, define, gradient
from jgraph.ops.arrays.shape_arithmetic import combine_sizes, one_per_axis, require_early, unrolled_loop
from jgraph.program import Value, prims as p

__all__ = ["pad"]

_PADDED = "input: T, paddings: Tpaddings -> output: T"
_MIRRORS = ("REFLECT", "SYMMETRIC")

define("Pad", _PADDED, Tpaddings=INDEX)(lambda x, paddings: p.pad(x, paddings, p.zeros([], x.dtype)))
define("PadV2", "input: T, paddings: Tpaddings, constant_values: T -> output: T", Tpaddings=INDEX)(p.pad)


@gradient("Pad PadV2")
def _pad_gradient(op: Operation, grad: Output) -> list[Output]:
    """As in TensorFlow, nothing flows to the padding value."""
    x, paddings = op.inputs[:2]
    return [apply("Slice", grad, paddings[:, 0], apply("Shape", x, out_type=paddings.dtype))]


@define("MirrorPad", _PADDED, Tpaddings=INDEX, mode=choice(*_MIRRORS))
def _mirror_pad(x: Value, paddings: Value, *, mode: str) -> Value:
    x, paddings = one_per_axis(x, paddings, "the paddings", 2)
    edge = int(mode == "SYMMETRIC")  # whether the mirror repeats the edge
    sizes = p.shape(x)
    fit = (paddings >= 0) & (paddings < p.expand_dims(sizes, 1) + edge)
    limit = "at most" if edge else "less than"
    require_early(fit, f"{mode} paddings must be from 0 to {limit} the sizes {{}}, but are {{}}.", sizes, paddings)

    def pad_axis(axis: Value, y: Value) -> Value:
        pair, size = p.item(paddings, axis), p.item(sizes, axis)
        if pair.ints() == [0, 0]:
            return y
        k = p.iota(size + p.reduce_sum(pair)) - p.item(pair, 0)
        return p.gather(y, p.select(k < 0, -edge - k, p.select(k < size, k, 2 * size + (edge - 2) - k)), axis)

    return unrolled_loop(p.rank(x), pad_axis, x)


@define("MirrorPadGrad", _PADDED, Tpaddings=INDEX, mode=choice(*_MIRRORS))
def _mirror_pad_grad(grad: Value, paddings: Value, *, mode: str) -> Value:
    grad, paddings = one_per_axis(grad, paddings, "the paddings", 2)
    sizes = combine_sizes(lambda size, a, b: size - a - b, p.shape(grad), p.column(paddings, 0), p.column(paddings, 1))
    require_early(sizes >= 0, "The paddings {} exceed the shape {}.", paddings, p.shape(grad))
    count = p.reduce_prod(sizes)
    sources = _mirror_pad(p.reshape(p.iota(count), sizes), paddings, mode=mode)
    return p.reshape(p.scatter(p.zeros(p.vector(count), grad.dtype), sources, grad, combine="add"), sizes)


gradient("MirrorPad")(lambda op, grad: [apply("MirrorPadGrad", grad, op.inputs[1], mode=op.get_attr("mode"))])
gradient("MirrorPadGrad")(lambda op, grad: [apply("MirrorPad", grad, op.inputs[1], mode=op.get_attr("mode"))])


def pad(
    tensor: Operand,
    paddings: Operand,
    mode: str = "CONSTANT",
    constant_values: Operand | None = None,
    *,
    name: str | None = None,
) -> Output:
    """Add `paddings[k]`, a pair of amounts, before and after each axis k.

    The border holds `constant_values` (zero), or a mirror image with ("SYMMETRIC") or without ("REFLECT") the edge.
    """
    if mode.upper() in _MIRRORS:
        return apply("MirrorPad", tensor, paddings, name=name, mode=mode.upper())
    if mode.upper() != "CONSTANT":
        raise InvalidArgumentError(f"The mode cannot be {mode!r}. It can be: CONSTANT, REFLECT, SYMMETRIC.")
    if constant_values is None:
        return apply("Pad", tensor, paddings, name=name)
    return apply("PadV2", tensor, paddings, constant_values, name=name)
