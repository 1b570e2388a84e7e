"""Element-wise operators, casts, products and reductions."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_oracle import Const, check, check_refused, sample
from onnx_variants import case, check_variants, ints, names

X, ROW, EMPTY = sample((2, 3, 4)), sample((4,), seed=1), sample((2, 0, 3))
WHOLE, FLAGS = sample((2, 3, 4), "int32", -9, 9), sample((2, 3, 4), "bool")
SPECIAL = np.array([0.0, -0.0, 1.5, -2.5, 0.5, np.inf, -np.inf, np.nan], "float32")


def i32(*items):
    return np.array(items, "int32")


def f32(value):
    return np.array(value, "float32")


@pytest.mark.parametrize(
    "op_type",
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsInf IsNaN Log Neg Reciprocal Round Sin Sinh "  # noqa: SIM905
    "Sqrt Tan".split(),
)
def test_functions(op_type):
    check(op_type, SPECIAL)


@pytest.mark.parametrize(
    "op_type", ["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
)
def test_pairs(op_type):
    check(op_type, SPECIAL[:, None], SPECIAL)
    check(op_type, WHOLE, i32(3, -2, 1, -5))


CASES = [
    *(case(op_type, FLAGS, FLAGS[0, 0]) for op_type in ("And", "Or", "Xor")),
    *(case(op_type, WHOLE, WHOLE[0, 0]) for op_type in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")),
    *(case(op_type, X, ROW, X[0]) for op_type in ("Sum", "Mean", "Max")),
    case("Not", FLAGS),
    case("BitwiseNot", WHOLE),
    case("Sign", WHOLE),
    case("Where", FLAGS, ROW, f32(7)),
    case("IsInf", SPECIAL, detect_negative=0),
    case("IsInf", SPECIAL, detect_negative=0, detect_positive=0),
    case("Mod", WHOLE, i32(3, -2, 4, -5)),
    case("Mod", X, ROW, fmod=1),
    case("Mod", f32([5, -5, -1]), f32([-3, 3, np.inf]), opset=28, expected=[f32([-1, 1, np.inf])]),
    case("BitShift", i32(-8, 8, -8, 1), i32(1, 32, -1, 0), direction="RIGHT", opset=28, expected=[i32(-4, 0, -1, 1)]),
    case("BitShift", i32(-8, 8, 1), i32(1, 32, 31), direction="LEFT", opset=28, expected=[i32(-16, 0, -(2**31))]),
    case("Pow", X, Const(3, "float32")),
    case("Pow", X, Const(2, "int64")),
    case("Pow", f32([-1, 2]), np.array([2**24 + 1, -3])),
    case("Pow", i32(2, -1, 1, 3, -2), i32(-1, -3, -2, 4, 3)),
    case("Pow", i32(2, 9), f32([2.5, 0.5])),
    case("Clip", SPECIAL, Const(-1, "float32")),
    case("Clip", X, f32(1), f32(-1)),
    case("Clip", WHOLE, None, Const(2, "int32")),
    case("Clip", X, min=0.0, opset=9),
    *(case("Cast", X * 3, to=to) for to in (TensorProto.INT8, TensorProto.BOOL, TensorProto.FLOAT16)),
    *(case("Cast", x, to=TensorProto.STRING) for x in (SPECIAL, X * 1e9, WHOLE, FLAGS)),
    case("Cast", np.array(["1e-5", "+INF", "-inf", "NaN", "3"]), to=TensorProto.FLOAT),
    case("Cast", np.array(["-12", "100.5"]), to=TensorProto.INT16),
    case("CastLike", WHOLE, ROW),
    case("BitCast", X, to=TensorProto.INT32, opset=26, expected=[X.view("int32")]),
    *(case("MatMul", a, b) for a, b in ((X, ROW), (ROW, ROW), (ROW[:3], X), (X, X[0].T), (WHOLE[0].T, WHOLE))),
    case("MatMul", sample((3, 0)), EMPTY, expected=[np.zeros((2, 3, 3), "float32")]),
    case("Gemm", X[0], X[1], ROW[:3, None], transB=1, alpha=0.5, beta=-2.0),
    case("Gemm", X[0], X[1], transA=1),
    case("Einsum", X, X, ROW, equation="...ij, ...kj, j"),
    case("Einsum", X[:, :, :3], equation="bii->b"),
    case("Det", X[:, :, :3]),
    *(
        case(f"Reduce{name}", abs(X), *axes, **attrs)
        for name in ("Sum", "Mean", "Prod", "Max", "Min", "L1", "L2", "LogSum", "LogSumExp", "SumSquare")
        for axes, attrs in (([ints(-1, 0)], {"keepdims": 0}), ([], {}))
    ),
    case("ReduceSum", X, ints()),
    case("ReduceSum", X, ints(), noop_with_empty_axes=1),
    case("ReduceSumSquare", X, noop_with_empty_axes=1, expected=[X * X]),
    case("ReduceMean", WHOLE, axes=[1], opset=11),
    case("ReduceL2", WHOLE, ints(1)),
    case("ReduceMax", FLAGS, ints(0)),
    case("ReduceMax", EMPTY, ints(1)),
    case("ReduceLogSumExp", EMPTY, ints(1)),
    case("ReduceLogSumExp", X * 500, ints(1)),
    case("ArgMax", WHOLE // 5, axis=-2, select_last_index=1),
    case("ArgMin", WHOLE // 5, keepdims=0),
    case("CumSum", X, Const(-2, "int32"), exclusive=1, reverse=1),
    case("CumProd", X, Const(1, "int64"), opset=26, expected=[X.cumprod(1)]),
    case("LogCumSumExp", X * 500, axis=-2, opset=29, expected=[np.logaddexp.accumulate(X * 500, 1)]),
    case("TopK", WHOLE // 5, ints(2), axis=1, largest=0, outputs=2),
    case("TopK", X, ints(1), axis=0, outputs=2),
    case("TopK", X, k=3, opset=9, outputs=2),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=names(CASES))
def test_operator(op_type, inputs, attrs):
    check_variants(op_type, *inputs, **attrs)


def test_einsum_broadcasts_an_axis_of_size_one():
    check("Einsum", Const(X[:1]), X, equation="bij,bkj->bik")


def test_bit_cast_needs_equal_widths():
    check_refused("BitCast", X, to=TensorProto.INT8, opset=26, match="widths differ")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_the_mean_of_nothing_is_zero(dtype):
    for axes in (Const([1]), Const([-2, 0]), np.array([-2]), None):
        check("ReduceMean", EMPTY.astype(dtype), axes, opset=18)
    check("ReduceMean", np.array([[np.nan, 1], [2, 4]], dtype), Const([-1]), opset=18, keepdims=0)
