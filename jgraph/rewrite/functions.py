"""Takes a rewrite into the functions that loops, branches and calls run, with what is known of their arguments."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec

from jgraph.control_flow.op_types import CALL_OPS, FUNCTION_CALLERS, WHILE_OPS, loop_invariants
from jgraph.errors import Error
from jgraph.graph import ARGUMENT, Function, Operation
from jgraph.program import Value
from jgraph.program.contents import key_of
from jgraph.rewrite.callees import is_rewritable
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import may_be_reference
from jgraph.rewrite.function_editor import RESULTS, FunctionEditor

_Options = ParamSpec("_Options")


def runs_rewritable_functions(editor: Editor, op: Operation) -> bool:
    """A function that is handed a TF1 variable reads it wherever it uses it, so nothing in it may move."""
    return (
        op in editor
        and editor.values.is_understood(op)
        and not any(map(may_be_reference, op.inputs))
        and all(map(is_rewritable, op.functions()))
    )


def known_arguments(editor: Editor, op: Operation) -> list[Value]:
    """What is known of the arguments of the node's functions, whenever they run."""
    values = [Value(value.type, value.constant) for value in editor.values.as_operands(op.inputs)]
    if op.type not in WHILE_OPS:
        return values if op.type in CALL_OPS else values[1:]
    invariants = loop_invariants(op.get_attr("body"))
    return [x if k in invariants else Value(editor.values.known(op.output_at(k)).type) for k, x in enumerate(values)]


def with_functions(op: Operation, change: Callable[[Function], Function]) -> dict[str, Any]:
    """The node's attributes, with each function changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Function) else value

    assert op.definition is not None
    return {name: changed(value) if name in op.definition.attrs else value for name, value in op.stored_attrs.items()}


class FunctionRewriter:
    """Applies a rewrite to each function once for each way in which it is called."""

    def __init__(self, rewrite: Callable[[Editor], None]) -> None:
        self._rewrite = rewrite
        self._done: dict[tuple[Function, Hashable], Function] = {}

    def __call__(self, editor: Editor) -> None:
        for op in editor.nodes(*FUNCTION_CALLERS):
            if not runs_rewritable_functions(editor, op):
                continue
            try:
                arguments = known_arguments(editor, op)
            except Error:
                continue  # An input's type is unknown.
            rewritten = {function: self._rewritten(function, arguments) for function in op.functions()}
            if any(old is not new for old, new in rewritten.items()):
                editor.change(op, attrs=with_functions(op, rewritten.__getitem__))

    def _rewritten(self, function: Function, arguments: list[Value]) -> Function:
        key = tuple((value.type, key_of(value.constant)) for value in arguments)
        if (function, key) not in self._done:
            body = FunctionEditor(function, arguments)
            self._rewrite(body)
            result = body.to_function() if body.graph.edit_count else function
            self._done[function, key] = self._done[result, key] = result
        return self._done[function, key]


def in_functions_too(
    rewrite: Callable[Concatenate[Editor, _Options], None],
) -> Callable[Concatenate[Editor, _Options], None]:
    """A decorator that applies a rewrite to the functions that a graph runs, and then to the graph.

    Functions come first, since the rewrite may leave the nodes that run them in a form that is not understood.
    """

    @functools.wraps(rewrite)
    def rewrite_all(editor: Editor, /, *args: _Options.args, **options: _Options.kwargs) -> None:
        def run(target: Editor) -> None:
            rewrite_functions(target)
            rewrite(target, *args, **options)

        rewrite_functions = FunctionRewriter(run)
        run(editor)

    return rewrite_all


def ordinary_nodes(editor: Editor, *op_types: str) -> list[Operation]:
    """As `Editor.nodes`, without the nodes that stand for a function's arguments and results."""
    return [op for op in editor.nodes(*op_types) if op.type not in (ARGUMENT, RESULTS)]
