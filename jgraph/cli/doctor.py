"""`jgraph doctor`: what this machine has, and the fix for what it lacks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

from jgraph.errors import Error
from jgraph.jvm import machine


class Finding(NamedTuple):
    status: str  # "ok"; "note" for what only some uses need; or "FAIL"
    subject: str
    text: str


def examine() -> Iterator[Finding]:
    yield Finding("ok", "Python", f"{sys.version.split()[0]} at {sys.executable}, with jgraph {version('jgraph')}")
    checks = {"Jar": lambda: ("ok", str(machine.jar_path())), "JVM": _jvm, "Vector API": _kernels}
    for subject, check in checks.items():
        try:
            status, text = check()
        except Error as error:
            status, text = "FAIL", str(error)
        yield Finding(status, subject, text)
        if status == "FAIL":
            return
    yield Finding(*_python_for_java())
    dot = shutil.which("dot")
    yield Finding(
        "ok" if dot else "note", "Pictures", dot or "`jgraph view` needs Graphviz's `dot` for all but .dot files"
    )


def _jvm() -> tuple[str, str]:
    read = machine.java_class("java.lang.System").getProperty
    heap = int(machine.java_class("java.lang.Runtime").getRuntime().maxMemory())
    return "ok", f"Java {read('java.version')} at {read('java.home')}, with a heap of up to {heap >> 20:,} MiB"


def _kernels() -> tuple[str, str]:
    model = machine.java_class("dev.jgraph.Model")
    text = f"{model.kernels()}, {float(model.measureKernels()):.0f} GFLOP/s on one core"
    if not (options := machine.runtime_options(machine.java_home())):
        return "note", f"{text}. This runtime lacks the module jdk.incubator.vector: install a full JDK."
    return "ok" if text.startswith("Vector") else "note", f"{text}. Plain `java` needs {' '.join(options)}"


def _python_for_java() -> tuple[str, str, str]:
    """Which Python a plain JVM would start for a Graph."""
    python = os.environ.get("JGRAPH_PYTHON") or shutil.which("python3") or shutil.which("python") or "python3"
    probe = [python, "-c", "from importlib.metadata import version; print(version('jgraph'))"]
    found = shutil.which(python) and subprocess.run(probe, capture_output=True, text=True, check=False).stdout.strip()
    if found == version("jgraph"):
        return "ok", "Graphs in Java", f"plain `java` will start {python}"
    return "note", "Graphs in Java", f"{python} lacks this jgraph. For plain `java`, set JGRAPH_PYTHON={sys.executable}"
