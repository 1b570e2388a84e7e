"""A TF1 variable that is used after an assignment has its new value, and any other use has the old one."""

import numpy as np
import pytest
from oracle import assert_same, exported, imported, tf, tf1, tf_session

import jgraph as jg

after = tf.control_dependencies


@pytest.fixture
def graph():
    tf1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        yield graph
    tf1.enable_control_flow_v2()


def variable(value=(1.0, 2.0)):
    return tf1.Variable(value, use_resource=False)


def following(write):
    def build(v, x):
        with after([write(v, x)]):
            return v * 2.0

    return build


def through_earlier_views(v, x):
    views = [tf.identity(tf.identity(v)), tf.stop_gradient(v), tf.reshape(v, [2, 1]), tf.identity_n([x, v])[1]]
    with after(views):
        step = tf1.assign_add(v, x)
    with after([step]):
        return tf.concat([tf.reshape(view * 1.0, [2]) for view in views], 0)


def transitively(v, x):
    with after([tf.group(tf1.assign(v, x))]):
        zero = tf.constant(0.0)
    return tf.exp(zero) * v + v * tf1.assign_add(variable(), x * 0.0)[0] * 0.0


def between_assignments(v, x):
    seen = [v * 1.0]
    for _ in range(2):
        with after(seen):
            step = tf1.assign_add(v, x)
        with after([step]):
            seen.append(v * 1.0)
    return tf.stack(seen)


def result_of_an_assignment(v, x):
    first = tf.identity(tf1.assign(v, x))
    with after([first]):
        second = tf1.assign_add(v, x)
    return first + second * 10.0


def loop(body, x, trips=3):
    return tf1.while_loop(lambda i, _: i < trips, lambda i, y: (i + 1, body(y)), [0, x], parallel_iterations=1)[1]


def assigned_in_a_loop(v, x):
    def body(y):
        with after([tf1.assign_add(v, y * 0.0 + 1.0)]):
            return y * 0.5 + v * x

    return loop(body, x)


def assigned_on_the_trip_before(v, x):
    def body(y):
        y = y + v
        with after([tf1.assign_add(v, y)]):
            return y * 1.0

    return loop(body, x)


def in_and_after_nested_loops(v, x):
    return loop(lambda y: assigned_in_a_loop(v, y) * 0.1, x, 2) + v


def in_a_loops_condition(v, x):
    def body(y):
        with after([tf1.assign_add(v, tf.ones_like(y))]):
            return y + 1.0

    return tf1.while_loop(lambda y: tf.reduce_sum(y * 0.0 + v) < 9.0, body, [x], maximum_iterations=9)


def before_a_loop(v, x):
    with after([tf1.assign(v, x)]):
        return loop(lambda y: y + v, v)


def assigned_in_a_branch(v, x):
    def taken():
        with after([tf1.assign_add(v, x)]):
            return tf.identity(v)

    return tf1.cond(x[0] > 0, taken, lambda: x) * v


def before_a_branch(v, x):
    with after([tf1.assign(v, x)]):
        return tf1.cond(x[0] > 0, v.value, lambda: x) + tf1.cond(x[0] < 0, lambda: x, lambda: v * 3.0)


def by_another_node_of_the_same_name(v, x):
    twin = tf.raw_ops.VariableV2(shape=[2], dtype="float32", shared_name=v.op.name)
    return following(lambda v, x: tf1.assign(twin, x))(v, x)


def training_step(v, x):
    w = variable([3.0, -1.0])
    loss = tf.reduce_sum(tf.square(x * v * w))
    with after([loss]):
        step = tf1.train.MomentumOptimizer(0.01, 0.9).minimize(loss, var_list=[v, w])
    with after([step]):
        return tf.concat([v, w, [loss]], 0)


BUILDERS = {
    "Assign": following(tf1.assign),
    "AssignSub": following(tf1.assign_sub),
    "ScatterUpdate": following(lambda v, x: tf1.scatter_update(v, [1], x[:1])),
    "ScatterAdd": following(lambda v, x: tf1.scatter_add(v, [1, 0], x)),
    "Apply": following(lambda v, x: tf.raw_ops.ApplyGradientDescent(var=v, alpha=0.5, delta=x)),
    "slot": following(lambda v, x: tf.raw_ops.ApplyMomentum(var=variable(), accum=v, lr=1.0, grad=x, momentum=0.5)),
} | {
    build.__name__: build
    for build in (
        through_earlier_views, transitively, between_assignments, result_of_an_assignment, assigned_in_a_loop,
        assigned_on_the_trip_before, in_and_after_nested_loops, in_a_loops_condition, before_a_loop,
        assigned_in_a_branch, before_a_branch, by_another_node_of_the_same_name, training_step,
    )
}  # fmt: skip
FEEDS = {"x:0": np.float32([5, 6])}
CLEANING = "remove_nodes(op=Identity) remove_control_dependencies fold_constants merge_duplicate_nodes"


def initialized(graph, init, engine="numpy"):
    session = jg.Session(graph, engine=engine)
    session.run(init.name)
    return session


@pytest.mark.parametrize("name", BUILDERS)
def test_a_use_after_an_assignment(graph, name):
    tf.identity(BUILDERS[name](variable(), tf1.placeholder("float32", [2], name="x")), name="y")
    init = tf1.global_variables_initializer()
    with tf_session(graph) as session:
        session.run(init)
        expected = session.run("y:0", FEEDS)
    ours, ends = imported(graph), {"feeds": ["x"], "fetches": ["y"]}
    for engine in ("numpy", "jvm"):
        assert_same(initialized(ours, init, engine).run("y", FEEDS), expected, what=engine)
    (compiled,) = jg.compile(initialized(ours, init), **ends).run({"x": FEEDS["x:0"]}).values()
    assert_same(compiled, expected, what="compiled")
    frozen = jg.freeze(initialized(ours, init), **ends)
    assert_same(jg.Session(frozen, engine="numpy").run("y", FEEDS), expected, what="frozen")
    optimized = jg.optimize(ours, **ends, targets=[init.name])
    assert_same(initialized(optimized, init).run("y", FEEDS), expected, what="optimized")
    with exported(optimized) as session:
        assert_same(session.run("y:0", FEEDS), expected, what="optimized, in TensorFlow")
    transformed = jg.transform(ours, CLEANING, feeds=["x"], fetches=["y", init.name])
    assert_same(initialized(transformed, init).run("y", FEEDS), expected, what="transformed")


def test_a_use_that_nothing_orders_keeps_the_old_value(graph, engine):
    v = variable()
    step = tf1.assign(v, [5.0, 6.0])
    y = v * 2.0
    session = initialized(imported(graph), v.initializer, engine)
    assert session.run([y.name, step.name])[0].tolist() == [2, 4]


def test_a_gradient_is_taken_at_the_values_that_were_used(graph, engine):
    v, x = variable(), tf1.placeholder("float32", [2], name="x")
    early = v * x
    with after([early]):
        step = tf1.assign(v, [10.0, 20.0])
    with after([step]):
        y = early + v * x
    ours = imported(graph)
    (dx,) = ours.add_gradients(ours.output(y.name), ours.output("x"))
    assert initialized(ours, v.initializer, engine).run(dx, FEEDS).tolist() == [11, 22]


def test_a_loops_gradient_has_each_trips_value(graph, engine):
    v = variable()
    y = assigned_in_a_loop(v, tf1.placeholder("float32", [2], name="x"))
    ours = imported(graph)
    (dx,) = ours.add_gradients(ours.output(y.name), ours.output("x"))
    start = np.float32([1, 2])
    expected = 1 / 8 + (start + 1) / 4 + (start + 2) / 2 + (start + 3)
    assert_same(initialized(ours, v.initializer, engine).run(dx, FEEDS), expected)


@pytest.mark.parametrize(
    "use",
    [
        lambda v: tf.function(lambda: v * 2.0, autograph=False)(),
        lambda v: tf.cond(tf.constant(True), lambda: v * 2.0, lambda: v * 3.0),
    ],
)
def test_inlining_keeps_a_function_after_the_assignment(use):
    with tf.Graph().as_default() as graph:
        v = variable()
        with after([tf1.assign(v, [5.0, 6.0])]):
            y = use(v)
        tf.identity(y, name="y")
    optimized = jg.optimize(imported(graph), fetches=["y"], targets=[v.initializer.name])
    assert initialized(optimized, v.initializer).run("y").tolist() == [10, 12]
