"""Operators that make, reshape, cut and index tensors."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_oracle import Const, check, check_refused, sample
from onnx_variants import case, check_variants, ints, names

X, EMPTY, IMAGE = sample((2, 3, 4)), sample((2, 0, 3)), sample((2, 8, 2, 4))
WHOLE, WORDS = sample((4, 5, 2), "int64", 0, 1), np.array([["b", "a"], ["", "c"], ["b", "a"]])
MOST, LEAST = 2**63 - 1, -(2**63)
PICKS, PLACES = np.array([[[0, -1], [2, 1], [-3, 0], [1, 1]]]), np.array([[1, -1], [0, 0], [1, 2]])


def scalars(dtype, *items):
    return [Const(item, dtype) for item in items]


CASES = [
    case("Shape", X, start=-2, end=9),
    case("Size", EMPTY),
    case("ConstantOfShape", ints(2, 0)),
    case("ConstantOfShape", ints(), value=np.array([7])),
    case("Range", *scalars("int64", 10, -3, -4)),
    case("Range", *scalars("int32", 5, 2, 1)),
    case("Range", *scalars("float32", 0, 0.3, 0.1)),
    case("EyeLike", X[0], k=-1, dtype=TensorProto.INT64),
    case("Trilu", X, Const(-1, "int64")),
    case("Trilu", X > 0, upper=0),
    *(case("OneHot", PLACES, Const(2, "int64"), Const([3, 5], "float32"), axis=axis) for axis in (-3, -2, -1, 1)),
    case("Reshape", X, ints(0, -1, 2, 1)),
    case("Reshape", X, ints(-1, 0)),
    case("Reshape", EMPTY, ints(0, 5), allowzero=1),
    case("Reshape", EMPTY, ints(0, -1, 3)),
    case("Reshape", X[:1, :1, :1], ints()),
    *(case("Flatten", x, axis=axis) for x, axis in ((X, 0), (X, -1), (X, 3), (EMPTY, 2))),
    case("Squeeze", X[:1, :, :1], ints(-1)),
    case("Squeeze", X[:1, :, :1]),
    case("Squeeze", X[:1, :, :1], ints()),
    case("Unsqueeze", X, ints(-1, 1, 0)),
    case("Unsqueeze", X, axes=[-1, -3], opset=11),
    case("Transpose", X),
    case("Expand", X[:, :1], ints(2, 1, 3, 1)),
    case("Expand", X[:, :1], ints(0, 1)),
    case("Tile", X, ints(2, 1, 3)),
    case("ReverseSequence", X, ints(1, 2, 2)),
    *(case("DepthToSpace", IMAGE, blocksize=2, mode=mode) for mode in ("DCR", "CRD")),
    case("SpaceToDepth", IMAGE, blocksize=2),
    case("Concat", X[:, :, :3], EMPTY, axis=-2),
    case("Split", X, ints(1, 0, 3), axis=-1, outputs=3),
    case("Split", WHOLE, axis=1, num_outputs=3, outputs=3),
    case("Split", X, opset=11, outputs=2),
    case("Slice", X, ints(1, -2), ints(MOST, 9), ints(2, 0)),
    case("Slice", X, ints(MOST, -9), ints(LEAST, LEAST), ints(-1, 1), ints(-2, -1)),
    case("Slice", X, ints(-1), ints(MOST), ints(1), ints(-1)),
    case("Slice", X, ints(1), ints(LEAST), None, ints(MOST)),
    case("Slice", WORDS, Const([1], "int32"), Const([-1], "int32")),
    case("Slice", X, starts=[0, 1], ends=[1, 99], opset=9),
    *(case("Pad", X, ints(0, 1, 2, 1, 0, -1), mode=mode) for mode in ("constant", "reflect", "edge", "wrap")),
    case("Pad", X, ints(1, -1), Const(7, "float32"), ints(-2)),
    case("Pad", X, pads=[0, 1, 0, 0, 0, 2], value=1.5, opset=9),
    case("Pad", X[0], ints(0, 9, 7, 0), mode="reflect", expected=[np.pad(X[0], [(0, 7), (9, 0)], "reflect")]),
    case("CenterCropPad", X, ints(1, 6), axes=[-1, 1]),
    case("Gather", X, Const(PLACES), axis=-2),
    case("Gather", WORDS, Const(-1, "int32"), expected=[WORDS[-1]]),  # ONNX Runtime copies only one string.
    case("Gather", X, ints(), axis=1),
    case("GatherElements", X, PICKS, axis=1),
    case("GatherElements", X[0, 0], ints(3, -1, 0)),
    case("GatherND", X, PLACES),
    case("GatherND", X, np.array([[[-1], [0]], [[1], [1]]]), batch_dims=1),
    *(
        case("ScatterElements", X, PICKS, sample(PICKS.shape), axis=-2, reduction=reduction)
        for reduction in ("none", "add", "mul", "max", "min")
    ),
    case("Scatter", X[0], PLACES, X[1, :, :2], axis=1, opset=9),
    *(case("ScatterND", X, PLACES, X[0] + 1, reduction=reduction) for reduction in ("add", "mul")),
    case("ScatterND", X > 0, PLACES, X[0] < 1, reduction="mul"),
    case("ScatterND", WORDS, np.array([[-1]]), np.array([["x", "y"]])),
    case("TensorScatter", X, X[:, :2] + 1, ints(2, 0), mode="circular", opset=24),
    case("Compress", X, np.array([False, True]), axis=-1),
    case("Compress", X, np.array([True, False, True])),
    case("NonZero", WHOLE),
    *(case("Unique", WHOLE, axis=axis, sorted=order, outputs=4) for axis, order in ((0, 0), (-2, 1))),
    case("Unique", WORDS, outputs=4),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=names(CASES))
def test_operator(op_type, inputs, attrs):
    if attrs.get("mode") in ("reflect", "edge", "wrap"):  # These must know how many axes there are.
        check(op_type, *(x.array if isinstance(x, Const) else x for x in inputs), **attrs)
    else:
        check_variants(op_type, *inputs, **attrs)


@pytest.mark.parametrize("index", [3, -4])
def test_an_index_out_of_range_is_an_error(index):
    check_refused("Gather", X, np.array([index]), axis=1, match="out of range")
    check_refused("GatherElements", X, np.array([[[index]]]), axis=1, match="out of range")
    check_refused("ScatterND", X, np.array([[0, index]]), X[0, :1], match="within the shape")


def test_a_scattered_nan_wins():
    x, updates = np.zeros(2, "float32"), np.array([np.nan, 1], "float32")
    expected = [np.array([np.nan, 0], "float32")]
    check("ScatterElements", x, np.array([0, 0]), updates, reduction="max", expected=expected)
