"""Ops that reduce a tensor along axes."""

from collections.abc import Callable

from jgraph.graph import INDEX, Operation, Output, apply, define, gradient, types
from jgraph.ops.gradient_rules import cast_to, conj, reshaped_like, shape_of
from jgraph.program import INDICES, NUMBERS, REALS, DType, Value, dtypes, prims as p, shapes
from jgraph.program.dtypes import QUANTIZED

REDUCTION = "input: T, reduction_indices: Tidx -> output: T"


def _reducing(reduce: Callable[..., Value]) -> Callable[..., Value]:
    def lower(x: Value, axes: Value, *, keep_dims: bool) -> Value:
        result = reduce(x, axes, keep=keep_dims)
        count = shapes.size(axes.shape)
        if result.rank is None and x.rank is not None and count is not None and count <= x.rank:
            return p.expect_rank(result, x.rank - count, "the result")  # Axes that are fed still decide the rank.
        return result

    return lower


def _mean(x: Value, axes: Value, *, keep: bool) -> Value:
    total = p.reduce_sum(p.summable(x), axes, keep=keep)
    count = p.reduce_prod(p.gather(p.shape(x), p.front_axis(axes, p.rank(x))))
    # The mean of nothing is NaN, or 0 in a type that has no NaN.
    return p.cast(total / p.cast(p.maximum(count, 1) if x.dtype.is_integer else count, total.dtype), x.dtype)


def _euclidean_norm(x: Value, axes: Value, *, keep: bool) -> Value:
    parts = (p.real(x), p.imag(x)) if x.dtype.is_complex else (x,)
    first, *rest = (p.cast(part, dtypes.float64) for part in parts)
    squares = sum((part * part for part in rest), first * first)
    return p.cast(p.sqrt(p.reduce_sum(squares, axes, keep=keep)), x.dtype)


for _op_type, _reduce, _allowed in (
    ("Sum", p.reduce_sum, NUMBERS),
    ("Mean", _mean, NUMBERS),
    ("Prod", p.reduce_prod, NUMBERS),
    ("EuclideanNorm", _euclidean_norm, NUMBERS),
    ("Max", p.reduce_max, (*REALS, *QUANTIZED)),
    ("Min", p.reduce_min, (*REALS, *QUANTIZED)),
):
    define(_op_type, REDUCTION, keep_dims=False, T=_allowed, Tidx=INDEX)(_reducing(_reduce))

for _op_type, _reduce in (("All", p.reduce_min), ("Any", p.reduce_max)):
    define(_op_type, "input: bool, reduction_indices: Tidx -> output: bool", keep_dims=False, Tidx=INDEX)(
        _reducing(_reduce)
    )


def _reduced_axes(op: Operation) -> tuple[Output, Output]:
    """The axes as an int32 vector counted from the front, and for each axis of the input whether it is one."""
    x, axes = op.inputs
    rank = apply("Rank", x)
    axes = cast_to(axes, dtypes.int32)
    axes = apply("Reshape", axes, [-1]) % rank
    return axes, apply("Any", apply("Equal", apply("ExpandDims", axes, 1), apply("Range", 0, rank, 1)), 0)


def _with_kept_axes(op: Operation, *results: Output) -> list[Output]:
    """Tensors in the shape of the op's result, made to broadcast against its input."""
    if op.get_attr("keep_dims"):
        return list(results)
    kept = apply("SelectV2", _reduced_axes(op)[1], 1, shape_of(op.inputs[0]))
    return [apply("Reshape", result, kept) for result in results]


@gradient("Sum")
def _sum_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("BroadcastTo", *_with_kept_axes(op, grad), shape_of(op.inputs[0]))]


@gradient("Mean")
def _mean_gradient(op: Operation, grad: Output) -> list[Output]:
    inputs, results = (apply("Size", x, out_type=dtypes.int64) for x in (op.inputs[0], op.output()))
    count = apply("Maximum", inputs // apply("Maximum", results, 1), 1)
    if grad.dtype is not dtypes.float16:
        return _sum_gradient(op, grad / apply("Cast", count, DstT=grad.dtype))
    # The count may be too large for float16.
    share = apply("Cast", grad, DstT=dtypes.float32) / apply("Cast", count, DstT=dtypes.float32)
    return _sum_gradient(op, apply("Cast", share, DstT=grad.dtype))


@gradient("Max Min")
def _extreme_gradient(op: Operation, grad: Output) -> list[Output]:
    """Elements that tie share the gradient equally."""
    x, axes = op.inputs
    extreme, grad = _with_kept_axes(op, op.output(), grad)
    chosen = apply("Cast", apply("Equal", x, extreme), DstT=x.dtype)
    return [chosen * (grad / apply("Sum", chosen, axes, keep_dims=True))]


@gradient("EuclideanNorm")
def _norm_gradient(op: Operation, grad: Output) -> list[Output]:
    return [op.inputs[0] * _with_kept_axes(op, grad / op.output())[0]]


@gradient("Prod")
def _product_gradient(op: Operation, grad: Output) -> list[Output]:
    """The product of the other elements comes from running products, since dividing fails at a zero."""
    x = op.inputs[0]
    axes, is_reduced = _reduced_axes(op)
    kept = apply("Cast", apply("Reshape", apply("Where", ~is_reduced), [-1]), DstT=dtypes.int32)
    order = apply("ConcatV2", [axes, kept], 0)
    moved = apply("Transpose", x, order)
    sizes = [apply("Prod", apply("GatherV2", shape_of(x), group, 0), 0) for group in (axes, kept)]
    columns = apply("Reshape", moved, sizes)
    before, after = (apply("Cumprod", columns, 0, exclusive=True, reverse=reverse) for reverse in (False, True))
    result = reshaped_like(conj(before * after) * apply("Reshape", grad, [-1]), moved)
    return [reshaped_like(apply("Transpose", result, apply("InvertPermutation", order)), x)]


def _finding(*, largest: bool) -> Callable[..., Value]:
    def lower(x: Value, axis: Value, *, output_type: DType) -> Value:
        return p.cast(p.arg_extreme(x, p.expect_rank(axis, 0, "the axis"), largest=largest), output_type)

    return lower


for _op_type in ("ArgMax", "ArgMin"):
    define(
        _op_type,
        "input: T, dimension: Tidx -> output: output_type",
        T=(*REALS, *QUANTIZED, dtypes.bool_),
        Tidx=types((dtypes.int16, *INDICES), dtypes.int32) if _op_type == "ArgMax" else INDEX,
        output_type=types((dtypes.int16, dtypes.uint16, *INDICES) if _op_type == "ArgMax" else INDICES, dtypes.int64),
    )(_finding(largest=_op_type == "ArgMax"))
