"""`==` and `!=` are element-wise where they are used as tensors, and tell Outputs apart in lists and dicts."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


@pytest.fixture
def g():
    return jg.Graph()


def run(y, feeds=None):
    return jg.Session(y.graph, engine="numpy").run(y, feeds).tolist()


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda a, b: a == 1, [True, False, False]),
        (lambda a, b: 0 != a, [True, False, True]),  # noqa: SIM300
        (lambda a, b: np.int32([1, 1, 2]) == a, [True, False, True]),
        (lambda a, b: np.int32(2) != a, [True, True, False]),
        (lambda a, b: a == [1, 1, 2], [True, False, True]),
        (lambda a, b: a == [b[0], 0, 0], [True, True, False]),
        (lambda a, b: a == b, [True, False, True]),
        (lambda a, b: ops.where(a == b, a, -1), [1, -1, 2]),
        (lambda a, b: ops.cast(a != b, "int32"), [0, 1, 0]),
        (lambda a, b: (a == b) & (a != 1), [False, False, True]),
        (lambda a, b: ~(a == b), [False, True, False]),
        (lambda a, b: (a == b) == (a == 1), [True, True, False]),
        (lambda a, b: (a == b)[1], False),
        (lambda a, b: ops.stack([a == b, a != b])[:, 0], [True, False]),
        (lambda a, b: ops.boolean_mask(a, a == b), [1, 2]),
        (lambda a, b: ops.identity(a.graph.variable(a[0] == b[0])), True),
        (lambda a, b: a.graph.variable([1, 1, 1]) == a, [True, False, False]),
        (lambda a, b: a.graph.variable([1, 0, 0]) != 0, [True, False, False]),
        (lambda a, b: a.graph.cond(a[0] == b[0], lambda _: [a != b], lambda _: [a == b])[0], [False, True, False]),
        (lambda a, b: a.graph.while_loop([0], lambda _, v: v[0] != b[1], lambda _, v: [v[0] + 1])[0], 5),
        (lambda a, b: ops.map_fn(lambda item: item == b[2], a), [False, False, True]),
        (lambda a, b: a.graph.constant(["x", "y"]) == "y", [False, True]),
    ],
)
def test_a_comparison_is_element_wise(g, build, expected):
    assert run(build(g.constant([1, 0, 2]), g.constant([1, 5, 2]))) == expected


def test_a_tensor_differs_from_itself_where_it_is_nan(g):
    x = g.constant([np.nan, 1.0])
    assert run(x != x) == [True, False]


@pytest.mark.parametrize(
    "build",
    [
        lambda x, ids: x * (ids != 0),
        lambda x, ids: x * (ids == ids),
        lambda x, ids: 1.0 - (ids == 0),
        lambda x, ids: x[ids[0] == 0],
        lambda x, ids: x.graph.constant(ids == ids),
        lambda x, ids: x.graph.constant([ids == ids], dtype="bool"),
        lambda x, ids: ops.reduce_sum(x, keepdims=ids == ids),
        lambda x, ids: ops.where(ids == "0", x, 0.0),
        lambda x, ids: ops.where(x == ids, x, 0.0),
        lambda x, ids: 1 if ids == 0 else 2,
        lambda x, ids: ops.where((x == -x) and (ids == -ids), x, 0.0),
        lambda x, ids: (ids != 0) and (ids != 1),
        lambda x, ids: jg.Session(x.graph, engine="numpy").run(x, {x: ids == ids}),
    ],
)
def test_a_comparison_never_passes_for_a_python_bool(g, build):
    with pytest.raises(jg.InvalidArgumentError):
        build(g.placeholder("float32", [None]), g.placeholder("int32", [None]))


def test_outputs_are_found_in_lists_and_dicts_without_new_nodes(g):
    a, b, v = g.placeholder("float32"), g.placeholder("string"), g.variable(1.0)
    count = len(g.operations())
    assert b in [a, b]
    assert a not in [b, v, None, "name", [b], (), a.op]
    assert [a, v, b].index(b) == 2
    assert [a, b] == [a, b] != [b, a]
    assert {a: 1, v: 2}[g.variables()[0]] == 2
    assert g.variables() == [v]
    assert (a == None, a != None) == (False, True)  # noqa: E711
    assert list(map(bool, [a == a, a != a, a == b, a != b])) == [True, False, False, True]
    assert len(g.operations()) == count


def test_a_comparison_can_be_fed_and_compiled(g):
    a, b = g.placeholder("int32", [], name="a"), g.constant(1)
    same = a == b
    assert run(ops.where(same, 1, 2), {same: False}) == 2
    assert {same: 1}[g.output(same.name)] == 1
    assert jg.compile(g, feeds={"a": a}, fetches={"same": a == b}).run({"a": 1})["same"]


def test_a_comparison_belongs_where_it_was_written(g):
    a, v = g.constant(2), g.variable(1)
    with g.name_scope("outer"), g.control_dependencies([v.assign(2)]):
        same = v == a

    def grow(_, values):
        return [ops.concat([values[0], [ops.cast(same, "int32")]], 0)]  # It is built twice, for the changing shape.

    (grown,) = g.while_loop([g.constant([0])], lambda _, values: ops.size(values[0]) < 3, grow)
    assert (run(grown), run(same), same.name) == ([0, 1, 1], True, "outer/Equal:0")


def test_a_variable_is_not_read_later_than_it_was_compared(g):
    a, v = g.constant(1), g.variable(1)

    def branch(_):
        same = v == a
        v.assign(2)
        return [same]

    with pytest.raises(jg.InvalidArgumentError, match=r"ops\.equal"):
        g.cond(True, branch, lambda _: [False])
