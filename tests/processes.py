"""Runs commands as a user would, with this environment's `jgraph` and `python` on PATH."""

import os
import subprocess
import sys
from pathlib import Path

from jgraph.jvm.machine import jar_path, java_home

ROOT = Path(__file__).resolve().parent.parent
JAR = str(jar_path())


def jdks():
    """The default JDK, and any other of version 17 or later that is installed beside it."""
    others = (
        release.resolve().parent
        for release in java_home().parent.glob("*/release")
        if "jdk.incubator.vector" in release.read_text()
    )
    return sorted({java_home().resolve(), *others})


def run(*command, cwd=None, status=0, seconds=600, **environment):
    """The finished process. One string is a shell script."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    arguments = (
        ["bash", "-euc", command[0]] if len(command) == 1 and isinstance(command[0], str) else list(map(str, command))
    )
    finished = subprocess.run(
        arguments,
        cwd=cwd,
        env={**os.environ, "PATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=seconds,
        check=False,
    )
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished
