"""`jacobian` and `hessian`, against closed forms and TensorFlow."""

import numpy as np
import pytest
from oracle import assert_same, imported, run_exported, sample, tf, tf1, tf_session

import jgraph as jg
from jgraph import ops

X, W = sample((2, 3), "float64"), sample((3, 3), "float64", -1, 1)


def recurrence(library, x):
    return library.tanh(x @ W) * x


@pytest.mark.slow
def test_through_a_loop_and_a_branch(engine):
    g = jg.Graph()
    x = g.placeholder("float64", [None, 3])

    def body(_, v):
        return [v[0] + 1, *g.cond(v[0] == 1, lambda _: [ops.sin(v[1])], lambda _: [recurrence(ops, v[1])])]

    _, y = g.while_loop([0, x], lambda _, v: v[0] < 3, body)
    first = jg.jacobian(y, x, name="first")
    found = [first, jg.hessian(ops.reduce_sum(y * y), x), jg.jacobian(first[0, 1], x)]
    assert (first.name, first.shape, found[1].shape) == ("first:0", (None, 3, None, 3), (None, 3, None, 3))
    assert found[1].name == "hessian:0"
    given = tf.constant(X)
    with tf.GradientTape(persistent=True) as outer:
        outer.watch(given)
        with tf.GradientTape(persistent=True) as inner:
            inner.watch(given)
            result = recurrence(tf, tf.sin(recurrence(tf, given)))
            total, one = tf.reduce_sum(result * result), result[0, 1]
        slopes = [inner.gradient(each, given) for each in (total, one)]
    pairs = [(inner, result), (outer, slopes[0]), (outer, slopes[1])]
    expected = [tape.jacobian(each, given, experimental_use_pfor=False) for tape, each in pairs]
    for got, want in zip(jg.Session(g, engine=engine).run(found, {x: X}), expected, strict=True):
        assert_same(got, want)
    assert_same(run_exported(g, [first], {x: X})[0], expected[0])


def test_scalars_variables_empty_tensors_and_zeros(engine):
    g = jg.Graph()
    w, s, anything = g.variable([1.0, 2.0]), g.constant(3.0), g.placeholder("float32")
    cases = [
        (jg.jacobian(s * s, s), np.float32(6)),
        (jg.jacobian(w * s, s), np.float32([1, 2])),
        (jg.jacobian(ops.cast(w * w, "float64"), w), np.float32([[2, 0], [0, 4]])),
        (jg.jacobian(w, w), np.eye(2, dtype="float32")),
        (jg.jacobian(w[:0], w), np.zeros((0, 2), "float32")),
        (jg.jacobian(anything * s, anything), np.zeros((0, 1, 0, 1), "float32")),
        (jg.jacobian(w * 2.0, s, unconnected="zeros"), np.zeros(2, "float32")),
        (jg.hessian(w[0] * w[1] ** 2.0, w), np.float32([[0, 4], [4, 2]])),
        (jg.hessian(ops.reduce_sum(w), w), np.zeros((2, 2), "float32")),
        (ops.map_fn(lambda v: jg.hessian(v * v * v * s, v), w), np.float32([18, 36])),
    ]
    results = jg.Session(g, engine=engine).run([case for case, _ in cases], {anything: np.zeros((0, 1))})
    for got, (_, want) in zip(results, cases, strict=True):
        assert_same(got, want)


def test_every_row_sees_the_same_random_draw():
    g = jg.Graph()
    x = g.constant(np.ones(4, "float32"))
    _, y = g.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, v[1] * ops.random_uniform([], graph=g)])
    value, matrix = jg.Session(g, engine="numpy").run([y, jg.jacobian(y, x)])
    assert_same(matrix, np.diag(value))


@pytest.mark.slow
@pytest.mark.parametrize("arrays", [True, False])
def test_through_tf1_loops(arrays):
    tf1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = tf1.placeholder("float32", [None], "x")
            if arrays:
                y = tf.scan(lambda total, item: total * item, x)
            else:
                y = tf.while_loop(lambda k, _: k < 2, lambda k, v: (k + 1, v * tf.reverse(v, [0])), [0, x])[1]
            rows = tf.stack([tf.gradients(y[k], x)[0] for k in range(3)])
    finally:
        tf1.enable_control_flow_v2()
    g, feeds = imported(graph), {"x:0": [2, 3, 5]}
    value = g.output(y.name)
    if arrays:
        with pytest.raises(jg.UnimplementedError, match="ensure_shape"):
            jg.jacobian(value, g.output("x"))
    matrix = jg.jacobian(ops.ensure_shape(value, [3]), g.output("x"))
    with tf_session(graph) as session:
        assert_same(jg.Session(g, engine="numpy").run(matrix, feeds), session.run(rows, feeds))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x, other: jg.jacobian(x * 2.0, other), "does not depend on 'other:0'"),
        (lambda x, other: jg.jacobian([x], x), "y must be one Output"),
        (lambda x, other: jg.jacobian(x, 1.0), "x must be one Output"),
        (lambda x, other: jg.hessian(x, x), "y must be one number"),
        (lambda x, other: jg.hessian(other, x), "does not depend on 'x:0'"),
    ],
)
def test_refusals(build, message):
    g = jg.Graph()
    with pytest.raises(jg.InvalidArgumentError, match=message):
        build(g.placeholder("float32", [2], name="x"), g.placeholder("float32", [], name="other"))
    assert not any(op.name.startswith(("jacobian", "hessian")) for op in g.operations())
