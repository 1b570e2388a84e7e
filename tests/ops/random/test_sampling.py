"""Seeded ops draw TensorFlow's own numbers; unseeded ones draw anew everywhere."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, check_function, imported, sample, tf, tf_session

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
FLOATS = (tf.float16, tf.bfloat16, tf.float32, tf.float64)
KEY = np.array([2**63 + 12345], np.uint64)
COUNTER = np.array([2**64 - 2, 7], np.uint64)  # It carries into its high half.
SEEDS = {"seed": -5, "seed2": 2**40 + 3}
LOGITS = np.array([[0, 1, -np.inf, 2], [np.nan, 800, 801, np.inf], [-np.inf] * 4], np.float32)


@pytest.mark.parametrize("name", ["RandomUniform", "RandomNormal", "TruncatedNormal"])
@pytest.mark.parametrize(("shape", "known"), [([3, 67], "nothing"), ([], "values"), ([2, 0], "shapes")])
def test_stateless_floats(name, shape, known):
    def build(shape, seed, key, counter):
        return [
            *(getattr(raw, f"Stateless{name}")(shape=shape, seed=seed, dtype=dtype) for dtype in FLOATS),
            getattr(raw, f"Stateless{name}V2")(shape=shape, key=key, counter=counter, alg=3),
        ]

    check(build, np.array(shape, np.int32), [-3, 4], KEY, COUNTER, known=(known,))


def test_stateless_integers_and_keys():
    def build(shape, seed, key, counter):
        results = [raw.StatelessRandomGetKeyCounter(seed=seed), raw.StatelessRandomGetKeyCounterAlg(seed=seed)]
        results.append(raw.StatelessMultinomial(logits=LOGITS, num_samples=7, seed=seed))
        for dtype in (tf.int32, tf.int64):
            for low, high in ((3, 10), (dtype.min, dtype.max)):
                bounds = {"minval": tf.constant(low, dtype), "maxval": tf.constant(high, dtype)}
                keyed = {"key": key, "counter": counter, "alg": raw.StatelessRandomGetAlg()}
                results.append(raw.StatelessRandomUniformIntV2(shape=shape, **keyed, **bounds))
        return [*results, raw.StatelessRandomUniformInt(shape=shape, seed=seed, minval=-4, maxval=5)]

    check(build, np.array([3, 3]), np.array([2**40, -1]), KEY, COUNTER, known=("nothing", "values"))


def test_truncated_normals_that_need_many_candidates():
    check(
        lambda seed: raw.StatelessTruncatedNormal(shape=[400_000], seed=seed, dtype=tf.float64),
        [1, 2],
        known=("nothing",),
    )


def in_a_loop(shape):
    def step(i, total):
        return i + 1, total * 2 + raw.RandomUniform(shape=shape, dtype=tf.float32, **SEEDS)

    return tf.while_loop(lambda i, _: i < 3, step, [0, tf.zeros(shape)])[1]


@pytest.mark.parametrize(
    "build",
    [
        lambda shape: [raw.RandomUniform(shape=shape, dtype=dtype, **SEEDS) for dtype in FLOATS],
        lambda shape: [raw.RandomStandardNormal(shape=shape, dtype=dtype, seed2=1) for dtype in FLOATS],
        lambda shape: [raw.TruncatedNormal(shape=shape, dtype=dtype, seed=1) for dtype in FLOATS],
        lambda shape: [
            raw.RandomUniformInt(shape=shape, minval=t(-7), maxval=t(90), **SEEDS) for t in (np.int32, np.int64)
        ],
        lambda shape: [raw.RandomShuffle(value=tf.reshape(tf.range(tf.reduce_prod(shape)), shape), **SEEDS)],
        lambda shape: [raw.RandomShuffle(value=value, **SEEDS) for value in (["a", "b", "c"], 1.5)],
        lambda shape: [
            raw.Multinomial(logits=LOGITS, num_samples=shape[0], output_dtype=t, **SEEDS) for t in (tf.int32, tf.int64)
        ],
        lambda shape: [in_a_loop(shape)],
    ],
)
def test_successive_runs_are_tensorflows(build):
    with tf.Graph().as_default() as theirs:
        names = [y.name for y in build(tf.compat.v1.placeholder(tf.int32, name="shape"))]
    feeds = [{"shape:0": np.array(shape, np.int32)} for shape in ([5, 3], [5, 3], [0, 2], [1, 2], [2], [301])]
    with tf_session(theirs) as session:
        expected = [session.run(names, feed) for feed in feeds]
    for engine in ENGINES:
        with jg.Session(imported(theirs), engine=engine) as session:
            for feed, wanted in zip(feeds, expected, strict=True):
                for got, want in zip(session.run(names, feed), wanted, strict=True):
                    assert_same(got, want)


@pytest.mark.parametrize(
    ("build", "value"),
    [
        (lambda x: raw.RandomUniform(shape=x, dtype=tf.float32), [-1, -2]),
        (lambda x: raw.RandomUniform(shape=x, dtype=tf.float32), 3),
        (lambda x: raw.RandomUniformInt(shape=[2], minval=x, maxval=3), 3),
        (lambda x: raw.StatelessRandomNormal(shape=[2], seed=x), [1, 2, 3]),
        (lambda x: raw.StatelessRandomNormalV2(shape=[2], key=x, counter=COUNTER, alg=1), COUNTER),
        (lambda x: raw.Multinomial(logits=x, num_samples=2), np.zeros((2, 0), np.float32)),
        (lambda x: raw.Multinomial(logits=LOGITS, num_samples=x), -1),
    ],
)
def test_bad_operands(build, value):
    check_fails(build, value)


def test_other_algorithms_are_refused():
    build = lambda alg: raw.StatelessRandomUniformV2(shape=[2], key=KEY, counter=COUNTER, alg=alg)  # noqa: E731
    check_fails(build, 2, error=jg.UnimplementedError, match="algorithm 2")


@pytest.mark.parametrize("seed", [0, -1])
def test_functions(seed):
    def build(uniform, normal, truncated, shuffle, categorical, dropout, stateless_uniform, stateless_normal):
        return lambda shape, x: [
            uniform(shape, seed=seed),
            uniform(shape, -2, 5, "float64", seed=seed),
            uniform(shape, -2, 5, "int64", seed=seed),
            normal(shape, 1.0, 3.0, seed=seed),
            truncated(shape, 1.0, 3.0, seed=seed),
            shuffle(x, seed=seed),
            categorical(x, 3, seed=seed),
            dropout(x, 0.4, seed=seed),
            stateless_uniform(shape, [seed, 1], 2, 4),
            stateless_uniform(shape, [seed, 1], 2, 40, "int32"),
            stateless_normal(shape, [seed, 1], 2.0, 4.0),
        ]

    ours = build(
        ops.random_uniform, ops.random_normal, ops.truncated_normal, ops.random_shuffle, ops.categorical, ops.dropout,
        ops.stateless_random_uniform, ops.stateless_random_normal,
    )  # fmt: skip
    theirs = build(
        tf.random.uniform, tf.random.normal, tf.random.truncated_normal, tf.random.shuffle, tf.random.categorical,
        tf.nn.dropout, tf.random.stateless_uniform, tf.random.stateless_normal,
    )  # fmt: skip
    check_function(ours, theirs, [2, 3], sample((6, 5)))


@pytest.mark.parametrize("engine", ENGINES)
def test_unseeded_draws_differ_between_nodes_runs_trips_and_loaded_models(engine, tmp_path):
    g = jg.Graph()
    draws = [ops.random_uniform([], dtype="float64", graph=g) for _ in range(2)]
    start = [0, np.float64(0), np.float64(0)]
    draws += g.while_loop(
        start,
        lambda _, v: v[0] < 2,
        lambda body, v: [v[0] + 1, v[2], ops.random_normal([], dtype="float64", graph=body)],
    )[1:]
    jg.compile(g, feeds=[], fetches=draws).save(tmp_path / "m.jgm")
    models = [jg.Model.load(tmp_path / "m.jgm", engine=engine) for _ in range(2)]
    assert len({float(x) for model in models * 2 for x in model.run({}).values()}) == 16


@pytest.mark.parametrize("engine", ENGINES)
def test_dropouts_gradient_has_the_same_mask(engine):
    g = jg.Graph()
    x, rate = g.placeholder("float32", [None, 4]), g.placeholder("float32", [])
    y = ops.dropout(x, rate)
    assert y.shape == (None, 4)
    fetches, ones = [y, *g.add_gradients(y, x)], np.ones((500, 4), np.float32)
    with jg.Session(g, engine=engine) as session:
        dropped, slope = session.run(fetches, {x: ones, rate: 0.75})
        assert_same(session.run(y, {x: ones, rate: 0.0}), ones)
    assert_same(slope, dropped)
    assert set(dropped.flat) == {0, 4}
    assert 0.7 < dropped.mean() < 1.3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: ops.dropout(x, 1.0), "rate"),
        (lambda x: ops.dropout(x, 0.5, seed=x), "Python int"),
        (lambda x: ops.random_uniform([2], dtype="int32", graph=x.graph), "maxval"),
        (lambda x: ops.random_uniform([2], x, dtype="float64"), "minval is float32"),
        (lambda x: ops.random_normal([-1], graph=x.graph), "negative"),
    ],
)
def test_a_refused_function_adds_nothing(build, message):
    x = jg.Graph().placeholder("float32", [])
    with pytest.raises(jg.InvalidArgumentError, match=message):
        build(x)
    assert x.graph.operations() == [x.op]


def test_integers_of_the_full_range():
    def build(seed):
        return [tf.random.stateless_uniform([5], seed, None, None, dtype) for dtype in (tf.int32, tf.int64, tf.uint64)]

    check(build, [1, 2], known=("shapes",))
