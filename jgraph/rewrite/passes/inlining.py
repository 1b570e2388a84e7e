"""Replaces calls by the nodes of their functions."""

from collections.abc import Sequence

from jgraph.control_flow.op_types import CALL_OPS, called_by_type
from jgraph.control_flow.planning import function_plan
from jgraph.errors import Error
from jgraph.graph import ARGUMENT, Function, Operation, Output
from jgraph.graph.copying import NodeMap
from jgraph.rewrite.callees import extent, is_rewritable
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import aliases_reference, is_reference_output
from jgraph.rewrite.registry import register

_MOST_NODES = 1_000_000  # Functions that each call the next twice would expand to more than memory holds.


@register("function_optimization")
def inline_calls(editor: Editor) -> None:
    pending = editor.nodes()[::-1]
    while pending:
        op = pending.pop()
        function = op.stored_attrs.get("f") if op.type in CALL_OPS else called_by_type(op)
        if isinstance(function, Function):
            pending += inline(editor, op, function, op.inputs)[::-1]


def inline(editor: Editor, op: Operation, function: Function, arguments: Sequence[Output]) -> list[Operation]:
    """Put the function's nodes in place of the op, and return them; or none if that cannot be done.

    They are named as the compiler names them, so variables and random streams inside stay the same.
    """
    if not _can_inline(editor, op, function, arguments):
        return []
    steps, prefix = function_plan(function), f"{op.name}/" if function.scoped else ""
    before = [*op.control_inputs, *editor.controls_for(op.inputs, op)]
    if len(before) > 1:
        before = [editor.add("NoOp", [], {}, name=f"{op.name}/start", near=op, controls=before)]
    tensors = dict(zip(steps.inputs, arguments, strict=True))
    copies = NodeMap(tensors)
    for inner in steps.ops:
        if inner.type != ARGUMENT:
            controls = copies.copied(inner.control_inputs)
            # In a TF1 frame, a node runs only in the branch and in the iterations that its edges tie it to.
            is_first = all(x in tensors for x in inner.inputs)
            # What a node sees of a TF1 variable depends on the assignments that it follows.
            reads_variable = any(x in tensors and aliases_reference(tensors[x]) for x in inner.inputs)
            if (editor.graph.has_frames and is_first) or reads_variable or inner.has_effects() or called_by_type(inner):
                controls += before
            inputs = copies.outputs(inner.inputs)
            copies.ops[inner] = editor.graph.add_copy(inner, prefix + inner.name, inputs, controls, op)
    editor.change(op, inputs=[], controls=[*before, *copies.copied(steps.targets)])
    editor.forward(op, *copies.outputs(steps.outputs))
    return list(copies.ops.values())


def _can_inline(editor: Editor, op: Operation, function: Function, arguments: Sequence[Output]) -> bool:
    size = extent(function)
    if size is None or size.nodes + len(editor.graph.by_name) > _MOST_NODES or not is_rewritable(function):
        return False
    if op not in editor or editor.values.guards_gradient(op) or any(map(is_reference_output, arguments)):
        return False
    try:
        given, taken = ([x.dtype for x in side] for side in (arguments, function.code.inputs))
        return given == taken and op.output_dtypes() == [x.dtype for x in function.code.outputs]
    except Error:
        return False
