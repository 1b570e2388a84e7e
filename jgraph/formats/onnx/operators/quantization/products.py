"""Matrix products and convolutions of 8-bit integers, which are summed exactly."""

import math
from typing import cast

import numpy as np
from onnx import helper

from jgraph import ops
from jgraph.formats.onnx.node import MICROSOFT, TRANSLATIONS, Node, Results, translates
from jgraph.formats.onnx.operators.nn.recurrent import recurrent
from jgraph.formats.onnx.operators.quantization.conversion import along, centered, dynamically_quantized, saturated
from jgraph.formats.onnx.operators.quantization.floats import standard
from jgraph.graph import Output, apply
from jgraph.program import dtypes, shapes

_EXACT_DEPTH = 2**24 // 255**2  # Floats hold the sum of so many products of 8-bit numbers.


def _for_rows(node: Node, parameter: Output) -> Output:
    """A scale or a zero point of a left matrix. A vector has one for each row."""
    return along(node, parameter, 0, 2) if node.rank(parameter) == 1 else parameter


def _for_columns(node: Node, parameter: Output) -> Output:
    return along(node, parameter, 1, 2) if node.rank(parameter) == 1 else parameter


def _product(
    node: Node, a: Output, b: Output, a_zero: Output | None, b_zero: Output | None, scale: Output | None = None
) -> Output:
    """As NumPy's matmul. It is int32, or with a scale, float32."""
    a_zero = node.const(0, a.dtype) if a_zero is None else _for_rows(node, a_zero)
    b_zero = node.const(0, b.dtype) if b_zero is None else _for_columns(node, b_zero)
    added = [axis for axis, x in ((-2, a), (-1, b)) if node.rank(x) == 1]
    a, b = (ops.expand_dims(x, axis) if axis in added else x for axis, x in ((-2, a), (-1, b)))
    product = apply("JGraphIntegerMatMul", a, b, a_zero, b_zero)
    product = product if scale is None else ops.cast(product, "float32") * scale
    return ops.squeeze(product, added) if added else product


def _scales(node: Node, a_scale: Output, b_scale: Output) -> Output:
    return ops.cast(_for_rows(node, a_scale), "float32") * ops.cast(_for_columns(node, b_scale), "float32")


def _plus(x: Output, bias: Output | None) -> Output:
    return x if bias is None else x + bias


@translates("MatMulInteger")
def _matmul_integer(node: Node) -> Output:
    return _product(node, node.input(0), node.input(1), node.optional(2), node.optional(3))


@translates("QLinearMatMul")
def _qlinear_matmul(node: Node) -> Output:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = node.operands
    ratio = _scales(node, a_scale, b_scale) / ops.cast(_for_rows(node, scale), "float32")
    return saturated(_product(node, a, b, a_zero, b_zero, ratio), _for_rows(node, zero), zero.dtype)


@translates("MatMulIntegerToFloat", MICROSOFT)
def _matmul_to_float(node: Node) -> Output:
    scale = _scales(node, node.input(2), node.input(3))
    product = _product(node, node.input(0), node.input(1), node.optional(4), node.optional(5), scale)
    return _plus(ops.cast(product, node.input(2).dtype), node.optional(6))


@translates("DynamicQuantizeMatMul", MICROSOFT)
def _dynamic_matmul(node: Node) -> Output:
    a, a_scale, a_zero = dynamically_quantized(node.input(0))
    product = _product(node, a, node.input(1), a_zero, node.optional(3), _scales(node, a_scale, node.input(2)))
    return _plus(product, node.optional(4))


@translates("QGemm", MICROSOFT)
def _gemm(node: Node) -> Output:
    a, b = (
        ops.transpose(node.input(k)) if node.attr(flag) else node.input(k) for k, flag in ((0, "transA"), (3, "transB"))
    )
    sums = ops.cast(_plus(_product(node, a, b, node.optional(2), node.optional(5)), node.optional(6)), "float32")
    scale, zero = _scales(node, node.input(1) * node.attr("alpha", 1.0), node.input(4)), node.optional(8)
    if zero is None:
        return sums * scale
    return saturated(sums * (scale / _for_rows(node, node.input(7))), _for_rows(node, zero), zero.dtype)


@translates("QAttention", MICROSOFT)
def _attention(node: Node) -> Results:
    """Only the projection is quantized."""
    if node.attr("do_rotary") or node.attr("past_present_share_buffer"):
        node.refuse("jgraph lacks its options do_rotary and past_present_share_buffer.")
    scale, past = _scales(node, node.input(3), node.input(4)), node.optional(8)
    projected = _product(node, node.input(0), node.input(1), node.optional(6), node.optional(7), scale) + node.input(2)
    inputs = [*ops.split(projected, 3, axis=2), None, node.optional(5), None]
    inputs += [] if past is None else [past[0], past[1]]
    proto = helper.make_node("MultiHeadAttention", [], ["y", "keys", "values"])
    results = TRANSLATIONS[MICROSOFT, proto.op_type](Node(proto, node.opset, inputs, node.attrs, node.scope))
    y, *present = cast("list[Output]", results)
    return [y, ops.stack(present) if node.wants(1) else None]


@translates("DynamicQuantizeLSTM", MICROSOFT)
def _lstm(node: Node) -> list[Output]:
    """An LSTM whose weights are transposed bytes. The input is quantized once, and the state at each step."""
    if node.optional(4) is not None:
        node.refuse("jgraph lacks its input sequence_lens.")

    def multiply(x: Output, weights: Output, index: int, direction: int) -> Output:
        scale, zero = (node.input(2 * index + offset)[direction] for offset in (6, 7))
        a, a_scale, a_zero = dynamically_quantized(x)
        return _product(node, a, weights, a_zero, zero, _scales(node, a_scale, scale))

    inputs = node.inputs[:8]
    inputs[1:3] = (ops.transpose(node.input(index), [0, 2, 1]) for index in (1, 2))
    proto = helper.make_node("LSTM", [], node.output_names)
    return recurrent(Node(proto, node.opset, inputs, {"direction": "forward", **node.attrs}, node.scope), multiply)


def _unpacked(node: Node, packed: Output, rows: int, bits: int) -> Output:
    """So many rows of floats, from bytes that each hold several numbers, the first in the lowest bits."""
    shifts = node.const(0.5 ** np.arange(0, 8, bits), "float32")
    shifted = ops.floor(ops.reshape(centered(packed, None), [rows, -1, 1]) * shifts)
    return ops.reshape(shifted - ops.floor(shifted * 0.5**bits) * 2.0**bits, [rows, -1])


@translates("MatMulNBits", MICROSOFT)
def _matmul_of_packed_weights(node: Node) -> Output:
    """Only the weights are quantized, in blocks along the depth."""
    depth, columns, bits, block = node.attr("K"), node.attr("N"), node.attr("bits", 4), node.attr("block_size")
    if bits not in (2, 4, 8) or node.optional(4) is not None or node.attr("weight_prepacked"):
        node.refuse("Its weights must have 2, 4 or 8 bits, and be neither regrouped nor packed for a GPU.")
    x, given, blocks = node.input(0), node.optional(3), -(-depth // block)
    if given is None:
        zeros = node.const(2 ** (bits - 1), "float32")
    elif given.dtype is dtypes.uint8:
        zeros = _unpacked(node, given, columns, bits)[:, :blocks, None]
    else:
        zeros = ops.reshape(ops.cast(given, "float32"), [columns, blocks, 1])
    levels = ops.reshape(_unpacked(node, node.input(1), columns, bits), [columns, blocks, block])
    scales = ops.reshape(ops.cast(node.input(2), "float32"), [columns, blocks, 1])
    weights = ops.reshape((levels - zeros) * scales, [columns, -1])[:, :depth]
    product = standard(node, "MatMul", [ops.cast(x, "float32"), ops.transpose(weights)])
    return _plus(ops.cast(product, x.dtype), node.optional(5))


def _convolved(node: Node, x: Output, filters: Output, x_zero: Output | None, filter_zero: Output | None) -> Output:
    """As int32. It is computed in the narrowest floats that hold every sum."""
    rank, shape = node.rank(filters), shapes.known(filters.shape)
    dtype = dtypes.float32 if shape and math.prod(shape[1:]) <= _EXACT_DEPTH else dtypes.float64
    operands = [
        centered(tensor, None if zero is None else along(node, zero, axis, rank), dtype)
        for tensor, zero, axis in ((x, x_zero, 1), (filters, filter_zero, 0))
    ]
    return ops.cast(standard(node, "Conv", operands), "int32")


@translates("ConvInteger")
def _conv_integer(node: Node) -> Output:
    return _convolved(node, node.input(0), node.input(1), node.optional(2), node.optional(3))


@translates("QLinearConv")
def _qlinear_conv(node: Node) -> Output:
    x, x_scale, x_zero, filters, filter_scale, filter_zero, scale, zero = map(node.input, range(8))

    def per_channel(parameter: Output) -> Output:
        return along(node, parameter, 1, node.rank(filters))

    sums, bias = _convolved(node, x, filters, x_zero, filter_zero), node.optional(8)
    sums = sums if bias is None else sums + per_channel(bias)
    ratio = per_channel(x_scale) * per_channel(filter_scale) / per_channel(scale)
    return saturated(ops.cast(sums, "float32") * ratio, per_channel(zero), zero.dtype)
