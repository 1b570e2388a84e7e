"""Builds small ONNX models, and compares jgraph with ONNX Runtime on them."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from optional import library

import jgraph as jg
from jgraph.formats.onnx.importing import import_model
from jgraph.program import shapes

onnxruntime = library("onnxruntime")
ENGINES = ("numpy", "jvm")
TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-10}
OPSETS = {"": 21, "ai.onnx.ml": 3, "com.microsoft": 1}


class Const:
    """Marks an input of `check` as an initializer. The others are fed."""

    def __init__(self, value, dtype=None):
        self.array = np.asarray(value, dtype)


def sample(shape, dtype="float32", low=-2.0, high=2.0, seed=0):
    """Seeded uniform values."""
    rng, dtype = np.random.default_rng([seed, len(shape), *shape]), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(max(int(low), np.iinfo(dtype).min), int(high) + 1, shape)).astype(dtype)
    return np.asarray(rng.uniform(low, high, shape)).astype(dtype)


def _array(value):
    array = np.asarray(value)
    return array.astype(object) if array.dtype.kind == "U" else array


def declared(name, array, *, known=True):
    """A graph's input that takes the array. Unless its shape is `known`, only its rank is declared."""
    shape = array.shape if known else [f"{name}_{axis}" for axis in range(array.ndim)]
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)


def make_model(nodes, feeds, outputs, constants=None, *, opsets=None, known=True, **fields):
    """A model from nodes, arrays by name for its inputs and its initializers, and the names of its outputs."""
    graph = helper.make_graph(
        nodes,
        "test",
        [declared(name, _array(value), known=known) for name, value in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(_array(value), name) for name, value in (constants or {}).items()],
    )
    imports = [helper.make_opsetid(*each) for each in (OPSETS | (opsets or {})).items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10, **fields)


def one_node(op_type, inputs, attrs, *, outputs=1, opset=None, domain="", known=True):
    """A model of one node, and its feeds. An input is an array, a `Const`, or None to omit it."""
    names = ["" if x is None else f"in{k}" for k, x in enumerate(inputs)]
    given = {name: x for name, x in zip(names, inputs, strict=True) if name}
    feeds = {name: _array(x) for name, x in given.items() if not isinstance(x, Const)}
    constants = {name: x.array for name, x in given.items() if isinstance(x, Const)}
    attrs = {key: numpy_helper.from_array(x) if isinstance(x, np.ndarray) else x for key, x in attrs.items()}
    results = [f"out{k}" for k in range(outputs)]
    node = helper.make_node(op_type, names, results, domain=domain, **attrs)
    opsets = {domain: opset} if opset else None
    return make_model([node], feeds, results, constants, opsets=opsets, known=known), feeds


def imported(model):
    graph = jg.Graph()
    import_model(graph, model, None)
    return graph


def run_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {name: _array(value) for name, value in feeds.items()})


def assert_same(got, want, tolerance=None, what=""):
    """The same dtype, shape and values. Floats agree to a tolerance, relative to the value or to typical ones."""
    got, want = np.asarray(got, object if isinstance(got, bytes) else None), _array(want)
    if want.dtype == object:
        want = np.array([x.encode() if isinstance(x, str) else x for x in want.flat], object).reshape(want.shape)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), what
    if want.dtype.kind != "f":
        np.testing.assert_array_equal(got, want, err_msg=what)
        return
    tolerance = TOLERANCES[want.dtype.name] if tolerance is None else tolerance
    finite = np.abs(want[np.isfinite(want)].astype("float64"))
    typical = np.median(finite) if finite.size else 0.0
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * typical, err_msg=what)


def check_model(model, feeds, *, tolerance=None, expected=None):
    """Both engines give ONNX Runtime's results, or `expected`, and the static shapes agree with them."""
    expected = run_onnxruntime(model, feeds) if expected is None else expected
    graph, names = imported(model), [output.name for output in model.graph.output]
    for engine in ENGINES:
        with jg.Session(graph, engine=engine) as session:
            results = session.run(names, dict(feeds))
        for name, got, want in zip(names, results, expected, strict=True):
            assert_same(got, want, tolerance, f"{name} on {engine}")
            assert shapes.compatible(graph.output(name).shape, np.shape(want)), name
    return graph


def check(op_type, *inputs, outputs=1, opset=None, domain="", tolerance=None, expected=None, **attrs):
    """Check one node, with its inputs' sizes known and unknown: `check("Gather", x, Const([0, 2]), axis=1)`."""
    for known in (True, False):
        model, feeds = one_node(op_type, inputs, attrs, outputs=outputs, opset=opset, domain=domain, known=known)
        check_model(model, feeds, tolerance=tolerance, expected=expected)


def check_refused(op_type, *inputs, match, outputs=1, opset=None, domain="", **attrs):
    """The model loads, but a run that needs the node fails with a message that matches."""
    model, feeds = one_node(op_type, inputs, attrs, outputs=outputs, opset=opset, domain=domain)
    graph = imported(model)
    for engine in ENGINES:
        with pytest.raises(jg.Error, match=match):
            jg.Session(graph, engine=engine).run("out0", feeds)
