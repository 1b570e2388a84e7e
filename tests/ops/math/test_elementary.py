import numpy as np
import pytest
from oracle import check, check_fails, sample, tf

import jgraph as jg
from jgraph import ops

ANYWHERE = ["Neg", "Square", "Exp", "Expm1", "Sigmoid", "Sin", "Cos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Sign"]
IN_UNIT_INTERVAL = ["Reciprocal", "Inv", "Sqrt", "Rsqrt", "Log", "Log1p", "Tan", "Asin", "Acos", "Atanh"]
OF_REALS = ["Abs", "Floor", "Ceil", "Round", "Erf", "Erfc"]
EVERY = [*ANYWHERE, *IN_UNIT_INTERVAL, "Acosh"]
BACKWARD = ["TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad"]


def each(names):
    return lambda x: [getattr(tf.raw_ops, name)(x=x) for name in names]


def backward(names):
    return lambda y, dy: [getattr(tf.raw_ops, name)(y=y, dy=dy) for name in names]


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_reals(dtype):
    def build(x, fraction, large):
        angle = tf.atan2(x, large)
        return [*each(ANYWHERE + OF_REALS)(x), *each(IN_UNIT_INTERVAL)(fraction), tf.acosh(large), angle]

    inputs = sample((19,), dtype), sample((19,), dtype, 0.1, 0.9), sample((2, 1), dtype, 1.5, 9)
    check(build, *inputs, known=("nothing",), gradient=dtype in ("float32", "float64"))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex(dtype):
    check(each(EVERY), sample((40,), dtype), known=("nothing",), gradient=dtype == "complex128")


def test_either_side_of_a_branch_cut():
    on_axes = [complex(*pair) for a in (-4, 4) for zero in (0.0, -0.0) for pair in ((a, zero), (zero, a))]
    names = ["Log", "Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"]
    check(each(names), np.array(on_axes), known=("nothing",), gradient=False)


def test_large_complex_numbers():
    check(each(["Tanh", "Sigmoid", "Sqrt", "Log", "Asinh"]), np.complex64([200 + 1j, -60 + 2j, 1e30]), gradient=False)


def test_zeros_infinities_and_nan():
    edges = np.array([0, -0.0, 1, -1, 0.5, -0.5, 1.5, -2.5, np.inf, -np.inf, np.nan], np.float32)
    names = [*EVERY, *OF_REALS, "Rint", "IsNan", "IsInf", "IsFinite"]
    check(each(names), edges, known=("nothing", "values"), gradient=False)


def test_empty():
    check(each(EVERY + OF_REALS), sample((0, 3)), known=("shapes",))


@pytest.mark.parametrize("engine", ["numpy", "jvm"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_composed_functions_are_accurate_at_every_scale(engine, dtype):
    limits = np.finfo(dtype)
    sizes = np.geomspace(float(limits.tiny) * 8, float(limits.max) / 2, 400)
    values = np.concatenate([sizes, -sizes, 1 + sizes, 1 - sizes, [np.log(limits.max) + 0.5]]).astype(dtype)
    names = ["tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"]
    x = jg.Graph().placeholder(dtype, None)
    results = jg.Session(x.graph, engine=engine).run([getattr(ops, name)(x) for name in names], {x: values})
    for name, got in zip(names, results, strict=True):
        with np.errstate(all="ignore"):
            want = getattr(np, "arc" + name[1:] if name[0] == "a" else name)(values.astype(float)).astype(dtype)
        np.testing.assert_allclose(got, want, rtol=8 * limits.eps, err_msg=name)


def test_integers():
    check(each(["Neg", "Abs", "Sign"]), [-(2**31), -3, 0, 4], known=("nothing",))
    check(each(["Neg", "Abs", "Sign"]), np.int8([-128, -3, 0, 127]), known=("nothing",))


def test_backward_ops():
    check(backward(BACKWARD), sample((2, 3), low=0.5), sample((2, 3)))
    y, dy = sample((5,), "complex64"), sample((5,), "complex64", seed=1)
    check(backward(BACKWARD), y, dy, known=("nothing",), gradient=False)
    check(backward(BACKWARD), [0, np.inf, np.nan], [0.0, 0.0, 0.0], known=("nothing",), gradient=False)
    check_fails(backward(["TanhGrad"]), [1.0, 2.0], [1.0], match="shape")


@pytest.mark.parametrize(("dtype", "part"), [("complex64", "float32"), ("complex128", "float64")])
def test_components(dtype, part):
    def build(z, re, im):
        return [tf.math.real(z), tf.math.imag(z), tf.math.angle(z), tf.abs(z), tf.math.conj(z), tf.complex(re, im)]

    check(build, sample((2, 3), dtype), sample((2, 1), part), sample((3,), part), known=("nothing", "shapes"))


def test_size_of_extreme_complex_numbers():
    check(tf.abs, np.complex64([0, 3e30 + 4e30j, 3e-30 + 4e-30j, complex(np.inf, 1), np.nan]), gradient=False)
    check(lambda z: [tf.abs(z), tf.sign(z)], np.complex64([0, 1j]), known=("nothing",))
