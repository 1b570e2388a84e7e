"""The Model: a compiled program, and one instance of its state."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from jgraph import files
from jgraph.compiler.state import assigning, written_cells
from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError, UnimplementedError, suggestion
from jgraph.program import Array, DType, Entry, Program, Shape, Value, reader, shapes, writer
from jgraph.program.primitives.functions import JAVA, PYTHON, call_function, call_pure_function
from jgraph.runtime.binding import Binding
from jgraph.runtime.calls import check_timeout, feed_checks
from jgraph.runtime.engines.choice import check_options, new_engine
from jgraph.runtime.engines.engine import Engine, Executable
from jgraph.runtime.engines.jvm_engine import JvmEngine
from jgraph.view.pictures import notebook_bundle


class TensorSpec(NamedTuple):
    dtype: DType
    shape: Shape


class EntryPoint(NamedTuple):
    inputs: Mapping[str, TensorSpec]
    outputs: Mapping[str, TensorSpec]


class Model:
    """What `compile` makes and a `.jgm` file holds. Threads may share one."""

    def __init__(
        self, program: Program, *, engine: str = "auto", threads: int | None = None, binding: Binding | None = None
    ) -> None:
        """Private: use `compile` or `Model.load`."""
        check_options(engine, threads)
        _require_portable(program)
        self.program, self._options = program, (engine, threads)
        self._binding = binding or Binding(threads=threads)
        self._feeds = {entry.name: feed_checks(entry) for entry in program.entries}
        self._engine: Engine | None = None
        self._executables: Mapping[str, Executable] | None = None
        self._lock = threading.Lock()
        self._closed = False
        self._java: Any = None  # its counterpart, once it has crossed to Java

    @classmethod
    def load(
        cls,
        source: files.PathLike | bytes,
        *,
        engine: str = "auto",
        threads: int | None = None,
        executors: Iterable[str] = (),
        executor_options: Mapping[str, str] | None = None,
        fallback: bool = False,
    ) -> "Model":
        """Read and verify a `.jgm` file, or its bytes. The options are as for a Session."""
        binding = Binding(executors, executor_options, fallback, threads)
        model = cls(read_program(source), engine=engine, threads=threads, binding=binding)
        model._loaded()
        return model

    def save(self, path: files.PathLike) -> None:
        """Write the model with its present state. The file appears whole or not at all."""
        chunks = writer.write(self._present_program())
        with files.replacing(path) as stream:
            stream.writelines(chunks)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        """A pickle holds the `.jgm` that `save` would write, and the options."""
        engine, threads = self._options
        load = partial(Model.load, engine=engine, threads=threads, **self._binding.settings(self.program))
        return load, (b"".join(writer.write(self._present_program())),)

    def _present_program(self) -> Program:
        if self._engine is None or written_cells(self.program.entries) <= {""}:
            return self.program
        # It no longer stands for the SavedModel that it may have been compiled from.
        return replace(self.program, initializers=assigning(self._engine.snapshot(lambda name: True)), source={})

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.program.metadata)

    @property
    def entry_points(self) -> dict[str, EntryPoint]:
        return {entry.name: _described(entry) for entry in self.program.entries}

    @property
    def inputs(self) -> Mapping[str, TensorSpec]:
        """Those of the default entry point: the only one, or "serving_default"."""
        return _described(self.program.entry(None)).inputs

    @property
    def outputs(self) -> Mapping[str, TensorSpec]:
        return _described(self.program.entry(None)).outputs

    def run(
        self, inputs: Mapping[str, Any] | None = None, *, entry_point: str | None = None, timeout: float | None = None
    ) -> dict[str, Array]:
        """The outputs by name. `timeout` is in seconds."""
        entry = self.program.entry(entry_point)
        check_timeout(timeout)
        values = _in_order(entry, {} if inputs is None else inputs)
        arrays = [feed(value) for feed, value in zip(self._feeds[entry.name], values, strict=True)]
        return dict(zip(entry.outputs, self._loaded()[entry.name](arrays, timeout), strict=True))

    def close(self) -> None:
        with self._lock:
            self._closed, self._executables = True, None
            if self._engine is not None:
                self._engine.close()
            self._binding.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        def typed(specs: Mapping[str, TensorSpec]) -> str:
            return ", ".join(f"{name} {spec.dtype}{shapes.show(spec.shape)}" for name, spec in specs.items())

        calls = (f"{name}({typed(e.inputs)}) -> {typed(e.outputs)}" for name, e in self.entry_points.items())
        return f"<Model{', closed:' * self._closed} {'; '.join(calls)}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_bundle(self)

    def _profile(self, inputs: Mapping[str, Any], entry_point: str | None) -> dict[tuple[str, str], float]:
        """Run once, and give the seconds spent on each node, by its name and op type."""
        entry = self.program.entry(entry_point)
        self._loaded()
        if not isinstance(self._engine, JvmEngine):
            raise UnimplementedError("The NumPy engine cannot profile. Use the jvm engine.")
        arrays = [feed(value) for feed, value in zip(self._feeds[entry.name], _in_order(entry, inputs), strict=True)]
        return self._engine.profile(entry.name, arrays)

    def _loaded(self) -> Mapping[str, Executable]:
        """The engine starts on first use, so that compiling and saving need no JVM."""
        if (executables := self._executables) is not None:
            return executables
        with self._lock:
            if self._closed:
                raise FailedPreconditionError("close() has been called on the Model. Load it again.")
            if self._executables is None:
                engine = new_engine(*self._options)
                executables = engine.load(self._binding.bound(self.program, engine))
                self._engine, self._executables = engine, executables
            return self._executables


def is_compiled(path: Path) -> bool:
    if not path.is_file():
        return False
    return path.suffix == ".jgm" or files.read_bytes(path, len(writer.MAGIC)) == writer.MAGIC


def read_program(source: files.PathLike | bytes) -> Program:
    data = source if isinstance(source, bytes) else files.read_bytes(source)
    try:
        return reader.read(data)
    except Error as error:
        raise error if isinstance(source, bytes) else error.within(str(source)) from None


def _require_portable(program: Program) -> None:
    for step in program.walk():
        if step.primitive in (call_function, call_pure_function) and str(step.attrs.get("name")).startswith(
            (PYTHON, JAVA)
        ):
            what = "a Python callable" if step.attrs["name"].startswith(PYTHON) else "a Java object"
            raise UnimplementedError(
                f"{step.origin} calls {what}, which cannot be part of a compiled model. Build it from ops, "
                "or provide it as a Java NamedFunction and give `ops.java_function` its name."
            )


def _described(entry: Entry) -> EntryPoint:
    def specs(names: list[str], values: list[Value]) -> dict[str, TensorSpec]:
        return {name: TensorSpec(value.dtype, value.shape) for name, value in zip(names, values, strict=True)}

    return EntryPoint(specs(entry.inputs, entry.body.parameters), specs(entry.outputs, entry.body.results))


def port_named(names: list[str], key: str, what: str) -> str:
    """ "x" and "x:0" name the same tensor, unless the model has both."""
    for name in (key, f"{key}:0", key.removesuffix(":0")):
        if name in names:
            return name
    raise InvalidArgumentError(f"The model has no {what} {key!r}. It has: {', '.join(names)}.{suggestion(key, names)}")


def _in_order(entry: Entry, inputs: Mapping[str, Any]) -> list[Any]:
    if not isinstance(inputs, Mapping):
        raise InvalidArgumentError(f"Give the inputs as a dict with the keys: {', '.join(entry.inputs)}.")
    named = {}
    for given, value in inputs.items():
        name = port_named(entry.inputs, str(getattr(given, "name", given)), "input")
        if name in named:
            raise InvalidArgumentError(f"The model was given {name!r} twice.")
        named[name] = value
    if missing := [name for name in entry.inputs if name not in named]:
        raise InvalidArgumentError(f"The model needs a value for: {', '.join(missing)}.")
    return [named[name] for name in entry.inputs]
