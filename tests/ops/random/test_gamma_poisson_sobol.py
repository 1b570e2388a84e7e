"""Gamma and Poisson draws are TensorFlow's for the same seeds, and have the right distribution. So are Sobol points."""

import sys

import numpy as np
import pytest
from optional import library
from oracle import ENGINES, assert_same, check, check_fails, check_function, imported, tf, tf1, tf_session
from static_knowledge import each_amount

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
LONG = pytest.mark.long
ALPHA = np.array([[0.02, 0.7, 1], [1.01, 4, 3000]])
RATES = np.array([[0, 0.3, 9.9], [10, 55, 20_000]])


@each_amount
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@LONG
def test_stateless_draws(dtype, known):
    def build(shape, seed, alpha, rates):
        key, counter = raw.StatelessRandomGetKeyCounter(seed=seed)
        return [
            raw.StatelessRandomGammaV2(shape=shape, seed=seed, alpha=alpha),
            raw.StatelessRandomGammaV3(shape=shape[1:], key=key, counter=counter, alg=3, alpha=alpha[1, 1]),
            raw.StatelessRandomPoisson(shape=shape, seed=seed, lam=rates, dtype=dtype),
        ]

    check(build, [500, 2, 3], [3, -4], ALPHA.astype(dtype), RATES.astype(dtype), known=known, gradient=False)


@pytest.mark.parametrize("rate_type", ["float32", pytest.param("int64", marks=LONG)])
def test_successive_runs_are_tensorflows(rate_type):
    with tf.Graph().as_default() as theirs:
        shape, parameters = tf1.placeholder(tf.int64, name="shape"), tf1.placeholder(tf.float32, name="parameters")
        names = [
            raw.RandomGamma(shape=shape, alpha=parameters, seed=5, seed2=-1).name,
            raw.RandomPoissonV2(shape=shape, rate=tf.cast(parameters, rate_type), seed=5).name,
        ]
    cases = [([40], ALPHA), ([0], ALPHA), ([2], []), ([], 12), ([3, 2], [0, 2])]
    feeds = [{"shape:0": np.int64(shape), "parameters:0": np.float32(values)} for shape, values in cases]
    with tf_session(theirs) as session:
        expected = [session.run(names, feed) for feed in feeds]
    for engine in ENGINES:
        with jg.Session(imported(theirs), engine=engine) as session:
            for feed, wanted in zip(feeds, expected, strict=True):
                for got, want in zip(session.run(names, feed), wanted, strict=True):
                    assert_same(got, want)


@pytest.mark.slow
def test_distributions(engine):
    stats, graph, count = library("scipy.stats"), jg.Graph(), 4000
    alpha, rates = ALPHA.ravel()[1:], RATES.ravel()[1:]
    gammas, counts = jg.Session(graph, engine=engine).run([
        ops.random_gamma([count], alpha, 2.0, "float64", seed=1, graph=graph),
        ops.random_poisson([count], rates, "int32", seed=1, graph=graph),
    ])  # fmt: skip
    # The quantiles are uniform, once that of each count is spread over the step that it makes.
    spread = np.random.default_rng(0).random(counts.shape) * stats.poisson.pmf(counts, rates)
    quantiles = np.hstack([stats.gamma.cdf(gammas, alpha, scale=0.5), stats.poisson.cdf(counts, rates) - spread])
    assert stats.kstest(quantiles, "uniform").pvalue.min() > 1e-3


@pytest.mark.parametrize("known", [pytest.param("nothing", marks=pytest.mark.slow), pytest.param("values", marks=LONG)])
def test_the_gradient_of_gamma_draws(known):
    def build(alpha, beta):
        return tf.random.stateless_gamma([9, 2, 3], [1, 2], alpha, beta, tf.float64)

    # TensorFlow stops its series at 1e-8 or so.
    check(build, ALPHA.clip(max=30), np.float64([1, 2, 3]), known=(known,), tolerance=1e-7)


def test_the_slope_of_a_gamma_draw():
    stats, graph = library("scipy.stats"), jg.Graph()
    alpha, quantiles = np.float64([[0.1], [1], [7], [1e4]]), np.float64([1e-12, 0.3, 0.999])
    draws = stats.gamma.ppf(quantiles, alpha)
    slopes = jg.graph.apply("RandomGammaGrad", graph.constant(alpha), graph.constant(draws))
    above, below = (stats.gamma.ppf(quantiles, alpha * (1 + step)) for step in (1e-6, -1e-6))
    np.testing.assert_allclose(jg.Session(graph, engine="numpy").run(slopes), (above - below) / (2e-6 * alpha), 1e-6)


@LONG
def test_slopes_at_the_edges():
    check(
        lambda a, x: raw.RandomGammaGrad(alpha=a, sample=x), [1.0, 0, -1, 2, 2], [0.0, 1, 1, -1, np.inf], gradient=False
    )


@pytest.mark.slow
def test_the_functions():
    def with_functions(gamma, poisson, stateless_gamma, stateless_poisson):
        return lambda alpha, seed: [
            gamma([4], alpha, [[1.0], [2.0]], seed=7),
            poisson([4], alpha, seed=7),
            stateless_gamma([4, 3], seed, alpha, 0.5),
            stateless_poisson([4, 3], seed, alpha),
        ]

    ours = with_functions(
        ops.random_gamma, ops.random_poisson, ops.stateless_random_gamma, ops.stateless_random_poisson
    )
    theirs = with_functions(tf.random.gamma, tf.random.poisson, tf.random.stateless_gamma, tf.random.stateless_poisson)
    check_function(ours, theirs, [1e-4, 2.0, 30.0], [1, 2])


def test_a_shape_that_does_not_end_with_the_parameters():
    check_fails(lambda a: raw.StatelessRandomGammaV2(shape=[2, 3], seed=[1, 2], alpha=a), [1.0, 2.0], match="must end")


@pytest.mark.parametrize(("rate", "dtype"), [(np.nan, "float32"), (np.inf, "int32"), (1e6, "float16")])
def test_a_rate_that_has_no_draw(rate, dtype):
    graph = jg.Graph()
    x = graph.placeholder("float32", [])
    with pytest.raises(jg.InvalidArgumentError, match=f"above the largest {dtype}"):
        jg.Session(graph, engine="numpy").run(ops.random_poisson([2], x, dtype), {x: rate})


def test_sobol_points():
    def with_sampler(sample):
        return lambda skip: [sample(40, 70, skip), sample(3, 5, skip + (2**30 - 99), "float64"), sample(1, 1, skip)]

    check_function(with_sampler(ops.sobol_sample), with_sampler(tf.math.sobol_sample), 0, tolerance=1e-300)


@LONG
def test_sobol_points_of_every_dimension():
    # The Gray code of this point's number has every bit set.
    check(lambda dim: tf.math.sobol_sample(dim, 3, 0x2AAAAAAA - 2), 21_200, tolerance=1e-300)
    check_fails(lambda dim: tf.math.sobol_sample(dim, 3), 21_201, match="dim must be")


def test_a_compiled_model_has_its_own_direction_numbers(monkeypatch, tmp_path):
    graph = jg.Graph()
    points = ops.sobol_sample(2, graph.placeholder("int32", [], name="n"))
    jg.compile(graph, feeds={"n": "n:0"}, fetches={"y": points}).save(tmp_path / "m.jgm")
    assert (tmp_path / "m.jgm").stat().st_size < 10_000
    monkeypatch.setitem(sys.modules, "scipy.stats", None)
    assert jg.Model.load(tmp_path / "m.jgm").run({"n": 2})["y"].tolist() == [[0.5, 0.5], [0.75, 0.25]]
