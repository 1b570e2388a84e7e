"""Every command takes an ONNX model, and ONNX's own names."""

import json

import numpy as np
import pytest
from onnx import helper
from onnx_oracle import make_model
from typer.testing import CliRunner

import jgraph as jg
from jgraph.cli.main import app

X, MIDDLE, Y = "in:0", "/layer/Neg_output_0", "onnx::Mul_7"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = [helper.make_node("Neg", [X], [MIDDLE]), helper.make_node("Mul", [MIDDLE, "w"], [Y])]
    built = make_model(nodes, {X: np.float32([1, 2])}, [Y], {"w": np.float32([3, 4])})
    (tmp_path / "m.onnx").write_bytes(built.SerializeToString())


def jgraph(*arguments):
    result = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.slow
def test_inspect_view_and_bench():
    assert jgraph("inspect", "m.onnx")["runs"]
    assert jgraph("inspect", "m.onnx", "--stage", "optimized", "--fetch", MIDDLE)["lines"]
    assert jgraph("view", "m.onnx", "--out", "m.dot", "--fetch", MIDDLE)
    assert jgraph("bench", "m.onnx", "--engine", "numpy", "--seconds", "0.01")


@pytest.mark.parametrize(("feed", "fetch", "expected"), [(X, Y, [-3, -8]), (X, MIDDLE, [-1, -2]), (MIDDLE, Y, [3, 8])])
def test_run_and_compile(feed, fetch, expected):
    jgraph("compile", "m.onnx", "--feed", feed, "--fetch", fetch)
    for file in ("m.onnx", "m.jgm"):
        jgraph("run", file, "--engine", "numpy", "--feed", f"{feed}=[1, 2]", "--fetch", fetch, "--out", "y.npy")
        assert np.load("y.npy").tolist() == expected


@pytest.mark.parametrize(
    "command",
    [
        "freeze m.onnx --out m.pb",
        "optimize m.onnx --out m.pb",
        "transform --in_graph m.onnx --out_graph m.pb --transforms fold_constants",
        f"transform --in_graph m.onnx --out_graph m.pb --transforms strip_unused_nodes --inputs {X} --outputs {Y}",
    ],
)
def test_a_written_graph_def_keeps_the_names(command):
    jgraph(*command.split())
    assert jg.Session(jg.load("m.pb"), engine="numpy").run(Y, {X: [1, 2]}).tolist() == [-3, -8]
