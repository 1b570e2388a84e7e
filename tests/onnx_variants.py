"""Checks one node against ONNX Runtime, with more and more of what it is given left for the run to decide."""

import numpy as np
from onnx_oracle import Const, check_model, one_node, run_onnxruntime


def ints(*items):
    """A vector of sizes, axes or indices, which is an initializer at first and is then fed."""
    return Const(items, "int64")


def check_variants(op_type, *inputs, outputs=1, opset=None, expected=None, tolerance=None, **attrs):
    """With everything known, then with nothing but ranks, then with constants again but unknown ranks."""
    fed = [x.array if isinstance(x, Const) else x for x in inputs]
    for given, known, ranked in ((inputs, True, True), (fed, False, True), (inputs, False, False)):
        model, feeds = one_node(op_type, given, attrs, outputs=outputs, opset=opset, known=known)
        expected = run_onnxruntime(model, feeds) if expected is None else expected
        for declared in () if ranked else model.graph.input:
            declared.type.tensor_type.ClearField("shape")
        graph = check_model(model, feeds, expected=expected, tolerance=tolerance)
        if known and op_type not in ("NonZero", "Compress", "Unique"):
            assert graph.output("out0").shape == np.shape(expected[0])


def case(op_type, *inputs, **attrs):
    return op_type, inputs, attrs


def names(cases):
    return [op_type for op_type, _, _ in cases]
