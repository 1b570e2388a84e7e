import math

import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
NOTHING = ("nothing",)
ARITHMETIC = (raw.Sum, raw.Mean, raw.Prod, raw.EuclideanNorm)
EXTREMES = (raw.Max, raw.Min)


@pytest.mark.parametrize(
    ("shape", "axes", "keep"),
    [
        ((2, 3, 4), [-1, 0], False),
        ((2, 3, 4), np.int64(1), True),
        ((2, 3), np.zeros(0, np.int32), False),
        ((), np.zeros(0, np.int32), False),
        ((0, 3), 0, False),
        ((0, 3), [1], True),
    ],
)
def test_axes(shape, axes, keep):
    def build(x, axes):
        return [op(input=x, axis=axes, keep_dims=keep) for op in (*ARITHMETIC, *EXTREMES)]

    check(build, sample(shape), axes, gradient=np.asarray(axes).dtype == np.int32 or keep, known=("nothing", "values"))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex64", "int8", "uint16", "int64"])
def test_types(dtype):
    chosen = ARITHMETIC if dtype == "complex64" else (*ARITHMETIC[:3], *EXTREMES)
    check(
        lambda x: [op(input=x, axis=1) for op in chosen],
        sample((5, 3), dtype, -3, 3),
        known=NOTHING,
        gradient=dtype in ("float64", "complex64"),
    )


def test_a_mean_does_not_overflow_its_type():
    check(lambda x: tf.reduce_mean(x, 1), np.array([[2**31 - 1] * 2, [-7, -2]], np.int32), known=NOTHING)
    check(lambda x: tf.reduce_mean(x, 0), np.zeros((0, 2), np.int32), known=NOTHING)
    graph = jg.Graph()
    x = graph.constant(np.ones(70000, np.float16))
    mean = ops.reduce_mean(x)
    value, slope = jg.Session(graph, engine="numpy").run([mean, *graph.add_gradients([mean], [x])])
    assert value == 1
    assert slope[0] == np.float16(1 / 70000)


def test_gradients_at_zeros_and_ties():
    x = np.array([[0, 2, 2], [0, 0, 3], [1, 1, 1]], np.float32)
    check(lambda x: [op(input=x, axis=1) for op in (raw.Prod, *EXTREMES)], x, known=NOTHING)


def test_values_that_are_not_finite():
    x = np.array([[1, np.nan, 3], [np.nan, 1, 2], [np.inf, -np.inf, 0], [-np.inf] * 3], np.float32)

    def build(x):
        return [op(input=x, axis=1) for op in (*ARITHMETIC, *EXTREMES)], tf.argmax(x, 1), tf.argmin(x, 1)

    check(build, x, gradient=False, known=NOTHING)


@pytest.mark.parametrize("shape", [(4, 2), (0, 2)])
def test_all_and_any(shape):
    check(lambda x: [tf.reduce_all(x, 0), tf.reduce_any(x, -1, keepdims=True), tf.reduce_any(x)], sample(shape, "bool"))


@pytest.mark.parametrize("dtype", ["float16", "uint8", "bool"])
def test_positions_of_extremes(dtype):
    check(
        lambda x, axis: [tf.argmax(x, axis), tf.argmin(x, axis, tf.int32), tf.argmax(x, 0, tf.uint16)],
        sample((3, 5, 2), dtype),
        -2,
        known=NOTHING,
    )


@pytest.mark.parametrize(
    ("op", "shape", "axes", "message"),
    [
        (tf.reduce_sum, (2, 3), 2, "out of range"),
        (tf.reduce_mean, (), 0, "out of range"),
        (tf.reduce_max, (2, 3), [1, -1], "twice"),
        (tf.argmax, (2, 0), 1, "empty"),
        (tf.argmin, (2, 3), [0], "axis"),
        (tf.cumsum, (2, 3), -3, "out of range"),
        (lambda x, axis: tf.math.cumprod(x, axis, reverse=True), (2, 3), 2, "out of range"),
    ],
)
def test_bad_axes(op, shape, axes, message):
    check_fails(op, sample(shape), axes, match=message)


@pytest.mark.parametrize(("shape", "axis"), [((2, 3, 4), -2), ((3, 0), 1)])
def test_running(shape, axis):
    def build(x, axis):
        flags = [(False, False), (False, True), (True, False), (True, True)]
        return [op(x, axis, *chosen) for op in (tf.cumsum, tf.math.cumprod) for chosen in flags]

    check(build, sample(shape), axis, known=("nothing", "values"))


@pytest.mark.parametrize("dtype", ["float16", "complex128", "int8"])
def test_running_types(dtype):
    x = sample((2, 4), dtype, -9, 9)
    check(lambda x: [tf.cumsum(x, 1, True), tf.math.cumprod(x, 1, reverse=True)], x, known=NOTHING, gradient=False)


def test_functions():
    def build(m, x):
        names = ("sum", "mean", "prod", "max", "min", "logsumexp")
        return [
            [getattr(m, f"reduce_{name}")(x, axis, keepdims=axis == 1) for name in names for axis in (None, 1)],
            [m.reduce_all(x > 0, [0]), m.reduce_any(x > 0), m.argmax(x), m.argmin(x, -1, output_type="int32")],
            [m.cumsum(x), m.cumprod(x, 1, exclusive=True, reverse=True)],
        ]

    check_function(lambda x: build(ops, x), lambda x: build(tf.math, x), sample((2, 3)))
    extreme = np.array([[1000, 1001], [-np.inf, -np.inf], [np.inf, 0]], np.float32)
    check_function(lambda x: ops.reduce_logsumexp(x, 1), lambda x: tf.reduce_logsumexp(x, 1), extreme)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_norm(dtype):
    forms = [("euclidean", None), (2, 1), (1, -1), (math.inf, 0), (2.5, None)]
    forms += [("fro", (0, 2)), (1, (-2, -1)), (math.inf, (2, 0))]

    def build(norm, x):
        return [norm(x, order, axis, keepdims=order == 1) for order, axis in forms]

    check_function(lambda x: build(ops.norm, x), lambda x: build(tf.norm, x), sample((2, 3, 4), dtype))


@pytest.mark.parametrize(("order", "axis"), [(0, None), ("fro", 0), (3, (0, 1)), (2, (0, 1)), (1, (0, 1, 2))])
def test_norm_refuses(order, axis):
    with pytest.raises(jg.Error, match=r"ord|axis"):
        ops.norm(jg.Graph().placeholder("float32", None), order, axis)


def test_static_shapes():
    graph = jg.Graph()
    x, unranked = graph.placeholder("float32", [None, 4]), graph.placeholder("float32", None)
    axis = graph.placeholder("int32", [])
    assert ops.reduce_mean(x, 0).shape == (4,)
    assert ops.reduce_sum(x, axis).shape == (None,)
    assert ops.cumsum(x, 0, exclusive=True).shape == ops.cumsum(x, axis, reverse=True).shape == (None, 4)
    wholes = [ops.reduce_max(unranked), ops.reduce_logsumexp(unranked), ops.norm(unranked)]
    assert [y.shape for y in wholes] == [()] * 3
    kept = ops.reduce_sum(unranked, keepdims=True)
    assert jg.Session(graph, engine="numpy").run(kept, {unranked: np.ones((2, 3), np.float32)}).tolist() == [[6]]
    for y in (ops.reduce_mean(x, 0), ops.reduce_prod(x, 1), ops.reduce_max(x)):
        assert graph.add_gradients([y], [x])[0].shape == (None, 4)
