"""Seeded random nestings of loops and conds, against TensorFlow's two forms and finite differences."""

import random

import numpy as np
import pytest
from oracle import ENGINES, assert_same, imported, run_exported, tf, tf1, tf_session

import jgraph as jg
from jgraph import ops

START, WEIGHT = np.array([0.3, -0.8]), 0.7


def random_program(rng, depth):
    kind = rng.choice(["loop", "loop", "cond", "case", "both"]) if depth else "step"
    if kind == "step":
        return kind, rng.randrange(4)
    children = [random_program(rng, rng.randrange(depth) if k else depth - 1) for k in range(3)]
    return kind, rng.choice([0, 1, 2, 3, "outer"]), *children


class TensorFlow:
    sin, tanh, total = tf.sin, tf.tanh, tf.reduce_sum

    def loop(self, test, step, start):
        return tf1.while_loop(test, step, start)

    def cond(self, predicate, if_true, if_false):
        return tf1.cond(predicate, if_true, if_false)

    def case(self, index, branches):
        return tf.switch_case(index, branches)


class JGraph:
    sin, tanh, total = map(staticmethod, (ops.sin, ops.tanh, ops.reduce_sum))

    def __init__(self, graph):
        self.graph = graph

    def loop(self, test, step, start):
        return self.graph.while_loop(start, lambda _, v: test(*v), lambda _, v: step(*v))

    def cond(self, predicate, if_true, if_false):
        return self.graph.cond(predicate, lambda _: [if_true()], lambda _: [if_false()])[0]

    def case(self, index, branches):
        return self.graph.switch_case(index, [lambda _, branch=branch: [branch()] for branch in branches])[0]


def build(lib, program, y, w, i):
    """`i` is the trip of the loop around, and `w` a tensor from further out."""
    kind, choice, *children = program
    kit = type(lib)
    if kind == "step":
        return [lambda: kit.sin(y) * w, lambda: kit.tanh(y + w), lambda: y * y * 0.5 - w, lambda: y][choice]()
    first, second, third = (lambda y=y, w=w, i=i, child=child: build(lib, child, y, w, i) for child in children)
    if kind == "loop":
        trips = i if choice == "outer" else choice
        step = lambda k, a, b: [k + 1, first(a, w * b[0], k), kit.tanh(a - b)]  # noqa: E731
        _, a, b = lib.loop(lambda k, *_: k < trips, step, [0, y, y * 0.5])
        return a + 0.25 * b
    if kind == "cond":
        return lib.cond(i > 0 if choice == "outer" else kit.total(y) > choice * 0.37 - 0.61, first, second)
    return lib.case(i, [first, second, third]) if kind == "case" else second(first(), w + kit.total(y) * 0.1)


def from_tensorflow(program, functional):
    (tf1.enable_control_flow_v2 if functional else tf1.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            inputs = [
                tf1.placeholder(t, s, n)
                for t, s, n in (("float64", [2], "x"), ("float64", [], "w"), ("int32", [], "i"))
            ]
            tf.reduce_sum(build(TensorFlow(), program, *inputs) * [1.0, 2.0] + inputs[1], name="y")
    finally:
        tf1.enable_control_flow_v2()
    with tf_session(graph) as session:
        return imported(graph), session.run("y:0", {"x:0": START, "w:0": WEIGHT, "i:0": 2})


def built_here(program):
    graph = jg.Graph()
    inputs = [
        graph.placeholder(t, s, name=n) for t, s, n in (("float64", [2], "x"), ("float64", [], "w"), ("int32", [], "i"))
    ]
    ops.reduce_sum(build(JGraph(graph), program, *inputs) * [1.0, 2.0] + inputs[1], name="y")
    return graph


@pytest.mark.parametrize("form", ["built", "functional", "frames"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in range(1, 7))])
def test_values_and_two_derivatives(seed, form):
    program = random_program(random.Random(seed), 2 + seed % 2)
    graph, expected = from_tensorflow(program, form != "frames")
    graph = built_here(program) if form == "built" else graph
    x, w, y = map(graph.output, "xwy")
    feeds = {"x:0": START, "w:0": WEIGHT, "i:0": 2}
    assert_same(jg.Session(graph, engine="jvm").run(y, feeds), expected)

    # Along one direction in (x, w), each derivative is a number.
    direction, h = (np.array([0.6, -0.3]), 0.8), 1e-6
    chain = [y]
    for _ in range(2):
        by_x, by_w = graph.add_gradients([chain[-1]], [x, w], unconnected="zeros")
        chain.append(ops.reduce_sum(by_x * direction[0]) + by_w * direction[1])
    sessions = [jg.Session(graph, engine=engine) for engine in ENGINES]
    ahead, behind = (
        np.array(sessions[-1].run(chain, {x: START + s * direction[0], w: WEIGHT + s * direction[1], "i:0": 2}))
        for s in (h, -h)
    )
    for results in (*(session.run(chain, feeds) for session in sessions), run_exported(graph, chain, feeds)):
        assert_same(results[0], expected)
        np.testing.assert_allclose(results[1:], (ahead - behind)[:2] / (2 * h), rtol=1e-6, atol=1e-8)
