"""Rewrites the functions that loops, branches and calls run, knowing what each node passes to them."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from jgraph.control_flow.op_types import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS, loop_invariants
from jgraph.errors import Error
from jgraph.graph import Function, Operation
from jgraph.program import Value
from jgraph.program.contents import key_of
from jgraph.rewrite.callees import is_rewritable
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.knowledge import may_be_reference
from jgraph.rewrite.plans import opened

RUNNERS = (*WHILE_OPS, *IF_OPS, *CASE_OPS, *CALL_OPS)


def runs_rewritable_functions(editor: Editor, op: Operation) -> bool:
    """A function that is handed a TF1 variable reads it wherever it uses it, so nothing in it may move."""
    return (
        op in editor
        and editor._is_understood(op)
        and not any(map(may_be_reference, op.inputs))
        and all(map(is_rewritable, op.functions()))
    )


def passed(editor: Editor, op: Operation) -> list[Value]:
    """What is known of the arguments of the node's functions, whenever they run."""
    values = [Value(value.type, value.constant) for value in editor._operands(op)]
    if op.type not in WHILE_OPS:
        return values if op.type in CALL_OPS else values[1:]
    invariants = loop_invariants(op.get_attr("body"))
    return [x if k in invariants else Value(editor._known(op.output_at(k)).type) for k, x in enumerate(values)]


def with_functions(op: Operation, change: Callable[[Function], Function]) -> dict[str, Any]:
    """The node's attributes, with each function changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Function) else value

    assert op.definition is not None
    return {name: changed(value) if name in op.definition.attrs else value for name, value in op.stored_attrs.items()}


class Bodies:
    """Applies a rewrite to each function once for each way in which it is called."""

    def __init__(self, rewrite: Callable[[Editor], None]) -> None:
        self._rewrite = rewrite
        self._done: dict[tuple[Function, Hashable], Function] = {}

    def __call__(self, editor: Editor) -> None:
        for op in editor.nodes(*RUNNERS):
            if runs_rewritable_functions(editor, op) and (attrs := self._attrs(editor, op)):
                editor.change(op, attrs=attrs)

    def _attrs(self, editor: Editor, op: Operation) -> Mapping[str, Any] | None:
        try:
            inputs = passed(editor, op)
        except Error:
            return None  # An input's type is unknown.
        rewritten = {function: self._rewritten(editor, function, inputs) for function in op.functions()}
        return with_functions(op, rewritten.__getitem__) if any(a is not b for a, b in rewritten.items()) else None

    def _rewritten(self, editor: Editor, function: Function, inputs: list[Value]) -> Function:
        key = tuple((value.type, key_of(value.constant)) for value in inputs)
        if (function, key) not in self._done:
            body = opened(function, inputs, keeps_gradients=editor._keeps_gradients)
            self._rewrite(body)
            result = body.function(function) if body._edits else function
            self._done[function, key] = self._done[result, key] = result
        return self._done[function, key]
