import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
NOTHING = ("nothing",)
NO_WEIGHTS = np.zeros(0, np.float32)


def sorted_segments(m, data, ids):
    return [getattr(m, f"segment_{name}")(data, ids) for name in ("sum", "mean", "prod", "max", "min")]


def unsorted_segments(m, data, ids, count):
    return [getattr(m, f"unsorted_segment_{name}")(data, ids, count) for name in ("sum", "prod", "max", "min")]


@pytest.mark.parametrize(
    "data",
    [
        sample((5, 2, 3)),
        np.array([0, 2, 2, 0, 0], np.float64),
        sample((5, 2), "int32", -9, 9),
    ],
)
def test_segments(data):
    known = ("nothing", "values") if data.dtype == np.float32 else NOTHING
    check(lambda *inputs: sorted_segments(tf.math, *inputs), data, np.int64([1, 1, 1, 4, 4]), known=known)
    check(lambda *inputs: unsorted_segments(tf.math, *inputs), data, [2, 2, -1, 0, 0], 4, known=known)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "uint8"])
def test_segment_types(dtype):
    def build(data):
        return sorted_segments(tf.math, data, [0, 0, 2]), unsorted_segments(tf.math, data, [2, 0, 2], 3)

    check(build, sample((3, 2), dtype, 1, 5), known=NOTHING, gradient=False)


def test_shapes_of_ids():
    def build(data, ids, nothing, no_ids):
        return [
            tf.math.unsorted_segment_sum(data, ids, 3),
            tf.math.unsorted_segment_sum(data, 1, np.int64(2)),
            tf.math.unsorted_segment_sum(nothing, no_ids, 0),
            tf.math.segment_sum(nothing, no_ids),
        ]

    check(build, sample((2, 2, 3)), [[0, 2], [-5, 0]], sample((0, 2)), np.zeros(0, np.int32), known=NOTHING)


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        (tf.math.segment_sum, ([1.0, 2.0], [1, 0]), "sorted"),
        (tf.math.segment_max, ([1.0, 2.0], [-1, 0]), "negative"),
        (tf.math.segment_mean, ([1.0, 2.0], [0]), "segment ids"),
        (tf.math.unsorted_segment_sum, ([1.0, 2.0], [0, 2], 2), "id 2 is out of range"),
        (tf.math.unsorted_segment_max, ([1.0, 2.0], [0], 2), "shape"),
        (tf.math.unsorted_segment_sum, ([1.0], [-1], -1), "negative"),
        (lambda x, w: raw.Bincount(arr=x, size=3, weights=w), ([1, -1], NO_WEIGHTS), "negative"),
        (lambda x, w: raw.Bincount(arr=x, size=3, weights=w), ([1, 1], [1.0]), "weights"),
        (lambda x, w: raw.DenseBincount(input=x, size=3, weights=w), ([[1, 1]], [1.0, 2.0]), "weights"),
        (lambda x, w: raw.DenseBincount(input=x, size=3, weights=w), ([[[1]]], NO_WEIGHTS), "rank"),
        (tf.histogram_fixed_width, ([np.nan], [0.0, 1.0]), "NaN"),
        (tf.histogram_fixed_width, ([0.0], [1.0, 1.0]), "increasing"),
        (tf.histogram_fixed_width, ([0.0], [0.0, 1.0], 0), "nbins"),
    ],
)
def test_bad_inputs(op, inputs, message):
    check_fails(op, *inputs, match=message)


@pytest.mark.parametrize(
    ("shape", "weighted"), [((9,), True), ((3, 5), True), ((3, 5), False), ((0, 2), False), ((), False)]
)
def test_bincount(shape, weighted):
    def build(values, size, weights):
        return [
            raw.Bincount(arr=values, size=size, weights=weights),
            raw.DenseBincount(input=values, size=size, weights=weights),
            raw.DenseBincount(input=values, size=size, weights=weights, binary_output=True),
        ]

    weights = sample(shape) if weighted else NO_WEIGHTS
    check(build, sample(shape, "int32", 0, 5), 4, weights, gradient=False, known=("nothing", "shapes"))


def test_gradient_of_bincount():
    graph = jg.Graph()
    weights = graph.constant(sample((2, 2)))
    bins = ops.bincount([[0, 5], [1, 1]], weights, maxlength=2, axis=-1)
    slopes = graph.add_gradients([bins], [weights], [np.float32([[1, 2], [3, 4]])])
    assert_same(jg.Session(graph, engine="numpy").run(slopes[0]), np.float32([[1, 0], [4, 4]]))


@pytest.mark.parametrize(
    ("values", "bounds", "count"),
    [
        (np.append(np.linspace(-0.3, 2.3, 27), [np.inf, -np.inf]).astype(np.float32), np.float32([-0.1, 2.2]), 23),
        (np.linspace(0.1, 0.8, 8), np.array([0.1, 0.8]), 7),
        (sample((4, 5), "int32", -9, 9), [-5, 5], 3),
    ],
)
def test_histogram(values, bounds, count):
    check(tf.histogram_fixed_width, values, bounds, count, known=("nothing", "values"))


def test_functions():
    def build(m, histogram, x, ids):
        return [
            sorted_segments(m, x, ids),
            unsorted_segments(m, x, ids, 5),
            [m.bincount(ids), m.bincount(ids, x, minlength=6), m.bincount(ids, maxlength=2, dtype="float64")],
            m.bincount(ids[None], axis=-1, binary_output=True),
            histogram(x, [-1.0, 1.0], 4),
        ]

    check_function(
        lambda *inputs: build(ops, ops.histogram_fixed_width, *inputs),
        lambda *inputs: build(tf.math, tf.histogram_fixed_width, *inputs),
        sample((4,)),
        [0, 1, 1, 3],
    )


def test_static_shapes():
    graph = jg.Graph()
    x, ids = graph.placeholder("float32", [None, 4]), graph.placeholder("int32", [None])
    assert {y.shape for y in sorted_segments(ops, x, ids)} == {(None, 4)}
    assert {y.shape for y in unsorted_segments(ops, x, ids, 3)} == {(3, 4)}
    assert ops.histogram_fixed_width(x, [0.0, 1.0], 7).shape == (7,)
