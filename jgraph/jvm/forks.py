"""Keeps a forked process away from its parent's JVM, whose threads it lacks and would wait for without end."""

import contextlib
import gc
import os
import sys
import threading
from pathlib import Path
from typing import Any

from jgraph.errors import FailedPreconditionError

# HotSpot always has the first of these threads, and the class library of any JVM starts the second.
_JVM_THREADS = {b"VM Thread\n", b"Common-Cleaner\n"}

# Held while the JVM starts. A fork waits for it, so that no child has half of a JVM.
starting = threading.RLock()
_is_inherited = False
_paused_callbacks: list[Any] = []


def require_own_jvm() -> None:
    if _is_inherited:
        raise FailedPreconditionError(
            "The JVM does not survive a fork. Start processes with multiprocessing's 'spawn', or use engine='numpy'."
        )


def is_inherited() -> bool:
    return _is_inherited


def _is_jvm_started() -> bool:
    # Another thread may be halfway through importing JPype.
    return bool(getattr(sys.modules.get("jpype"), "isJVMStarted", lambda: False)())


def _lacks_jvm_threads() -> bool:
    """Only Linux lists a process's threads. The JVM is not asked, since any call to it might hang."""
    names = set()
    for path in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # The thread has just ended.
            names.add(path.read_bytes())
    return bool(names) and not names & _JVM_THREADS


def _disown_jvm() -> None:
    """Stop JPype from calling Java by itself, which it does at exit and when Python collects garbage."""
    global _is_inherited
    import jpype.config

    _is_inherited, jpype.config.onexit = True, False
    _remove_gc_callbacks()


def _remove_gc_callbacks() -> list[Any]:
    """Take JPype's callbacks out of Python's collector. It has no public way to do so, or to name them."""
    removed = [each for each in gc.callbacks if getattr(each, "__module__", None) == "_jpype"]
    gc.callbacks[:] = [each for each in gc.callbacks if each not in removed]
    return removed


def _before_fork() -> None:
    """The child runs other modules' fork handlers before ours, and any of them may collect garbage."""
    starting.acquire()
    _paused_callbacks[:] = _remove_gc_callbacks()


def _after_fork_in_parent() -> None:
    gc.callbacks.extend(_paused_callbacks)
    starting.release()


def _after_fork_in_child() -> None:
    starting.release()
    if _is_jvm_started():
        _disown_jvm()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
# The fork may have come before jgraph was imported.
if _is_jvm_started() and _lacks_jvm_threads():
    _disown_jvm()
