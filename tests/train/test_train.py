"""`jg.train` takes TensorFlow's steps, on both engines and when exported."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, exported, imported, sample, tf, tf1, tf_session

import jgraph as jg
from jgraph import ops
from jgraph.train import SGD, Adam, Momentum, minimize

X, W, B = sample((5, 3)), sample((3, 2)), sample((2,))
OPTIMIZERS = [
    (SGD(0.01), lambda: tf1.train.GradientDescentOptimizer(0.01)),
    (Momentum(0.01, 0.9), lambda: tf1.train.MomentumOptimizer(0.01, 0.9)),
    (Momentum(0.01, 0.9, nesterov=True), lambda: tf1.train.MomentumOptimizer(0.01, 0.9, use_nesterov=True)),
    (Adam(0.1), lambda: tf1.train.AdamOptimizer(0.1, epsilon=1e-7)),
]


def loss_of(library, x, w, b):
    """Each variable's gradient needs the other's value from before the step."""
    y = (x @ w) * b - 1.0
    return library.reduce_sum(y * y)


def tensorflows_losses(optimizer):
    with tf.Graph().as_default() as graph, tf_session(graph) as session:
        loss = loss_of(tf, tf.constant(X), tf.Variable(W), tf.Variable(B))
        step = optimizer().minimize(loss)
        session.run(tf1.global_variables_initializer())
        return np.array([(session.run(loss), session.run(step))[0] for _ in range(4)])


@pytest.mark.parametrize(("ours", "theirs"), OPTIMIZERS)
def test_steps_are_tensorflows(ours, theirs):
    g = jg.Graph()
    loss = loss_of(ops, g.constant(X), g.variable(W), g.variable(B))
    step, expected = minimize(loss, ours), tensorflows_losses(theirs)
    for engine in ENGINES:
        with jg.Session(g, engine=engine) as session:
            assert_same(np.array([session.run(loss, targets=[step]) for _ in expected]), expected)
    with exported(g) as session:
        assert_same(np.array([session.run([loss.name, step.name])[0] for _ in expected]), expected)


@pytest.mark.parametrize("use_resource", [True, False])
def test_imported_variables(use_resource):
    with tf.Graph().as_default() as graph:
        w, b = (tf1.Variable(value, use_resource=use_resource) for value in (W, B))
        tf.identity(loss_of(tf, tf.constant(X), w, b), name="loss")
        tf.group(w.initializer, b.initializer, name="start")
    g, (ours, theirs) = imported(graph), OPTIMIZERS[-1]
    step, expected = minimize(g.output("loss"), ours), tensorflows_losses(theirs)
    with jg.Session(g, engine="numpy") as session:
        session.run([], targets=["start"])
        assert_same(np.array([session.run("loss", targets=[step]) for _ in expected]), expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_steps_in_a_loop(engine):
    g, (ours, theirs) = jg.Graph(), OPTIMIZERS[-1]
    x, w, b = g.constant(X), g.variable(W), g.variable(B)

    def body(inner, values):
        loss = loss_of(ops, x, w, b)
        with inner.control_dependencies([minimize(loss, ours)]):
            return [values[0] + 1, loss]

    _, last = g.while_loop([0, 0.0], lambda _, values: values[0] < 4, body)
    assert_same(jg.Session(g, engine=engine).run(last), tensorflows_losses(theirs)[-1])


def test_which_variables_are_trained():
    g = jg.Graph()
    a, b, frozen, unused = (g.variable(1.0) for _ in range(4))
    wide, count, rate = g.variable(1.0, dtype="float64"), g.variable(1), g.placeholder("float32", [])
    loss = a + b + ops.stop_gradient(frozen) + ops.cast(wide, "float32") + ops.cast(count, "float32")
    steps = [minimize(loss, Momentum(rate, 0.5)), minimize(loss, SGD(rate), variables=[a, a.handle])]
    assert [step.name for step in steps] == ["train", "train_1"]
    assert len(g.variables()) == 6 + 3
    with jg.Session(g, engine="numpy") as session:
        for step in steps:
            session.run([], {rate: 0.25}, targets=[step])
        assert session.run([a, b, frozen, unused, wide, count]) == [0.5, 0.75, 1, 1, 0.75, 1]


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda x, w, half: minimize(x, SGD(0.1)), "no gradient by any float variable"),
        (lambda x, w, half: minimize(w, SGD(0.1), variables=[half]), "does not depend"),
        (lambda x, w, half: minimize(w, SGD(0.1), variables=[x]), "Only float variables"),
        (lambda x, w, half: minimize(w, SGD(0.1), variables=[]), "one or more"),
        (lambda x, w, half: minimize(w, SGD(x)), "learning rate"),
        (lambda x, w, half: minimize(w, Adam), "optimizer"),
        (lambda x, w, half: minimize(half, Adam()), "beta_2"),
    ],
)
def test_a_failure_adds_nothing(train, message):
    g = jg.Graph()
    tensors = g.placeholder("float32", [2]), g.variable(1.0), g.variable(1.0, dtype="bfloat16")
    before = g.to_graph_def()
    with pytest.raises(jg.InvalidArgumentError, match=message):
        train(*tensors)
    assert g.to_graph_def() == before
