"""Finds the executor of each fused node in a program, in Python or in Java, before an engine loads it."""

import secrets
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError, NotFoundError, from_user_code
from jgraph.graph import Operation, listed, require_type
from jgraph.handles import new_handle
from jgraph.program import Array, Value, ir, reader
from jgraph.program.header import damaged
from jgraph.program.primitives.functions import PYTHON, PythonName, call_function, call_pure_function
from jgraph.program.primitives.remote import BLOBS, REMOTE
from jgraph.runtime.arguments import feed_checks
from jgraph.runtime.engines.engine import Engine
from jgraph.runtime.engines.jvm_engine import JvmEngine, java_executor
from jgraph.runtime.engines.numpy_engine import NumpyEngine
from jgraph.runtime.executors import ONNX_RUNTIME, Executor, FusedHere, Subgraph, python_executor, register

_REMEDIES = {ONNX_RUNTIME: "Install it with `pip install onnx onnxruntime`"}


class _OnEngine(Executor):
    """An executor that runs a program of one entry point on one of jgraph's engines."""

    def _load(self, engine: Engine, program: ir.Program) -> None:
        entry = program.entries[0]
        self._engine, self._checks, self._run = engine, feed_checks(entry), engine.load(program)[entry.name]

    def run(self, inputs: Sequence[Array]) -> Sequence[Array]:
        return self._run([check(x) for check, x in zip(self._checks, inputs, strict=True)], None)

    def close(self) -> None:
        self._engine.close()


@register("numpy")
class _NumpyExecutor(_OnEngine):
    def supports(self, op: Operation) -> bool:
        return op.definition is not None

    def prepare(self, subgraph: Subgraph) -> None:
        if not subgraph.compiled:
            raise FailedPreconditionError("Its subgraph has ops that jgraph cannot run. It needs its own executor.")
        program = reader.read(subgraph.compiled)
        if any(step.primitive in (REMOTE, call_function, call_pure_function) for step in program.walk()):
            raise damaged("a fused node calls other code")
        self._load(NumpyEngine(), program)


class _InJava(_OnEngine):
    """Lends one of Java's executors to the NumPy engine."""

    def __init__(self, step: ir.Instruction) -> None:
        self._step = step

    def prepare(self, subgraph: Subgraph) -> None:
        parameters = [Value(x.type) for x in self._step.operands[:-BLOBS]]
        step = replace(self._step, operands=(*parameters, *self._step.operands[-BLOBS:]))
        body = ir.Subgraph(parameters, [step], list(step.results))
        engine = JvmEngine(subgraph.threads)
        engine.configure_executors(subgraph.options, [step.attrs["executor"]], fallback=False)
        self._load(engine, ir.Program([ir.Entry("run", list(subgraph.inputs), list(subgraph.outputs), body)]))


class _Prepared:
    """An executor that is closed once its last run has ended."""

    def __init__(self, name: str, executor: Executor, count: int) -> None:
        self._executor, self._count = executor, count
        self._lock, self._users, self._closed = threading.Lock(), 1, False
        self._finish = weakref.finalize(self, as_executor, name, executor.close)

    def __call__(self, *inputs: Array) -> Any:
        with self._lock:
            if self._closed:
                raise FailedPreconditionError("close() has been called on the Session or Model. Open a new one.")
            self._users += 1
        try:
            results = self._executor.run(list(inputs))
        finally:
            self._leave()
        if not isinstance(results, list | tuple) or len(results) != self._count:
            raise InvalidArgumentError(f"Its executor must return a list of {self._count}, but gave {results!r:.80}.")
        return results[0] if self._count == 1 else results

    def close(self) -> None:
        self._closed = True
        self._leave()

    def _leave(self) -> None:
        with self._lock:
            self._users -= 1
            is_last = self._users == 0
        if is_last:
            self._finish()


class Binding:
    """The executors of one Session or Model. Python's come first, then Java's, and last the fallback."""

    def __init__(
        self,
        requested: Iterable[str] = (),
        options: Mapping[str, str] | None = None,
        fallback: bool = False,
        threads: int | None = None,
    ) -> None:
        require_type(options, Mapping | None, "a dict of strings as executor_options")
        self._options = {str(key): str(value) for key, value in (options or {}).items()}
        self._requested = set(listed(requested, str, "an executor's name"))
        if "provider" in self._options:
            self._requested.add(ONNX_RUNTIME)
        self._fallback, self._threads = fallback, threads
        self._calls: dict[Hashable, PythonName] = {}
        self._lock = threading.Lock()

    def settings(self, program: ir.Program) -> dict[str, Any]:
        """The arguments with which `Model.load` binds a copy of the program in the same way."""
        requested = sorted(self._requested | executors_fused_here(program))
        return {"executors": requested, "executor_options": self._options, "fallback": self._fallback}

    def bound(self, program: ir.Program, engine: Engine) -> ir.Program:
        """The program with each fused node replaced by a call, except for the nodes that the engine itself can run."""
        if all(step.primitive is not REMOTE for step in program.walk()):
            return program
        if isinstance(engine, JvmEngine):
            engine.configure_executors(
                self._options, self._requested | executors_fused_here(program), fallback=self._fallback
            )

        def rebuilt(body: ir.Subgraph) -> ir.Subgraph:
            return replace(body, instructions=list(map(instruction, body.instructions)))

        def instruction(step: ir.Instruction) -> ir.Instruction:
            if step.primitive is not REMOTE:
                return replace(step, subgraphs=tuple(map(rebuilt, step.subgraphs))) if step.subgraphs else step
            try:
                return self._call(step, engine)
            except Error as error:
                raise error if str(error).startswith("Node ") else error.within(str(step.origin)) from error.__cause__

        with self._lock:
            earlier = set(self._calls)
            try:
                entries, initializers = (
                    [replace(e, body=rebuilt(e.body)) for e in es] for es in (program.entries, program.initializers)
                )
            except BaseException:
                # A Model that fails to load has no owner to close it.
                with suppress(Error):
                    _close([self._calls.pop(key) for key in self._calls.keys() - earlier])
                raise
        return replace(program, entries=entries, initializers=initializers)

    def close(self) -> None:
        with self._lock:
            calls, self._calls = self._calls, {}
        _close(calls.values())

    def _call(self, step: ir.Instruction, engine: Engine) -> ir.Instruction:
        name, subgraph = _described(step)
        is_requested = name in self._requested or isinstance(step.attrs["executor"], FusedHere)
        key = (name, is_requested, subgraph.compiled, subgraph.graph_def, subgraph.parameters)
        if key not in self._calls:
            if not is_requested and _is_native(name):
                _require_embedded_program(name, subgraph)
                name = engine.name  # Each engine has an executor of its own name.
                step = replace(step, attrs={**step.attrs, "executor": name})
            executor = self._executor(name, step, engine)
            if executor is None:
                return step
            as_executor(name, lambda: executor.prepare(replace(subgraph, options=self._options, threads=self._threads)))
            prepared = _Prepared(name, executor, len(step.results))
            self._calls[key] = PythonName(f"{PYTHON}{new_handle()}:{secrets.token_hex(8)}", prepared)
        attrs = {"name": self._calls[key], "dtypes": tuple(x.dtype.code for x in step.results)}
        return replace(step, primitive=call_pure_function, operands=step.operands[:-BLOBS], attrs=attrs)

    def _executor(self, name: str, step: ir.Instruction, engine: Engine) -> Executor | None:
        """A new executor for a fused node, or None if the JVM engine will find one itself."""
        if (executor := python_executor(name)) is not None:
            return executor
        in_java = java_executor(name) is not None
        if not (in_java or self._fallback):
            remedy = _REMEDIES.get(name, "Register it with `jgraph.remote.register`, or provide it in Java")
            raise NotFoundError(
                f"There is no executor named {name!r}. {remedy}; or run its subgraph here with `fallback=True`."
            )
        return None if isinstance(engine, JvmEngine) else _InJava(step) if in_java else _NumpyExecutor()


def executors_fused_here(program: ir.Program) -> set[str]:
    return {str(name) for step in program.walk() if isinstance(name := step.attrs.get("executor"), FusedHere)}


def _is_native(name: str) -> bool:
    if name == ONNX_RUNTIME:
        return True
    if (executor := python_executor(name)) is not None:
        return executor.native
    return (in_java := java_executor(name)) is not None and bool(in_java.isNative())


def _require_embedded_program(name: str, subgraph: Subgraph) -> None:
    if not subgraph.compiled:
        raise FailedPreconditionError(
            f"Only the native executor {name!r} can run its subgraph. "
            f"If you trust the file, pass `executors=[{name!r}]`."
        )


def _close(calls: Iterable[PythonName]) -> None:
    """Close the executor of every call, even if one of them fails."""
    with ExitStack() as stack:
        for call in calls:
            prepared: Any = call.function
            stack.callback(prepared.close)


def as_executor(name: str, call: Callable[[], Any]) -> Any:
    """Call an executor's method, and turn its exceptions into errors that name the executor."""
    try:
        return call()
    except Exception as error:
        raise (error if isinstance(error, Error) else from_user_code(error)).within(f"The executor {name!r}") from error


def _described(step: ir.Instruction) -> tuple[str, Subgraph]:
    blobs = [x.constant.item() if x.constant is not None and x.shape == () else None for x in step.operands[-BLOBS:]]
    texts = [step.attrs.get(key) for key in ("executor", "inputs", "outputs")]
    if [type(blob) for blob in blobs] != [bytes] * BLOBS or not all(isinstance(text, str) for text in texts):
        raise damaged("a fused node is malformed")
    compiled, graph_def, parameters = (bytes(blob or b"") for blob in blobs)
    inputs, outputs = (str(text).split(",") if text else [] for text in texts[1:])
    return str(texts[0]), Subgraph(inputs, outputs, graph_def, parameters, compiled)
