"""The ops that optimize_for_inference and Grappler's remapper write."""

from importlib import import_module

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, imported, sample, tf, tf1, tf_session

import jgraph as jg

raw = tf.raw_ops
value_to_attr_value = import_module("tensorflow.python.framework.op_def_library").value_to_attr_value
PADDINGS = [[0, 0], [2, 1], [0, 3], [0, 0]]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_padded_and_resized_convolutions(dtype):
    def build(x, *filters):
        x.set_shape([None] * 4)
        for mode, padding in (("REFLECT", "SAME"), ("SYMMETRIC", "VALID")):
            for each, strides in ((filters[0], (1, 2)), (filters[0], (5, 4)), (filters[1], (3, 4))):
                given = {"input": x, "paddings": PADDINGS, "filter": each, "strides": [1, *strides, 1]}
                yield raw.FusedPadConv2D(**given, mode=mode, padding=padding)
                aligns = strides[0] > 1
                yield raw.FusedResizeAndPadConv2D(
                    **given, size=[9, 5], mode=mode, padding=padding, resize_align_corners=aligns
                )

    operands = [sample(shape, dtype) for shape in ((1, 6, 9, 3), (3, 2, 3, 4), (1, 1, 3, 2))]
    check(
        lambda *xs: list(build(*xs)), *operands, gradient=False, known=("nothing" if dtype == "float32" else "shapes",)
    )


def test_only_the_image_is_padded():
    def build(x, paddings):
        x, filters = tf.ensure_shape(x, [None] * 4), sample((1, 1, 3, 2))
        paddings.set_shape([4, 2])
        return raw.FusedPadConv2D(
            input=x, paddings=paddings, filter=filters, mode="REFLECT", strides=[1] * 4, padding="SAME"
        )

    check_fails(build, sample((2, 4, 4, 3)), [[1, 0], [0, 0], [0, 0], [0, 0]], match="height and the width")


ACTIVATIONS = {
    "Relu": tf.nn.relu,
    "Relu6": tf.nn.relu6,
    "Elu": tf.nn.elu,
    "LeakyRelu": lambda x: tf.nn.leaky_relu(x, 0.3),
    "Tanh": tf.tanh,
    "Sigmoid": tf.sigmoid,
    "GeluExact": tf.nn.gelu,
    "GeluApproximate": lambda x: tf.nn.gelu(x, approximate=True),
    "_MklSwish": lambda x: x * tf.sigmoid(x),
    "_FusedHardSwish": lambda x: x * tf.nn.relu6(x + 3) / 6,
}


def node(op_type, inputs, **attrs):
    """TensorFlow has no Python function for an op whose name starts with an underscore."""
    kinds = {attr.name: attr.type for attr in tf1.get_default_graph().op_def_for_type(op_type).attr}
    values = {name: value_to_attr_value(value, kinds[name], name) for name, value in attrs.items()}
    return tf1.get_default_graph().create_op(op_type, inputs, name="fused", attrs=values).outputs


def fused(op_type, x, weights, args, fused_ops, **attrs):
    types = {"TArgs": [x.dtype] * len(args), "num_host_args": 0} if op_type == "_FusedConv2D" else {}
    common = {"T": x.dtype, "num_args": len(args), "fused_ops": fused_ops, "leakyrelu_alpha": 0.3, "epsilon": 0.01}
    return node(op_type, [x, weights, *args], **common, **types, **attrs)[0]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_what_tensorflow_runs_without_onednn(dtype):
    def build(x, filters, a, b, *vectors):
        explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 3, 0, 0], "strides": [1] * 4}
        windows = [{"padding": "SAME", "strides": [1, 2, 1, 1]}, explicit | {"dilations": [1, 2, 2, 1]}]
        for k, last in enumerate([[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]]):
            if dtype != "float16":  # TensorFlow has no kernel for each pair of op and type.
                yield fused("_FusedConv2D", x, filters, vectors[:1], ["BiasAdd", *last], **windows[k % 2])
                yield fused("_FusedConv2D", x, filters, vectors, ["FusedBatchNorm", *last], **windows[k % 2])
            if dtype != "float64":
                yield fused("_FusedMatMul", a, b, vectors[:1], ["BiasAdd", *last], transpose_a=k > 2, transpose_b=k > 1)

    operands = [sample(shape, dtype, seed=k) for k, shape in enumerate([(2, 6, 7, 3), (3, 2, 3, 4), (4, 4), (4, 4)])]
    vectors = sample((4, 4), dtype, 0.5, 2)
    check(lambda *xs: list(build(*xs)), *operands, *vectors, gradient=False, known=("nothing", "values"))


def fused_and_unfused():
    """The forms that TensorFlow runs wrongly, or only with oneDNN or a GPU, each with the ops that it stands for."""
    x, volume, a, bias = (tf.constant(sample(shape)) for shape in ((2, 6, 7, 4), (1, 4, 5, 6, 4), (4, 4), (4,)))
    filters, deep, single = (tf.constant(sample(shape)) for shape in ((3, 2, 4, 4), (2, 3, 2, 4, 4), (3, 3, 4, 1)))
    window = {"strides": [1] * 4, "padding": "SAME"}
    # TensorFlow's own kernel gives the first image's result for every image of a batch.
    y = raw.FusedPadConv2D(input=x, paddings=PADDINGS, filter=filters, mode="REFLECT", **window)
    yield y, tf.nn.conv2d(tf.pad(x, PADDINGS, "REFLECT"), filters, **window)
    for name, activation in ACTIVATIONS.items():
        yield fused("_FusedMatMul", a, a, [bias], ["BiasAdd", name]), activation(a @ a + bias)
    yield fused("_FusedMatMul", a, a, [bias, a], ["BiasAdd", "Add"]), a @ a + bias + a
    first = tf.transpose(x, [0, 3, 1, 2])
    y = fused("_FusedConv2D", first, filters, [bias, first], ["BiasAdd", "Add", "Relu"], data_format="NCHW", **window)
    yield tf.transpose(y, [0, 2, 3, 1]), tf.nn.relu(tf.nn.conv2d(x, filters, **window) + bias + x)
    y = fused("_FusedDepthwiseConv2dNative", x, single, [bias], ["BiasAdd", "Relu6"], **window)
    yield y, tf.nn.relu6(tf.nn.depthwise_conv2d(x, single, **window) + bias)
    window = {"strides": [1, 1, 2, 1, 1], "padding": "VALID"}
    amounts = [0, 0, 1, 0, 2, 1, 0, 1, 0, 0]
    y = fused("_FusedConv3D", volume, deep, [bias], ["BiasAdd", "Elu"], padding_list=amounts, **window)
    yield y, tf.nn.elu(tf.nn.conv3d(tf.pad(volume, np.reshape(amounts, (5, 2))), deep, **window) + bias)
    for trains, addends in ((False, []), (True, [x])):
        vectors = [bias, -bias, bias * 2, bias * bias]
        attrs = {"T": x.dtype, "U": x.dtype, "epsilon": 0.01, "is_training": trains, "num_side_inputs": len(addends)}
        y, mean, variance, *_ = node("_FusedBatchNormEx", [x, *vectors, *addends], activation_mode="Relu", **attrs)
        parts = tf1.nn.fused_batch_norm(x, *vectors, epsilon=0.01, is_training=trains)
        yield from zip((y, mean, variance), (tf.nn.relu(sum(addends, parts[0])), *parts[1:]), strict=True)


def test_the_others_equal_their_parts():
    with tf.Graph().as_default() as graph:
        ours, theirs = zip(*fused_and_unfused(), strict=True)
    with tf_session(graph) as session:
        expected = session.run(theirs)
    for engine in ENGINES:
        results = jg.Session(imported(graph), engine=engine).run([y.name for y in ours])
        for got, want, y in zip(results, expected, ours, strict=True):
            assert_same(got, want, what=y.name)


@pytest.mark.parametrize(
    ("fused_ops", "match"), [(["BiasAdd", "Mish"], "'Mish' is not supported"), (["Relu"], "0 arguments")]
)
def test_an_unknown_fusion_is_refused(fused_ops, match):
    with tf.Graph().as_default() as graph:
        a = tf.ones([2, 2])
        y = fused("_FusedMatMul", a, a, [a[0]], fused_ops)
    with pytest.raises(jg.Error, match=match):
        jg.Session(imported(graph), engine="numpy").run(y.name)
