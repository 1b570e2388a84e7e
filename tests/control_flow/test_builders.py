import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.program.primitives import lists


@pytest.fixture
def g():
    return jg.Graph()


def repeat(graph, count, step, *initial, **options):
    return graph.while_loop([0, *initial], lambda _, v: v[0] < count, lambda _, v: [v[0] + 1, *step(*v)], **options)[1:]


def test_nested_loops_use_outer_tensors(g, engine):
    x, count = g.placeholder("float64", []), g.placeholder("int32", [])
    (y,) = repeat(g, count, lambda i, y: repeat(g, i, lambda _, y: [y * x], y), x)
    (first,) = g.add_gradients([y], [x])
    (second,) = g.add_gradients([first], [x])
    session = jg.Session(g, engine=engine)
    assert session.run([y, first, second], {x: 2.0, count: 3}) == [16, 32, 48]
    assert session.run([y, first, second], {x: 2.0, count: 0}) == [2, 1, 0]


def test_a_loop_variable_may_grow(g, engine):
    x = g.constant([1.0, 2.0])
    (y,) = repeat(g, 3, lambda _, y: [ops.concat([y, y * 2.0], 0)], x)
    assert y.shape == (None,)
    value, slope = jg.Session(g, engine=engine).run([y, *g.add_gradients([y], [x])])
    assert (value.shape, value.sum(), slope.tolist()) == ((16,), 81, [27, 27])


def test_builders_never_rely_on_the_first_trips_shapes(g, engine):
    _, total = repeat(g, 2, lambda _, a, total: [a + np.float32([1, 2]), ops.reduce_sum(a)], 0.0, 0.0)
    _, doubled = repeat(g, 3, lambda _, a, b: [ops.concat([a, a], 0), ops.map_fn(lambda x: x * 2, a)], [1], [0])
    assert [x.tolist() for x in jg.Session(g, engine=engine).run([total, doubled])] == [3, [2, 2, 2, 2]]


def test_maximum_iterations(g, engine):
    assert jg.Session(g, engine=engine).run(repeat(g, 100, lambda _, y: [y * 2], 1, maximum_iterations=4)) == [16]


def test_an_untaken_branch_never_runs(g, engine):
    table, index = g.constant([1.0, 2.0]), g.placeholder("int32", [])
    count = g.variable(0)
    (y,) = g.cond(
        index < 2,
        lambda _: [ops.gather(table, index) + 0.0 * ops.cast(count.assign_add(1), "float32")],
        lambda _: [-1.0],
    )
    session = jg.Session(g, engine=engine)
    assert [session.run(y, {index: k}) for k in (1, 7)] == [2, -1]
    assert session.run(count) == 1


def test_a_misfit_that_only_a_feed_reveals_waits_for_its_branch(g, engine):
    x, flag = g.placeholder("float32", [None]), g.placeholder("bool", [])
    (y,) = g.cond(flag, lambda _: [ops.reshape(x, [3])], lambda _: [x])
    session = jg.Session(g, engine=engine)
    assert session.run(y, {x: [1.0], flag: False}) == [1]
    with pytest.raises(jg.InvalidArgumentError, match=r"cond/Reshape.*test_builders.py.*Cannot reshape"):
        session.run(y, {x: [1.0], flag: True})


def test_switch_case_takes_the_last_branch_when_out_of_range(g, engine):
    x, index = g.constant(3.0), g.placeholder("int32", [])
    (y,) = g.switch_case(index, [lambda _: [x * x], lambda _: [7.0], lambda _: [-x]])
    fetches, session = [y, *g.add_gradients([y], [x])], jg.Session(g, engine=engine)
    assert [session.run(fetches, {index: k}) for k in (0, 1, 2, -1, 9)] == [[9, 6], [7, 0], *[[-3, -1]] * 3]


def test_a_variable_read_in_a_loop_has_a_gradient(g, engine):
    w = g.variable(2.0)
    (y,) = repeat(g, 3, lambda _, y: g.cond(y < 3.0, lambda _: [y * w], lambda _: [y + w]), 1.0)
    (first,) = g.add_gradients([y], [w])
    assert jg.Session(g, engine=engine).run([y, first, *g.add_gradients([first], [w])]) == [6, 5, 2]


def test_effects_in_a_body_all_run_in_order(g, engine):
    total = g.variable(1)

    def step(i):
        total.assign(total * 2)
        total.assign_add(i)
        return []

    loop = g.while_loop([0], lambda _, v: v[0] < 3, lambda _, v: [*step(v[0]), v[0] + 1])
    session = jg.Session(g, engine=engine)
    session.run(loop)
    assert session.run(total) == 12


def test_a_gradient_inside_a_body_reaches_outer_tensors(g, engine):
    x = g.constant(3.0)
    square = x * x
    (y,) = repeat(g, 2, lambda _, y: [y + g.add_gradients([square * y], [x])[0]], 1.0)
    assert jg.Session(g, engine=engine).run(y) == 49


@pytest.mark.parametrize(
    ("cond", "body", "message"),
    [
        (lambda _, v: v[0], lambda _, v: v, "must be one boolean scalar"),
        (lambda _, v: v[0] < 1, lambda _, v: [], "returned 0 values, but must return 1"),
        (lambda _, v: v[0] < 1, lambda _, v: None, "returned None"),
        (lambda _, v: v[0] < 1, lambda s, v: [s.constant(1.0)], "returned float32 as value 0, which must be int32"),
    ],
)
def test_a_bad_builder_is_refused_and_adds_nothing(g, cond, body, message):
    with pytest.raises(jg.InvalidArgumentError, match=message):
        g.while_loop([0], cond, body)
    assert g.operations() == []


def test_a_builders_exception_passes_through(g):
    def body(_, variables):
        g.variable(1.0)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        g.while_loop([0], lambda _, v: v[0] < 1, body)
    assert g.to_graph_def() == jg.Graph().to_graph_def()


def test_an_inner_tensor_cannot_be_used_outside(g):
    inner = []
    repeat(g, 1, lambda i: inner.append(i + 1) or [])
    with pytest.raises(jg.InvalidArgumentError, match="inside a loop or a branch"):
        jg.Session(g, engine="numpy").run(inner[0])
    with pytest.raises(jg.FailedPreconditionError, match="finished"):
        inner[0] + 1


def test_an_exported_loop_can_be_differentiated(g, engine):
    x = g.placeholder("float32", [], name="x")
    (y,) = repeat(g, 5, lambda _, y: [y * 2.0], x)
    copy = jg.Graph()
    copy.import_graph_def(g.to_graph_def())
    assert jg.Session(copy, engine=engine).run(
        copy.add_gradients([copy.output(y.name)], [copy.output("x")]), {"x": 1.0}
    ) == [32]


def test_the_work_of_a_gradient_is_linear_in_the_trips(g, monkeypatch):
    x = g.placeholder("float64", [None])
    y = ops.scan(lambda total, item: g.cond(item > 0.0, lambda _: [total * item], lambda _: [total])[0], x)
    (slope,) = g.add_gradients([y], [x])
    changes = []
    version = type(lists.TensorList(0, None).version)
    hand_over = version.hand_over
    monkeypatch.setattr(version, "hand_over", lambda *arguments: (changes.append(1), hand_over(*arguments)))

    def work(trips):
        changes.clear()
        jg.Session(g, engine="numpy").run(slope, {x: np.ones(trips)})
        return len(changes)

    assert 0 < work(400) < 4.2 * work(100)


def test_a_predicate_that_turns_out_not_to_be_a_scalar_is_an_error(g, engine):
    x = g.placeholder("float32")
    branch = g.cond(x > 0.0, lambda _: [1], lambda _: [0])
    loop = g.while_loop([0.0], lambda _, v: v[0] < 3.0, lambda _, v: [v[0] - x])
    session = jg.Session(g, engine=engine)
    assert session.run([*branch, *loop], {x: -2.0}) == [0, 4]
    for fetch in (branch, loop):
        with pytest.raises(jg.InvalidArgumentError, match=r"predicate.*\[2\]"):
            session.run(fetch, {x: [-1.0, -2.0]}, timeout=10)
