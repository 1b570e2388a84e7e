import numpy as np
import pytest
from ops.nn.checks import (
    BOTH_ENDS,
    QUICK,
    check_equivalent,
    check_second_derivative,
    to_channels_first,
    to_channels_last,
)
from oracle import check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply

raw = tf.raw_ops
PADDINGS = ("SAME", "VALID")
WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1]}


def ties(shape):
    return sample(shape, "int32", 0, 2).astype(np.float32)


def both_pools(ksize, strides):
    pools = (tf.nn.max_pool2d, tf.nn.avg_pool2d) if len(ksize) == 2 else (tf.nn.max_pool3d, tf.nn.avg_pool3d)
    return lambda x: [pool(x, ksize, strides, padding) for pool in pools for padding in PADDINGS]


@pytest.mark.parametrize(
    ("x", "ksize", "strides"),
    [
        (sample((2, 7, 6, 3)), [3, 2], [2, 1]),
        (ties((1, 5, 5, 17)), [2, 2], [3, 3]),
        (sample((0, 4, 4, 2), "float64"), [2, 2], [2, 2]),
        (sample((2, 4, 5, 3, 2)), [2, 3, 2], [1, 2, 2]),
        (ties((1, 4, 4, 4, 2)), [2, 2, 2], [2, 2, 2]),
    ],
)
def test_pools(x, ksize, strides):
    check(both_pools(ksize, strides), x, known=BOTH_ENDS)


def test_types_and_special_values():
    floats = [sample((1, 4, 4, 2), dtype, 0) for dtype in ("float16", "bfloat16", "float64")]
    check(lambda *xs: [both_pools([2, 3], [2, 1])(x) for x in xs], *floats, gradient=False, known=QUICK)
    special = np.array([np.nan, 1, 1, np.nan, -np.inf, -np.inf, np.inf, 2, np.nan, np.nan]).reshape(1, 1, 10, 1)
    inputs = sample((1, 3, 5, 2), "int8", -9, -1), sample((1, 3, 5, 2), "uint8", 0, 255), special, special.astype("f")
    check(lambda *xs: [tf.nn.max_pool2d(x, [1, 2], 2, "SAME") for x in xs], *inputs, gradient=False, known=QUICK)


def test_explicit_padding_and_pooling_across_channels():
    x = sample((2, 5, 4, 6))
    check(lambda x: tf.nn.max_pool2d(x, 3, 2, [[0, 0], [1, 2], [2, 0], [0, 0]]), x, known=QUICK)
    check(lambda x: tf.nn.max_pool2d(x, [1, 1, 1, 3], [1, 1, 1, 3], "VALID"), x, gradient=False, known=BOTH_ENDS)


def test_channels_first():
    def reference(x):
        return [to_channels_first(y) for y in both_pools([3, 2], [2, 1])(to_channels_last(x))]

    def build(x):
        return [f(x, [3, 2], [2, 1], pad, data_format="NCHW") for f in (ops.max_pool, ops.avg_pool) for pad in PADDINGS]

    check_equivalent(build, reference, sample((2, 3, 5, 4)))


def test_windows_that_are_fed():
    def build(x, ksize, strides):
        return [raw.MaxPoolV2(input=x, ksize=ksize, strides=strides, padding=padding) for padding in PADDINGS]

    check(build, sample((2, 7, 6, 2)), [1, 4, 2, 1], [1, 2, 3, 1])
    check_fails(build, sample((2, 7, 6, 2)), [1, 2, 2], [1, 2, 2, 1])


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda x: raw.MaxPool(input=x, padding="SAME", **WINDOW), (2, 5, 4, 2)),
        (lambda x: raw.MaxPoolV2(input=x, padding="SAME", **WINDOW), (2, 5, 4, 2)),
        (lambda x: raw.AvgPool(value=x, padding="SAME", **WINDOW), (2, 5, 4, 2)),
        (lambda x: tf.nn.max_pool3d(x, 2, 2, "VALID") + tf.nn.avg_pool3d(x, 2, 2, "VALID"), (1, 4, 4, 2, 2)),
    ],
)
def test_second_derivatives(build, shape):
    check_second_derivative(build, sample(shape))


def test_argmax():
    def build(x):
        flags = [(True, "SAME"), (False, "SAME"), (False, "VALID")]
        return [raw.MaxPoolWithArgmax(input=x, include_batch_in_index=b, padding=pad, **WINDOW) for b, pad in flags]

    check(build, ties((2, 5, 4, 3)), known=BOTH_ENDS)
    check(build, np.full((2, 3, 3, 1), -np.inf, np.float32), gradient=False, known=QUICK)


@pytest.mark.parametrize("with_batch", [False, True])
def test_the_gradient_by_argmax(with_batch):
    attrs = {"include_batch_in_index": with_batch, "padding": "SAME", **WINDOW}
    x = sample((2, 5, 4, 3))
    output, argmax = (each.numpy() for each in raw.MaxPoolWithArgmax(input=x, **attrs))
    check_equivalent(
        lambda grad: apply("MaxPoolGradWithArgmax", x, grad, argmax, **attrs),
        lambda grad: raw.MaxPoolGrad(orig_input=x, orig_output=output, grad=grad, padding="SAME", **WINDOW),
        sample(output.shape),
    )


def test_misfits():
    check_fails(lambda x: raw.AvgPool(value=x, padding="SAME", **WINDOW), sample((4, 4, 2)))
    check_fails(lambda x: tf.nn.max_pool2d(x, 5, 1, "VALID"), sample((1, 2, 2, 1)))
    grad = jg.Graph().constant(sample((1, 1, 4, 2)))
    with pytest.raises(jg.InvalidArgumentError, match="gradient"):
        apply("AvgPoolGrad", [1, 4, 4, 2], grad, padding="SAME", **WINDOW)


@pytest.mark.parametrize("dtype", ["float32", "int32", "complex64"])
def test_image_patches(dtype):
    def build(x):
        return [tf.image.extract_patches(x, [1, 2, 3, 1], [1, 2, 1, 1], [1, 3, 2, 1], padding) for padding in PADDINGS]

    check(build, sample((2, 7, 6, 2), dtype), known=BOTH_ENDS)


def test_functions():
    def build(module, images):
        return lambda x: [
            *(pool(y, 2, 2, "SAME") for pool in (module.max_pool, module.avg_pool) for y in (x[0], x, x[None])),
            *(pool(x, [2, 3], [1, 2, 1, 1], "VALID") for pool in (module.max_pool2d, module.avg_pool2d)),
            images.extract_patches(x, [1, 2, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1], "SAME"),
        ]

    check_function(build(ops, ops), build(tf.nn, tf.image), sample((2, 5, 4, 3)))
