"""A loop over small tensors runs as one plan, on arrays that it writes again and again."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


BODIES = {
    "swap": lambda a, b, fixed: (b, a),
    "both the same": lambda a, b, fixed: (ops.sin(a + b),) * 2,
    "from outside": lambda a, b, fixed: (fixed, a * b),
    "reshaped twice": lambda a, b, fixed: (ops.reshape(ops.reshape(b, [-1]), ops.shape(a)), ops.transpose(a)),
    "variable on the right": lambda a, b, fixed: (ops.tanh(fixed @ a), ops.tanh(a @ b)),
    "temporary on the right": lambda a, b, fixed: (ops.tanh(a @ ops.cos(b) @ ops.sin(a)), b + 0.25),
    "fed on the right": lambda a, b, fixed: (ops.tanh(ops.matmul(a, fixed, transpose_b=True)), ops.tanh(b @ fixed)),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(("dtype", "size"), [("float32", 2), ("float64", 5), ("float64", 24)])
def test_each_trip_sees_the_last_trips_values(body, dtype, size):
    graph = jg.Graph()
    trips = graph.placeholder("int32", [])
    a, b, fixed = (graph.placeholder(dtype, [None, None]) for _ in range(3))
    results = graph.while_loop(
        [0, a, b], lambda _, v: v[0] < trips, lambda _, v: [v[0] + 1, *BODIES[body](*v[1:], fixed)]
    )
    feeds = dict(zip((a, b, fixed), (normal(3, size, size) / size).astype(dtype), strict=True))
    on_jvm, on_numpy = (jg.Session(graph, engine=engine) for engine in ("jvm", "numpy"))
    for count in (5, 0, 1, 2):
        got, want = (session.run(results[1:], feeds | {trips: count}) for session in (on_jvm, on_numpy))
        np.testing.assert_allclose(got, want, atol=100 * np.finfo(dtype).eps)


def test_a_loop_goes_on_after_it_has_been_polled():
    graph = jg.Graph()
    x = graph.placeholder("float64", [40])
    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 70_001, lambda _, v: [v[0] + 1, v[1] + x])
    np.testing.assert_array_equal(jg.Session(graph, engine="jvm").run(y, {x: np.arange(40.0)}), np.arange(40) * 70_002)


def test_a_fault_names_its_node_and_its_trip():
    graph = jg.Graph()
    rows = graph.placeholder("float32", [None, 40])
    _, y = graph.while_loop(
        [0, rows[0]], lambda _, v: v[0] < 9, lambda _, v: [v[0] + 1, v[1] + ops.gather(rows, v[0], name="pick")]
    )
    with pytest.raises(jg.InvalidArgumentError, match=r"pick.*Index 6 is out of range.*trip 6 "):
        jg.Session(graph, engine="jvm").run(y, {rows: np.ones((6, 40), "float32")})


def test_a_timeout_ends_an_endless_one():
    graph = jg.Graph()
    x = graph.placeholder("float32", [8, 8])
    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 1, lambda _, v: [v[0], ops.tanh(v[1] @ x)])
    with pytest.raises(jg.DeadlineExceededError):
        jg.Session(graph, engine="jvm").run(y, {x: np.eye(8, dtype="float32")}, timeout=0.05)


def test_a_profile_gives_the_copying_of_variables_to_the_loop():
    graph = jg.Graph()
    x = graph.placeholder("float32", [40], name="x")
    _, *swapped = graph.while_loop([0, x, -x], lambda _, v: v[0] < 3, lambda _, v: [v[0] + 1, v[2], v[1]])
    profile = jg.compile(graph, feeds=[x], fetches=swapped).context.profile({"x": np.ones(40, "float32")}, None)
    assert all(name for name, _ in profile)
    assert any("While" in op_types for _, op_types in profile)


def test_the_bits_are_the_same_on_any_threads_and_in_later_runs():
    def trip(_, variables):
        count, h = variables
        h = ops.tanh(h @ w)
        return [count + 1, h - ops.reduce_mean(h * h, 1, keepdims=True)]

    graph = jg.Graph()
    x, w = (graph.placeholder("float32", [None, None]) for _ in range(2))
    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 40, trip)
    feeds = {x: normal(70, 75).astype("float32"), w: normal(75, 75).astype("float32")}
    sessions = [jg.Session(graph, engine="jvm", threads=threads) for threads in (1, 2)]
    first, *later = (session.run(y, feeds) for session in sessions * 10)
    np.testing.assert_array_equal(later, [first] * len(later))


def test_the_limit_on_a_runs_bytes_holds_inside_one():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None])

    def trip(_, variables):
        count, y = variables
        return [count + 1, ops.reduce_sum(y[:, None] @ y[None] @ y[:, None], 1)]

    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 3, trip)
    jg.limits.configure(run_bytes=200_000)
    try:
        session = jg.Session(graph, engine="jvm")
        with pytest.raises(jg.ResourceExhaustedError, match="run_bytes"):
            session.run(y, {x: np.zeros(400, "float32")})
        np.testing.assert_array_equal(session.run(y, {x: np.zeros(40, "float32")}), np.zeros(40))
    finally:
        jg.limits.configure(run_bytes=None)
