"""The Java executor's use of direct memory."""

import os
from pathlib import Path

import pytest
from processes import JAR, ROOT, run

import jgraph as jg
from jgraph.jvm.machine import java_home

if not os.environ.get("CI"):
    pytest.importorskip("onnxruntime", reason="jgraph[onnxruntime] is not installed")


@pytest.mark.slow
def test_threads_share_a_few_buffers_and_get_their_own_results(tmp_path):
    run(ROOT / "scripts" / "gradle", "--no-daemon", "--quiet", ":jgraph-onnxruntime:jars", cwd=ROOT)
    g = jg.Graph()
    x, shift = g.placeholder("float32", [None], name="x"), g.placeholder("float32", [1], name="shift")
    jg.ops.identity(jg.ops.nn.relu(x + shift), name="y")
    fuse = "fuse_remote_graph(remote_fused_graph_executor_name=onnxruntime, fuse_by_executor=true)"
    fused = jg.transform(g, fuse, feeds=["x", "shift"], fetches=["y"])
    jg.compile(fused, feeds=["x", "shift"], fetches=["y"]).save(tmp_path / "model.jgm")
    class_path = os.pathsep.join([JAR, str(ROOT / "build" / "onnxruntime" / "jars" / "*")])
    # That collector never collects, so every buffer that was made is counted.
    options = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx1g", "-Xlog:disable", "-cp", class_path]
    done = run(java_home() / "bin" / "java", *options, Path(__file__).with_name("ReuseBuffers.java"), cwd=tmp_path)
    assert 1 <= float(done.stdout) < 7
