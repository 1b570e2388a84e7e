import numpy as np
import pytest
from ops.nn.checks import BOTH_ENDS, QUICK, check_equivalent, check_second_derivative
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops
from jgraph.graph.building import apply

raw = tf.raw_ops
VECTORS = [sample((3,), low=0.5, seed=seed) for seed in range(4)]
EMPTY = np.zeros(0, np.float32)


def batch_norm(op=raw.FusedBatchNormV3, count=3, **attrs):
    return lambda x, a, b, m, v: op(x=x, scale=a, offset=b, mean=m, variance=v, epsilon=0.01, **attrs)[:count]


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (batch_norm(raw.FusedBatchNorm, 5), (2, 4, 2, 3)),
        (batch_norm(raw.FusedBatchNormV2, is_training=False), (2, 4, 2, 3)),
        (batch_norm(exponential_avg_factor=0.25, data_format="NCHW"), (2, 3, 4, 2)),
        (batch_norm(is_training=False, data_format="NCHW"), (2, 3, 4, 2)),
        (batch_norm(data_format="NDHWC"), (2, 2, 4, 2, 3)),
        (batch_norm(data_format="NCDHW"), (2, 3, 2, 2, 4)),
    ],
)
def test_batch_norm(build, shape):
    check(build, sample(shape), *VECTORS, known=BOTH_ENDS)


def test_batch_norm_edges():
    def build(*xs):
        return [batch_norm()(x, *VECTORS[:2], EMPTY, EMPTY) for x in xs]

    inputs = (
        sample((1, 1, 1, 3)),
        sample((0, 2, 2, 3)),
        sample((2, 2, 2, 3), "float16"),
        sample((2, 2, 2, 3), "bfloat16"),
    )
    check(build, *inputs, gradient=False, known=BOTH_ENDS)
    check_fails(batch_norm(is_training=False), sample((1, 2, 2, 3)), *VECTORS[:2], EMPTY, EMPTY)
    check_fails(batch_norm(), sample((1, 2, 2, 1)), *VECTORS)


@pytest.mark.parametrize("attrs", [{}, {"is_training": False}, {"data_format": "NCHW"}])
def test_batch_norm_second_derivative(attrs):
    def build(x, scale, offset):
        return batch_norm(**attrs)(x, scale, offset, *VECTORS[2:])[0]

    check_second_derivative(build, sample((2, 3, 2, 3)), *VECTORS[:2])


@pytest.mark.parametrize("is_scaled", [False, True])
def test_global_normalization(is_scaled):
    attrs = {"variance_epsilon": 0.01, "scale_after_normalization": is_scaled}
    check_equivalent(
        lambda *inputs: apply("BatchNormWithGlobalNormalization", *inputs, **attrs),
        lambda x, m, v, beta, gamma: tf.nn.batch_normalization(x, m, v, beta, gamma if is_scaled else None, 0.01),
        *(sample((2, 2, 2, 3)), *VECTORS),
    )


def test_local_response():
    def build(x):
        return [tf.nn.lrn(x, 2, 1.5, 0.3, 0.75), tf.nn.lrn(x, 0, beta=1.0), tf.nn.lrn(x, 9)]

    check(build, sample((2, 2, 3, 7)), known=BOTH_ENDS)
    check(build, sample((1, 2, 1, 4), "float16"), known=QUICK, gradient=False)
    check_fails(build, sample((2, 3, 7)))


def test_the_gradient_of_lrn_grad():
    band = np.float32(np.abs(np.subtract.outer(range(5), range(5))) <= 1)

    def reference(grad, x, y):
        norm = 1.5 + 0.25 * (x * x) @ band
        return grad * norm**-0.75 - 2 * 0.25 * 0.75 * x * ((grad * y / norm) @ band)

    inputs = [sample((1, 2, 2, 5), seed=seed) for seed in range(3)]
    check_equivalent(
        lambda *xs: apply("LRNGrad", *xs, depth_radius=1, bias=1.5, alpha=0.25, beta=0.75), reference, *inputs
    )


def test_l2_loss():
    inputs = sample((3, 4)), sample((), "float64"), sample((0,)), sample((5,), "float16")
    check(lambda *xs: [tf.nn.l2_loss(x) for x in xs], *inputs, known=BOTH_ENDS)


def test_functions():
    def build(module):
        return lambda x, a, b, m, v: [
            *(module.moments(x, [0, -2], keepdims=keep) for keep in (False, True)),
            *(module.l2_normalize(x, axis) for axis in (None, 1, [0, 3])),
            module.l2_normalize(x * 0),
            module.l2_loss(x),
            module.batch_normalization(x, m, v, b, a, 0.01),
            module.batch_normalization(x, m, v, None, None, 0.01),
            module.local_response_normalization(x, 1, alpha=0.5),
        ]

    check_function(build(ops), build(tf.nn), sample((2, 2, 4, 3)), *VECTORS)
