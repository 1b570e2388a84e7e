"""Prints a model as text at each stage of compiling, for `jgraph inspect --stage`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from jgraph.compiler.entries import lower_request
from jgraph.control_flow.call_graph import require_within_limits
from jgraph.control_flow.op_types import callees
from jgraph.control_flow.planning import Plan, function_plan, plan
from jgraph.errors import Error
from jgraph.graph import ARGUMENT, Function, Operation, Output, Signature, edge
from jgraph.program import Entry, Program, Subgraph, Value, dtypes, shapes
from jgraph.program.primitives.control import WHILE
from jgraph.public_graph import Graph
from jgraph.runtime import compiling

_SHOWN_ELEMENTS = 8
_SHOWN_CHARACTERS = 60


class Stage(StrEnum):
    GRAPH = "graph"  # every node, as imported
    PLAN = "plan"  # the nodes that a run needs, in order, with TF1 frames raised to loops and branches
    LOWERED = "lowered"  # their primitives, with constants folded and dead code removed
    OPTIMIZED = "optimized"  # what `jgraph compile` writes


def graph_lines(graph: Graph) -> Iterator[str]:
    ops = list(graph.operations())
    yield "graph:"
    yield from _indented(map(_node, ops))
    yield from _function_lines(ops, planned=False)


def stage_lines(graph: Graph, entries: Mapping[str, Signature], stage: Stage) -> Iterator[str]:
    """The entry points at one of the stages that follow the graph."""
    if stage is Stage.OPTIMIZED:
        yield from program_lines(compiling.compile(graph, signatures=entries).program)
        return
    requests = compiling.entry_requests(graph, None, None, (), entries)
    if stage is Stage.LOWERED:
        yield from program_lines(Program([lower_request(request) for request in requests]))
        return
    ops: list[Operation] = []
    for request in requests:
        steps = plan([edge(x) for x in request.feeds.values()], [edge(x) for _, x in request.fetches], [])
        require_within_limits(steps.ops)
        yield from _plan_lines(f"plan {request.name}", steps)
        ops += steps.ops
    yield from _function_lines(ops, planned=True)


def _function_lines(ops: Sequence[Operation], *, planned: bool) -> Iterator[str]:
    """The functions that the ops run, and those that these run in turn."""
    pending, seen = [function for op in ops for function in callees(op)], set[Function]()
    for function in pending:
        if function not in seen:
            seen.add(function)
            code = function.code
            steps = function_plan(function) if planned else Plan(list(code.graph.operations()), *code[1:])
            yield from ["", *_plan_lines(f"function {function.name}", steps)]
            pending += [callee for op in steps.ops for callee in callees(op)]


def _plan_lines(title: str, steps: Plan) -> Iterator[str]:
    yield f"{title}({', '.join(f'{_tensor(x)}: {_type(x)}' for x in steps.inputs)}):"
    yield from _indented(_node(op) for op in steps.ops if op.type != ARGUMENT)
    yield f"  return {', '.join([*map(_tensor, steps.outputs), *(f'^{op.name}' for op in steps.targets)])}".rstrip()


def _node(op: Operation) -> str:
    """Attributes that only repeat the types, or that have their default values, are left out."""
    try:
        types = ", ".join(map(_type, op.outputs))
        declared = op.definition.attrs if op.definition else {}
        attrs = {
            name: op.get_attr(name)
            for name, attr in declared.items()
            if name in op.stored_attrs
            and "type" not in attr.kind
            and "shape" not in attr.kind
            and (attr.kind == "tensor" or op.stored_attrs[name] != attr.default)
        }
    except Error:
        types, attrs = "?", {}  # Listing a graph is a way to find out what is wrong with it.
    inputs = [*map(_tensor, op.inputs), *(f"^{control.name}" for control in op.control_inputs)]
    return f"{op.name}{f': {types}' if types else ''} = {_call(op.type, inputs, attrs)}"


def _tensor(x: Output) -> str:
    return x.name.removesuffix(":0")


def _type(x: Output) -> str:
    try:
        return f"{x.dtype}{shapes.show(x.shape)}"
    except Error:
        return "?"


def program_lines(program: Program) -> Iterator[str]:
    entries = [*(("entry", x) for x in program.entries), *(("initializer", x) for x in program.initializers)]
    for position, (kind, entry) in enumerate(entries):
        yield from [""] * bool(position)
        yield from _EntryPrinter().lines(kind, entry)


class _EntryPrinter:
    """Numbers an entry point's values in the order in which they are made."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._count = 0

    def lines(self, kind: str, entry: Entry) -> Iterator[str]:
        body = entry.body
        self._names.update((x, name.removesuffix(":0")) for x, name in zip(body.parameters, entry.inputs, strict=True))
        yield f"{kind} {entry.name}({self._defined(body.parameters)}):"
        yield from _indented(self._subgraph(body))

    def _subgraph(self, subgraph: Subgraph) -> Iterator[str]:
        for step in subgraph.instructions:
            # A flag that is off is left out. A file stores flags as integers, so every zero is.
            attrs = {key: value for key, value in step.attrs.items() if not (isinstance(value, int) and value == 0)}
            call = _call(step.primitive.name, map(self._used, step.operands), attrs)
            line = f"{self._defined(step.results)} = {call}" if step.results else call
            yield f"{line}  # {step.origin.node}" if step.origin.node else line
            for position, nested in enumerate(step.subgraphs):
                title = ("condition", "body")[position] if step.primitive is WHILE else f"branch {position}"
                yield f"  {title}({self._defined(nested.parameters)}):"
                yield from _indented(_indented(self._subgraph(nested)))
        yield f"return {', '.join(map(self._used, subgraph.results))}".rstrip()

    def _defined(self, values: Sequence[Value]) -> str:
        for value in values:
            if value not in self._names:
                self._names[value] = f"%{self._count}"
                self._count += 1
        return ", ".join(f"{self._names[value]}: {value.type}" for value in values)

    def _used(self, value: Value) -> str:
        return self._names[value] if value.constant is None else _literal(value.constant)


def _call(name: str, operands: Iterable[str], attrs: Mapping[str, Any]) -> str:
    settings = (f"{key}={_literal(value)}" for key, value in attrs.items())
    return f"{name}({', '.join([*operands, *settings])})"


def _literal(value: Any) -> str:
    """A constant or an attribute. Of a large array, only the type is shown."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.ndarray) and (value.size > _SHOWN_ELEMENTS or 0 in value.shape[1:]):
        return f"<{dtypes.dtype_of(value)}{shapes.show(value.shape)}>"
    if isinstance(value, np.ndarray | tuple | list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, bytes | str):
        text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
        return json.dumps(text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS), ensure_ascii=False)
    return value.name if isinstance(value, Function) else str(value)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
