import sys

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has m.pb and x.npy, and returns what it printed."""
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 2], name="x")
    ops.identity(ops.identity(x @ graph.variable([[1.0], [2.0]]), name="hidden") + 1.0, name="y")
    (tmp_path / "m.pb").write_bytes(graph.to_graph_def())
    np.save(tmp_path / "x.npy", np.array([[3.0, 4.0]]))
    monkeypatch.chdir(tmp_path)

    def invoke(command, status=0):
        monkeypatch.setattr(sys, "argv", ["jgraph", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed
        assert status or not printed.err
        return printed.err or printed.out

    return invoke
