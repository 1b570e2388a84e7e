"""AdamW, schedules and clipping give what Keras gives."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, exported, sample, tf

import jgraph as jg
from jgraph import ops, train

X, W, B = sample((5, 3)), sample((3, 2)), sample((2,))
SCHEDULES = [
    ("ExponentialDecay", (0.1, 3, 0.5), {}),
    ("ExponentialDecay", (0.1, 3, 0.5), {"staircase": True}),
    ("PolynomialDecay", (0.1, 5, 0.01, 2.0), {}),
    ("CosineDecay", (0.1, 6, 0.2), {}),
    ("CosineDecay", (0.0, 4), {"warmup_target": 0.1, "warmup_steps": 3}),
    ("PiecewiseConstantDecay", ([2, 5], [0.1, 0.05, 0.01]), {}),
]


def loss_of(library, w, b):
    return library.reduce_sum(library.square(library.matmul(X, w) * b - 1.0))


def test_each_step_takes_its_scheduled_rate():
    g = jg.Graph()
    variables = [g.variable(0.0) for _ in SCHEDULES]
    steps = [
        train.apply_gradients(train.SGD(getattr(train, kind)(*arguments, **options)), [-1.0], [variable])
        for (kind, arguments, options), variable in zip(SCHEDULES, variables, strict=True)
    ]
    theirs = [getattr(tf.keras.optimizers.schedules, kind)(*given, **options) for kind, given, options in SCHEDULES]
    expected = np.cumsum([[schedule(k) for schedule in theirs] for k in range(9)], axis=0, dtype="float32")
    for engine in ENGINES:
        with jg.Session(g, engine=engine) as session:
            assert_same(np.array([session.run(variables, targets=steps) for _ in expected]), expected)


@pytest.mark.parametrize("by_hand", [True, False])
def test_adamw_with_a_schedule_and_clipping(by_hand):
    rate = tf.keras.optimizers.schedules.ExponentialDecay(0.1, 2, 0.5)
    theirs, variables = tf.keras.optimizers.AdamW(rate, 0.3, global_clipnorm=40.0), [tf.Variable(W), tf.Variable(B)]
    expected = []
    for _ in range(5):
        with tf.GradientTape() as tape:
            expected.append(loss_of(tf, *variables))
        theirs.apply(tape.gradient(expected[-1], variables), variables)
    g, ours = jg.Graph(), train.AdamW(train.ExponentialDecay(0.1, 2, 0.5), 0.3)
    loss = loss_of(ops, g.variable(W), g.variable(B))
    if by_hand:
        variables = train.trainable_variables(loss)
        clipped, _ = train.clip_by_global_norm(g.add_gradients(loss, variables), 40.0)
        with g.control_dependencies([loss]):
            step = train.apply_gradients(ours, clipped, variables)
    else:
        step = train.minimize(loss, ours, clip_norm=40.0)
    for engine in ENGINES:
        with jg.Session(g, engine=engine) as session:
            assert_same(np.array([session.run(loss, targets=[step]) for _ in expected]), np.array(expected))
    with exported(g) as session:
        assert_same(np.array([session.run([loss.name, step.name])[0] for _ in expected]), np.array(expected))


def test_clipping(engine):
    g = jg.Graph()
    a, b = g.placeholder("float32", [None]), g.placeholder("float16", [])
    clipped, norm = train.clip_by_global_norm([a, b], 2.5)
    session = jg.Session(g, engine=engine)
    for given, expected in [
        (([3, 0], 4), ([1.5, 0], 2, 5)),
        (([0.75], 1), ([0.75], 1, 1.25)),
        (([0], 0), ([0], 0, 0)),
        (([1e30], 0), ([2.5], 0, 1e30)),
        (([np.inf], 1), ([np.nan], np.nan, np.inf)),
    ]:
        results = session.run([*clipped, norm], dict(zip((a, b), given, strict=True)))
        for got, want, dtype in zip(results, expected, ("float32", "float16", "float32"), strict=True):
            assert_same(got, np.array(want, dtype))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda w: train.apply_gradients(train.Adam(), [w, w], [w]), "one for each of the 1 variables"),
        (lambda w: train.apply_gradients(train.Adam(), [w, w], [w, w.handle]), "'w' twice"),
        (lambda w: train.apply_gradients(train.Adam(), [[1.0]], [w]), r"gradient of 'w': It must be float32\[2\]"),
        (lambda w: train.apply_gradients(train.Adam(), [None], [w]), "gradient of 'w'"),
        (lambda w: train.minimize(w, train.SGD(lambda step: step)), "learning rate"),
        (lambda w: train.minimize(w, train.SGD(0.1), clip_norm=0), "clip_norm"),
        (lambda w: train.AdamW(weight_decay=-1), "weight_decay"),
        (lambda w: train.CosineDecay(0.1, 0), "decay_steps"),
        (lambda w: train.CosineDecay(0.1, 5, warmup_steps=2), "warmup_target"),
        (lambda w: train.PiecewiseConstantDecay([2, 1], [1, 2, 3]), "must increase"),
        (lambda w: train.PiecewiseConstantDecay([1], [1]), "one more value"),
    ],
)
def test_a_refusal_adds_nothing(build, message):
    g = jg.Graph()
    w = g.variable([1.0, 2.0], name="w")
    before = g.to_graph_def()
    with pytest.raises(jg.InvalidArgumentError, match=message):
        build(w)
    assert g.to_graph_def() == before
