"""Ops that read or replace a regular part of a tensor."""

import operator
from typing import Any

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, define, gradient, graph_of
from jgraph.ops.arrays.shape_arithmetic import combine_sizes, one_per_axis, require_early
from jgraph.ops.gradient_rules import Lazy, attrs_of, shape_of, summed_to
from jgraph.program import INDICES, Value, dtypes, prims as p

__all__ = ["slice", "strided_slice"]

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_BOUNDS = "begin: Index, end: Index, strides: Index"
_ATTRS: dict[str, Any] = {"Index": (dtypes.int16, *INDICES), **dict.fromkeys(_MASKS, 0)}


def _masks(attrs: dict[str, Any]) -> tuple[int, ...]:
    return tuple(attrs[name] for name in _MASKS)


@define("StridedSlice", f"input: T, {_BOUNDS} -> output: T", **_ATTRS)
def _strided_slice(x: Value, begin: Value, end: Value, strides: Value, **attrs: Any) -> Value:
    return p.strided_slice(x, begin, end, strides, masks=_masks(attrs))


@gradient("StridedSlice")
def _strided_slice_gradient(op: Operation, grad: Output) -> list[Output]:
    x, *bounds = op.inputs
    bounds = [bound if bound.dtype in INDICES else apply("Cast", bound, DstT="int32") for bound in bounds]
    return [
        apply("StridedSliceGrad", apply("Shape", x, out_type=bounds[0].dtype), *bounds, grad, **attrs_of(op, *_MASKS))
    ]


def strided_slice(
    input_: Operand,
    begin: Operand,
    end: Operand,
    strides: Operand | None = None,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    name: str | None = None,
) -> Output:
    """The op behind subscripts such as `x[1:, None, ..., i]`, which are easier to read."""
    masks: dict[str, Any] = dict(
        zip(_MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask), strict=True)
    )
    with adding_ops(input_, begin, end, strides):
        if strides is None and isinstance(begin, list | tuple):
            strides = [1] * len(begin)
        elif strides is None:
            strides = apply("OnesLike", begin, graph=graph_of(input_, begin, end))
        return apply("StridedSlice", input_, begin, end, strides, name=name, **masks)


@define("StridedSliceGrad", f"shape: Index, {_BOUNDS}, dy: T -> output: T", **_ATTRS)
def _strided_slice_grad(sizes: Value, begin: Value, end: Value, strides: Value, dy: Value, **attrs: Any) -> Value:
    return _strided_update(p.zeros(p.expect_rank(sizes, 1, "the shape"), dy.dtype), begin, end, strides, dy, **attrs)


@gradient("StridedSliceGrad")
def _strided_slice_grad_gradient(op: Operation, grad: Output) -> list[Output | None]:
    return [None, None, None, None, apply("StridedSlice", grad, *op.inputs[1:4], **attrs_of(op, *_MASKS))]


def _strided_update(x: Value, begin: Value, end: Value, strides: Value, part: Value, **attrs: Any) -> Value:
    return p.strided_update(x, begin, end, strides, part, masks=_masks(attrs))


@define("TensorStridedSliceUpdate", f"input: T, {_BOUNDS}, value: T -> output: T", **_ATTRS)
def _broadcast_update(x: Value, begin: Value, end: Value, strides: Value, value: Value, **attrs: Any) -> Value:
    part = p.broadcast_to(value, p.shape(_strided_slice(x, begin, end, strides, **attrs)))
    return _strided_update(x, begin, end, strides, part, **attrs)


@gradient("TensorStridedSliceUpdate")
def _update_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    _, *bounds, value = op.inputs

    def for_value() -> Output:
        return summed_to(shape_of(value), apply("StridedSlice", grad, *bounds, **attrs_of(op, *_MASKS)))

    def for_input() -> Output:
        return apply(op.type, grad, *bounds, apply("ZerosLike", value), **attrs_of(op, *_MASKS))

    return [for_input, None, None, None, for_value]


@define("Slice", "input: T, begin: Index, size: Index -> output: T", Index=INDICES)
def _slice(x: Value, begin: Value, size: Value) -> Value:
    x, begin = one_per_axis(x, begin, "begin")
    x, size = one_per_axis(x, size, "size")
    sizes = p.shape(x)
    length = combine_sizes(
        lambda given, start, whole: p.select(p.equal(given, -1), whole - start, given), size, begin, sizes
    )
    end = combine_sizes(operator.add, begin, length)
    fits = (begin >= 0) & (begin <= end) & (end <= sizes)
    require_early(fits, "A slice from {} of size {} does not fit in shape {}.", begin, size, sizes)
    part = p.strided_slice(x, begin, end, p.filled(p.rank(x), 1), masks=(0, 0, 0, 0, 0))
    return p.expect_shape(part, size, "the slice")  # Its size may be known where its place is not.


@gradient("Slice")
def _slice_gradient(op: Operation, grad: Output) -> list[Output]:
    x, begin, _ = op.inputs
    whole, part = (apply("Shape", tensor, out_type=begin.dtype) for tensor in (x, op.output()))
    padded = apply("Pad", grad, apply("Pack", [begin, whole - part - begin], axis=1))
    return [apply("Reshape", padded, whole)]


def slice(input_: Operand, begin: Operand, size: Operand, *, name: str | None = None) -> Output:
    """The block of that size that starts at `begin`. A size of -1 reaches the end of its axis."""
    return apply("Slice", input_, begin, size, name=name)
