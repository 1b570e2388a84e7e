"""Conversions between floats and integers that have a scale and a zero point."""

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import MICROSOFT, Node, translates
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output, apply
from jgraph.program import DType, dtypes

_LEVELS = 255.0


def centered(x: Output, zero: Output | None, dtype: DType = dtypes.float32) -> Output:
    """`x - zero`, as floats."""
    wide = apply("JGraphWiden", x, DstT=dtype)
    return wide if zero is None else wide - apply("JGraphWiden", zero, DstT=dtype)


def saturated(x: Output, zero: Output | None, dtype: DType) -> Output:
    """`x` rounded to even, moved by the zero point and clamped to the integer type."""
    x, ends = apply("Rint", x), np.iinfo(dtype.dtype)
    x = x if zero is None else x + ops.cast(zero, x.dtype)
    return ops.cast(ops.minimum(ops.maximum(x, float(ends.min)), float(ends.max)), dtype)


def dynamically_quantized(x: Output) -> tuple[Output, Output, Output]:
    """`x` as uint8, with the scale and the zero point that cover both it and zero."""
    low, high = ops.minimum(ops.reduce_min(x), 0.0), ops.maximum(ops.reduce_max(x), 0.0)
    scale = ops.where(ops.equal(low, high), ops.ones_like(low), (high - low) / _LEVELS)
    zero = saturated(-low / scale, None, dtypes.uint8)
    return saturated(x / scale, zero, dtypes.uint8), scale, zero


def along(node: Node, parameter: Output, axis: int, rank: int) -> Output:
    """One value, or one for each position along an axis, shaped to broadcast to a tensor of that rank."""
    if parameter.shape in ((), (1,)):
        return ops.reshape(parameter, node.const([]))
    return ops.reshape(parameter, [-1] + [1] * (rank - 1 - node.axis(axis, rank)))


def _spread(node: Node, parameter: Output | None) -> Output | None:
    """A scale or a zero point for the whole first input, for each position along its axis, or for each block."""
    x, block, axis = node.input(0), node.attr("block_size", 0), node.attr("axis", 1)
    if parameter is None or parameter.shape == ():
        return parameter
    if not block or parameter.shape == (1,):
        return along(node, parameter, axis, 1 if parameter.shape == (1,) else node.rank(x))
    axis = node.axis(axis, node.rank(x))
    return ops.gather(parameter, ops.range(node.const(0), node.shape(x)[axis]) // block, axis=axis)


@translates("QuantizeLinear")
@translates("QuantizeLinear", MICROSOFT)
def _quantize(node: Node) -> Output:
    scale, zero = _spread(node, node.input(1)), _spread(node, node.optional(2))
    assert scale is not None
    wanted, precision = node.attr("output_dtype"), node.attr("precision")
    dtype = dtype_of(wanted) if wanted else dtypes.uint8 if zero is None else zero.dtype
    exact = dtype_of(precision) if precision else dtypes.float32
    return saturated(ops.cast(ops.cast(node.input(0), exact) / ops.cast(scale, exact), "float32"), zero, dtype)


@translates("DequantizeLinear")
@translates("DequantizeLinear", MICROSOFT)
def _dequantize(node: Node) -> Output:
    scale, zero = _spread(node, node.input(1)), _spread(node, node.optional(2))
    assert scale is not None
    wanted = node.attr("output_dtype")
    result = centered(node.input(0), zero) * ops.cast(scale, "float32")
    return ops.cast(result, dtype_of(wanted) if wanted else scale.dtype)


@translates("DynamicQuantizeLinear")
def _dynamic_quantize(node: Node) -> list[Output]:
    return list(dynamically_quantized(node.input(0)))
