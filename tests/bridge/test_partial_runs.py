"""Java's Runner.fetch runs only what the chosen outputs need, and warmUp has no effects."""

import os

import numpy as np
import processes
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.graph import Body, apply_all
from jgraph.jvm.machine import java_class
from jgraph.program import reader, writer


def run(model, fetches, **feeds):
    runner = jg.to_java(model).runner()
    for name, value in feeds.items():
        runner.feed(name, jg.to_java(np.float32(value)))
    for name in fetches:
        runner.fetch(name)
    return [jg.from_java(tensor).tolist() for tensor in runner.run()]


def reloaded(model, path, *, records_effects):
    """Without the record, it is as the first release wrote it."""
    model.save(path)
    program = reader.read(path.read_bytes())
    for entry in () if records_effects else program.entries:
        entry.records_effects = False
        for instruction in entry.body.instructions:
            instruction.needed_by = ()
    return jg.Model.load(b"".join(writer.write(program)), engine="jvm")


@pytest.mark.parametrize("records_effects", [True, False])
def test_a_fetch_runs_its_own_effects_and_no_others(records_effects, tmp_path):
    g = jg.Graph()
    x, label = (g.placeholder("float32", [None], name=name) for name in ("x", "label"))
    w, served = g.variable(1.0), g.variable(0.0)
    with g.control_dependencies([served.assign_add(1.0)]):
        y = ops.identity(x * w)
    picked = ops.gather(x, ops.cast(label, "int32"))
    trained = w.assign_sub(0.5 * ops.reduce_sum(label))
    fetches = {"y": y, "picked": picked, "trained": trained, "draw": ops.random_uniform([], seed=1, graph=g)}
    compiled = jg.compile(g, feeds={"x": x, "label": label}, fetches=fetches)
    model = reloaded(compiled, tmp_path / "model.jgm", records_effects=records_effects)

    assert run(model, ["y"], x=[2], label=[9]) == run(model, ["y"], x=[2]) == [[2]]
    with pytest.raises(java_class("java.lang.IllegalArgumentException"), match="needs a value for 'label'"):
        run(model, ["trained"], x=[2])
    with pytest.raises(java_class("java.lang.IllegalArgumentException"), match="Gather"):
        run(model, ["picked"], x=[2], label=[9])
    assert run(model, ["trained", "trained"], label=[1]) == [0.5, 0.5]
    assert run(model, ["y"], x=[2]) == [[1]]
    first = compiled.run({"x": [1], "label": [0]})["draw"]
    assert run(model, ["draw"]) == [first] != run(model, ["draw"])


def test_control_inputs_and_targets_are_told_apart():
    g = jg.Graph()
    x, counters = g.placeholder("float32", [], name="x"), [g.variable(0.0) for _ in range(4)]
    views = ops.stack([counter + 0.0 for counter in counters])
    with g.control_dependencies([counters[0].assign_add(1.0)]):
        loss = ops.identity(x)
    (looped,) = g.while_loop([x], lambda _, v: v[0] < 3, lambda _, v: [v[0] + 1 + 0 * counters[1].assign_add(1.0)])
    (chosen,) = g.cond(x < 1, lambda _: [counters[2].assign_add(1.0)], lambda _: [x])
    fetches = {"views": views, "x": x, "loss": loss, "looped": looped, "chosen": chosen}
    model = jg.compile(g, feeds={"x": x}, fetches=fetches, targets=[counters[3].assign_add(1.0)])
    for fetches, expected in [
        (["x"], [0, 0, 0, 0]),
        (["loss"], [1, 0, 0, 0]),
        (["looped", "x"], [1, 3, 0, 0]),
        (["chosen"], [1, 3, 1, 0]),
        ([], [2, 6, 2, 1]),
    ]:
        run(model, fetches, x=0)
        assert run(model, ["views"]) == [expected]


def called(graph, build):
    """The results of a call, as a SavedModel's signature makes. `build` gives the results and the control outputs."""
    body = Body(graph, ordered=False)
    with body.building():
        results, effects = build(body.graph)
    inputs = list(body.captures)
    function = body.finish("signature", results, inputs, effects)
    return apply_all("StatefulPartitionedCall", inputs, f=function, Tout=[y.dtype for y in results])


def test_a_fetch_looks_into_calls():
    g = jg.Graph()
    x, label = (g.placeholder("float32", [1], name=name) for name in ("x", "label"))
    served = g.variable(0.0)
    count = served + 0.0

    def inner(_):
        return [x * 2.0, ops.tile([5.0], ops.cast(label, "int32"))], [served.assign_add(1.0).op]

    def outer(graph):
        results = called(graph, inner)
        return results, [results[0].op]

    y, tiled = called(g, outer)
    model = jg.compile(g, feeds={"x": x, "label": label}, fetches={"count": count, "y": y, "tiled": tiled})
    assert run(model, ["y"], x=[2]) == run(model, ["y"], x=[2], label=[-1]) == [[4]]
    assert run(model, ["tiled"], label=[2]) == [[5, 5]]
    with pytest.raises(java_class("java.lang.IllegalArgumentException"), match="Multiples cannot be negative"):
        run(model, ["tiled"], label=[-1])
    assert run(model, ["count"]) == [3]
    assert jg.Session(g, engine="numpy").run(y, {x: [2]}) == [4]


@pytest.mark.slow
def test_warming_up_calls_no_impure_function_prints_nothing_and_keeps_the_state(classes, tmp_path):
    jg.jvm.start(classpath=[classes])
    g = jg.Graph()
    x, total = g.placeholder("float32", [], name="x"), g.variable(0.0)
    (audited,) = g.cond(x < 9, lambda _: [ops.java_function("audit", [x], "float32", shapes=[])], lambda _: [x])
    shown = g.op_builder("PrintV2", "print").add_input(g.constant("printed")).build()
    fetches = {"audited": audited + 1.0, "total": total.assign_add(x + 1.0)}
    jg.compile(g, feeds={"x": x}, fetches=fetches, targets=[shown]).save(tmp_path / "model.jgm")
    finished = processes.run("java", "-cp", f"{processes.JAR}{os.pathsep}{classes}", "Audit", tmp_path / "model.jgm")
    assert (finished.stdout.split(), finished.stderr.count("printed")) == (["0", "1", "3.0"], 1)
