"""Executors in Python and in Java, on both engines and in a compiled model."""

import gc
from pathlib import Path

import numpy as np
import pytest
from processes import JAR, run

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class, java_home, proxy


def fused_for(executor, selector="fused_op_types=Tanh"):
    graph = jg.Graph()
    ops.identity(ops.tanh(graph.placeholder("float32", [None], name="x"), name="inner") + 1.0, name="y")
    pipeline = f"fuse_remote_graph(remote_fused_graph_executor_name={executor}, {selector})"
    return jg.transform(graph, pipeline, feeds=["x"], fetches=["y", "inner"])


X = np.array([0.5, -2.0], np.float32)


def saved(graph, tmp_path):
    jg.compile(graph).save(tmp_path / "model.jgm")
    return tmp_path / "model.jgm"


@pytest.mark.parametrize("executor", ["jvm", "numpy"])
def test_our_own_engines_serve_each_other(executor, engine, tmp_path):
    graph = fused_for(executor)
    with jg.Session(graph, engine=engine) as session, jg.Model.load(saved(graph, tmp_path), engine=engine) as model:
        for y in (session.run("y", {"x": X}), model.run({"x": X})["y"]):
            np.testing.assert_allclose(y, np.tanh(X) + 1, rtol=1e-5)


def test_an_executor_is_prepared_once_and_closed(engine):
    events = []

    @jg.remote.register("recording")
    class Recording(jg.remote.Executor):
        def translate(self, subgraph):
            return " ".join(op.type for op in subgraph.graph().operations()).encode()

        def prepare(self, subgraph):
            events.append((subgraph.parameters, subgraph.inputs, subgraph.outputs, subgraph.options, subgraph.threads))

        def run(self, inputs):
            return [inputs[0] * 3]

        def close(self):
            events.append("closed")

    graph = fused_for("recording")
    with jg.Session(graph, engine=engine, threads=1, executor_options={"mode": "fast"}) as session:
        assert session.run("y", {"x": X}).tolist() == [2.5, -5.0]
        assert session.run("inner", {"x": X}).tolist() == [1.5, -6.0]
        assert events == [(b"Placeholder Tanh", ["x:0"], ["inner:0"], {"mode": "fast"}, 1)]
    assert events[1:] == ["closed"]
    jg.Session(graph, engine=engine).run("y", {"x": X})
    gc.collect()
    assert events.count("closed") == 2


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda x: [x, x], "a list of 1"),
        (lambda x: x, "a list"),
        (lambda x: 1 / 0, "ZeroDiv"),
        (lambda x: [x[None]], "shape of the executor's result 0"),
    ],
)
def test_an_executors_fault_names_the_node(result, message, engine):
    faulty = type("Faulty", (jg.remote.Executor,), {"run": lambda self, inputs: result(inputs[0])})
    jg.remote.register("faulty")(faulty)
    with pytest.raises(jg.Error, match=f"(?s)'remote_fused_graph/0'.*({message})"):
        jg.Session(fused_for("faulty"), engine=engine).run("y", {"x": X})


def two_nodes(executor):
    graph = jg.Graph()
    ops.tanh(-ops.tanh(graph.placeholder("float32", [], name="x")), name="y")
    pipeline = f"fuse_remote_graph(remote_fused_graph_executor_name={executor}, fused_op_types=Tanh)"
    return jg.transform(graph, pipeline, fetches=["y"])


def test_one_executors_failure_leaves_no_other_open(engine, tmp_path):
    opened = []

    @jg.remote.register("fragile")
    class Fragile(jg.remote.Executor):
        def prepare(self, subgraph):
            if len(opened) == int(subgraph.options["room"]):
                raise OSError("no room")
            opened.append(self)

        def close(self):
            opened.remove(self)
            raise OSError("stuck")

    path = saved(two_nodes("fragile"), tmp_path)
    with pytest.raises(jg.Error, match="no room"):
        jg.Model.load(path, engine=engine, executor_options={"room": "1"})
    assert not opened
    model = jg.Model.load(path, engine=engine, executor_options={"room": "2"})
    with pytest.raises(jg.Error, match=r"'fragile'.*stuck"):
        model.close()
    assert not opened


def test_a_stored_subgraph_may_not_call_other_code(monkeypatch, tmp_path):
    inner = saved(fused_for("jvm"), tmp_path).read_bytes()
    monkeypatch.setattr("jgraph.remote.op.for_executor", lambda *_: jg.remote.Subgraph(["x"], ["y"], b"", b"", inner))
    with pytest.raises(jg.Error, match="a fused node calls other code"):
        jg.Model.load(saved(fused_for("numpy"), tmp_path), engine="numpy")


def test_a_missing_executor_is_an_error_or_falls_back(engine, tmp_path):
    graph = fused_for("absent")
    path = saved(graph, tmp_path)
    for attempt in (
        lambda: jg.Session(graph, engine=engine).run("y", {"x": X}),
        lambda: jg.Model.load(path, engine=engine),
    ):
        with pytest.raises(
            jg.NotFoundError, match=r"'remote_fused_graph/0'.*no executor named 'absent'.*fallback=True"
        ):
            attempt()
    session, model = jg.Session(graph, engine=engine, fallback=True), jg.Model.load(path, engine=engine, fallback=True)
    for y in (session.run("y", {"x": X}), model.run({"x": X})["y"]):
        np.testing.assert_allclose(y, np.tanh(X) + 1, rtol=1e-5)
    with pytest.raises(jg.NotFoundError, match="no executor named 'absent' to ask"):
        fused_for("absent", "fuse_by_executor=true")


def test_javas_model_refuses_or_falls_back(tmp_path):
    path, model = (
        java_class("java.io.File")(str(saved(fused_for("absent"), tmp_path))).toPath(),
        java_class("dev.jgraph.Model"),
    )
    with pytest.raises(java_class("dev.jgraph.TensorFlowException"), match=r"no executor named 'absent'.*withFallback"):
        model.load(path)
    y = jg.from_java(model.load(path, model.Options.defaults().withFallback()).run({"x": jg.to_java(X)})["y"])
    np.testing.assert_allclose(y, np.tanh(X) + 1, rtol=1e-5)


def test_an_installed_executor_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "negating.py").write_text(
        "import jgraph\nclass Negating(jgraph.remote.Executor):\n    def run(self, inputs): return [-inputs[0]]\n"
    )
    (tmp_path / "negating-1.dist-info").mkdir()
    (tmp_path / "negating-1.dist-info" / "METADATA").write_text("Name: negating\nVersion: 1\n")
    (tmp_path / "negating-1.dist-info" / "entry_points.txt").write_text(
        "[jgraph.executors]\nminus = negating:Negating\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert jg.Session(fused_for("minus"), engine="numpy").run("y", {"x": X}).tolist() == [0.5, 3.0]


def test_a_java_executor_runs_an_op_that_jgraph_lacks_for_a_python_session(tmp_path):
    run(java_home() / "bin" / "javac", "-cp", JAR, "-d", tmp_path, Path(__file__).with_name("Doubling.java"))
    (tmp_path / "META-INF" / "services").mkdir(parents=True)
    (tmp_path / "META-INF" / "services" / "dev.jgraph.RemoteExecutor").write_text("NotInstalled\nDoubling\n")
    jg.jvm.start(classpath=[tmp_path])
    graph = jg.Graph()
    graph.import_graph_def("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "twice" op: "Twice" input: "x" }
        node { name: "y" op: "Neg" input: "twice" attr { key: "T" value { type: DT_FLOAT } } }
    """)
    fused, count = jg.remote.offload(graph, "doubling", fetches=["y"]), java_class("java.lang.Integer").getInteger
    for done, (engine, factor) in enumerate([("jvm", 2), ("numpy", 5)]):
        with jg.Session(fused, engine=engine, executor_options={"factor": factor}) as session:
            assert [session.run(fetch, {"x": 4.0}) for fetch in ("y", "y:0")] == [-4 * factor] * 2
            assert (count("doubling.prepared"), count("doubling.closed", 0)) == (done + 1, done)
    assert count("doubling.closed") == 2
    java_class("java.lang.System").setProperty("doubling.stuck", "true")
    jg.Model.load(saved(two_nodes("doubling"), tmp_path), engine="jvm").close()
    assert count("doubling.closed") == 4

    # One that is prepared while another thread closes its session is closed too.
    workspace = java_class("dev.jgraph.engine.Workspace")(1)
    java_class("java.lang.System").getProperties().put(
        "doubling.meanwhile", proxy("java.lang.Runnable", run=workspace.close)
    )
    with pytest.raises(java_class("dev.jgraph.engine.core.EngineException"), match="has been called"):
        workspace.load(java_class("dev.jgraph.engine.Pieces").of((tmp_path / "model.jgm").read_bytes()))
    assert count("doubling.closed") == count("doubling.prepared") == 6
