import gc

import numpy as np
import pytest

import jgraph as jg
from jgraph.bridge.in_process import HOST
from jgraph.jvm.machine import java_class


@pytest.fixture
def g():
    return jg.Graph()


def test_each_side_sees_the_others_ops_at_once(g):
    theirs = jg.to_java(g)
    x = g.constant(3.0, name="x")
    added = theirs.opBuilder("Neg", "y").addInput(theirs.operation("x").output(0)).build()
    assert g.operation("y").inputs == (x,)
    assert jg.from_java(added) is g.operation("y")
    assert jg.Session(g).run("y") == -3


def test_objects_come_back_as_themselves(g):
    x = g.constant(1.0)
    for value in (g, x, x.op, jg.Session(g, engine="jvm"), jg.compile(g, fetches=[x])):
        assert jg.from_java(jg.to_java(value)) is value
    theirs = java_class("dev.jgraph.Graph")()
    assert jg.to_java(jg.from_java(theirs)) == theirs


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6.0).reshape(2, 3).T,
        np.array(True),
        np.zeros((0, 2), "bfloat16"),
        np.array([b"\0\xff", b"x" * 200], object),
    ],
)
def test_arrays_and_tensors(array):
    back = jg.from_java(jg.to_java(array))
    assert (back.dtype, back.shape, back.tolist()) == (array.dtype, array.shape, array.tolist())


def test_closing_on_one_side_is_an_error_on_the_other():
    ours, theirs = jg.Graph(), java_class("dev.jgraph.Graph")()
    handle, shared = jg.to_java(ours), jg.from_java(theirs)
    ours.close()
    theirs.close()
    with pytest.raises(java_class("java.lang.IllegalStateException"), match=r"close\(\) has been called on the Graph"):
        handle.operation("x")
    with pytest.raises(jg.FailedPreconditionError, match=r"close\(\) has been called on the Graph"):
        shared.constant(1)


def test_a_session_has_one_state_for_both_languages(g):
    v = g.variable(1)
    bump = jg.to_java(v.assign_add(1))
    theirs = java_class("dev.jgraph.Session")(jg.to_java(g))
    assert theirs.runner().fetch(bump).run()[0].intValue() == 2
    ours = jg.from_java(theirs)
    assert ours.run(v.assign_add(10)) == 12
    assert theirs.runner().fetch(bump).run()[0].intValue() == 13
    theirs.close()
    with pytest.raises(jg.FailedPreconditionError, match="close"):
        ours.run(v)
    with pytest.raises(jg.InvalidArgumentError, match="engine='jvm'"):
        jg.to_java(jg.Session(g, engine="numpy"))


def test_a_graph_lives_while_either_side_holds_it():
    theirs = jg.to_java(jg.Graph())
    gc.collect()
    handle = jg.from_java(theirs).handle
    del theirs
    for _ in range(100):
        gc.collect()
        java_class("java.lang.System").gc()
        java_class("dev.jgraph.Graph")().close()
        if handle not in HOST.handles._graphs:
            return
    pytest.fail("Java dropped the graph, but Python still holds it.")
