"""Rewrites and fast kernels change results by rounding only, with large offsets, outliers and extreme scales.

Each result is held to a running bound on the error of the expression as it is written, around its value in float64.
"""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply_all

ENGINES = ("numpy", "jvm")
UNIT = 2.0**-24
DEPTH, CHANNELS = 24, 8


def f32(x):
    return np.asarray(x, np.float32)


def every_way(build, value, weights):
    """The results with fed and constant weights, as written and rewritten, on both engines."""
    g = jg.Graph()
    x, w = g.placeholder("float32", value.shape, name="x"), g.placeholder("float32", weights.shape, name="w")
    ops.identity(build(x, w), name="fed")
    ops.identity(build(x, g.constant(weights)), name="y")
    optimized = jg.optimize(g, feeds=["x"], fetches=["y"])
    folded = jg.transform(g, "fold_constants fold_batch_norms fold_old_batch_norms", feeds=["x"], fetches=["y"])
    for engine in ENGINES:
        with jg.Session(g, engine=engine) as session:
            yield f"fed, {engine}", session.run("fed", {x: value, w: weights})
        for name, graph in (("constant", g), ("optimized", optimized), ("transformed", folded)):
            with jg.Session(graph, engine=engine) as session:
                yield f"{name}, {engine}", session.run("y", {"x": value})


def random_product(rng):
    """Inputs, weights, and a bound on their product's error, which is zero where it picks or subtracts inputs."""
    kind = rng.choice(["dense", "picks", "differences"])
    offset, spread = rng.choice([0, 20, 101325, 1.7e9]), 10.0 ** rng.integers(-2, 4)
    if kind == "dense":
        value = f32(offset + spread * rng.normal(size=(7, DEPTH)))
        weights = f32(rng.normal(size=(DEPTH, CHANNELS)) * 10.0 ** rng.integers(-6, 3))
        return value, weights, 8 * UNIT * (np.abs(value).astype(float) @ np.abs(weights))
    value = f32(offset + np.rint(spread * rng.normal(size=(7, DEPTH))))
    weights = np.eye(DEPTH, CHANNELS) - (kind == "differences") * np.eye(DEPTH, CHANNELS, -CHANNELS)
    return value, f32(weights), np.zeros((7, CHANNELS))


@pytest.mark.parametrize("seed", range(40))
def test_scales_and_shifts_after_a_product(seed):
    rng = np.random.default_rng(seed)
    value, weights, error = random_product(rng)
    exact, steps = value.astype(float) @ weights, []
    for kind in rng.choice(["centre", "shift", "multiply", "divide"], rng.integers(1, 5)):
        amounts = f32(exact[0] if kind == "centre" else rng.normal(size=CHANNELS) * 10.0 ** rng.integers(-4, 5))
        step = {"multiply": lambda y, a: y * a, "divide": lambda y, a: y / a}.get(kind, lambda y, a: y - a)
        exact = step(exact, amounts)
        error = np.abs(step(error, amounts)) if kind in ("multiply", "divide") else error
        error = error + UNIT * (np.abs(exact) + (kind == "shift") * np.abs(amounts))
        steps.append((step, amounts))

    def build(x, w):
        y = x @ w
        for step, amounts in steps:
            y = step(y, amounts)
        return y

    for way, got in every_way(build, value, weights):
        assert (np.abs(got - exact) <= 16 * error).all(), way


@pytest.mark.parametrize(
    "finish",
    [
        ops.floor,
        lambda y: ops.ceil(ops.reshape(ops.relu(y), [-1])),
        lambda y: ops.cast(y, "int32"),
        lambda y: y >= np.arange(1, 201, dtype="float32")[:, None],
        lambda y: y % 1.0,
    ],
)
@pytest.mark.parametrize("norm", [lambda y: y / 41.0, lambda y: (y + 41.0) / 41.0 - 1.0, lambda y: y * (1 / 41) + 1.0])
def test_a_threshold_sees_the_number_as_written(norm, finish):
    value = f32(np.arange(1, 201)[:, None] * [1, 0])
    (_, expected), *others = every_way(lambda x, w: finish(norm(x @ w)), value, f32([[41], [0.3]]))
    for way, got in others:
        np.testing.assert_array_equal(got, expected, way)


@pytest.mark.parametrize(
    ("value", "weights", "scale"),
    [([[1e30]], [[1e-25]], 1e-25), ([[1e30, -1e30]], [[1], [1]], 1e10), ([[1e30, 0]], [[1e-25], [0.3]], 1e-25)],
)
def test_scaled_weights_neither_underflow_nor_overflow(value, weights, scale):
    for way, got in every_way(lambda x, w: x @ w * scale, f32(value), f32(weights)):
        np.testing.assert_allclose(got, f32(value) @ f32(weights) * f32(scale), rtol=4 * UNIT, err_msg=way)


@pytest.mark.parametrize("weights", [[1, -1, 0.37], [100, -100, 0.37], [1, -1, 0.37, 0.21, 0.55]])
@pytest.mark.parametrize("finish", [lambda y: y / 3600.0, lambda y: y + 5.0, lambda y: y / 3600.0 + 0.5])
def test_a_difference_of_timestamps_stays_exact_beside_other_terms(weights, finish):
    value = np.zeros((2, len(weights)), "float32")
    value[:, :2] = 2.0**30 + np.array([[128, 0], [1280, 0]])
    results = dict(every_way(lambda x, w: finish(x @ w), value, f32(weights)[:, None]))
    for way, got in results.items():
        np.testing.assert_allclose(got, results[f"fed, {way.split()[-1]}"], rtol=4 * UNIT, err_msg=way)


@pytest.mark.parametrize("weight", [19, 19.3])
@pytest.mark.parametrize("norm", [lambda y: y / 7.0, lambda y: y / 7.0 + 1.0])
@pytest.mark.parametrize(
    "apart",
    [
        lambda x, y: ops.floor(x.graph.cond(x[0, 0] > 0, lambda _: [y()], lambda _: [x])[0]),
        lambda x, y: x.graph.while_loop(
            [0.0, y()], lambda _, v: v[0] < x[0, 0], lambda _, v: [v[0] + 9.0, ops.floor(v[1])]
        )[1],
    ],
)
def test_a_threshold_on_the_other_side_of_control_flow(weight, norm, apart):
    value = f32(np.arange(1, 2001)[:, None] * 7)
    (_, expected), *others = every_way(lambda x, w: apart(x, lambda: norm(x @ w)), value, f32([[weight]]))
    for way, got in others:
        np.testing.assert_array_equal(got, expected, way)


def test_a_large_bias_does_not_swallow_small_terms():
    for way, got in every_way(lambda x, w: x @ w + 1.7e9, np.ones((7, 1024), "float32"), np.ones((1024, 8), "float32")):
        assert (got == 1.7e9 + 1024).all(), way


@pytest.mark.parametrize("mean", [0.5, 300, 101325, 1.7e9])
@pytest.mark.parametrize("fused", [False, True])
def test_batch_norms_fold_unless_their_mean_is_huge(mean, fused):
    value, weights = f32(mean + 128 * np.arange(6)).reshape(1, 2, 3, 1), np.ones((1, 1, 1, 1), "float32")
    gain, offset, mean, variance = f32([[1.3], [0.4], [mean], [0.6]])
    scale = gain / np.sqrt(variance + f32(1e-4))

    def build(x, w):
        y = ops.conv2d(x, w, 1, "SAME")
        if fused:
            return apply_all("FusedBatchNorm", y, gain, offset, mean, variance, is_training=False)[0]
        return y * scale + (offset - mean * scale)

    expected = (value - mean) * scale + offset if fused else value * scale + (offset - mean * scale)
    for way, got in every_way(build, value, weights):
        np.testing.assert_allclose(got, expected, rtol=8 * UNIT, err_msg=way)
    g = jg.Graph()
    y = build(g.placeholder("float32", value.shape), weights)
    left = {op.type for op in jg.optimize(g, fetches=[y]).operations()} & {"Mul", "FusedBatchNorm"}
    assert bool(left) == (mean > 1)


def convolved(image, weights):
    padded = np.pad(image.astype(float), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    return np.einsum("nhwcij,ijco->nhwo", windows, weights, optimize=True)


@pytest.mark.parametrize("size", [1e2, 1e4, -1e9, 3e38])
@pytest.mark.parametrize("place", [np.s_[7, 7], np.s_[0, 14], np.s_[:3, :], np.s_[2:, 2:], np.s_[::3, ::3]])
@pytest.mark.parametrize("background", [0, 1])
def test_no_data_markers_do_not_leak_through_small_weights(size, place, background):
    rng = np.random.default_rng(0)
    weights, value = f32(rng.normal(size=(3, 3, 32, 32)) / 17), f32(background * rng.normal(size=(3, 17, 15, 32)))
    weights[1, 1, 0], weights[0, :, 0], weights[2, 2, 0] = 0, 0, 1e-12
    value[1, ..., 0][place] = size
    g = jg.Graph()
    x = g.placeholder("float32", [None, *value.shape[1:]])
    y = ops.conv2d(x, weights, 1, "SAME")
    with jg.Session(g, engine="jvm", threads=2) as session, jg.Session(g, engine="jvm", threads=1) as alone:
        got = session.run(y, {x: value})
        np.testing.assert_array_equal(got, [alone.run(y, {x: image[None]})[0] for image in value])
    # A direct sum of n terms rounds n times, at random.
    bound = 4 * np.sqrt(3 * 3 * 32) * UNIT * convolved(np.abs(value), np.abs(weights))
    assert (np.abs(got - convolved(value, weights)) <= bound).all()


@pytest.mark.parametrize("channels", [np.s_[:], np.s_[:1]])
def test_a_large_offset_under_zero_sum_filters_is_summed_as_with_fed_weights(channels):
    rng = np.random.default_rng(0)
    weights, value = rng.normal(size=(3, 3, 32, 32)), rng.normal(size=(1, 16, 16, 32))
    value[..., channels] += 1e6
    weights -= weights.mean((0, 1))
    results = dict(every_way(lambda x, w: ops.conv2d(x, w, 1, "VALID"), f32(value), f32(weights)))
    np.testing.assert_array_equal(results["constant, jvm"], results["fed, jvm"])


@pytest.mark.parametrize("columns", [np.s_[:], np.s_[1:]])
@pytest.mark.parametrize("hazard", ["unnormalized channel", "large tap", "two large taps"])
def test_weights_of_any_range_hide_no_outlier(hazard, columns):
    rng = np.random.default_rng(0)
    weights, value = rng.normal(size=(3, 3, 32, 32)) / 17, rng.normal(size=(1, 16, 16, 32))
    if hazard == "unnormalized channel":
        weights[1, 1, 0], value[0, 7, 7, 0], value[..., 1] = 0, -1e9, rng.uniform(1e7, 1e8, (16, 16))
        weights[:, :, 1, columns] /= 1e8
    else:
        for k in range(1 if hazard == "large tap" else 2):
            weights[k, k, k, columns], value[0, 6 + k, 6 + k, k] = 1e6, 0
    value, weights = f32(value), f32(weights)
    bound = 4 * np.sqrt(3 * 3 * 32) * UNIT * convolved(np.abs(value), np.abs(weights))
    for way, got in every_way(lambda x, w: ops.conv2d(x, w, 1, "SAME"), value, weights):
        assert (np.abs(got - convolved(value, weights)) <= bound).all(), way


@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 2, 1), (5, 64, 1), (1, 40, 70), (50, 40, 70), (600, 8, 3), (30, 900, 20)]
)
def test_terms_that_cancel_do_not_swallow_the_bias(rows, depth, columns):
    weights = np.zeros((depth, columns), "float32")
    weights[0], weights[-1] = 1, -1
    for way, got in every_way(lambda x, w: x @ w + 5.0, np.full((rows, depth), 1.7e9, "float32"), weights):
        assert (got == 5).all(), way


@pytest.mark.parametrize("convolve", [ops.conv2d, ops.depthwise_conv2d])
def test_windows_that_cancel_do_not_swallow_the_bias(convolve):
    value, weights = np.full((1, 6, 6, 16), 1.7e9, "float32"), np.zeros((3, 3, 16, 1), "float32")
    weights[0, 0, 0], weights[2, 2, 0] = 1, -1
    for way, got in every_way(lambda x, w: convolve(x, w, [1] * 4, "VALID") + 5.0, value, weights):
        assert (got == 5).all(), way
