"""Both languages clean up however the process ends, and a forked child always ends."""

import os
import signal
import subprocess
import sys

import pytest
from processes import JAR, run

from jgraph.jvm import machine

pytestmark = pytest.mark.slow
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX processes")
LOGS = """
import atexit, pathlib, sys, time
unclosed = open("buffered.log", "w")

@atexit.register
def finish():
    print("finishing")
    with open("atexit.log", "a") as log:
        log.write("atexit")

def write(graph=None, inputs=None, waits=False):
    unclosed.write("buffered")
    if waits:
        print("waiting", file=sys.stderr, flush=True)
        time.sleep(600)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs.py").write_text(LOGS)
    return tmp_path


def assert_cleaned_up(folder):
    names = ["hook", "atexit", "buffered"]
    assert [(folder / f"{name}.log").read_text() for name in names] == names
    assert not (folder / "temporary").exists()


@pytest.mark.parametrize(
    "ending", ["sys.exit(3)", "exiting.startIdlePool(); sys.exit(3)", "jpype.JClass('java.lang.System').exit(3)"]
)
def test_python_with_a_jvm_inside(classes, folder, ending):
    code = f"""
import atexit, sys, jpype, logs, jgraph as jg
g = jg.Graph()
atexit.register(lambda: print(jg.Session(g, engine="jvm").run(g.constant(1) + 2)))
jg.jvm.start(classpath=sys.argv[1:])
exiting = jpype.JClass("Exiting")
exiting.addHook()
hook = jpype.JClass("java.lang.Thread")(jpype.JProxy("java.lang.Runnable", dict(run=lambda: print("from Python"))))
jpype.JClass("java.lang.Runtime").getRuntime().addShutdownHook(hook)
logs.write()
{ending}
"""
    done = run(sys.executable, "-c", code, classes, cwd=folder, status=3)
    assert sorted(done.stdout.splitlines()) == ["3", "finishing", "from Python"]
    assert_cleaned_up(folder)


def test_shutting_the_jvm_down_is_not_pythons_exit(folder):
    code = "import jpype, logs, jgraph as jg; jg.jvm.start(); jpype.shutdownJVM(); print('going on')"
    assert run(sys.executable, "-c", code, cwd=folder).stdout == "going on\nfinishing\n"


@pytest.fixture(params=["java", "jgraph java"])
def command(request, classes):
    java = [machine.java_home() / "bin" / "java", f"-Djgraph.python={sys.executable}"]
    launcher = [sys.executable, "-m", "jgraph", "java"]
    return [*(java if request.param == "java" else launcher), "-cp", f"{JAR}{os.pathsep}{classes}", "Exiting"]


@pytest.mark.parametrize(("ending", "status"), [("return", 0), ("exit", 3)])
def test_a_java_program_that_ends(command, folder, ending, status):
    done = run(*command, ending, cwd=folder, status=status)
    assert "finishing" in done.stdout + done.stderr
    assert_cleaned_up(folder)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_java_program_that_is_stopped(command, folder, number):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*command, "wait"], cwd=folder, stderr=subprocess.PIPE, preexec_fn=hear_interrupts) as java:
        try:
            assert b"waiting\n" in java.stderr
            java.send_signal(number)
            assert java.wait(60) == 128 + number
        finally:
            java.kill()
    assert_cleaned_up(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of a fork that came before the import")
@pytest.mark.parametrize("before", ["import jgraph", ""])
def test_a_child_forked_from_the_users_own_jvm_runs_and_exits(before):
    code = f"""
import gc, os, signal, sys, jpype
{before}
jpype.startJVM()
if os.fork() == 0:
    signal.alarm(60)
    import jgraph as jg
    g = jg.Graph()
    session = jg.Session(g)
    grown = [(b"x" * 30_000_000, gc.collect()) for _ in range(8)]
    print(session.engine, session.run(g.constant(1) + 2))
    sys.exit(5)
print(os.waitstatus_to_exitcode(os.wait()[1]))
import jgraph as jg
print(jg.Session(jg.Graph()).engine)
"""
    assert run(sys.executable, "-c", code).stdout == "numpy 3\n5\njvm\n"


@posix_only
def test_an_earlier_fork_handler_may_collect_garbage():
    """JPype's callback calls Java only after some collections, so this looks for the callback and not for a hang."""
    code = """
import gc, os
os.register_at_fork(after_in_child=lambda: os._exit(len(gc.callbacks)))
import jgraph
jgraph.jvm.start()
before = len(gc.callbacks)
os.fork()
print(before, os.waitstatus_to_exitcode(os.wait()[1]), len(gc.callbacks))
"""
    assert run(sys.executable, "-c", code).stdout == "1 0 1\n"


def test_a_second_start_after_a_bad_option_says_what_to_do():
    code = """
import jgraph as jg
for options in (["-XX:Nonsense"], []):
    try:
        jg.jvm.start(options=options)
    except jg.FailedPreconditionError as error:
        print("-XX:Nonsense" in str(error), "start a new process" in str(error))
"""
    assert run(sys.executable, "-c", code).stdout == "True True\nTrue True\n"


def test_an_ended_python_thread_leaves_no_java_thread():
    code = """
import threading, jgraph as jg
count = jg.jvm.machine.java_class("java.lang.Thread").activeCount
before = count()
for _ in range(100):
    thread = threading.Thread(target=count)
    thread.start()
    thread.join()
print(count() - before)
"""
    assert int(run(sys.executable, "-c", code).stdout) < 10
