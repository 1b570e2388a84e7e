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
ONES = [1, 1, 1, 1]
PADS = [[0, 0], [1, 2], [3, 0], [0, 0]]


def every_padding(op, strides):
    paddings = [
        {"padding": "SAME"},
        {"padding": "VALID"},
        {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 2, 0, 0, 0]},
    ]
    return lambda x, w: [op(input=x, filter=w, strides=strides, **padding) for padding in paddings]


@pytest.mark.parametrize(
    ("op", "image", "window", "strides"),
    [
        (raw.Conv2D, (2, 6, 7, 3), (3, 2, 3, 4), ONES),
        (raw.Conv2D, (1, 8, 7, 2), (2, 3, 2, 19), [1, 3, 2, 1]),
        (raw.Conv2D, (2, 5, 4, 3), (1, 1, 3, 2), [1, 2, 2, 1]),
        (raw.Conv2D, (0, 5, 4, 3), (2, 2, 3, 2), ONES),
        (raw.DepthwiseConv2dNative, (2, 6, 7, 3), (3, 3, 3, 2), [1, 2, 2, 1]),
        (raw.DepthwiseConv2dNative, (1, 5, 4, 17), (2, 3, 17, 1), ONES),
    ],
)
def test_planar(op, image, window, strides):
    check(every_padding(op, strides), sample(image), sample(window), known=BOTH_ENDS)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "int32"])
def test_types(dtype):
    def build(x, w):
        depthwise = [] if dtype == "int32" else [tf.nn.depthwise_conv2d(x, w, ONES, "SAME")]
        return [tf.nn.conv2d(x, w, 1, "SAME"), tf.nn.conv2d_transpose(x, w, [1, 6, 6, 2], 2), *depthwise]

    inputs = sample((1, 3, 3, 2), dtype, 0), sample((2, 2, 2, 2), dtype, 0)
    check(build, *inputs, known=QUICK, gradient=dtype == "float64")


def test_empty_results_and_fed_shapes():
    inputs = sample((1, 2, 4, 3)), sample((3, 3, 3, 2))
    check(lambda x, w: tf.nn.conv2d(x, w, 1, "VALID"), *inputs, known=QUICK, gradient=False)
    inputs = sample((2, 3, 2, 4)), sample((3, 3, 5, 4)), [2, 6, 3, 5], [5, 4]
    check(lambda x, w, *sizes: [tf.nn.conv2d_transpose(x, w, each, 2) for each in sizes], *inputs)


def test_solid():
    def build(x, w):
        return [tf.nn.conv3d(x, w, [1, 2, 1, 2, 1], padding) for padding in ("SAME", "VALID")]

    check(build, sample((2, 4, 3, 5, 2)), sample((2, 3, 2, 2, 3)), known=BOTH_ENDS)


@pytest.mark.parametrize(
    ("build", "image", "window"),
    [
        (lambda x, w: tf.nn.conv2d(x, w, 2, PADS), (2, 5, 4, 2), (3, 2, 2, 3)),
        (lambda x, w: tf.nn.depthwise_conv2d(x, w, ONES, "SAME"), (2, 4, 4, 2), (3, 2, 2, 3)),
    ],
)
def test_second_derivatives(build, image, window):
    check_second_derivative(build, sample(image), sample(window))


def stuffed(w, rates):
    """The filter with zeros between its taps."""
    for axis, rate in enumerate(rates):
        size = w.shape[axis]
        spread = np.eye((size - 1) * rate + 1, dtype=np.float32)[:, ::rate]
        w = tf.experimental.numpy.moveaxis(tf.tensordot(spread, w, [[1], [axis]]), 0, axis)
    return w


def test_groups_dilations_and_channels_first():
    def reference(x, w):
        pairs = zip(tf.split(to_channels_last(x), 2, 3), tf.split(stuffed(w, (2, 3)), 2, 3), strict=True)
        return to_channels_first(tf.concat([tf.nn.conv2d(a, b, [2, 1], PADS) for a, b in pairs], 3))

    def build(x, w):
        return ops.conv2d(x, w, [2, 1], [[0, 0], [0, 0], *PADS[1:3]], data_format="NCHW", dilations=[2, 3])

    check_equivalent(build, reference, sample((2, 4, 7, 6)), sample((3, 2, 2, 6)))
    inputs = sample((1, 6, 6, 6)), sample((2, 3, 2, 9))
    check(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME", dilations=2), *inputs, gradient=False, known=QUICK)


def test_dilated_depthwise_and_solid():
    check_equivalent(
        lambda x, w: ops.depthwise_conv2d(x, w, 1, "SAME", data_format="NCHW", dilations=[2, 3]),
        lambda x, w: to_channels_first(tf.nn.depthwise_conv2d(to_channels_last(x), stuffed(w, (2, 3)), ONES, "SAME")),
        *(sample((2, 3, 5, 6)), sample((3, 2, 3, 2))),
    )
    check_equivalent(
        lambda x, w: ops.conv3d(x, w, 1, "SAME", data_format="NCDHW", dilations=[2, 1, 2]),
        lambda x, w: to_channels_first(tf.nn.conv3d(to_channels_last(x), stuffed(w, (2, 1, 2)), [1] * 5, "SAME")),
        *(sample((1, 2, 4, 3, 4)), sample((2, 2, 2, 2, 3))),
    )


@pytest.mark.parametrize(
    ("build", "image", "window"),
    [
        (lambda x, w: tf.nn.conv2d(x, w, 1, "VALID"), (1, 4, 4, 3), (2, 2, 2, 2)),
        (lambda x, w: tf.nn.conv2d(x, w, 1, "VALID"), (1, 1, 4, 2), (3, 3, 2, 2)),
        (lambda x, w: raw.Conv2D(input=x, filter=w, strides=ONES, padding="SAME"), (4, 4, 2), (2, 2, 2, 2)),
        (every_padding(raw.DepthwiseConv2dNative, ONES), (1, 4, 4, 4), (2, 2, 2, 2)),
        (lambda x, w: tf.nn.conv2d_transpose(x, w, [1, 9, 8, 2], 2), (1, 4, 4, 2), (2, 2, 2, 2)),
        (lambda x, w: tf.nn.conv2d_transpose(x, w, [1, 8, 8, 2], 2), (1, 4, 4, 3), (2, 2, 2, 2)),
        (
            lambda x, g: raw.Conv2DBackpropFilter(
                input=x, filter_sizes=[2, 2, 2, 2], out_backprop=g, strides=ONES, padding="SAME"
            ),
            (1, 4, 3, 2),
            (1, 3, 4, 2),
        ),
    ],
)
def test_misfits(build, image, window):
    check_fails(build, sample(image), sample(window))


def test_functions():
    def build(module):
        return lambda x, w: [
            module.conv2d(x, w, 2, "SAME", dilations=1),
            module.conv2d(x, w, [1, 2], PADS),
            module.conv2d_transpose(x, w, [2, 14, 11, 3], 2),
            module.conv1d(x[0], w[0], 2, "SAME"),
            module.conv1d(x[0], w[0], 1, "VALID", dilations=2),
            module.conv3d(x[None], w[None], [1, 1, 2, 1, 1], "SAME"),
            module.depthwise_conv2d(x, w, [1, 2, 2, 1], "VALID"),
            *(module.depthwise_conv2d(x, w, ONES, padding, dilations=[2, 3]) for padding in ("SAME", "VALID")),
        ]

    check_function(build(ops), build(tf.nn), sample((2, 7, 6, 3)), sample((3, 2, 3, 3)))


def test_known_sizes_stay_known():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 8, 8, 3])
    w = graph.constant(sample((3, 3, 3, 4)))
    y = ops.max_pool(ops.relu(ops.bias_add(ops.conv2d(x, w, 2, "SAME"), sample((4,)))), 2, 2, "VALID")
    assert [each.shape for each in (y, *graph.add_gradients([y], [x, w]))] == [(None, 2, 2, 4), x.shape, w.shape]
    assert [ops.softmax(x, 1).shape, ops.sort(x, 1).shape, ops.top_k(x, 2)[1].shape] == [
        x.shape,
        x.shape,
        (None, 8, 8, 2),
    ]


def test_refusals_name_the_argument():
    x = jg.Graph().placeholder("float32", [1, 4, 4, 2])
    w = sample((2, 2, 2, 2))
    with pytest.raises(jg.UnimplementedError, match="strides"):
        ops.conv2d(x, w, [2, 1, 1, 1], "SAME")
    with pytest.raises(jg.UnimplementedError, match="NCHW_VECT_C"):
        apply("MaxPool", x, ksize=ONES, strides=ONES, padding="SAME", data_format="NCHW_VECT_C")
    for strides, padding, name in (([1, 1, 1], "SAME", "strides"), (1, "FULL", "padding"), (1, [1, 1], "padding")):
        with pytest.raises(jg.InvalidArgumentError, match=name):
            ops.conv2d(x, w, strides, padding)
