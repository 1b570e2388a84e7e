"""What a user's type checker sees of the installed package."""

import inspect
import re
import sys
from typing import Any

import pytest
from processes import ROOT, run

from jgraph import ops

WRONG_CALLS = {
    "ops.matmul(x)": "call-arg",
    "ops.matmul(x, x, transpose_b='yes')": "arg-type",
    "ops.reduce_mean(x, axes=0)": "call-arg",
    "ops.mat_mul(x, x)": "attr-defined",
    "ops.tanh(x).dtyp": "attr-defined",
    "jg.Session(x)": "arg-type",
}


@pytest.mark.slow
def test_mypy_knows_every_op_function(tmp_path):
    lines = ["import jgraph as jg", "from jgraph import ops", "x = jg.Graph().placeholder('float32', [None, 2])"]
    lines += ["y: jg.Output = ops.softmax(ops.matmul(x, x, transpose_b=True) + 1.0)"]
    lines += [*WRONG_CALLS, *(f"reveal_type(ops.{name})" for name in ops.__all__)]
    (tmp_path / "user.py").write_text("\n".join(lines))
    # On PYTHONPATH, mypy takes a package as installed, and reads it only if it has py.typed.
    report = run(sys.executable, "-m", "mypy", "--strict", "user.py", cwd=tmp_path, status=1, PYTHONPATH=str(ROOT))

    errors = re.findall(r"user.py:(\d+): error: .*\[(\S+)\]$", report.stdout, re.MULTILINE)
    assert {lines[int(line) - 1]: code for line, code in errors} == WRONG_CALLS
    revealed = re.findall(r'Revealed type is "(.*)"', report.stdout)
    for name, seen in zip(ops.__all__, revealed, strict=True):
        signature = inspect.signature(getattr(ops, name))
        assert set(re.findall(r"(\w+):", seen)) == set(signature.parameters), name
        assert seen.endswith("-> Any") == (signature.return_annotation is Any), name
