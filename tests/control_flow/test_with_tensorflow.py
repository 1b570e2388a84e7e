"""TF1 frames, imported loops of both kinds, and what TensorFlow makes of our exports."""

import numpy as np
import pytest
from oracle import assert_same, check, exported, imported, sample, tf, tf1

import jgraph as jg
from jgraph import ops


@pytest.fixture
def frames():
    tf1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        yield graph
    tf1.enable_control_flow_v2()


@pytest.fixture(params=["frames", "functional"])
def either(request):
    (tf1.disable_control_flow_v2 if request.param == "frames" else tf1.enable_control_flow_v2)()
    with tf.Graph().as_default() as graph:
        yield graph
    tf1.enable_control_flow_v2()


def doubling(x, trips=5):
    return tf1.while_loop(lambda i, _: i < trips, lambda i, y: [i + 1, y * 2.0], [0, x])[1]


def nested(x):
    def step(i, y):
        inner = tf1.while_loop(
            lambda j, _: j < i, lambda j, z: [j + 1, tf1.cond(j > 0, lambda: tf.sin(z) * x, lambda: z)], [0, y]
        )[1]
        return i + 1, tf1.cond(
            i > 1, lambda: tf1.cond(i > 2, lambda: inner * x, lambda: -inner), lambda: tf.tanh(inner)
        )

    return tf1.cond(tf.size(x) > 1, lambda: tf1.while_loop(lambda i, _: i < 4, step, [0, x])[1], lambda: x)


def test_the_backward_loops_that_tensorflow_makes(either):
    check(lambda x: tf1.gradients(nested(x), x), sample((3,)), gradient=False, known=("shapes",))


def test_differentiating_a_tf1_backward_loop_is_refused(frames):
    x = tf1.placeholder("float32", [], "x")
    (slope,) = tf1.gradients(tf1.while_loop(lambda y: y < 9.0, lambda y: y * y, [x]), x)
    graph = imported(frames)
    with pytest.raises(jg.UnimplementedError, match="StackPop"):
        graph.add_gradients([graph.output(slope.name)], [graph.output("x")])


def test_an_imported_loop_differentiates(either, engine):
    y = doubling(tf1.placeholder("float32", [], "x"))
    graph = imported(either)
    (slope,) = graph.add_gradients([graph.output(y.name)], [graph.output("x")])
    assert jg.Session(graph, engine=engine).run(slope, {"x": 1.0}) == 32
    assert exported(graph).run([y.name, slope.name], {"x:0": 1.0}) == [32, 32]


def test_a_loop_imported_into_a_loops_body(either, engine):
    y = doubling(tf1.placeholder("float32", [], "x"), 2)
    data, graph = either.as_graph_def().SerializeToString(), jg.Graph()

    def body(inner, variables):
        inner.import_graph_def(data, "a", {"x:0": variables[1]})
        inner.import_graph_def(data, "b", {"x:0": inner.output(f"a/{y.name}")})
        return [variables[0] + 1, inner.output(f"b/{y.name}")]

    x = graph.constant(1.0)
    _, result = graph.while_loop([0, x], lambda _, v: v[0] < 2, body)
    assert exported(graph).run(result.name) == 256
    fetches = [result, *graph.add_gradients([result], [x])]
    assert jg.Session(graph, engine=engine).run(fetches) == [256, 256]
    assert exported(graph).run([x.name for x in fetches]) == [256, 256]


def assert_one_mask_and_one_count(graph, x, y, count, runner):
    (slope,) = graph.add_gradients([y], [x])
    (again,) = graph.add_gradients([y * y], [x])
    run = runner(graph)
    value, first, second = run([y.name, slope.name, again.name])
    assert set(value) == {0, 8}
    assert_same(first, value)
    assert_same(second, 2 * value * value)
    assert run(count) == 3
    assert run(slope.name).tolist() != first.tolist()
    assert run(count) == 6


RUNNERS = {
    "numpy": lambda graph: jg.Session(graph, engine="numpy").run,
    "jvm": lambda graph: jg.Session(graph, engine="jvm").run,
    "tensorflow": lambda graph: exported(graph).run,
}


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_dropout_and_a_counter_in_a_loop_happen_once(runner):
    graph = jg.Graph()
    x, count = graph.constant(np.ones(400, "float32")), graph.variable(0)

    def body(_, variables):
        count.assign_add(1)
        return [
            variables[0] + 1,
            graph.cond(variables[0] >= 0, lambda _: [ops.dropout(variables[1], 0.5)], lambda _: [x])[0],
        ]

    _, y = graph.while_loop([0, x], lambda _, v: v[0] < 3, body)
    assert_one_mask_and_one_count(graph, x, y, count.read().name, runner)


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_dropout_and_a_counter_in_an_imported_loop_happen_once(either, runner):
    x, count = tf.constant(np.ones(400, "float32")), tf1.Variable(0, use_resource=True)

    def body(i, y):
        with tf.control_dependencies([count.assign_add(1)]):
            return i + 1, tf.nn.dropout(y, 0.5)

    y, read = tf1.while_loop(lambda i, _: i < 3, body, [0, x])[1], count.read_value()
    tf.group(count.initializer, name="init")
    graph = imported(either)

    def initialized(graph):
        run = runner(graph)
        run("init")
        return run

    assert_one_mask_and_one_count(graph, graph.output(x.name), graph.output(y.name), read.name, initialized)


def test_a_reference_variable_is_assigned_in_order_in_a_loop(frames, engine):
    total = tf1.Variable(1.0, use_resource=False)

    def body(i):
        with tf.control_dependencies([tf1.assign_add(total, tf.cast(i, "float32"))]):
            return i + 1

    with tf.control_dependencies([tf1.while_loop(lambda i: i < 4, body, [0])]):
        doubled = tf1.assign(total, total.read_value() * 2.0)
    session = jg.Session(imported(frames), engine=engine)
    with pytest.raises(jg.FailedPreconditionError, match="'Variable' has no value"):
        session.run(doubled.name)
    session.run(total.initializer.name)
    assert session.run(doubled.name) == 14


def test_tensors_in_a_branch_can_be_fetched_but_not_those_in_a_loop(frames, engine):
    x, inside = tf1.placeholder("float32", [], "x"), []
    doubling(tf1.cond(x > 0.0, lambda: inside.append(x * 3.0) or inside[0], lambda: x))
    session = jg.Session(imported(frames), engine=engine)
    assert session.run(inside[0].name, {"x": 2.0}) == 6
    with pytest.raises(jg.InvalidArgumentError, match="its branch was not taken"):
        session.run(inside[0].name, {"x": -2.0})
    with pytest.raises(jg.InvalidArgumentError, match="inside a while loop"):
        session.run("while/mul", {"x": 1.0})
    with pytest.raises(jg.InvalidArgumentError, match="inside a while loop"):
        session.run("while/Exit_1", {"x": 1.0, "while/mul/y": 3.0})


def test_what_cannot_be_raised_is_named(frames):
    x = tf1.placeholder("float32", [], "x")
    tf.raw_ops.Merge(inputs=[tf.raw_ops.Switch(data=x, pred=x > 0.0)[1], x], name="odd")
    with pytest.raises(jg.UnimplementedError, match=r"'odd' \(Merge\): its inputs do not come one from each branch"):
        jg.Session(imported(frames), engine="numpy").run("odd", {"x": 1.0})


@pytest.mark.parametrize("value", [2.0, -2.0])
def test_conds_nested_on_one_predicate(frames, value):
    def build(x):
        positive = x > 0.0

        def choose(depth):
            return tf1.cond(positive, lambda: choose(depth - 1) * x, lambda: choose(depth - 1) - x) if depth else x

        return choose(3)

    check(build, value, known=("shapes",))


def test_merge_gives_its_index(frames):
    check(lambda x: tf.raw_ops.Merge(inputs=tf.raw_ops.Switch(data=x, pred=x > 0.0)[::-1]), 2.0, known=("shapes",))


@pytest.mark.parametrize("predicate", [np.zeros(2, bool), np.zeros(0, bool), np.float32(0), np.array(b"x", object)])
def test_if_takes_any_tensor_as_its_predicate(predicate):
    one, two = (tf.function(lambda k=k: tf.constant(k)).get_concrete_function() for k in (1, 2))

    def build(x):
        for branch in (one, two):
            branch.add_to_graph()
        return tf.raw_ops.If(cond=x, input=[], Tout=[tf.int32], then_branch=one, else_branch=two)

    check(build, np.asarray(predicate), known=("nothing", "shapes"))


def test_calls_nest_and_differentiate():
    inner = tf.function(lambda x: (tf.sin(x) * x, tf.size(x)))
    check(tf.function(lambda x: doubling(inner(inner(x)[0])[0], 2)), sample((3,)), known=("nothing", "shapes"))


def test_tensorflow_runs_a_custom_gradient_of_ours():
    graph = jg.Graph()
    x = graph.constant(3.0)
    y = jg.custom_gradient(lambda x: (x * x, lambda grad: grad * x * 100.0))(x)
    (slope,) = graph.add_gradients([y], [x])
    assert exported(graph).run([y.name, slope.name]) == [9, 300]
