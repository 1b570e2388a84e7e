"""The JVM engine uses the arrays of one run again in the next, but never one that something still holds."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


@pytest.mark.parametrize("size", [1000, 200_000])
def test_results_from_python_and_feeds_of_any_type(size):
    graph = jg.Graph()
    inputs = [graph.placeholder(dtype, [None]) for dtype in ("float32", "uint8", "bool", "int64", "float16")]
    fetches = [*inputs, *(ops.reverse(x, [0]) for x in inputs)]
    session, runs = jg.Session(graph, engine="jvm"), []
    for seed, length in enumerate([size, size, size - 7, size]):
        arrays = [np.random.default_rng(seed).integers(0, 3, length).astype(x.dtype.dtype) for x in inputs]
        runs.append((arrays, session.run(fetches, dict(zip(inputs, arrays, strict=True)))))
    for arrays, results in runs:
        np.testing.assert_array_equal(results, [*arrays, *(array[::-1] for array in arrays)])


def test_a_variable_keeps_what_was_fed_or_computed():
    graph = jg.Graph()
    x = graph.placeholder("float32", [1000])
    fed, computed = (graph.variable(np.zeros(1000, "float32")) for _ in range(2))
    assignments = [fed.assign(x), computed.assign(x + 1)]
    session = jg.Session(graph, engine="jvm")
    session.run([], {x: np.full(1000, 5, "float32")}, assignments)
    for _ in range(2):
        session.run([x * 2, x * 3, x], {x: np.zeros(1000, "float32")})
    np.testing.assert_array_equal(session.run([fed + 0, computed + 0]), np.broadcast_to([[5], [6]], (2, 1000)))


def test_the_items_of_a_list_stay_apart():
    graph = jg.Graph()
    x = graph.placeholder("float64", [1000])
    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 6, lambda _, v: [v[0] + 1, ops.sin(v[1]) * x])
    (slope,) = graph.add_gradients([y], [x])
    on_jvm, on_numpy = (jg.Session(graph, engine=engine) for engine in ("jvm", "numpy"))
    for seed in range(3):
        feeds = {x: np.random.default_rng(seed).normal(size=1000)}
        np.testing.assert_allclose(on_jvm.run(slope, feeds), on_numpy.run(slope, feeds), atol=1e-12)


def test_results_that_java_holds_are_not_written_again():
    graph = jg.Graph()
    x = graph.placeholder("float32", [1000], name="x")
    model = jg.to_java(jg.compile(graph, feeds=[x], fetches=[ops.add(x, 1.0, name="y")]))
    tensors = [model.runner().feed("x", jg.to_java(np.full(1000, k, "float32"))).fetch("y").run()[0] for k in range(3)]
    assert [set(jg.from_java(tensor)) for tensor in tensors] == [{1}, {2}, {3}]
