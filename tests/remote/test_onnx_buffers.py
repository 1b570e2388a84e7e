"""The Java executor's use of direct memory."""

from pathlib import Path

import pytest
from optional import library
from processes import run

import jgraph as jg
from jgraph.jvm.machine import java_home

library("onnxruntime")


@pytest.mark.slow
def test_threads_share_a_few_buffers_and_get_their_own_results(class_path, tmp_path):
    g = jg.Graph()
    x, shift = g.placeholder("float32", [None], name="x"), g.placeholder("float32", [1], name="shift")
    jg.ops.identity(jg.ops.nn.relu(x + shift), name="y")
    fuse = "fuse_remote_graph(remote_fused_graph_executor_name=onnxruntime, fuse_by_executor=true)"
    fused = jg.transform(g, fuse, feeds=["x", "shift"], fetches=["y"])
    jg.compile(fused, feeds=["x", "shift"], fetches=["y"]).save(tmp_path / "model.jgm")
    # That collector never collects, so every buffer that was made is counted.
    options = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx1g", "-Xlog:disable", "-cp", class_path]
    done = run(java_home() / "bin" / "java", *options, Path(__file__).with_name("ReuseBuffers.java"), cwd=tmp_path)
    assert 1 <= float(done.stdout) < 7
