"""Whichever language ends the process, the other's clean-up runs: Java's shutdown hooks, and Python's `atexit`."""

import atexit
import contextlib
import gc
import io
import threading
import time
import types

from jgraph.jvm import forks

# dev.jgraph.bridge.ShutdownHooks needs it, because Java has no public way to run its hooks and go on.
OPTION = "--add-opens=java.base/java.lang=ALL-UNNAMED"
_HOOKS = "dev.jgraph.bridge.ShutdownHooks"
_POLL_SECONDS = 0.002

_is_in_charge = False  # True from when jgraph starts the JVM until either language begins to exit.
_waits_for_threads = False
_cleaning = threading.Lock()


def take_charge(*, waits_for_threads: bool) -> None:
    """Take over from JPype the shutdown of a JVM that has just started."""
    global _is_in_charge, _waits_for_threads
    import jpype.config

    hooks = jpype.JClass(_HOOKS)
    try:
        hooks.install(jpype.JProxy("java.lang.Runnable", inst=types.SimpleNamespace(run=_on_java_exit)))
    except jpype.JClass("java.lang.ReflectiveOperationException"):
        return  # On a JDK that is laid out otherwise, JPype's own shutdown stays.
    _is_in_charge, _waits_for_threads, jpype.config.onexit = True, waits_for_threads, False
    methods = {
        "addShutdownHook": lambda _, hook: hooks.add(hook),
        "removeShutdownHook": lambda _, hook: hooks.remove(hook),
    }
    jpype.JImplementationFor("java.lang.Runtime")(type("Runtime", (), methods))


def clean_up_python() -> None:
    """Run the `atexit` handlers and flush open files, in a process that will end without Python's own exit."""
    with _cleaning:  # Each handler runs once.
        atexit._run_exitfuncs()  # noqa: SLF001 (Python has no public call for this)
    _flush_files()


def _flush_files() -> None:
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):  # It is closed, or its reader has gone.
                each.flush()


def _on_java_exit() -> None:
    global _is_in_charge
    if _is_in_charge:
        _is_in_charge = False
        # Python's exit waits for this thread, so it cannot overtake Java's with another status.
        with contextlib.suppress(RuntimeError):  # That exit has begun.
            threading.Thread(target=threading.Event().wait, daemon=False).start()
        clean_up_python()
    else:  # Python has run its handlers, and was waiting for Java's threads.
        _flush_files()


def _on_python_exit() -> None:
    global _is_in_charge
    if not _is_in_charge or forks.is_inherited():
        return
    import jpype.nio

    _is_in_charge = False
    if not jpype.isJVMStarted():
        return
    if _waits_for_threads or jpype.JClass(_HOOKS).areOtherThreadsDaemons():
        jpype.shutdownJVM()
        return
    # JPype's shutdown would wait for those threads, which a library may never end. Its hook frees what a call
    # to Java uses, so no call may be under way, and the two sides signal through memory.
    flags = bytearray(2)
    jpype.JClass(_HOOKS).runWhenAsked(jpype.nio.convertToDirectBuffer(flags))
    flags[0] = 1
    while not flags[1]:
        time.sleep(_POLL_SECONDS)


# Handlers run in reverse order. Registering this one at import lets the program's own handlers still use Java.
atexit.register(_on_python_exit)
