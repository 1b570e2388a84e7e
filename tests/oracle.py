"""Compares jgraph with TensorFlow. A test module that imports this skips where TensorFlow has no wheel."""

import numpy as np
import pytest
from optional import library

import jgraph as jg
from jgraph.program import shapes

tf = library("tensorflow")
tf1 = tf.compat.v1
ENGINES = ("numpy", "jvm")
TOLERANCES = {
    "float16": 1e-2,
    "bfloat16": 4e-2,
    "float32": 2e-5,
    "complex64": 2e-5,
    "float64": 1e-10,
    "complex128": 1e-10,
}


def sample(shape, dtype="float32", low=-2.0, high=2.0, seed=0):
    """Seeded uniform values."""
    rng = np.random.default_rng([seed, len(shape), *shape])
    dtype = np.dtype(tf.as_dtype(dtype).as_numpy_dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(max(int(low), np.iinfo(dtype).min), int(high) + 1, shape)).astype(dtype)
    values = rng.uniform(low, high, shape)
    return np.asarray(values + 1j * rng.uniform(low, high, shape) if dtype.kind == "c" else values).astype(dtype)


def assert_same(got, want, tolerance=None, what=""):
    """The same dtype, shape and values. Floats agree to a tolerance, relative to the value or to typical ones."""
    got, want = (
        np.asarray(got, object if isinstance(got, bytes) else None),
        np.asarray(want, object if isinstance(want, bytes) else None),
    )
    if want.dtype.names:  # TensorFlow's quantized types
        want = want.view(want.dtype[0])
    assert (got.dtype, got.shape) == (want.dtype, want.shape), what
    if want.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(got, want, err_msg=what)
        return
    tolerance = tolerance or TOLERANCES[want.dtype.name]
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    got, want = got.astype(wide), want.astype(wide)
    sizes = np.abs(want[np.isfinite(want) & (want != 0)])
    typical = np.quantile(sizes, 0.5, method="lower") if sizes.size else 1.0
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * typical, err_msg=what)


def tf_session(graph):
    config = tf1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf1.Session(graph=graph, config=config)


def exported(graph):
    """A TensorFlow session on a jgraph Graph, with its variables and tables set up."""
    with tf.Graph().as_default() as imported:
        tf1.import_graph_def(tf1.GraphDef.FromString(graph.to_graph_def()), name="")
    session = tf_session(imported)
    if any(op.name == "init" for op in imported.get_operations()):
        session.run("init")
    return session


def run_exported(graph, fetches, feeds=None):
    with exported(graph) as session:
        return session.run([x.name for x in fetches], {getattr(k, "name", k): v for k, v in (feeds or {}).items()})


def imported(tf_graph):
    graph = jg.Graph()
    graph.import_graph_def(tf_graph.as_graph_def().SerializeToString())
    return graph


def _as_array(value):
    """Python floats are float32 and ints int32, as in TensorFlow."""
    return value if isinstance(value, np.ndarray) else jg.program.dtypes.as_array(value)


class _Traced:
    """TensorFlow's graph of `build`, on inputs of which "values", "shapes", "ranks" or "nothing" is known."""

    def __init__(self, build, arrays, known):
        with tf.Graph().as_default() as self.graph:
            shape = {"shapes": np.shape, "ranks": lambda x: [None] * x.ndim, "nothing": lambda x: None}.get(known)
            self.inputs = [tf1.placeholder(x.dtype, shape(x)) if shape else tf.constant(x) for x in arrays]
            self.outputs = [tf.identity(y) for y in tf.nest.flatten(build(*self.inputs))]
        self.feeds = {x.name: array for x, array in zip(self.inputs, arrays, strict=True)} if shape else {}
        self.fetches = [y.name for y in self.outputs]

    def run(self, fetches):
        with tf_session(self.graph) as session:
            session.run(self.graph.get_collection(tf1.GraphKeys.TABLE_INITIALIZERS))
            return session.run(fetches, self.feeds)


def check(build, *inputs, gradient=True, tolerance=None, known=("nothing", "ranks", "shapes", "values")):
    """Hold jgraph to TensorFlow on the graph that `build` makes from one TensorFlow tensor for each input.

    It runs on both engines, with each amount of static knowledge, and static shapes must fit the results.
    Unless `gradient` is False, the gradient by each float input must be TensorFlow's too.
    """
    arrays = [_as_array(value) for value in inputs]
    expected = None
    for level in known:
        traced = _Traced(build, arrays, level)
        expected = expected or traced.run(traced.fetches)
        graph = imported(traced.graph)
        for name, want in zip(traced.fetches, expected, strict=True):
            assert shapes.compatible(graph.output(name).shape, np.shape(want)), f"static shape with {level} known"
        _compare(graph, traced.fetches, traced.feeds, expected, tolerance, f"{level} known")
    if gradient:
        _check_gradient(build, arrays, expected, tolerance, known[0])
    return expected


def _compare(graph, fetches, feeds, expected, tolerance, what):
    for engine in ENGINES:
        with jg.Session(graph, engine=engine) as session:
            for k, (got, want) in enumerate(zip(session.run(fetches, feeds), expected, strict=True)):
                assert_same(got, want, tolerance, f"result {k}, {engine} engine, {what}")


def _is_inexact(tensor):
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def _check_gradient(build, arrays, results, tolerance, known):
    ours, theirs = _Traced(build, arrays, known), _Traced(build, arrays, "values")
    chosen = [k for k, x in enumerate(ours.inputs) if _is_inexact(x)]
    weights = {
        k: sample(np.shape(results[k]), y.dtype, seed=k + 7) for k, y in enumerate(ours.outputs) if _is_inexact(y)
    }
    if not (chosen and weights):
        return
    with theirs.graph.as_default():
        ys, dys = [theirs.outputs[k] for k in weights], [tf.constant(weight) for weight in weights.values()]
        found = tf1.gradients(ys, [theirs.inputs[k] for k in chosen], dys, unconnected_gradients="zero")
        expected = theirs.run([tf.convert_to_tensor(gradient) for gradient in found])
    graph = imported(ours.graph)
    ys, xs = [graph.output(ours.fetches[k]) for k in weights], [graph.output(ours.inputs[k].name) for k in chosen]
    gradients = graph.add_gradients(ys, xs, list(weights.values()), unconnected="zeros")
    _compare(graph, gradients, ours.feeds, expected, tolerance, "gradient")
    for got, want in zip(run_exported(graph, gradients, ours.feeds), expected, strict=True):
        assert_same(got, want, tolerance, "our gradient, run by TensorFlow")


def check_fails(build, *inputs, match=None, error=jg.InvalidArgumentError):
    """TensorFlow fails on these inputs, and so do both engines, naming a node."""
    traced = _Traced(build, [_as_array(value) for value in inputs], "nothing")
    with pytest.raises(tf.errors.OpError):
        traced.run(traced.fetches)
    for engine in ENGINES:
        with pytest.raises(error, match=match) as caught:
            jg.Session(imported(traced.graph), engine=engine).run(traced.fetches, traced.feeds)
        assert "Node '" in str(caught.value) or "at '" in str(caught.value)


def check_function(ours, theirs, *inputs, tolerance=None):
    """A function of jgraph.ops gives what TensorFlow's gives, here and when exported to TensorFlow."""
    arrays = [_as_array(value) for value in inputs]
    traced = _Traced(theirs, arrays, "shapes")
    expected = traced.run(traced.fetches)
    graph = jg.Graph()
    feeds = {graph.placeholder(array.dtype, array.shape): array for array in arrays}
    outputs = tf.nest.flatten(ours(*feeds))
    _compare(graph, outputs, feeds, expected, tolerance, "built")
    for got, want in zip(run_exported(graph, outputs, feeds), expected, strict=True):
        assert_same(np.asarray(got, object) if isinstance(got, bytes) else got, want, tolerance, "exported")
