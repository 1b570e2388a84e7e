"""Names for the Java functions that nodes call. Java keeps each function for as long as a node holds its name."""

import contextlib
import weakref
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.jvm import machine
from jgraph.program.primitives.functions import JAVA

_unused: SimpleQueue[str] = SimpleQueue()


class _JavaName(str):
    """A plain str cannot be watched by a finalizer."""


def tracked(name: str) -> str:
    """A copy of the name. Once that copy has been collected, `unused_names` reports it."""
    if not name.startswith(JAVA):
        return name
    held = _JavaName(name)
    weakref.finalize(held, _unused.put, name).atexit = False
    return held


def unused_names() -> Iterator[str]:
    """The names that no node has held since the last call."""
    with contextlib.suppress(Empty):
        while not _unused.empty():
            yield _unused.get_nowait()


def java_function_name(function: Any) -> str:
    """The name under which nodes can call a Java TensorFunction."""
    if not isinstance(function, machine.java_class("dev.jgraph.TensorFunction")):
        raise InvalidArgumentError(f"{function!r:.80} is neither a dev.jgraph.TensorFunction nor a function's name.")
    for unused in unused_names():
        machine.java_class("dev.jgraph.bridge.HostFunctions").forget(unused)
    return tracked(str(machine.java_class("dev.jgraph.bridge.Bridge").peers().functionName(function)))
