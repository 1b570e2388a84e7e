"""The JVM engine fuses what it should, and what it generates keeps to the engine's promises."""

import time

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class


def normal(shape, dtype="float32"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def stages(build, *arrays):
    """The op types of each part that the run is made of. The result must be the NumPy engine's."""
    graph = jg.Graph()
    feeds = {graph.placeholder(array.dtype, [None] * array.ndim): array for array in arrays}
    y = build(*feeds)
    want = jg.Session(graph, engine="numpy").run(y, feeds)
    np.testing.assert_allclose(jg.Session(graph, engine="jvm").run(y, feeds), want, rtol=2e-5, atol=1e-5)
    model = jg.compile(graph, feeds=list(feeds), fetches=[y])
    profile = model.context.profile(dict(zip(model.inputs, arrays, strict=True)), None)
    return [set(op_types.split("+")) for _, op_types in profile]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint8"])
def test_a_broadcast_runs_inside_its_reduction(dtype):
    def distances(points, centres):
        return ops.reduce_sum(ops.square(points[:, None] - centres), 2)

    points, centres = (np.abs(normal(shape) * 3).astype(dtype) for shape in ([500, 16], [12, 16]))
    (only,) = stages(distances, points, centres)
    assert {"Sub", "Square", "Sum"} <= only


def test_a_normalization_is_one_pass():
    def normalized(x):
        centred = x - ops.reduce_mean(x, -1, keepdims=True)
        return ops.softmax(centred * ops.rsqrt(ops.reduce_mean(centred * centred, -1, keepdims=True)))

    (only,) = stages(normalized, normal([300, 100]))
    assert {"Mean", "Rsqrt", "Softmax"} <= only


def test_moves_compose_with_arithmetic():
    def moved(x):
        picked = ops.gather(ops.cast(x, "float32"), [2, 0, 1], axis=1)
        return ops.transpose(picked[::-2] / 255.0)

    (only,) = stages(moved, np.arange(600, dtype="uint8").reshape(200, 3))
    assert {"Cast", "StridedSlice", "Transpose"} <= only


def test_a_loop_of_scalars_that_reads_a_vector_is_one_method():
    def smoothed(x):
        def step(_, variables):
            t, level = variables
            return [t + 1, ops.where(x[t] > level, x[t], 0.9 * level + ops.sin(x[t]))]

        return x.graph.while_loop([0, 0.0], lambda _, v: v[0] < ops.shape(x)[0], step)[1]

    found = stages(smoothed, normal([50]))
    assert any("While" in op_type for op_types in found for op_type in op_types)
    assert not any("Sin" in op_types for op_types in found)


def test_a_formula_too_long_for_one_method_is_split():
    def long(x):
        for k in range(700):
            x = ops.sin(x) + 0.25 if k % 7 == 0 else x * 0.75 + 0.125
        return x

    assert len(stages(long, normal([3000], "float64"))) < 5


@pytest.mark.parametrize("functions", [5, 200])
def test_a_loop_of_scalars_may_be_too_long_for_one_method(functions):
    def step(_, variables):
        trip, x = variables
        for _ in range(functions):
            x = ops.erf(x) + 0.5
        return [trip + 1, x]

    stages(lambda x: x.graph.while_loop([0, x], lambda _, v: v[0] < 3, step)[1], np.array(0.25))


def test_the_bits_are_the_same_cold_and_warm_on_any_threads():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, None])
    y = ops.sigmoid(x * 1.25 - ops.cos(x)) * ops.log1p(abs(x))
    fetches = [y, ops.reduce_sum(y), ops.reduce_sum(y, 0), ops.reduce_sum(y * x, 1), ops.softmax(y)]
    feeds = {x: normal([301, 1003]) * 5}
    sessions = [jg.Session(graph, engine="jvm", threads=threads) for threads in (1, 2)]
    first, end = sessions[0].run(fetches, feeds), time.monotonic() + 1.5
    while time.monotonic() < end:  # Vector code takes over meanwhile.
        for session in sessions:
            for got, want in zip(session.run(fetches, feeds), first, strict=True):
                np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("earlier", ["misfit", "large product"])
def test_the_bits_do_not_depend_on_earlier_requests(earlier):
    """Either one ends a plan early, and the sum of a stored term may be added in another order."""
    graph = jg.Graph()
    at, b = graph.placeholder("int32", [None]), graph.placeholder("float32", [None, None])
    scaled = ops.cast(at, "float32") * 0.37
    y = ops.reduce_sum(scaled * ops.reduce_max(scaled[None, :20] @ b))
    fresh, used = (jg.Session(graph, engine="jvm") for _ in range(2))
    requests = [np.random.default_rng(seed).integers(-999, 999, 1000, "int32") for seed in range(20)]
    if earlier == "misfit":
        with pytest.raises(jg.InvalidArgumentError, match="inner sizes"):
            used.run(y, {at: requests[0], b: normal([2, 3])})
    else:
        used.run(y, {at: requests[0], b: np.ones([20, 60_000], "float32")})
    got, want = ([session.run(y, {at: each, b: normal([20, 2])}) for each in requests] for session in (used, fresh))
    assert got == want


@pytest.mark.slow
def test_two_thousand_shapes_keep_heap_and_metaspace_level():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, None])
    y = ops.reduce_sum(ops.softmax(ops.matmul(x, ops.tanh(x - ops.reduce_mean(x, 0)), transpose_b=True)))
    session = jg.Session(graph, engine="jvm")
    pools = list(java_class("java.lang.management.ManagementFactory").getMemoryPoolMXBeans())
    (metaspace,) = (pool for pool in pools if pool.getName() == "Metaspace")
    shapes = np.random.default_rng(0).permutation([(rows, width) for rows in range(1, 51) for width in range(1, 51)])

    def used_after(some):
        for shape in some:
            assert session.run(y, {x: np.ones(shape, "float32")}) == pytest.approx(shape[0], rel=1e-5)
        java_class("java.lang.System").gc()
        # As the collector left it, since the warming of vector code makes garbage in the background.
        heap = sum(pool.getCollectionUsage().getUsed() for pool in pools if pool.getType().name() == "HEAP")
        return np.array([heap, metaspace.getUsage().getUsed()])

    # A plan or a class that was kept for each shape would take several kilobytes.
    before = used_after(shapes[:500])
    np.testing.assert_array_less(used_after(shapes[500:]) - before, 3 << 20)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint32", "int64"])
@pytest.mark.parametrize("shape", [(1,), (1, 1), (1, 40), (300,), (300, 3), (7, 7), (300, 16), (900, 3, 67)])
def test_segment_sums_of_any_width(dtype, shape):
    rng = np.random.default_rng(shape)
    rows, ids = rng.integers(-9, 9, shape).astype(dtype), rng.integers(0, 7, shape[0])
    stages(lambda x, at: ops.unsorted_segment_sum(x + x, at, 7), rows, ids)


@pytest.mark.parametrize("axes", [0, 1, (0, 1)])
@pytest.mark.parametrize("shape", [(1, 2, 8), (32, 33, 9), (64, 5, 40), (3, 1000, 17)])
def test_sums_of_columns_count_every_row_once(shape, axes):
    stages(lambda x: ops.reduce_sum(x * 2.0, axes), np.rint(normal(shape) * 50))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_powers_of_zero_and_of_negative_numbers(dtype):
    bases = np.array([0, -0.0, -1, -1.5, -0.3, 1, 2, -np.inf, np.nan], dtype)[:, None]
    whole = [0, 1, -1, 5, -5, 6, 2**22 - 1, 2**22 + 1, 2**23 + 1, 2**51 - 1, 2**51 + 1, 2**52 + 1, -(2**22) - 1]
    exponents = np.array([*whole, 0.5, 0.75, 1.5, 2.75, -2.5, np.inf, -np.inf, np.nan], dtype)
    graph = jg.Graph()
    x, y = (graph.placeholder(dtype, [None] * rank) for rank in (2, 1))
    got = jg.Session(graph, engine="jvm").run(x**y, {x: bases, y: exponents})
    with np.errstate(all="ignore"):
        want = np.array([[base**exponent for exponent in exponents] for base in bases[:, 0]])
    np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def test_new_shapes_make_no_new_classes():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, None])
    y = ops.reduce_mean(ops.softmax(ops.transpose(x) * ops.cast(ops.shape(x)[0], "float32")), 0)
    session = jg.Session(graph, engine="jvm")
    classes = java_class("java.lang.management.ManagementFactory").getClassLoadingMXBean()

    def loaded_after(rows):
        for shape in ((height, width) for height in rows for width in range(1, 41)):
            assert session.run(y, {x: np.zeros(shape, "float32")}) == pytest.approx([1 / shape[0]] * shape[0])
        return classes.getTotalLoadedClassCount()

    # The JVM may load some of its own meanwhile, as may the start of vector code.
    before = loaded_after(range(1, 11))
    assert loaded_after(range(11, 61)) - before < 200


def test_a_timeout_ends_one_long_nest():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None])
    y = ops.reduce_sum(ops.atan2(x[:, None], x), 1)
    with pytest.raises(jg.DeadlineExceededError):
        jg.Session(graph, engine="jvm").run(y, {x: normal([40_000])}, timeout=0.05)


def test_faults_come_in_the_order_of_the_program_and_name_their_nodes():
    graph = jg.Graph()
    x, other, at = (graph.placeholder(dtype, [None]) for dtype in ("float32", "float32", "int32"))
    y = ops.add(ops.gather(x * 2.0, at, name="pick"), other, name="misfit")
    session, feeds = jg.Session(graph, engine="jvm"), {x: normal([4]), other: normal([3])}
    with pytest.raises(jg.InvalidArgumentError, match=r"'pick'.*Index 4 is out of range"):
        session.run(y, feeds | {at: [0, 4]})
    with pytest.raises(jg.InvalidArgumentError, match=r"'misfit'.*\[2\] and \[3\]"):
        session.run(y, feeds | {at: [0, 3]})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("flips", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("sizes", [(3, 3, 3), (1, 4, 2), (4, 1, 3), (2, 3, 1)])
def test_a_batch_of_tiny_products_is_fused_and_rounds_like_one_product(dtype, flips, sizes):
    def product(a, b):
        return ops.matmul(a * 2.0, b, transpose_a=flips[0], transpose_b=flips[1])

    a, b = normal([5, 1, *sizes[:2]], dtype), normal([40, *sizes[1:]], dtype)
    a, b = (x.swapaxes(-1, -2) if flip else x for x, flip in zip((a, b), flips, strict=True))
    (only,) = stages(product, a, b)
    assert "Mul" in only
    graph = jg.Graph()
    x, y = (graph.placeholder(dtype, [None] * rank) for rank in (4, 3))
    session, z = jg.Session(graph, engine="jvm"), product(x, y)
    np.testing.assert_array_equal(session.run(z, {x: a, y: b})[:, 7:8], session.run(z, {x: a, y: b[7:8]}))
