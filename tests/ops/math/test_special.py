import numpy as np
import pytest
from oracle import check, check_fails, sample, tf

import jgraph as jg
from jgraph import ops

math = tf.math
NAN, INF = np.nan, np.inf


def of_one(x, fraction):
    return [math.lgamma(x), math.digamma(x), math.ndtri(fraction), math.erfinv(2 * fraction - 1)]


def incomplete_gamma(a, x):
    return [math.igamma(a, x), math.igammac(a, x)]


def run(function, *arrays):
    graph = jg.Graph()
    feeds = {graph.placeholder("float64", None): np.asarray(array, float) for array in arrays}
    return jg.Session(graph, engine="numpy").run(function(*feeds), feeds)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_functions_of_one_tensor(dtype):
    x = (np.arange(-6, 24) + sample((30,), "float64", 0.1, 0.9)).astype(dtype)
    check(of_one, x, sample((30,), dtype, 0.01, 0.99), known=("nothing", "shapes"))


def test_float16():
    check(lambda x: [math.lgamma(x), math.digamma(x)], sample((9,), "float16", 0.1, 9), gradient=False)


def test_poles_and_the_outside_of_domains():
    edges = np.array([0, -0.0, -1, -2.5, 0.5, 1, 2, INF, -INF, NAN])
    check(of_one, edges, edges, gradient=False, known=("nothing", "values"))


@pytest.mark.parametrize("function", [math.lgamma, math.digamma, math.ndtri])
def test_extreme_arguments(function):
    for x in np.geomspace(1e-300, 0.1, 40), np.geomspace(3, 1e300, 40), 1 - np.geomspace(1e-15, 0.1, 9):
        check(function, np.append(x, 0.3 * np.ones(9)), gradient=False, known=("nothing",))


def test_erfinv_keeps_the_digits_of_small_numbers():
    x = np.geomspace(1e-200, 2, 300)
    np.testing.assert_allclose(run(lambda x: ops.erfinv(ops.erf(x)), x), x, rtol=1e-12)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_zeta_and_polygamma(dtype):
    exponents, orders = np.array([[1.5], [2], [7.25]], dtype), np.array([[0], [1], [2], [5]], dtype)
    check(
        lambda q: [math.zeta(exponents, q), math.polygamma(orders, q)],
        sample((9,), dtype, 0.5, 6),
        known=("nothing", "shapes"),
    )


def test_edges_of_zeta_and_polygamma():
    x, q = np.array([[-2], [0], [0.5], [1], [2], [2.5], [3], [20], [NAN]]), [-20.3, -1.25, -1, 0, 1, 30, 1e6, NAN]
    check(lambda x, q: [math.zeta(x, q), math.polygamma(x, q)], x, np.array(q), gradient=False, known=("nothing",))
    check(math.zeta, [INF, INF, INF, 2], [1, 2, 0.5, INF], gradient=False, known=("nothing",))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_incomplete_gamma(dtype):
    a, x = np.array([[0.1], [1], [2], [3.5], [9]], dtype), np.array([0.01, 0.9, 1, 2, 3, 4.5, 12], dtype)
    check(incomplete_gamma, a, x, known=("nothing", "shapes"))


def test_incomplete_gamma_far_from_one():
    a = np.geomspace(1e-3, 100, 11)[:, None]  # beyond, TensorFlow stops summing the derivative by a too soon
    check(incomplete_gamma, a, a * [0.01, 0.9, 0.99, 1, 1.01, 1.1, 5], known=("nothing",))
    check(incomplete_gamma, np.array(1e4), np.array([9.8e3, 1e4, 1.02e4]), known=("nothing",), gradient=False)


def test_edges_of_incomplete_gamma():
    a, x = np.array([[0], [-1], [1], [NAN]]), np.array([0, 1, -1, INF, NAN])
    check(lambda a, x: [*incomplete_gamma(a, x), tf.raw_ops.IgammaGradA(a=a, x=x)], a, x, gradient=False)
    check(incomplete_gamma, sample((0, 2)), [1.0, 2.0], known=("nothing",))


@pytest.mark.parametrize(("dtype", "most"), [("float32", 5), ("float64", 300)])
def test_incomplete_beta(dtype, most):
    a, b = (np.exp(sample((60,), dtype, -2, np.log(most), seed)) for seed in (1, 2))
    check(lambda x: math.betainc(a, b, x), sample((60,), dtype, 0, 1), known=("nothing", "shapes"))


def test_edges_of_incomplete_beta():
    grid = np.meshgrid([-1, 0, 1, 2, NAN], [0.0, 1.0, 3.0], [-1, 0, 0.5, 1, 2, NAN])
    check(math.betainc, *grid, gradient=False, known=("nothing",))
    check(math.betainc, 2.0, [1.0, 3.0], 0.25, gradient=False)
    check_fails(math.betainc, [2.0], [1.0, 3.0], 0.25, match="shape")


def test_a_fraction_that_does_not_converge_is_refused():
    a = jg.Graph().placeholder("float64", [])
    with pytest.raises(jg.UnimplementedError, match="too large"):
        jg.Session(a.graph, engine="jvm").run(ops.igamma(a, a), {a: 1e14})


def test_a_gradient_that_no_op_computes_is_refused():
    a = jg.Graph().placeholder("float32", [])
    with pytest.raises(jg.UnimplementedError, match="input 'a'"):
        a.graph.add_gradients([ops.betainc(a, 2.0, 0.5)], [a])
