"""Gradients flow through the translations that take several ops, and agree with finite differences."""

import numpy as np
import pytest
from onnx_oracle import Const, imported, one_node, sample
from onnx_variants import case, ints, names

import jgraph as jg

X, PICKS = sample((2, 3, 4), "float64"), Const([[[0, -1], [2, 1], [-3, 0]]])
CASES = [
    case("Pow", X, Const(3, "float32")),
    case("Mod", X, Const(-0.7), opset=28),
    case("Clip", X, Const(-1.0)),
    case("MatMul", X, Const(X[0, 0])),
    case("ReduceL2", X, ints(1)),
    case("ReduceLogSumExp", X),
    case("LogCumSumExp", X, axis=1, opset=29),
    case("TopK", X, ints(2), axis=1, largest=0, outputs=2),
    case("Expand", X[:, :1], ints(2, 1, 3, 1)),
    case("Slice", X, ints(-2), ints(-9), ints(2), ints(-1)),
    *(case("Pad", X, ints(0, 1, 2, 1, 0, -1), mode=mode) for mode in ("constant", "reflect")),
    case("Trilu", X),
    case("GatherElements", X, PICKS, axis=1),
    case("GatherND", X, Const([[[-1], [0]], [[1], [1]]]), batch_dims=1),
    *(case("ScatterElements", X, PICKS, Const(X[1:, :, :2]), axis=1, reduction=how) for how in ("none", "mul", "max")),
    case("DFT", X[..., None], Const(6), onesided=1),
    case("STFT", X.reshape(2, 6, 2), Const(2), Const(X[0, 0]), onesided=0),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=names(CASES))
def test_gradient(op_type, inputs, attrs):
    options = {name: attrs[name] for name in ("outputs", "opset") if name in attrs}
    model, _ = one_node(op_type, inputs, {k: v for k, v in attrs.items() if k not in options}, known=False, **options)
    graph, x = imported(model), inputs[0]
    y = jg.ops.sin(graph.output("out0"))
    (gradient,) = graph.add_gradients([y], [graph.output("in0")])
    session, step = jg.Session(graph, engine="numpy"), sample(x.shape, "float64", seed=1) * 1e-6
    change = (session.run(y, {"in0": x + step}) - session.run(y, {"in0": x - step})).sum() / 2
    assert np.vdot(session.run(gradient, {"in0": x}), step) == pytest.approx(change, rel=1e-6)
