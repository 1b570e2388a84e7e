"""Variables and tables, as import, export and freezing carry them along."""

import pytest
from oracle import exported, tf, tf1

import jgraph as jg
from jgraph import ops


def reimported(graph):
    copy = jg.Graph()
    copy.import_graph_def(graph.to_graph_def())
    return copy


def reference(graph):
    return jg.Session(graph, engine="numpy")


everywhere = pytest.mark.parametrize(
    "opened", [reference, lambda graph: reference(reimported(graph)), exported], ids=["here", "again", "tensorflow"]
)


@everywhere
def test_variables_start_from_one_another(opened):
    g = jg.Graph()
    a = g.variable(ops.random_normal([], graph=g))
    b = g.variable(a * 2.0)
    c = g.variable(g.cond(b < 1e9, lambda _: [b + a], lambda _: [a])[0])
    names = [x.read().name for x in (a, b, c, g.variable(c))]
    first, *others = opened(g).run(names)
    assert others == [2 * first, 3 * first, 3 * first]


def test_a_new_variable_starts_from_the_present_value_of_an_old_one():
    g = jg.Graph()
    a, session = g.variable(1.0), reference(g)
    session.run(a.assign(5.0))
    assert session.run([g.variable(a * 2.0), a]) == [10, 5]


def test_an_exported_models_own_init_does_not_undo_its_checkpoint(tmp_path):
    with tf.Graph().as_default(), tf1.Session() as session:
        w, unsaved = tf1.Variable(1.0, name="w"), tf1.Variable(3.0)
        tf.identity(w, "y")
        tf.identity(unsaved, "z")
        session.run(tf1.global_variables_initializer())
        session.run(w.assign(7.0))
        tf1.train.Saver([w]).save(session, str(tmp_path / "m"))
    graph = jg.load(tmp_path)
    assert exported(graph).run(["y:0", "z:0"]) == [7, 3]
    assert exported(reimported(graph)).run(["y:0", "z:0"]) == [7, 3]
    assert reference(reimported(graph)).run("y") == 7


@everywhere
def test_graphs_imported_into_branches_bring_their_own_variables(opened):
    g = jg.Graph()
    index = g.placeholder("int32", [])

    def branch(value):
        model = jg.Graph()
        ops.identity(model.variable(value), name="y")
        return lambda inner: inner.import_graph_def(model.to_graph_def()) or [inner.output("y")]

    (y,) = g.switch_case(index, [branch(3.0), branch(4.0)])
    session = opened(g)
    assert [session.run(y.name, {index.name: k}) for k in (0, 1)] == [3, 4]


@everywhere
def test_freezing_keeps_what_one_signature_feeds_and_another_computes(opened):
    g = jg.Graph()
    x = g.placeholder("float32", [], name="x")
    middle = ops.identity(x * g.variable(2.0), name="middle")
    y = {"y": ops.identity(middle + 1.0, name="y")}
    frozen = jg.freeze(g, signatures={"all": jg.Signature({"x": x}, y), "end": jg.Signature({"x": middle}, y)})
    assert [jg.compile(frozen).run({"x": 3.0}, entry_point=name)["y"] for name in ("all", "end")] == [7, 4]
    assert opened(frozen).run("y:0", {"x:0": 3.0}) == 7


@everywhere
def test_a_fed_variable_freezes_to_a_placeholder(opened):
    g = jg.Graph()
    w = g.variable(1.0, name="w")
    y = w * 2.0
    assert opened(jg.freeze(g, feeds=[w], fetches=[y])).run(y.name, {"w:0": 4.0}) == 8


@everywhere
def test_a_frozen_graph_does_not_wait_for_a_second_copy_of_its_input(opened):
    g = jg.Graph()
    x = g.placeholder("float32", [], name="x")
    with g.control_dependencies([x]):
        y = x + 2.0
    assert opened(jg.freeze(g, feeds=[x], fetches=[y])).run(y.name, {"x:0": 1.0}) == 3


def test_freezing_keeps_a_custom_gradient_that_reads_a_variable():
    g = jg.Graph()
    x, w = g.constant(1.0), g.variable(3.0)
    y = jg.custom_gradient(lambda a: (a * 2.0, lambda grad: grad * w))(x)
    frozen = reimported(jg.freeze(g, fetches=[y]))
    assert reference(frozen).run(frozen.add_gradients([frozen.output(y.name)], [frozen.output(x.name)])) == [3]
