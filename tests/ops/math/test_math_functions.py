"""The Python functions, and gradients that TensorFlow lacks or gets wrong."""

import numpy as np
import pytest
from oracle import check_function, sample, tf

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply

COMPONENTS = "abs sign real imag angle conj"
UNARY = """negative square reciprocal sqrt rsqrt exp expm1 log log1p sigmoid sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc erfinv ndtri lgamma digamma floor ceil round is_nan is_inf is_finite"""
BINARY = """add subtract multiply divide floordiv floormod truncatediv truncatemod pow squared_difference atan2 maximum
    minimum divide_no_nan multiply_no_nan xdivy xlogy xlog1py equal not_equal less less_equal greater greater_equal
    igamma igammac zeta polygamma"""


@pytest.mark.parametrize(
    ("names", "inputs"),
    [
        (UNARY, [[0.25, 0.75, 1.5]]),
        (COMPONENTS, [np.array([-2.0, 0.0, 3.0])]),
        (COMPONENTS, [sample((3,), "complex128")]),
        (BINARY, [[2.0, 3.0, -7.0], [0.5, 3.0, 2.0]]),
        ("complex", [np.array([1.0]), np.array([2.0, 3.0])]),
        ("add", [[b"a"], [b"b"]]),
        ("logical_and logical_or logical_xor", [[[True], [False]], [True, False]]),
        ("logical_not", [[True, False]]),
        ("bitwise_and bitwise_or bitwise_xor left_shift right_shift", [[-9, 12], [3, 2]]),
        ("invert", [[-9, 12]]),
        ("clip_by_value betainc", [[0.1, 2.0, 0.3], [0.2, 0.2, 0.2], 0.5]),
    ],
)
def test_functions(names, inputs):
    def called(*modules):
        functions = [next(getattr(m, name) for m in modules if hasattr(m, name)) for name in names.split()]
        return lambda *xs: [function(*xs) for function in functions]

    check_function(called(ops), called(tf.math, tf.bitwise, tf), *inputs)


def test_functions_of_plain_values():
    check_function(
        lambda x: [ops.cast(x, "int32"), ops.add_n([x, x]), ops.clip_by_value(2, 0, x), ops.complex(1, x)],
        lambda x: [tf.cast(x, "int32"), x + x, tf.clip_by_value(x, 0, 2), tf.complex(tf.ones_like(x), x)],
        np.array([1.5, 3.0]),
    )


def test_divide_refuses_integers():
    with pytest.raises(jg.InvalidArgumentError, match="cannot be int32"):
        ops.divide(jg.Graph().constant(1), 2)


def test_a_failed_function_adds_nothing():
    x = jg.Graph().placeholder("float32", [2])
    with pytest.raises(jg.InvalidArgumentError):
        ops.clip_by_value(x, [0, 0, 0], 1)
    assert len(x.graph.operations()) == 1


OF_COMPLEX = "TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad MulNoNan Xdivy Xlogy Xlog1py"


@pytest.mark.parametrize(
    ("op_type", "dtype", "by"),
    [
        *[(op_type, "complex128", (0, 1)) for op_type in OF_COMPLEX.split()],
        ("Mod", "float64", (0, 1)),
        ("TruncateMod", "float64", (0, 1)),
        ("IgammaGradA", "float64", (1,)),
    ],
)
def test_gradients_against_differences(op_type, dtype, by):
    graph = jg.Graph()
    feeds = {graph.placeholder(dtype, None): sample((6,), dtype, 0.5, 3, seed) for seed in (1, 2)}
    y, weight, step = apply(op_type, *feeds), sample((6,), dtype), 1e-6 * sample((6,), dtype, seed=3)
    session = jg.Session(graph, engine="numpy")
    for x in (list(feeds)[k] for k in by):
        slope = session.run(graph.add_gradients([y], [x], [weight])[0], feeds)
        change = session.run(y, {**feeds, x: feeds[x] + step}) - session.run(y, {**feeds, x: feeds[x] - step})
        np.testing.assert_allclose((2 * step * slope.conj()).real, (change * weight.conj()).real, rtol=1e-6)
