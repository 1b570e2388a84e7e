"""Starting, joining and leaving a JVM, each in a process of its own."""

import os
import signal
import subprocess
import sys
import time

import pytest
from processes import JAR, ROOT, run

from jgraph.jvm import machine

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX processes")
JAVA = machine.java_home() / "bin" / "java"
ADD = """
import jgraph as jg
def add(engine="jvm"):
    g = jg.Graph()
    return jg.Session(g, engine=engine).run(g.constant(1) + 2)
"""


def python(code, *arguments, **options):
    return run(sys.executable, "-c", ADD + code, *arguments, **options)


def test_a_jvm_that_the_user_started_is_joined_even_in_our_checkout():
    code = """
import jpype
jpype.startJVM(convertStrings=True)
g = jg.Graph()
print(add(), jg.to_java(g).opBuilder("NoOp", "n").build().name(), jg.from_java(jg.to_java(g)) is g)
try:
    jg.jvm.start(options=["-Xmx99m"])
except jg.FailedPreconditionError as error:
    print(error)
"""
    assert python(code, cwd=ROOT).stdout.startswith("3 n True\nThe JVM is already running, so ['-Xmx99m'] cannot apply")


def test_a_java_thread_does_not_hang_the_exit(classes):
    code = """
import sys, jpype
jg.jvm.start(classpath=sys.argv[1:])
jpype.JClass("Pipeline").startEndlessThread()
sys.exit(3)
"""
    python(code, classes, status=3)


def test_a_jvm_that_was_shut_down_is_an_error():
    code = "import jpype; add(); jpype.shutdownJVM(); add()"
    assert "FailedPreconditionError: The JVM has been shut down" in python(code, status=1).stderr


@posix_only
def test_a_forked_child_is_refused_rather_than_hung():
    code = """
import gc, os, signal
g = jg.Graph()
session, one = jg.Session(g, engine="jvm"), g.constant(1)
session.run(one)
if os.fork() == 0:
    signal.alarm(60)
    for use in (add, lambda: session.run(one)):
        try:
            use()
        except jg.FailedPreconditionError as error:
            print("spawn" in str(error), end=" ")
    grown = [(b"x" * 30_000_000, gc.collect(0), gc.collect()) for _ in range(8)]
    print(add("numpy"), flush=True)
    os._exit(0)
os.wait()
"""
    assert python(code).stdout == "True True 3\n"


@posix_only
def test_sigterm_is_pythons():
    python(
        "import os, signal, time; add(); os.kill(os.getpid(), signal.SIGTERM); time.sleep(30)", status=-signal.SIGTERM
    )


def test_a_runtime_without_the_vector_module_is_not_asked_for_it(tmp_path):
    (tmp_path / "release").write_text('JAVA_VERSION="21.0.1"\nMODULES="java.base"\n')
    assert machine.runtime_options(tmp_path) == []


@pytest.mark.parametrize(
    ("model", "stepping", "flags", "options"),
    [
        (85, 4, "avx2 avx512vl", ["-XX:UseAVX=3"]),
        (85, 7, "avx2 avx512vl", []),
        (85, 4, "avx2", []),
        (79, 1, "avx2", []),
    ],
)
def test_avx512_is_asked_for_only_where_hotspot_leaves_it_off(model, stepping, flags, options):
    described = (
        f"vendor_id\t: GenuineIntel\nmodel\t\t: {model}\nmodel name\t: Xeon\nstepping\t: {stepping}\nflags\t: {flags}"
    )
    assert machine.width_options(described) == options


def test_doctor():
    printed = run("jgraph", "doctor").stdout
    assert f"ok   Jar: {JAR}\n" in printed
    assert "Vector API kernels" in printed


def test_jupyter():
    from jupyter_client.manager import run_kernel

    printed = []
    with run_kernel() as kernel:
        for cell in (ADD + "print(add())", "print(jg.to_java(jg.Graph().constant(1)))"):
            kernel.execute_interactive(
                cell, timeout=120, output_hook=lambda message: printed.append(message["content"].get("text", ""))
            )
    assert "3\n<Const 'Const:0' shape=[] dtype=INT32>\n" in "".join(printed)


def idle(classes, *options):
    return [JAVA, *options, "-cp", f"{JAR}{os.pathsep}{classes}", "Idle"]


@posix_only
def test_the_child_python_does_not_outlive_a_killed_jvm(classes):
    command = idle(classes, f"-Djgraph.python={sys.executable}", f"-Djgraph.python.path={ROOT}/java/src/test/python")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:
        child = int(java.stdout.readline())
        java.kill()

    def is_running():
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(child)], capture_output=True, text=True, check=False)
        return state.stdout.strip()[:1] not in ("", "Z")

    assert any(not is_running() or time.sleep(0.1) for _ in range(300))


@posix_only
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "Cannot run"),
        ("echo 'No module named jgraph' >&2; exit 1", "No module named jgraph"),
        ("echo hello; echo jgraph-ready 0.0.0 1; read line", "has jgraph 0.0.0, but this jar is"),
    ],
)
def test_an_unusable_python_says_what_to_install(classes, tmp_path, script, message):
    if script:
        (tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "python").chmod(0o755)
    printed = run(*idle(classes), status=1, JGRAPH_PYTHON=str(tmp_path / "python")).stderr
    assert message in printed
    assert "Install Python 3.11 or later and jgraph" in printed


def test_python_keeps_a_stack_that_is_deep_enough_for_lapack():
    code = "import numpy as np; add(); print(np.linalg.inv(np.eye(200)).sum())"
    assert python(code).stdout == "200.0\n"
