"""The Model: a compiled program, and one instance of its state."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from jgraph import files
from jgraph.errors import Error, UnimplementedError
from jgraph.program import Array, DType, Entry, Program, Shape, Value, reader, shapes, writer
from jgraph.program.primitives.functions import JAVA, PYTHON, call_function, call_pure_function
from jgraph.runtime.arguments import check_timeout
from jgraph.runtime.binding import Binding
from jgraph.runtime.columns import Table
from jgraph.runtime.contexts import ModelContext
from jgraph.runtime.engines.choice import check_options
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
        self.program = program
        self.context = ModelContext(program, engine, threads, binding or Binding(threads=threads))  # internal to jgraph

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
        model.context.load()
        return model

    def save(self, path: files.PathLike) -> None:
        """Write the model with its present state. The file appears whole or not at all."""
        chunks = writer.write(self.context.snapshot())
        with files.replacing(path) as stream:
            stream.writelines(chunks)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        """A pickle holds the `.jgm` that `save` would write, and the options."""
        return partial(Model.load, **self.context.load_options()), (b"".join(writer.write(self.context.snapshot())),)

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.program.metadata)

    @property
    def entry_points(self) -> dict[str, EntryPoint]:
        return {entry.name: _described(entry) for entry in self.program.entries}

    @property
    def inputs(self) -> Mapping[str, TensorSpec]:
        """The inputs of the default entry point, which is the only one or else "serving_default"."""
        return _described(self.program.entry(None)).inputs

    @property
    def outputs(self) -> Mapping[str, TensorSpec]:
        return _described(self.program.entry(None)).outputs

    def defaults(self, entry_point: str | None = None) -> dict[str, Array]:
        """The inputs that a run may leave out, with the values that they then have."""
        return {name: value.copy() for name, value in self.program.entry(entry_point).defaults.items()}

    def run(
        self,
        inputs: Mapping[str, Any] | Table | None = None,
        *,
        entry_point: str | None = None,
        timeout: float | None = None,
        check_numerics: bool = False,
    ) -> dict[str, Array]:
        """The outputs by name. The inputs are a dict, or a DataFrame that has a column for each.

        `timeout` is in seconds. With `check_numerics`, the first NaN is an error that names the node which made it.
        """
        entry = self.program.entry(entry_point)
        check_timeout(timeout)
        arguments = self.context.arguments(entry, {} if inputs is None else inputs)
        run = self.context.with_nan_checks(entry) if check_numerics else self.context.load()[entry.name]
        return dict(zip(entry.outputs, run(arguments, timeout), strict=True))

    def close(self) -> None:
        self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        def typed(specs: Mapping[str, TensorSpec]) -> str:
            return ", ".join(f"{name} {spec.dtype}{shapes.show(spec.shape)}" for name, spec in specs.items())

        calls = (f"{name}({typed(e.inputs)}) -> {typed(e.outputs)}" for name, e in self.entry_points.items())
        return f"<Model{', closed:' * self.context.is_closed} {'; '.join(calls)}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_bundle(self)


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
        name = str(step.attrs.get("name")) if step.primitive in (call_function, call_pure_function) else ""
        if name.startswith((PYTHON, JAVA)):
            what = "a Python callable" if name.startswith(PYTHON) else "a Java object"
            raise UnimplementedError(
                f"{step.origin} calls {what}, which cannot be part of a compiled model. Build it from ops, "
                "or provide it as a Java NamedFunction and give `ops.java_function` its name."
            )


def _described(entry: Entry) -> EntryPoint:
    def specs(names: list[str], values: list[Value]) -> dict[str, TensorSpec]:
        return {name: TensorSpec(value.dtype, value.shape) for name, value in zip(names, values, strict=True)}

    return EntryPoint(specs(entry.inputs, entry.body.parameters), specs(entry.outputs, entry.body.results))
