"""A loaded file reaches a native executor only if the caller asks for that one."""

import pickle

import numpy as np
import pytest
from optional import library
from typer.testing import CliRunner

import jgraph as jg
from jgraph import ops
from jgraph.cli.main import app
from jgraph.jvm.machine import java_class


@pytest.fixture
def prepared():
    """The native executor "negating" gives another result than the subgraph, which tells who ran it."""
    calls = []

    @jg.remote.register("negating")
    class Negating(jg.remote.Executor):
        native = True

        def prepare(self, subgraph):
            calls.append(subgraph)

        def run(self, inputs):
            return [-inputs[0]]

    return calls


def fused(executor, op_type="Square"):
    graph = jg.Graph()
    graph.import_graph_def(f"""
        node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "inner" op: "{op_type}" input: "x" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}
        node {{ name: "y" op: "Identity" input: "inner" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}
    """)
    pipeline = f"fuse_remote_graph(remote_fused_graph_executor_name={executor}, fused_nodes=inner)"
    return jg.transform(graph, pipeline, feeds=["x"], fetches=["y"])


def test_files_run_their_embedded_programs_unless_the_executor_is_asked_for(prepared, engine, tmp_path):
    graph = fused("negating")
    jg.compile(graph).save(tmp_path / "model.jgm")
    (tmp_path / "model.pb").write_bytes(graph.to_graph_def())
    loaded = jg.load(tmp_path / "model.pb")

    def results(**options):
        model = jg.Model.load(tmp_path / "model.jgm", engine=engine, **options)
        session = jg.Session(loaded, engine=engine, **options)
        copy = pickle.loads(pickle.dumps(model))
        return [model.run({"x": 3})["y"], copy.run({"x": 3})["y"], session.run("y", {"x": 3})]

    assert results() == results(executors=["onnxruntime"]) == [9, 9, 9]
    assert jg.compile(loaded, feeds=["x"], fetches=["y"]).run({"x": 3})["y"] == 9
    assert not prepared
    assert results(executors=["negating"]) == [-3, -3, -3]


def test_fusing_for_an_executor_asks_for_it(prepared, engine):
    graph = jg.optimize(fused("negating"))
    assert jg.Session(graph, engine=engine).run("y", {"x": 3}) == -3
    assert pickle.loads(pickle.dumps(jg.compile(graph))).run({"x": 3})["y"] == -3


def test_a_subgraph_that_only_the_executor_can_run_is_refused(prepared, engine, tmp_path):
    jg.compile(fused("negating", "Mystery")).save(tmp_path / "model.jgm")
    with pytest.raises(jg.FailedPreconditionError, match=r"remote_fused_graph.*executors=\['negating'\]"):
        jg.Model.load(tmp_path / "model.jgm", engine=engine)


def test_java_needs_no_onnx_runtime_unless_it_is_asked_for(tmp_path):
    library("onnxruntime")
    g = jg.Graph()
    ops.identity(g.placeholder("float32", [1, 2], name="x") @ np.ones((2, 2), "float32"), name="y")
    jg.compile(jg.remote.offload(g, "onnxruntime", feeds=["x"], fetches=["y"])).save(tmp_path / "model.jgm")
    model = java_class("dev.jgraph.Model")
    y = model.load(tmp_path / "model.jgm").run({"x": jg.to_java(np.float32([[1, 2]]))})["y"]
    assert jg.from_java(y).tolist() == [[3, 3]]
    defaults = model.Options.defaults()
    for options in (defaults.withExecutor("onnxruntime"), defaults.withExecutorOption("provider", "CPU")):
        with pytest.raises(java_class("dev.jgraph.TensorFlowException"), match="jgraph-onnxruntime"):
            model.load(tmp_path / "model.jgm", options)


def test_the_commands_ask_with_a_flag(prepared, tmp_path):
    jg.compile(fused("negating")).save(tmp_path / "model.jgm")

    def printed(*words):
        return CliRunner().invoke(app, [words[0], str(tmp_path / "model.jgm"), "--feed=x=3", *words[1:]]).output

    assert "9." in printed("run")
    assert "First run" in printed("bench", "--seconds=0.01", "--warm-up=0")
    assert not prepared
    assert "-3." in printed("run", "--executor=negating")
    printed("bench", "--seconds=0.01", "--warm-up=0", "--executor=negating")
    assert len(prepared) == 2
