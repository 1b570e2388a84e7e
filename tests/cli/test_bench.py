import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.cli import bench as bench_command
from jgraph.cli.main import main


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    """Runs `jgraph bench` briefly in a folder that has m.pb, m.jgm and x.npy, and returns what it printed."""
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 2], name="x")
    ops.reduce_sum(ops.matmul(x, graph.variable([[1.0], [2.0]]), name="product"), name="y")
    ops.reshape(graph.placeholder("int32", None, name="free"), [2, 3], name="grid")
    (tmp_path / "m.pb").write_bytes(graph.to_graph_def())
    jg.compile(graph, feeds=["x"], fetches=["y"]).save(tmp_path / "m.jgm")
    np.save(tmp_path / "x.npy", np.ones((5, 2)))
    monkeypatch.chdir(tmp_path)

    def invoke(flags, status=0):
        monkeypatch.setattr(sys, "argv", ["jgraph", "bench", "--seconds", "0.01", "--warm-up", "0", *flags.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed
        return printed.err if status else printed.out

    return invoke


@pytest.mark.parametrize(
    ("flags", "first_line"),
    [
        ("m.jgm", "x  float32[1, 2]  (made up)"),
        ("m.jgm --shape x:0=7,2 --threads 1", "x  float32[7, 2]  (made up)"),
        ("m.jgm --feed x=x.npy --engine numpy", "x  float32[5, 2]"),
        ("m.jgm --feed [[1,2],[3,4]] --engine numpy", "x  float32[2, 2]"),
        ("m.pb --fetch y --feed x.npy --engine numpy", "x:0  float32[5, 2]"),
        ("m.pb --fetch y", "x:0  float32[1, 2]  (made up)"),
        ("m.pb --fetch y --feed x=x.npy", "x  float32[5, 2]"),
        ("m.pb --fetch y --shape product=4,1", "product  float32[4, 1]  (made up)"),
        ("m.pb --fetch grid --shape free=6", "free  int32[6]  (made up)"),
    ],
)
def test_inputs_are_fed_or_made_up(bench, flags, first_line):
    lines = bench(flags).splitlines()
    assert lines[0] == first_line
    assert re.fullmatch(r"Latency +min .* p50 .* p90 .* p99 .* max .*", lines[-1])


def test_json(bench):
    report = json.loads(bench("m.jgm --profile --json"))
    assert report["inputs"] == [{"name": "x", "dtype": "float32", "shape": [1, 2], "made_up": True}]
    assert 0 < report["latency_seconds"]["min"] <= report["latency_seconds"]["p50"]
    assert ("product", "MatMul") in [(row["node"], row["op"]) for row in report["profile"]]


def test_percentiles_and_rate():
    report = bench_command._latency_lines(bench_command._latencies([k / 1000 for k in range(101)]))
    assert "101, at 20.0 a second" in report
    assert "min 0.00 us  p50 50.00 ms  p90 90.00 ms  p99 99.00 ms  max 100.00 ms" in report


@pytest.mark.parametrize("model", ["m.jgm", "m.pb --fetch y"])
def test_profile_names_source_nodes(bench, model):
    _, nodes, types, _ = bench(f"{model} --profile").split("\n\n")
    assert "product (MatMul)" in nodes and "y (Sum)" in nodes
    assert "MatMul (1)" in types


def test_profile_shows_what_was_fused(bench):
    g = jg.Graph()
    ops.tanh(ops.exp(g.placeholder("float32", [4], name="x"), name="grown"), name="y")
    Path("fused.pb").write_bytes(g.to_graph_def())
    assert "grown + y (Exp+Tanh)" in bench("fused.pb --fetch y --profile")


def test_profile_is_for_one_run_and_sums_the_nodes_that_it_leaves_out():
    times = {(f"n{k}", "Add" if k else "Exp"): 0.001 if k else 0.076 for k in range(25)}
    profile = bench_command._profiled(lambda: times, 0.005)
    lines = [" ".join(line.split()) for line in bench_command._profile_lines(profile)]
    assert lines[1] == "76.00 ms 76.0% n0 (Exp)"
    assert lines[21] == "5.00 ms 5.0% and 5 more"
    assert lines[23:25] == ["76.00 ms 76.0% Exp (1)", "24.00 ms 24.0% Add (24)"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("m.jgm --shape x=1,-2", "NAME=SIZE,SIZE"),
        ("m.jgm --shape x=1,3", "must be [?, 2]"),
        ("m.jgm --shape z=1", "no input 'z'"),
        ("m.jgm --shape x=99999999999999999999,2", "too large"),
        ("m.jgm --shape x:0=1,2 --feed x=x.npy", "named twice"),
        ("m.jgm --fetch y", "Drop --fetch"),
        ("m.jgm --signature other", "no entry point 'other'"),
        ("m.jgm --profile --engine numpy", "cannot profile"),
        ("m.jgm --threads 0", "threads must be"),
        ("m.jgm --seconds nan", "--seconds must be"),
        ("m.pb --fetch grid", "Add --shape free:0="),
        ("m.pb --fetch grid --shape free=5", "With made-up inputs"),
    ],
)
def test_refusals_give_the_remedy(bench, flags, words):
    assert words in bench(flags, status=1)
