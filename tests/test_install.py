"""Installs as users do, in new environments outside the checkout."""

import sys

import pytest
from processes import ROOT, run

pytestmark = pytest.mark.slow


@pytest.fixture
def pip(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    return tmp_path / "env" / "bin" / "pip"


def test_from_a_wheel(pip, tmp_path):
    run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("jgraph-*-py3-none-any.whl")
    run(pip, "install", wheel)
    assert "yield 5.6687%" in run(pip.with_name("jgraph"), "demo", cwd=tmp_path).stdout


def test_from_git(pip, tmp_path):
    run(pip, "install", f"git+{ROOT.as_uri()}")
    assert "yield 5.6687%" in run(pip.with_name("jgraph"), "demo", cwd=tmp_path).stdout


def test_without_a_jdk(pip, tmp_path):
    failed = run(pip, "install", "--no-deps", ROOT, status=1, PATH=str(pip.parent), JAVA_HOME="")
    assert "found no JDK. Install a JDK of version 17 or later" in failed.stdout + failed.stderr
