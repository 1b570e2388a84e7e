import numpy as np
import pytest
from ops.nn.checks import BOTH_ENDS, QUICK, check_equivalent, check_second_derivative
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops
from jgraph.graph.building import apply

raw = tf.raw_ops
NAMES = ("relu", "relu6", "leaky_relu", "elu", "selu", "softplus", "softsign")
EDGES = np.array([-np.inf, -100, -20, -1, -0.0, 0, 1, 6, 7, 100, np.inf, np.nan], np.float32)


def every_activation(x):
    return [getattr(tf.nn, name)(x) for name in NAMES] + [tf.nn.leaky_relu(x, 1.5)]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_activations(dtype):
    check(every_activation, sample((3, 7), dtype, -3, 8), known=QUICK, gradient=dtype in ("float32", "float64"))


def test_special_values_and_empty_tensors():
    check(
        lambda x, empty: every_activation(x) + every_activation(empty),
        EDGES,
        sample((0, 2)),
        gradient=False,
        known=QUICK,
    )
    check(every_activation, EDGES[1:-2], known=QUICK)


def test_integers():
    inputs = [sample((9,), dtype, -9, 9) for dtype in ("int8", "uint8", "int32", "int64")]
    check(lambda *xs: [(raw.Relu(features=x), raw.Relu6(features=x)) for x in xs], *inputs, known=QUICK)


def test_grad_ops_and_their_gradients():
    def build(grad, x):
        by_features = [raw.ReluGrad, raw.Relu6Grad, raw.LeakyReluGrad, raw.SoftplusGrad]
        by_outputs = [raw.EluGrad, raw.SeluGrad]
        return [op(gradients=grad, features=x) for op in by_features] + [
            op(gradients=grad, outputs=x) for op in by_outputs
        ]

    check(build, sample((20,)), sample((20,), low=-1, high=8, seed=1), known=QUICK)
    check(build, EDGES[::-1].copy(), EDGES, known=QUICK, gradient=False)
    check_fails(lambda g, x: raw.ReluGrad(gradients=g, features=x), sample((1,)), sample((3,)))


def test_the_gradient_of_softsign_grad():
    inputs = sample((9,)), sample((9,), seed=1)
    check_equivalent(lambda g, x: apply("SoftsignGrad", g, x), lambda g, x: g / (1 + abs(x)) ** 2, *inputs)


def test_activation_functions():
    def build(module):
        return lambda x: [
            *(getattr(module, name)(x) for name in (*NAMES, "gelu", "silu")),
            *(module.leaky_relu(x, 0.1), module.gelu(x, True), module.silu(x, 2.0)),
        ]

    check_function(build(ops), build(tf.nn), sample((4, 5)))


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 1, 2, 4), (0, 3, 2)])
def test_bias_add(shape):
    def build(x, last, second):
        return [raw.BiasAdd(value=x, bias=last), raw.BiasAdd(value=x, bias=second, data_format="NCHW")]

    check(build, sample(shape), sample(shape[-1:]), sample(shape[1:2], seed=1), known=BOTH_ENDS)


def test_bias_variants():
    check(
        lambda x, b: raw.BiasAddV1(value=x, bias=b), sample((2, 3), "complex64"), sample((3,), "complex64"), known=QUICK
    )
    check(lambda x: [raw.BiasAddGrad(out_backprop=x, data_format=f) for f in ("NHWC", "NCHW")], sample((2, 3, 4)))
    inputs = sample((2, 3, 4)), sample((3,))
    check_function(
        lambda x, b: ops.bias_add(x, b, data_format="NCW"), lambda x, b: tf.nn.bias_add(x, b, "NCW"), *inputs
    )


@pytest.mark.parametrize(("value", "bias"), [((2, 3), (1,)), ((2, 1), (3,)), ((3,), (3,)), ((2, 3), (1, 3))])
def test_a_bias_does_not_broadcast(value, bias):
    check_fails(lambda x, b: raw.BiasAdd(value=x, bias=b), sample(value), sample(bias))


@pytest.mark.parametrize(("shape", "dtype"), [((2, 3, 5), "float32"), ((4,), "float64"), ((0, 3), "float32")])
def test_softmax(shape, dtype):
    check(lambda x: [raw.Softmax(logits=x), raw.LogSoftmax(logits=x)], sample(shape, dtype), known=BOTH_ENDS)


def test_softmax_edges():
    large = np.array([[1000, 999, -np.inf], [-np.inf] * 3, [np.inf, 0, 1], [np.nan, 0, 1]], np.float32)
    inputs = large, sample((2, 4), "float16"), sample((2, 0))
    check(
        lambda *xs: [(raw.Softmax(logits=x), raw.LogSoftmax(logits=x)) for x in xs],
        *inputs,
        gradient=False,
        known=QUICK,
    )
    check_fails(lambda x: raw.Softmax(logits=x), 1.0)
    check_fails(lambda x: raw.LogSoftmax(logits=x), 1.0)


@pytest.mark.parametrize("labels", [(3, 4), (1, 4), (4,)])
def test_cross_entropy(labels):
    def build(x, y):
        return raw.SoftmaxCrossEntropyWithLogits(features=x, labels=y)

    check(build, sample((3, 4)), sample(labels, low=0, seed=1), gradient=labels == (3, 4), known=BOTH_ENDS)


def test_cross_entropy_sums_the_gradients_of_broadcast_operands():
    check_equivalent(
        lambda x, y: apply("SoftmaxCrossEntropyWithLogits", x, y),
        lambda x, y: -tf.reduce_sum(y * tf.nn.log_softmax(x), 1),
        *(sample((3, 4)), np.array([0.1, 0.2, 0.3, 0.4], np.float32)),
    )


def sparse(x, labels):
    return raw.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=labels)


def test_sparse_cross_entropy():
    check(sparse, sample((3, 4)), [3, 0, 1])
    check(sparse, sample((0, 4), "float64"), np.zeros(0, np.int64), known=QUICK)
    check(sparse, np.array([[-np.inf, 1, 500]], np.float32), [1], gradient=False, known=QUICK)
    check_second_derivative(lambda x: sparse(x, [1, 2])[0], sample((2, 3)))


@pytest.mark.parametrize("labels", [[0, 4], [-1, 0], [0], [[0, 1]]])
def test_bad_labels(labels):
    check_fails(sparse, sample((2, 4)), labels)


def test_probability_functions():
    def build(module):
        return lambda x, y, classes: [
            *(function(x, axis) for function in (module.softmax, module.log_softmax) for axis in (None, 0, -2, 2)),
            *(module.softmax_cross_entropy_with_logits(y, x, axis) for axis in (-1, 1)),
            module.sparse_softmax_cross_entropy_with_logits(classes, x),
            module.sigmoid_cross_entropy_with_logits(y, x * 30),
        ]

    inputs = sample((2, 3, 4)), sample((2, 3, 4), low=0, high=1, seed=1), sample((2, 3), "int32", 0, 3)
    check_function(build(ops), build(tf.nn), *inputs)
