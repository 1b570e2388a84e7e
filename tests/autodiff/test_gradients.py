import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


@pytest.fixture
def g():
    return jg.Graph()


def test_two_outputs_one_computed_from_the_other(g, engine):
    x = g.constant(3.0)
    square = x * x
    assert jg.Session(g, engine=engine).run(g.add_gradients([square, square**4.0], [x])) == [17502]


def test_gradients_are_in_the_order_of_xs(g, engine):
    a, b = g.constant(2.0), g.constant(5.0)
    assert jg.Session(g, engine=engine).run(g.add_gradients([a * b], [a, b])) == [5, 2]


def test_dx_weights_each_y(g, engine):
    x = g.constant([1.0, 2.0])
    (slope,) = g.add_gradients([x * x, x], [x], dx=[g.constant([1.0, 10.0]), 100.0])
    assert jg.Session(g, engine=engine).run(slope).tolist() == [102, 140]
    with pytest.raises(jg.InvalidArgumentError, match="one for each"):
        g.add_gradients([x], [x], dx=[x, x])


def test_prefixes(g):
    x = g.constant(1.0)
    y = x * x
    scopes = [g.add_gradients([y], [x], prefix=prefix)[0].name.split("/")[0] for prefix in (None, None, "mine")]
    assert scopes == ["gradients", "gradients_1", "mine"]
    for taken in ("mine", "Mul"):
        with pytest.raises(jg.InvalidArgumentError, match="in use"):
            g.add_gradients([y], [x], prefix=taken)


def test_an_unconnected_x_is_named_or_has_zeros(g, engine):
    x, other = g.constant(1.0), g.constant([1.0, 2.0], name="other")
    y = x * x
    before = g.operations()
    with pytest.raises(jg.InvalidArgumentError, match="does not depend on 'other:0'"):
        g.add_gradients([y], [x, other])
    assert g.operations() == before
    (zeros,) = g.add_gradients([y], [other], unconnected="zeros")
    assert jg.Session(g, engine=engine).run(zeros).tolist() == [0, 0]


def test_an_x_that_reaches_only_another_result_of_a_loop_is_unconnected(g, engine):
    a, b, limit = g.constant(1.0), g.constant(1.0, name="b"), g.constant(5.0)
    y, _ = g.while_loop([a, b], lambda _, v: v[0] < limit, lambda _, v: [v[0] * 2.0, v[1] * v[0]])
    with pytest.raises(jg.InvalidArgumentError, match="does not depend on 'b:0'"):
        g.add_gradients([y], [b])
    assert jg.Session(g, engine=engine).run(g.add_gradients([y], [a, limit])) == [8, 0]


def test_a_fed_constant_is_not_baked_in(g, engine):
    x, axis, scale = g.constant(np.ones((2, 3), "float32")), g.constant(0), g.constant(1.0)
    y = ops.reduce_mean(x * scale, axis)
    (slope,) = g.add_gradients([y * y], [x])
    np.testing.assert_allclose(jg.Session(g, engine=engine).run(slope, {axis: 1, scale: 3.0}), np.full((2, 3), 6.0))


MYSTERY = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "m" op: "%s" input: "x" }
node { name: "y" op: "Neg" input: "m" attr { key: "T" value { type: DT_FLOAT } } }
"""


def test_an_op_with_no_gradient_is_named(g):
    g.import_graph_def(MYSTERY % b"Mystery")
    with pytest.raises(jg.UnimplementedError, match=r"'m' \(Mystery\) has no gradient"):
        g.add_gradients([g.output("y")], [g.output("x")])
    assert len(g.operations()) == 3


def test_a_registered_gradient(g, engine):
    jg.register_gradient("Triple")(lambda op, grad: [grad * 3.0])
    g.import_graph_def(MYSTERY % b"Triple")
    (slope,) = g.add_gradients([g.output("y")], [g.output("x")])
    assert jg.Session(g, engine=engine).run(slope, {"m": 1.0}) == -3


def bisected_root(a):
    def halve(_, bounds):
        middle = (bounds[0] + bounds[1]) / 2.0
        below = middle * middle < a
        return [ops.where(below, middle, bounds[0]), ops.where(below, bounds[1], middle)]

    start = [ops.zeros_like(a), ops.zeros_like(a) + 100.0]
    return a.graph.while_loop(start, lambda _, bounds: bounds[1] - bounds[0] > 1e-13, halve)[0]


@jg.custom_gradient
def root(a):
    found = bisected_root(a)
    return found, lambda grad: grad / (2.0 * found)


def test_a_custom_gradient_serves_twice_and_survives_export(g, engine):
    a = g.placeholder("float64", [], name="a")
    y, plain = root(a), bisected_root(a)
    copy = jg.Graph()
    copy.import_graph_def(g.to_graph_def())
    for graph in (g, copy):
        x = graph.output("a")
        (first,) = graph.add_gradients([graph.output(y.name)], [x])
        fetches = [first, *graph.add_gradients([first], [x]), *graph.add_gradients([graph.output(plain.name)], [x])]
        np.testing.assert_allclose(jg.Session(graph, engine=engine).run(fetches, {x: 4.0}), [1 / 4, -1 / 32, 0])


def test_a_custom_gradient_in_a_loop(g, engine):
    a = g.constant(256.0, dtype="float64")
    _, y = g.while_loop([0, a / 4.0], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, root(v[1])])
    np.testing.assert_allclose(jg.Session(g, engine=engine).run(g.add_gradients([y], [a])), [64**-0.75 / 16])


def test_a_custom_gradient_does_not_silently_drop_a_closed_over_tensor(g):
    x, w = g.constant(1.0), g.constant(2.0, name="w")
    y = jg.custom_gradient(lambda x: (x * w, lambda grad: grad * w))(x)
    assert len(g.add_gradients([y], [x])) == 1
    with pytest.raises(jg.InvalidArgumentError, match="'w:0', which its custom gradient leaves out"):
        g.add_gradients([y], [w])
