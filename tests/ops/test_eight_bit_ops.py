"""The ops of the graphs that the Graph Transform Tool's quantize_nodes writes."""

import numpy as np
import pytest
from oracle import check, check_fails, sample, tf

import jgraph as jg
from jgraph.graph import apply_all

pytestmark = pytest.mark.slow

raw = tf.raw_ops
# Among them: one whose zero falls on a tie, and two that do not hold zero.
RANGES = [(-1.0, 1.0), (-7.3, 21.1), (0.0, 6.0), (3.0, 9.0), (-9.0, -0.2)]
PAIRS = list(zip(RANGES, RANGES[1:] + RANGES[:1], strict=True))
BYTES, IMAGE = np.arange(256, dtype="uint8"), sample((2, 7, 10, 3), "uint8", 0, 255)
SUMS = sample((2, 7, 10, 3), "int32", -90000, 400000)
QUANTIZED = {"uint8": tf.quint8, "int8": tf.qint8, "int32": tf.qint32}


def levels(*shape):
    return sample(shape, "uint8", 0, 255, seed=1)


def on_levels(build):
    return lambda *xs: build(*(tf.bitcast(x, QUANTIZED[x.dtype.name]) if x.dtype.is_integer else x for x in xs))


def same(build, *inputs, known=("nothing", "shapes")):
    """The inputs that are integers stand for quantized tensors. Levels must match exactly."""
    check(on_levels(build), *inputs, gradient=False, known=known, tolerance=1e-6)


def binary(op, x, y, a, b):
    return op(x=x, y=y, min_x=a[0], max_x=a[1], min_y=b[0], max_y=b[1])


@pytest.mark.parametrize("op", [raw.QuantizedAdd, raw.QuantizedMul])
def test_add_and_multiply(op):
    def build(x, y, row, one):
        operands = [(x, y), (x, row), (row, x), (x, one), (one, x), (one, one)]
        return [binary(op, *each, *pair) for each in operands for pair in PAIRS[1:4]]

    same(build, BYTES.reshape(32, 8), levels(32, 8), levels(8), levels(), known=("ranks",))


def test_bias_add():
    def build(*operands):
        return [
            raw.QuantizedBiasAdd(
                input=x, bias=bias, min_input=a[0], max_input=a[1], min_bias=b[0], max_bias=b[1], out_type=tf.qint32
            )
            for x, bias in (operands[:2], operands[2:])
            for a, b in [*PAIRS, ((-1.0, 2.0), (0.5, 0.5))]
        ]

    same(build, IMAGE, levels(3), BYTES.view("int8").reshape(32, 8), levels(8).view("int8"))


def product(x, y, a, b, **flags):
    return raw.QuantizedMatMul(a=x, b=y, min_a=a[0], max_a=a[1], min_b=b[0], max_b=b[1], **flags)


def test_matmul():
    def build(x, y, z):
        flipped = [product(z, y, *PAIRS[0], transpose_a=True), product(x, x, *PAIRS[2], transpose_b=True)]
        return flipped + [product(x, y, *pair) for pair in PAIRS]

    same(build, levels(5, 700), levels(700, 9), levels(700, 1))


def convolution(x, filters, a, b, stride=1, padding="SAME"):
    ends = {"min_input": a[0], "max_input": a[1], "min_filter": b[0], "max_filter": b[1]}
    return raw.QuantizedConv2D(input=x, filter=filters, strides=[1, stride, stride, 1], padding=padding, **ends)


def test_convolution():
    def build(x, *filters):
        windows = [(each, stride, padding) for each in filters for stride in (2, 4) for padding in ("SAME", "VALID")]
        varied = [convolution(x, each, *PAIRS[1], stride, padding) for each, stride, padding in windows]
        return varied + [convolution(x, filters[0], *pair) for pair in PAIRS[:4]]

    same(build, sample((2, 8, 9, 3), "uint8", 0, 255), levels(3, 2, 3, 5), levels(1, 1, 3, 2))


@pytest.mark.parametrize("sums", [SUMS, np.abs(SUMS), np.int32([0, 0]), np.int32([-(2**31), 2**31 - 1, 7]), SUMS[:0]])
def test_requantizing(sums):
    def build(x, low, high):
        given = {"input": x, "input_min": low, "input_max": high}
        wanted = [{"requested_output_min": a, "requested_output_max": b} for a, b in [*RANGES[:3], (0.0, 0.0)]]
        results = [raw.Requantize(**given, **each, out_type=tf.quint8) for each in wanted]
        return [*results, raw.RequantizationRange(**given), raw.QuantizeDownAndShrinkRange(**given, out_type=tf.quint8)]

    same(build, sums, -61234.5, 61234.5, known=("nothing",))
    same(build, sums, -3.0, 1000.0, known=("values",))


def test_activations_pools_and_reshape():
    def build(image, sums):
        for low, high in [*RANGES, (2.0, 2.0)]:
            for x in (image, sums):
                for op in (raw.QuantizedRelu, raw.QuantizedRelu6):
                    yield op(features=x, min_features=low, max_features=high, out_type=x.dtype)
        for op in (raw.QuantizedMaxPool, raw.QuantizedAvgPool):
            for padding in ("SAME", "VALID"):
                window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 3, 1], "padding": padding}
                yield op(input=image, min_input=-1.0, max_input=2.0, **window)
        yield raw.QuantizedReshape(tensor=sums, shape=[-1, 6], input_min=-1.0, input_max=2.0)

    same(lambda *xs: list(build(*xs)), IMAGE, SUMS * 5000)


def test_relu_with_a_cap(engine):
    """TensorFlow has no kernel for it."""
    g = jg.Graph()
    x = apply_all("QuantizeV2", g.constant([-2.0, 1.0, 9.0]), -10.0, 15.5, T="quint8", mode="MIN_FIRST")
    y = apply_all("QuantizedReluX", x[0], 4.0, *x[1:])
    assert jg.Session(g, engine=engine).run(y[0]).tolist() == [100, 110, 140]


@pytest.mark.parametrize("x", [IMAGE, SUMS * 5000])
def test_concat(x):
    def build(x, empty):
        choices = [(0, RANGES[:3]), (3, [RANGES[3], RANGES[3]]), (1, [RANGES[1], (0.0, 0.0)]), (2, [RANGES[4]] * 2)]
        return [
            raw.QuantizedConcat(
                concat_dim=axis,
                values=[x, x, empty][: len(ends)],
                input_mins=[a for a, _ in ends],
                input_maxes=[b for _, b in ends],
            )
            for axis, ends in choices
        ]

    same(build, x, x[:0])


@pytest.mark.parametrize("images", [IMAGE, SUMS, sample((1, 7, 10, 1))])
def test_resize(images):
    def build(x):
        grids = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
        sizes = [(11, 23), (3, 1), (7, 10)]
        return [raw.QuantizedResizeBilinear(images=x, size=s, min=-1.0, max=2.0, **g) for s in sizes for g in grids]

    same(build, images, known=("nothing",))


def test_normalizations():
    def build(x, *vectors):
        given = {"output_range_given": True, "given_y_min": -1.0, "given_y_max": 1.5, "variance_epsilon": 0.1}
        for attrs in ({}, given, {"min_separation": 9.0}):
            yield raw.QuantizedInstanceNorm(x=x, x_min=-2.0, x_max=5.0, **attrs)
        operands = {}
        for name, each, (low, high) in zip(("t", "m", "v", "beta", "gamma"), (x, *vectors), RANGES, strict=True):
            operands |= {name: each, f"{name}_min": low, f"{name}_max": high}
        for scales in (False, True):
            yield raw.QuantizedBatchNormWithGlobalNormalization(
                **operands, out_type=tf.qint32, variance_epsilon=0.001, scale_after_normalization=scales
            )

    same(lambda *xs: list(build(*xs)), IMAGE, *levels(4, 3))


@pytest.mark.parametrize(
    ("build", "match"),
    [
        (lambda x, end: binary(raw.QuantizedAdd, x, x, (end, 1.0), (0.0, 1.0)), "must exceed"),
        (lambda x, end: product(x, x, (0.0, end), (0.0, 1.0)), "inner sizes"),
        (
            lambda x, end: raw.QuantizedRelu(features=x, min_features=tf.fill(tf.shape(x), end), max_features=1.0),
            "minimum",
        ),
    ],
)
def test_bad_operands(build, match):
    check_fails(on_levels(build), levels(2, 3), 1.0, match=match)
