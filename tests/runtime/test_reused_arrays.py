"""The JVM engine uses the arrays of one run again in the next, but never one that something still holds."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class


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


def test_threads_share_a_session_and_a_java_model_though_some_runs_fail():
    graph = jg.Graph()
    x, at = graph.placeholder("float64", [None, 30], name="x"), graph.placeholder("int32", [], name="at")

    def trip(_, variables):
        count, a, b = variables
        return [count + 1, b, a + ops.gather(x, at + count)]

    y = ops.identity(graph.while_loop([0, x, x * 2.0], lambda _, v: v[0] < 4, trip)[2], name="y")
    session, model = jg.Session(graph, engine="jvm"), jg.to_java(jg.compile(graph, feeds=[x, at], fetches=[y]))

    def runs(k):
        rows = np.arange(30.0 * (20 + k % 3)).reshape(-1, 30) + k
        with pytest.raises(jg.InvalidArgumentError, match="out of range"):
            session.run(y, {x: rows, at: len(rows) - 2})
        runner = model.runner().feed("x", jg.to_java(rows)).feed("at", jg.to_java(np.int32(0)))
        return rows, session.run(y, {x: rows, at: 0}), runner.fetch("y").run()[0]

    with ThreadPoolExecutor(4) as callers:
        outcomes = list(callers.map(runs, range(60)))
    for rows, array, tensor in outcomes:
        np.testing.assert_array_equal([array, jg.from_java(tensor)], [2 * rows + rows[1] + rows[3]] * 2)


def heap_in_use():
    java_class("java.lang.System").gc()
    pools = java_class("java.lang.management.ManagementFactory").getMemoryPoolMXBeans()
    return sum(pool.getCollectionUsage().getUsed() for pool in pools if pool.getType().name() == "HEAP")


def test_a_run_without_steps_keeps_none_of_its_feeds():
    graph = jg.Graph()
    x, unused = (graph.placeholder("float32", [None]) for _ in range(2))
    session, feeds = jg.Session(graph, engine="jvm"), {x: [1], unused: np.zeros(1 << 19, "float32")}
    before = heap_in_use()
    for _ in range(20):
        assert session.run(x, feeds) == [1]
    assert heap_in_use() - before < 16 << 20


def test_a_run_that_ends_after_close_keeps_no_arrays():
    def close(value):
        session.close()
        return value

    graph = jg.Graph()
    x = graph.placeholder("float32", [None])
    y = ops.py_function(close, [ops.reduce_sum(x)], "float32")
    session, before = jg.Session(graph, engine="jvm", threads=1), heap_in_use()
    session.run(y, {x: np.zeros(1 << 23, "float32")})
    assert heap_in_use() - before < 16 << 20
