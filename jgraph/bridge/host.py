"""Answers the calls of Java's Graph, Operation and Session. It knows nothing of how the bytes travel."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any

from jgraph.bridge import messages
from jgraph.bridge.handles import Handles
from jgraph.compiler.state import Initializers
from jgraph.errors import CancelledError, Error, InternalError, InvalidArgumentError, ResourceExhaustedError
from jgraph.graph.attrs import ShapeAttr
from jgraph.graph.building import add_op
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Output
from jgraph.program import dtypes, encoding, shapes, writer
from jgraph.runtime.session import run_program

Reference = Sequence[int]
_OK, _JAVA_FAILED, _OUT_OF_RANGE = 0, -1, 11

_ATTRIBUTE_KINDS: dict[str, Callable[[Any], Any]] = {
    "string": bytes,
    "int": int,
    "float": float,
    "bool": bool,
    "type": dtypes.from_code,
    "shape": lambda sizes: ShapeAttr(shapes.as_shape(sizes)),
    "tensor": lambda parts: encoding.decode(memoryview(parts[2]), dtypes.from_code(parts[0]), tuple(parts[1])),
}


class _JavaCallbackError(Exception):
    """Java's own code threw. Java keeps the exception, to throw again once Python has undone its changes."""


class _TooLargeError(Error):
    code = _OUT_OF_RANGE


class Host:
    """A request is [method, released handles, arguments...], and a reply is [status, result or message]."""

    def __init__(self, call_java: Callable[[bytes], bytes]) -> None:
        self.handles = Handles()
        self._call_java = call_java

    def call(self, request: bytes) -> bytes:
        method, released, *arguments = messages.decode(request)
        try:
            return messages.encode([_OK, getattr(self, f"_on_{method}")(*arguments)])
        except _JavaCallbackError:
            return messages.encode([_JAVA_FAILED, None])
        except Error as error:
            return messages.encode([error.code, str(error)])
        except KeyboardInterrupt:
            return messages.encode([CancelledError.code, "Python was interrupted."])
        except Exception:
            return messages.encode([InternalError.code, traceback.format_exc()])
        finally:
            self.handles.release(released)

    def _on_new_graph(self) -> int:
        return self.handles.give(Graph())

    def _on_close(self, graph: int) -> None:
        self.handles.close(graph)

    def _on_check_open(self, graph: int) -> None:
        self.handles.graph(graph)

    def _on_find(self, graph: int, name: str) -> Reference | None:
        op = self.handles.graph(graph).operation(name)
        return op and self.handles.give_operation(op)

    def _on_operations(self, graph: int) -> list[int]:
        return [op._id for op in self.handles.graph(graph).operations()]

    def _on_name(self, op: Reference) -> str:
        return self.handles.operation(op).name

    def _on_type(self, op: Reference) -> str:
        return self.handles.operation(op).type

    def _on_output_count(self, op: Reference) -> int:
        return len(self.handles.operation(op).outputs)

    def _on_list_length(self, reference: Reference, name: str, is_input: int) -> int:
        op = self.handles.operation(reference)
        definition = op._definition
        for arg in () if definition is None else definition.inputs if is_input else definition.outputs:
            if definition and arg.name == name:
                return definition.length(arg, op._attrs)
        raise InvalidArgumentError(f"{op._origin()} has no {'input' if is_input else 'output'} named {name!r}.")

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

    def _on_import_graph_def(self, graph: int, data: bytes, prefix: str) -> None:
        self.handles.graph(graph).import_graph_def(data, prefix)

    def _on_to_graph_def(self, graph: int) -> bytes:
        try:
            return self.handles.graph(graph).to_graph_def()
        except ResourceExhaustedError as error:
            raise _TooLargeError(str(error)) from None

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
        return self.handles.give_outputs(
            self.handles.graph(graph).while_loop(variables, lambda *a: test(*a)[0], step, name)
        )

    def _builder(self, callback: int) -> Callable[[Graph, list[Output]], list[Output]]:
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
    ) -> bytes:
        handles = self.handles
        fed, fetched = ([x if isinstance(x, str) else handles.output(x) for x in group] for group in (feeds, fetches))
        effects = [target if isinstance(target, str) else handles.operation(target) for target in targets]
        initializers = Initializers(handles.graph(graph))
        program = run_program(initializers, set(initialized), fed, fetched, effects, bool(check_numerics))
        return b"".join(writer.write(program, set(held_weights)))
