"""The internal halves of a Session and a Model, which the bridge, the command line and Spark also work with."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from jgraph.compiler.nan_checks import with_nan_checks
from jgraph.compiler.state import Initializers, assigning, initializing, written_cells
from jgraph.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError
from jgraph.program import Array, Entry, Program
from jgraph.program.primitives.cells import owner_name
from jgraph.public_graph import Graph
from jgraph.runtime.arguments import feed_checks, port_named
from jgraph.runtime.binding import Binding
from jgraph.runtime.columns import is_table, table_inputs
from jgraph.runtime.engines.choice import new_engine
from jgraph.runtime.engines.engine import Engine, Executable
from jgraph.runtime.engines.jvm_engine import JvmEngine


class SessionContext:
    """The engine that holds a Session's state, and the executors of its fused nodes."""

    def __init__(self, graph: Graph, engine: Engine, binding: Binding) -> None:
        self.engine, self._binding = engine, binding
        self.initializers = Initializers(graph)
        self.is_closed = False
        self.java: Any = None  # the dev.jgraph.Session that shares the engine, if there is one yet

    def load(self, program: Program) -> Mapping[str, Executable]:
        return self.engine.load(self._binding.bound(program, self.engine))

    def snapshot(self, state: Collection[str]) -> dict[str, Array]:
        """The present values of these variables and tables, by the names of their cells."""
        self.initialize(state)
        return self.engine.snapshot(lambda name: name in state or owner_name(name) in state)

    def initialize(self, state: Collection[str]) -> None:
        """Run those init ops of these variables and tables that have not run yet."""
        self.require_open()
        if initializers := self.initializers.needed(state, self.engine.initialized()):
            self.load(initializing(initializers))

    def require_open(self) -> None:
        if self.is_closed:
            raise FailedPreconditionError("close() has been called on the Session. Open a new one.")

    def close(self) -> None:
        self.is_closed = True
        self.engine.close()
        self._binding.close()


class ModelContext:
    """A Model's program on an engine. The engine starts on first use, so that compiling and saving need no JVM."""

    def __init__(self, program: Program, engine_name: str, threads: int | None, binding: Binding) -> None:
        self._program, self._engine_name, self._threads, self._binding = program, engine_name, threads, binding
        self._feed_checks = {entry.name: feed_checks(entry) for entry in program.entries}
        self._executables: Mapping[str, Executable] | None = None
        self._checked: dict[str, Executable] = {}
        self._lock = threading.Lock()
        self.engine: Engine | None = None
        self.is_closed = False
        self.java: Any = None  # the dev.jgraph.Model that shares the engine, if there is one yet

    def load(self) -> Mapping[str, Executable]:
        """The entry points by name. The first call starts the engine and loads the program."""
        if (executables := self._executables) is not None:
            return executables
        with self._lock:
            if self.is_closed:
                raise FailedPreconditionError("close() has been called on the Model. Load it again.")
            if self._executables is None:
                engine = new_engine(self._engine_name, self._threads)
                self.engine, self._executables = engine, engine.load(self._binding.bound(self._program, engine))
            return self._executables

    def with_nan_checks(self, entry: Entry) -> Executable:
        """The entry point as `check_numerics` runs it. It shares the model's state and weights."""
        self.load()
        with self._lock:
            if entry.name not in self._checked:
                assert self.engine is not None
                # A JvmEngine remembers its last program, which must stay the model's own.
                engine = (
                    JvmEngine(workspace=self.engine.workspace) if isinstance(self.engine, JvmEngine) else self.engine
                )
                self._checked |= engine.load(self._binding.bound(Program([with_nan_checks(entry)]), engine))
            return self._checked[entry.name]

    def attach(self, engine: Engine, executables: Mapping[str, Executable]) -> None:
        """Use an engine that has already loaded the program."""
        self.engine, self._executables = engine, executables

    def arguments(self, entry: Entry, inputs: Any) -> list[Array]:
        """The inputs as checked arrays, in the order of the entry point's parameters."""
        if is_table(inputs):
            inputs = table_inputs(inputs, entry, self._program.metadata)
        elif not isinstance(inputs, Mapping):
            raise InvalidArgumentError(f"Give the inputs as a dict or a DataFrame, of: {', '.join(entry.inputs)}.")
        named = {}
        for given, value in inputs.items():
            name = port_named(entry.inputs, str(getattr(given, "name", given)), "input")
            if name in named:
                raise InvalidArgumentError(f"The model was given {name!r} twice.")
            named[name] = value
        named = entry.defaults | named
        if missing := [name for name in entry.inputs if name not in named]:
            raise InvalidArgumentError(f"The model needs a value for: {', '.join(missing)}.")
        return [check(named[name]) for check, name in zip(self._feed_checks[entry.name], entry.inputs, strict=True)]

    def profile(self, inputs: Mapping[str, Any], entry_point: str | None) -> dict[tuple[str, str], float]:
        """Run once, and return the seconds spent on each node, by its name and op type."""
        entry = self._program.entry(entry_point)
        self.load()
        if not isinstance(self.engine, JvmEngine):
            raise UnimplementedError("The NumPy engine cannot profile. Use the jvm engine.")
        return self.engine.profile(entry.name, self.arguments(entry, inputs))

    def snapshot(self) -> Program:
        """The program, with the present state as its initial state."""
        if self.engine is None or written_cells(self._program.entries) <= {""}:
            return self._program
        # Its state may have changed, so it no longer stands for the SavedModel that it was compiled from.
        return replace(self._program, initializers=assigning(self.engine.snapshot(lambda name: True)), source={})

    def load_options(self) -> dict[str, Any]:
        """The keyword arguments with which `Model.load` sets up a copy in the same way."""
        return {"engine": self._engine_name, "threads": self._threads, **self._binding.settings(self._program)}

    def close(self) -> None:
        with self._lock:
            self.is_closed, self._executables, self._checked = True, None, {}
            if self.engine is not None:
                self.engine.close()
            self._binding.close()
