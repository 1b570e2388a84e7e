"""Runs programs on the Java engine, in this process's JVM."""

import threading
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from jgraph.engines.engine import Executable
from jgraph.jvm import channel, machine
from jgraph.program import dtypes, writer
from jgraph.program.dtypes import Array, DType
from jgraph.program.ir import Program


class JvmEngine:
    name = "jvm"

    def __init__(self, threads: int | None = None, workspace: Any = None) -> None:
        self.workspace = workspace or machine.java_class("dev.jgraph.engine.Workspace")(threads or 0)
        self.last_loaded: Any = None

    def load(self, program: Program) -> Mapping[str, Executable]:
        held = set(map(str, self.workspace.weightDigests()))
        return self.load_file(writer.write(program, held))

    def load_file(self, chunks: Sequence[writer.Chunk]) -> Mapping[str, Executable]:
        with machine.translated(), channel.borrowed() as buffer:
            self.last_loaded = loaded = self.workspace.load(buffer.holding(chunks))
        return executables(loaded)

    def initialized(self) -> Collection[str]:
        return set(map(str, self.workspace.initializerNames()))

    def cells(self) -> Mapping[str, DType]:
        return {str(name): dtypes.from_code(int(code)) for name, code in self.workspace.cellTypes().items()}

    def close(self) -> None:
        self.workspace.close()


def executables(loaded: Any) -> Mapping[str, Executable]:
    return {str(entry.name()): partial(_run, entry) for entry in loaded.entries()}


def _run(entry: Any, inputs: Sequence[Array], timeout: float | None) -> list[Array]:
    # Only the main thread gets Ctrl-C, and only while it runs Python: a long run calls back to let it.
    watch = machine.signal_check() if threading.current_thread() is threading.main_thread() else None
    with machine.translated(), channel.borrowed() as buffer:
        return buffer.call(entry, inputs, -1.0 if timeout is None else float(timeout), watch)
