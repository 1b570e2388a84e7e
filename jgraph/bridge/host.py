"""Answers the calls of Java's Graph, Operation and Session. It knows nothing of how the bytes travel."""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from jgraph import files
from jgraph.bridge import messages, user_code
from jgraph.bridge.handles import Handles
from jgraph.compiler.state import Initializers, initializing
from jgraph.errors import (
    CancelledError,
    Error,
    InternalError,
    InvalidArgumentError,
    OutOfRangeError,
    ResourceExhaustedError,
)
from jgraph.formats.tensorflow.op_list import op_list
from jgraph.formats.tensorflow.parsing import parse
from jgraph.graph import Output, ShapeAttr, Signature, add_op
from jgraph.jvm.functions import tracked, unused_names
from jgraph.loading import load
from jgraph.ops.functions import add_function
from jgraph.optimizer.optimizing import optimize
from jgraph.program import Array, Program, dtypes, shapes, writer
from jgraph.program.primitives.functions import call_python
from jgraph.protos.saved_model_pb2 import SavedModel
from jgraph.public_graph import Graph
from jgraph.runtime.binding import executors_fused_here
from jgraph.runtime.checkpoints import SavedState
from jgraph.runtime.compiling import compile
from jgraph.runtime.engines.numpy_engine import NumpyEngine
from jgraph.runtime.session import run_program, session_on
from jgraph.transforms.pipeline import transform

Reference = Sequence[int]
NamedTensors = list[tuple[str, str | Reference]]
_OK, _JAVA_FAILED = 0, -1

_ATTRIBUTE_KINDS: dict[str, Callable[[Any], Any]] = {
    "string": bytes,
    "int": int,
    "float": float,
    "bool": bool,
    "type": dtypes.from_code,
    "shape": lambda sizes: ShapeAttr(shapes.as_shape(sizes)),
    "tensor": np.asarray,
}


class _JavaCallbackError(Exception):
    """Java's own code threw. Java keeps the exception, to throw again once Python has undone its changes."""


class Host:
    """A request is [method, released handles, arguments...].

    A reply is [status, result or message, the names of Java functions that are no longer used].
    """

    def __init__(self, call_java: Callable[[bytes], bytes]) -> None:
        self.handles = Handles()
        self._call_java = call_java

    def call(self, request: bytes) -> bytes:
        """Never raises, since Java waits for a reply."""
        result = None
        try:
            method, released, *arguments = messages.decode(request)
            try:
                return self._reply(_OK, getattr(self, f"_on_{method}")(*arguments))
            finally:
                self.handles.release(released)
        except _JavaCallbackError:
            status = _JAVA_FAILED
        except Error as error:
            status, result = error.code, str(error)
        except KeyboardInterrupt:
            status, result = CancelledError.code, "Python was interrupted."
        except MemoryError:
            status, result = ResourceExhaustedError.code, "Python is out of memory."
        except BaseException:
            status, result = InternalError.code, traceback.format_exc()
        return self._reply(status, result)

    def _reply(self, status: int, result: Any) -> bytes:
        return messages.encode([status, result, list(unused_names())])

    def _on_new_graph(self) -> int:
        return self.handles.give(Graph())

    def _on_close(self, graph: int) -> None:
        self.handles.close(graph)

    def _on_check_open(self, graph: int) -> None:
        self.handles.graph(graph)

    def _on_find(self, graph: int, name: str) -> Reference | None:
        op = self.handles.graph(graph).operation(name)
        return None if op is None else self.handles.give_operation(op)

    def _on_operations(self, graph: int) -> list[int]:
        return [op.id for op in self.handles.graph(graph).operations()]

    def _on_name(self, op: Reference) -> str:
        return self.handles.operation(op).name

    def _on_type(self, op: Reference) -> str:
        return self.handles.operation(op).type

    def _on_output_count(self, op: Reference) -> int:
        return len(self.handles.operation(op).outputs)

    def _on_list_length(self, reference: Reference, name: str, is_input: int) -> int:
        op = self.handles.operation(reference)
        definition = op.definition
        for arg in () if definition is None else definition.inputs if is_input else definition.outputs:
            if definition and arg.name == name:
                return definition.length(arg, op.stored_attrs)
        raise InvalidArgumentError(f"{op.origin()} has no {'input' if is_input else 'output'} named {name!r}.")

    def _on_dtype(self, output: Reference) -> int:
        return self.handles.output(output).dtype.code

    def _on_shape(self, output: Reference) -> list[int] | None:
        shape = self.handles.output(output).shape
        return None if shape is None else [-1 if size is None else size for size in shape]

    def _on_add_op(
        self,
        graph: int,
        op_type: str,
        name: str,
        inputs: list[tuple[int, Any]],
        controls: list[Reference],
        attrs: list[tuple[str, str, int, Any]],
        device: str,
    ) -> Reference:
        handles = self.handles
        operands = [handles.outputs(given) if is_list else handles.output(given) for is_list, given in inputs]
        values = {
            key: [_ATTRIBUTE_KINDS[kind](item) for item in value] if is_list else _ATTRIBUTE_KINDS[kind](value)
            for key, kind, is_list, value in attrs
        }
        after = [handles.operation(control) for control in controls]
        target = handles.graph(graph)
        op = add_op(op_type, operands, values, name=name, graph=target, controls=after, device=device, exact_name=True)
        return handles.give_operation(op)

    def _on_import_graph_def(self, graph: int, data: bytes, prefix: str, inputs: list[tuple[str, Reference]]) -> None:
        self.handles.graph(graph).import_graph_def(data, prefix, {name: self.handles.output(x) for name, x in inputs})

    def _on_to_graph_def(self, graph: int) -> bytes:
        try:
            return self.handles.graph(graph).to_graph_def()
        except ResourceExhaustedError as error:
            raise OutOfRangeError(str(error)) from None

    def _on_add_gradients(
        self, graph: int, prefix: str | None, ys: list[Reference], xs: list[Reference], dx: list[Reference] | None
    ) -> Sequence[Reference]:
        handles = self.handles
        weights = handles.outputs(dx) if dx else None
        gradients = handles.graph(graph).add_gradients(handles.outputs(ys), handles.outputs(xs), weights, prefix)
        return handles.give_outputs(gradients)

    def _on_while_loop(
        self, graph: int, inputs: list[Reference], cond: int, body: int, name: str
    ) -> Sequence[Reference]:
        test, step = self._builder(cond), self._builder(body)
        variables = self.handles.outputs(inputs)
        results = self.handles.graph(graph).while_loop(variables, lambda *a: test(*a)[0], step, name)
        return self.handles.give_outputs(results)

    def _on_cond(self, graph: int, predicate: Reference, if_true: int, if_false: int, name: str) -> Sequence[Reference]:
        branches = (partial(self._builder(callback), inputs=[]) for callback in (if_true, if_false))
        results = self.handles.graph(graph).cond(self.handles.output(predicate), *branches, name=name)
        return self.handles.give_outputs(results)

    def _on_build(
        self, graph: int, function: str, inputs: list[Reference], options: Sequence[Any], folders: list[str]
    ) -> Sequence[Reference]:
        handles = self.handles
        target, arguments = handles.graph(graph), handles.outputs(inputs)
        return handles.give_outputs(user_code.build(target, function, arguments, self._option(*options), folders))

    def _option(self, kind: str, value: Any) -> Any:
        if kind == "dict":
            return {self._option(*key): self._option(*item) for key, item in value}
        if kind == "list":
            return [self._option(*item) for item in value]
        return self.handles.output(value) if kind == "output" else bool(value) if kind == "bool" else value

    def _on_add_function(
        self,
        graph: int,
        function: str,
        gradient: str,
        inputs: list[Reference],
        codes: list[int],
        sizes: list[Any],
        pure: int,
        name: str,
    ) -> Sequence[Reference]:
        handles, names = self.handles, (tracked(function), tracked(gradient))
        types = [dtypes.from_code(code) for code in codes]
        results = add_function(handles.graph(graph), names, handles.outputs(inputs), types, sizes, bool(pure), name)
        return handles.give_outputs(results)

    def _on_call_function(self, name: str, inputs: list[Array], codes: list[int]) -> list[Array]:
        return call_python(name, inputs, codes)

    def _on_op_list(self) -> bytes:
        return op_list().SerializeToString()

    def _on_load(self, folder: str, tags: list[str]) -> int:
        return self.handles.give(load(folder, tags))

    def _on_load_file(self, path: str) -> int:
        return self.handles.give(load(path))

    def _on_binary_saved_model(self, path: str) -> bytes:
        return parse(files.read_bytes(path), SavedModel, partial=True).SerializeToString()

    def _on_compile(
        self,
        graph: int,
        ends: tuple[NamedTensors, NamedTensors] | None,
        targets: list[Reference],
        signatures: list[tuple[str, NamedTensors, NamedTensors]],
        metadata: list[tuple[str, str]],
        state: list[tuple[str, Array]],
        initialized: list[str],
    ) -> list[Any]:
        source = self.handles.graph(graph)

        def found(tensors: NamedTensors) -> dict[str, Output]:
            return {name: source.output(x) if isinstance(x, str) else self.handles.output(x) for name, x in tensors}

        feeds, fetches = map(found, ends) if ends else (None, None)
        model = compile(
            session_on(source, NumpyEngine(state, initialized)),
            feeds=feeds,
            fetches=fetches,
            targets=[self.handles.operation(target) for target in targets],
            signatures={key: Signature(found(inputs), found(outputs)) for key, inputs, outputs in signatures} or None,
            metadata=dict(metadata),
        )
        return _for_java(model.program)

    def _on_optimize(self, graph: int, feeds: list[str], fetches: list[str], config: bytes) -> int:
        return self.handles.give(optimize(self.handles.graph(graph), feeds=feeds, fetches=fetches, config=config))

    def _on_transform(self, graph: int, pipeline: str, feeds: list[str], fetches: list[str]) -> int:
        source = self.handles.graph(graph)
        return self.handles.give(transform(source, pipeline, feeds=feeds or None, fetches=fetches or None))

    def _builder(self, callback: int) -> Callable[..., list[Output]]:
        def build(subgraph: Graph, inputs: list[Output]) -> list[Output]:
            request = [callback, self.handles.give(subgraph), self.handles.give_outputs(inputs)]
            outputs = messages.decode(self._call_java(messages.encode(request)))
            if outputs is None:
                raise _JavaCallbackError
            return self.handles.outputs(outputs)

        return build

    def _on_compile_run(
        self,
        graph: int,
        feeds: list[str | Reference],
        fetches: list[str | Reference],
        targets: list[str | Reference],
        check_numerics: int,
        initialized: list[str],
        held_weights: list[str],
    ) -> list[Any]:
        handles = self.handles
        fed, fetched = ([x if isinstance(x, str) else handles.output(x) for x in group] for group in (feeds, fetches))
        effects = [target if isinstance(target, str) else handles.operation(target) for target in targets]
        initializers = Initializers(handles.graph(graph))
        program = run_program(initializers, set(initialized), fed, fetched, effects, bool(check_numerics))
        return _for_java(program, held_weights)

    def _saved_state(self, graph: int, variables: list[Reference] | None) -> SavedState:
        return SavedState(self.handles.graph(graph), None if variables is None else self.handles.outputs(variables))

    def _on_before_saving(self, graph: int, variables: list[Reference] | None, initialized: list[str]) -> list[Any]:
        owners = self._saved_state(graph, variables).owners()
        return _for_java(initializing(Initializers(self.handles.graph(graph)).needed(owners, set(initialized))))

    def _on_save(
        self, graph: int, variables: list[Reference] | None, prefix: str, cells: list[tuple[str, Array]]
    ) -> None:
        self._saved_state(graph, variables).write(prefix, dict(cells))

    def _on_restore(
        self, graph: int, variables: list[Reference] | None, prefix: str, initialized: list[str]
    ) -> list[Any]:
        initializers = Initializers(self.handles.graph(graph))
        restored = self._saved_state(graph, variables).read(prefix, initializers)
        program = initializing(initializers.needed(restored.owners(), set(initialized)))
        return [
            _for_java(program),
            list(restored.values.items()),
            None if restored.kept is None else list(restored.kept),
        ]


def _for_java(program: Program, held_weights: Sequence[str] = ()) -> list[Any]:
    """The program's file, and the executors that its fused nodes may use."""
    return [b"".join(writer.write(program, set(held_weights))), sorted(executors_fused_here(program))]
