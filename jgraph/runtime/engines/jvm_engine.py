"""Runs programs on the Java engine, in this process's JVM."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from jgraph import limits
from jgraph.errors import FailedPreconditionError
from jgraph.jvm import channel, forks, machine
from jgraph.jvm.interrupts import interruptibly
from jgraph.program import Array, Program, writer
from jgraph.program.primitives.functions import PythonName
from jgraph.runtime.engines.engine import Executable


class JvmEngine:
    name = "jvm"

    def __init__(self, threads: int | None = None, workspace: Any = None) -> None:
        self.workspace = workspace or machine.java_class("dev.jgraph.engine.Workspace")(threads or 0)
        self.last_loaded: Any = None
        self._callables: set[PythonName] = set()  # Loaded programs need them after the graph is gone.

    def load(self, program: Program) -> Mapping[str, Executable]:
        names = (step.attrs.get("name") for step in program.walk())
        self._callables.update(name for name in names if isinstance(name, PythonName))
        with machine.translated():
            held = self.workspace.weights()
        return self.load_file(writer.write(program, set(map(str, held.keySet()))), held)

    def load_file(self, chunks: Sequence[writer.Chunk], held: Any = None) -> Mapping[str, Executable]:
        """`held` is Java's map of the weights that the file leaves out."""
        with machine.translated(), channel.borrowed() as buffer:
            file, look_ups = buffer.copied(chunks), _look_ups()
            self.last_loaded = loaded = interruptibly(self.workspace.load, file, held or {}, _java_limits())
        return executables(loaded, look_ups)

    def profile(self, entry_name: str, inputs: Sequence[Array]) -> dict[tuple[str, str], float]:
        """Run an entry point of the last program, and give the seconds spent on each node, by name and op type."""
        entry = next(entry for entry in self.last_loaded.entries() if str(entry.name()) == entry_name)
        with machine.translated(), channel.borrowed() as buffer:
            buffer.put(inputs)
            times = interruptibly(buffer.java.profile, entry)
        return {(str(node), str(op_type)): int(nanos) / 1e9 for (node, op_type), nanos in times.items()}

    def configure_executors(self, options: Mapping[str, str], requested: Iterable[str], *, fallback: bool) -> None:
        remotes = self.workspace.remotes()
        remotes.configure(machine.java_class("java.util.HashMap")(dict(options)), bool(fallback))
        remotes.request(machine.java_class("java.util.ArrayList")(list(requested)))

    def initialized(self) -> Collection[str]:
        with machine.translated():
            return set(map(str, self.workspace.state().initialized()))

    def snapshot(self, is_wanted: Callable[[str], bool]) -> dict[str, Array]:
        with machine.translated(), channel.borrowed() as buffer:
            state = self.workspace.state()
            names = filter(is_wanted, map(str, state.cells().keySet()))
            return {name: buffer.take(buffer.java.put(state.tensor(name)))[0] for name in names}

    def restore(self, values: Mapping[str, Array], kept: Collection[str] | None) -> None:
        with machine.translated(), channel.borrowed() as buffer:
            tensors = machine.java_class("java.util.HashMap")()
            for name, value in values.items():
                buffer.put([value])
                tensors.put(name, buffer.java.take()[0])
            owners = None if kept is None else machine.java_class("java.util.HashSet")(list(kept))
            interruptibly(self.workspace.restore, tensors, owners)

    def close(self) -> None:
        self._callables.clear()
        if not forks.is_inherited():
            self.workspace.close()


def _java_limits() -> Any:
    ours = limits.current()
    make = machine.java_class("dev.jgraph.engine.core.Limits")
    return make(ours.instructions, ours.nesting, ours.rank, ours.tensor_bytes, ours.run_bytes)


def _look_ups() -> int:
    return int(machine.java_class("dev.jgraph.bridge.HostFunctions").lookUps())


def executables(loaded: Any, look_ups_before: int = 0) -> Mapping[str, Executable]:
    """The entry points of a program that Java has loaded.

    The engine polls for Ctrl-C, but users' functions and executors do not. So runs pay for `interruptibly` only if
    loading looked one of those up.
    """
    run = partial(interruptibly, channel.run) if _look_ups() > look_ups_before else partial(channel.run)
    return {str(entry.name()): partial(run, entry) for entry in loaded.entries()}


def java_executor(name: str) -> Any:
    """A new dev.jgraph.RemoteExecutor, or None if Java has none of that name or there is no Java."""
    try:
        finder = machine.java_class("dev.jgraph.bridge.HostFunctions")
    except FailedPreconditionError:
        return None
    with machine.translated():
        return finder.executor(name)


def call_java(name: str, arrays: Sequence[Array]) -> list[Array]:
    """Call a Java function for another engine."""
    with machine.translated(), channel.borrowed() as buffer:
        function = machine.java_class("dev.jgraph.bridge.HostFunctions").find(name)
        buffer.put(arrays)
        return buffer.take(interruptibly(buffer.java.apply, function))
