"""Replaces nodes whose values never change by constants."""

from collections.abc import Sequence

from jgraph.errors import Error
from jgraph.graph import Operation
from jgraph.program import Array, Value, tracing
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.registry import register
from jgraph.rewrite.value_analysis import evaluate

GROWTH = 16 * 1024


@register("constant_folding")
def fold_constants(editor: Editor, *, max_growth: int = GROWTH) -> None:
    """No fold makes the graph's constants more than `max_growth` bytes larger."""
    for op in editor.nodes():
        if not (op.inputs and _is_candidate(editor, op)) or any(editor.value(x) is None for x in op.inputs):
            continue
        allowed = max_growth + _freed_bytes(editor, op)
        results: Sequence[Value] | None = [editor.values.known(x) for x in op.outputs]
        if _arrays(results) is None:
            try:
                results = evaluate(
                    op, editor.values.as_operands(op.inputs), tracing.Trace(op.origin(), True, foldable=allowed)
                )
            except Error:
                continue  # It fails when it runs, which it may never do.
        if (arrays := _arrays(results)) and sum(map(_bytes, arrays)) <= allowed:
            _fold(editor, op, arrays)


@register("shape_optimization")
def fold_shapes(editor: Editor) -> None:
    """Folds the sizes, and what follows from them, that are known though the tensors are not."""
    for op in editor.nodes():
        if not _is_candidate(editor, op) or all(editor.value(x) is not None for x in op.inputs):
            continue
        if (arrays := _arrays([editor.values.known(x) for x in op.outputs])) and sum(map(_bytes, arrays)) <= GROWTH:
            _fold(editor, op, arrays)


def _is_candidate(editor: Editor, op: Operation) -> bool:
    if op.type == "Const" or not editor.is_replaceable(op):
        return False
    # Folding an Identity would only copy its constant, and would hide that a loop returns an argument unchanged.
    if op.type == "Identity":
        return op.inputs[0].op.type == "Const" and editor.is_used_once(op.inputs[0].op)
    return len(op.outputs) == 1 or not editor.is_kept(op)


def _arrays(values: Sequence[Value] | None) -> list[Array] | None:
    arrays = [value.constant for value in values or () if value.constant is not None]
    return arrays if values and len(arrays) == len(values) else None


def _bytes(array: Array) -> int:
    return sum(map(len, array.flat)) + array.size if array.dtype.hasobject else array.nbytes


def _freed_bytes(editor: Editor, op: Operation) -> int:
    private = (x for x in op.inputs if x.op.type == "Const" and editor.is_used_once(x.op))
    return sum(_bytes(x.op.get_attr("value")) for x in private)


def _fold(editor: Editor, op: Operation, arrays: Sequence[Array]) -> None:
    if len(arrays) == 1:
        editor.replace(op, "Const", [], {"dtype": op.output_dtypes()[0], "value": arrays[0]})
    else:
        controls = [*op.control_inputs, *editor.controls_for_dropped_inputs(op, [])]
        constants = {}
        for x in editor.graph.used_outputs(op):
            attrs = {"dtype": x.dtype, "value": arrays[x.index]}
            constant = editor.add("Const", [], attrs, name=f"{op.name}/{x.index}", near=op, controls=controls)
            constants[x] = constant.output_at(0)
        editor.graph.redirect_outputs(op, constants)
    editor.graph.remove_unused()
