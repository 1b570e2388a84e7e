"""Quantized operators give ONNX Runtime's results, and their weights stay in bytes."""

import numpy as np
import pytest
from onnx import helper
from onnx_oracle import Const, check, check_model, make_model, one_node, sample

import jgraph as jg

MICROSOFT = "com.microsoft"


def integers(shape, dtype="uint8", seed=0):
    return sample(shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max, seed)


def scales(shape=(), size=0.05):
    return sample(shape, low=size / 2, high=size)


def quantized(shape, dtype="uint8", seed=0, size=0.05):
    """A tensor with its scale and its zero point."""
    return integers(shape, dtype, seed), Const(scales(size=size)), Const(integers((), dtype, seed + 1))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize(
    ("shape", "attrs"), [((), {}), ((1,), {}), ((5,), {}), ((3,), {"axis": -1}), ((2, 3, 3), {"block_size": 2})]
)
def test_conversions(dtype, shape, attrs):
    check("QuantizeLinear", sample((2, 5, 3), low=-9, high=9), scales(shape), integers(shape, dtype), **attrs)
    check("DequantizeLinear", integers((2, 5, 3), dtype), scales(shape), integers(shape, dtype), **attrs)


def test_ties_round_to_even_and_defaults():
    check("QuantizeLinear", np.float32([0.5, 1.5, 2.5, -1, np.inf]), np.float32(1))
    check("DequantizeLinear", np.int32([2**30 + 1, -7]), scales())


@pytest.mark.parametrize("x", [sample((3, 7)), sample((4,), low=1), sample((4,), high=-1), np.zeros(2, "float32")])
def test_dynamic_quantization(x):
    check("DynamicQuantizeLinear", x, outputs=3)


@pytest.mark.parametrize(
    ("left", "right"), [((2, 5, 600), (600, 70)), ((2, 1, 3, 9), (4, 9, 2)), ((9,), (9, 3)), ((0, 4), (4, 3))]
)
def test_integer_products(left, right):
    zeros = integers(right[-1:] if len(right) == 2 else ())
    check("MatMulInteger", integers(left), Const(integers(right)), np.uint8(3), Const(zeros))


@pytest.mark.parametrize(("dtype", "value", "zero"), [("uint8", 255, 0), ("int8", -128, 127), ("int8", 127, 0)])
def test_sums_beyond_the_integers_of_float32_are_exact(dtype, value, zero):
    a, b = np.full((7, 3001), 255, "uint8"), np.full((3001, 5), value, dtype)
    expected = np.full((7, 5), 3001 * 255 * (value - zero), "int32")
    check("MatMulInteger", a, b, None, np.array(zero, dtype), expected=[expected])


def test_scaled_products():
    a, b, bias = quantized((4, 20)), quantized((20, 6), seed=2), sample((6,))
    result, column_scales, column_zeros = (Const(scales(size=0.5)), Const(100, "uint8")), scales((6,)), integers((6,))
    check("QLinearMatMul", *a, *b, *result)
    check("MatMulIntegerToFloat", a[0], b[0], a[1], column_scales, a[2], column_zeros, bias, domain=MICROSOFT)
    check("DynamicQuantizeMatMul", sample((2, 4, 20)), b[0], column_scales, column_zeros, bias, domain=MICROSOFT)
    for ending in ((), result):
        offsets = sample((6,), "int32", -999, 999)
        check("QGemm", *a, b[0].T.copy(), *b[1:], offsets, *ending, transB=1, alpha=0.5, domain=MICROSOFT)


def test_attention():
    x, weights = quantized((2, 3, 8), size=0.01), quantized((8, 24), seed=2, size=0.01)
    inputs = [x[0], weights[0], sample((24,)), x[1], weights[1], np.int32([[1, 1, 0], [1, 1, 1]]), x[2], weights[2]]
    check("QAttention", *inputs, num_heads=2, domain=MICROSOFT)
    inputs[5] = None
    check("QAttention", *inputs, sample((2, 2, 2, 5, 4)), outputs=2, num_heads=2, unidirectional=1, domain=MICROSOFT)


@pytest.mark.parametrize(("direction", "shape"), [("forward", (1,)), ("bidirectional", (2, 12))])
def test_lstm(direction, shape):
    weights = [Const(integers((shape[0], depth, 12))) for depth in (5, 3)]
    ranges = [Const(scales(shape, 0.01)), Const(np.full(shape, 128, "uint8"))]
    inputs = [sample((4, 2, 5)), *weights, Const(sample((shape[0], 24))), None, None, None, None, *ranges, *ranges]
    check("DynamicQuantizeLSTM", *inputs, outputs=3, hidden_size=3, direction=direction, domain=MICROSOFT)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_packed_weights(bits, has_zeros):
    zeros = [Const(integers((5, -(-3 * bits // 8))))] if has_zeros else []
    inputs = [sample((2, 3, 40)), Const(integers((5, 3, 2 * bits))), Const(scales((5, 3))), *zeros]
    check("MatMulNBits", *inputs, K=40, N=5, bits=bits, block_size=16, domain=MICROSOFT)


@pytest.mark.parametrize(("channels", "group"), [(4, 2), (4, 4), (40, 1)])
def test_convolutions(channels, group):
    x, filters = quantized((2, channels, 6, 5)), integers((4, channels // group, 3, 3))
    attrs = {"group": group, "pads": [1, 0, 1, 2], "strides": [2, 1]}
    check("ConvInteger", x[0], Const(filters), x[2], np.uint8(9), **attrs)
    weights, bias = map(Const, (filters, scales((4,)), np.full(4, 120, "uint8"))), sample((4,), "int32", -999, 999)
    check("QLinearConv", *x, *weights, Const(scales(size=2)), Const(128, "uint8"), Const(bias), **attrs)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_float_operators_between_conversions(dtype):
    x, y = quantized((2, 3, 4, 4), dtype), quantized((2, 3, 4, 4), dtype, 5, 0.03)
    # A simple ratio of scales would make ties, which float rounding decides either way.
    result = Const(scales(size=0.0713)), Const(10, dtype)
    for op_type in ("QLinearAdd", "QLinearMul"):
        check(op_type, *x, *y, *result, domain=MICROSOFT)
    check("QLinearConcat", *result, *x, *y, axis=1, domain=MICROSOFT)
    check("QLinearWhere", sample((4,), "bool"), *x, *y, *result, domain=MICROSOFT)
    check("QLinearSigmoid", *x, *result, domain=MICROSOFT)
    check("QLinearLeakyRelu", *x, *result, alpha=0.2, domain=MICROSOFT)
    inputs = [*x, Const(1 / 256, "float32"), Const(np.iinfo(dtype).min, dtype)]
    check_model(*one_node("QLinearSoftmax", inputs, {"opset": 13}, domain=MICROSOFT))
    for last in (0, 1):
        check("QLinearGlobalAveragePool", *x, *result, channels_last=last, domain=MICROSOFT)
        check("QLinearAveragePool", *x, *result, kernel_shape=[2, 2], channels_last=last, domain=MICROSOFT)


@pytest.mark.parametrize(("scale_shape", "axis"), [((), 0), ((500,), 0), ((40,), 1)])
def test_weights_stay_in_bytes_and_only_gathered_rows_are_widened(scale_shape, axis):
    nodes = [
        helper.make_node("DequantizeLinear", ["table", "scale", "zero"], ["wide"], axis=axis),
        helper.make_node("Gather", ["wide", "ids"], ["rows"]),
        helper.make_node("DynamicQuantizeMatMul", ["rows", "weights", "step"], ["y"], domain=MICROSOFT),
    ]
    constants = {"table": integers((500, 40)), "scale": scales(scale_shape), "zero": integers(scale_shape)}
    constants |= {"weights": integers((40, 200)), "step": scales()}
    feeds = {"ids": np.int64([[3, 499, 0]])}
    graph = check_model(make_model(nodes, feeds, ["y"], constants), feeds)
    for source in (graph, jg.optimize(graph, fetches=["y"], feeds=["ids"])):
        steps = list(jg.compile(source, feeds=["ids"], fetches=["y"]).program.walk())
        values = [x for step in steps for x in (*step.operands, *step.results)]
        assert {str(x.dtype) for x in values if np.prod(x.shape) >= 8000} == {"uint8"}
        assert [str(step.attrs["dtype"]) for step in steps if step.primitive.name == "integer_matmul"] == ["float32"]
