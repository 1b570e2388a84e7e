"""A run's writes take effect together, and only if it succeeds."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


def add_table(g):
    builder = g.op_builder("MutableHashTableV2", "table")
    return builder.set_attr("key_dtype", "int64").set_attr("value_dtype", "int64").build().output()


def inserting(table, keys, values):
    g = table.graph
    builder = g.op_builder("LookupTableInsertV2", f"insert_{len(g.operations())}").add_input(table)
    return builder.add_input(g.constant(np.int64(keys))).add_input(g.constant(np.int64(values))).build()


class Training:
    """A step that writes a variable, a table and a random counter, then calls `between`, then writes again."""

    def __init__(self, engine, between):
        g = self.graph = jg.Graph()
        self.first, self.second, table = g.variable(0.0), g.variable(0.0), add_table(g)
        self.draw = ops.random_uniform([], seed=7, graph=g)
        with g.control_dependencies([self.first.assign_add(1.0), inserting(table, [1], [10]), self.draw]):
            pause = ops.py_function(lambda x: between() or x, [g.constant(1.0)], "float32", shapes=[])
        self.step = self.second.assign_add(pause)
        find = g.op_builder("LookupTableFindV2", "find").add_input(table).add_input(g.constant(np.int64(1)))
        self.view = [self.first, self.second, find.add_input(g.constant(np.int64(-1))).build().output()]
        self.session = jg.Session(g, engine=engine)
        assert self.seen() == [0, 0, -1]

    def seen(self):
        return [value.item() for value in self.session.run(self.view)]


def test_readers_neither_wait_for_a_run_nor_see_half_of_it(engine):
    seen = []

    def look():
        frozen = jg.freeze(training.session, fetches=[training.first + 0.0])
        compiled = jg.compile(training.session, feeds={}, fetches={"first": training.first + 0.0})
        return training.seen(), compiled.run()["first"], jg.compile(frozen).run().popitem()[1]

    with ThreadPoolExecutor(1) as reader:
        training = Training(engine, lambda: seen.append(reader.submit(look).result(timeout=60)))
        training.session.run(training.step)
    assert seen == [([0, 0, -1], 0, 0)]
    assert training.seen() == [1, 1, 10]


@pytest.mark.parametrize("failure", [jg.InvalidArgumentError, jg.DeadlineExceededError])
def test_a_run_that_fails_changes_nothing(engine, failure):
    def stop():
        if failure is jg.InvalidArgumentError:
            raise ValueError("no more data")
        threading.Event().wait(0.05)

    training = Training(engine, stop)
    with pytest.raises(failure):
        training.session.run(training.step, timeout=0.01 if failure is jg.DeadlineExceededError else None)
    assert training.seen() == [0, 0, -1]
    assert training.session.run(training.draw) == jg.Session(training.graph, engine=engine).run(training.draw)


def test_writers_lose_no_update(engine):
    g = jg.Graph()
    counter = g.variable(0)
    step, session = counter.assign_add(1), jg.Session(g, engine=engine)
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda _: session.run(step).item(), range(400)))
    assert sorted(counts) == list(range(1, 401))


def test_a_function_may_start_a_run_that_writes_other_state_only(engine):
    inner = []
    training = Training(engine, lambda: [training.session.run(step) for step in inner] and None)
    other = training.graph.variable(0.0)
    inner[:] = [other.assign_add(5.0)]
    training.session.run(training.step)
    assert (training.seen(), training.session.run(other)) == ([1, 1, 10], 5)
    inner[:] = [training.first.assign_add(5.0)]
    with pytest.raises(jg.FailedPreconditionError, match="Both this run and a run"):
        training.session.run(training.step)
    assert training.seen() == [6, 1, 10]


def test_a_session_keeps_a_bounded_number_of_programs_and_their_weights(monkeypatch):
    monkeypatch.setattr("jgraph.runtime.session._KEPT_PROGRAMS", 4)
    g = jg.Graph()
    x, count = g.placeholder("float32", []), g.variable(0.0)
    outputs = [x + np.full(3, k, "float32") + count.assign_add(1.0) for k in range(30)]
    session = jg.Session(g, engine="jvm")
    assert [session.run(y, {x: 0})[0] for y in [*outputs, outputs[0]]] == [*range(1, 60, 2), 31]
    assert len(session._compiled) == 4

    def held():
        gc.collect()
        jg.jvm.machine.java_class("java.lang.System").gc()
        return session.context.engine.workspace.weights().size()

    assert any(held() < 10 for _ in range(20))
