"""Cancels transposes: against each other, across element-wise ops, and into matrix products."""

from collections.abc import Sequence

import numpy as np

from jgraph.graph import Operation, Output, Trait
from jgraph.program import dtypes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.patterns import Match, Pattern
from jgraph.rewrite.registry import register


def _permutation(editor: Editor, op: Operation) -> list[int] | None:
    """The permutation of a Transpose, if the node is one and that is known."""
    array = editor.value(op.inputs[1]) if op.type == "Transpose" and editor.is_replaceable(op) else None
    return None if array is None else [int(axis) % array.size for axis in array]


def _compose(editor: Editor, match: Match) -> None:
    op, x = match.op, match.op.inputs[0]
    order = _permutation(editor, op)
    if order is None:
        return
    inner = _permutation(editor, x.op)
    if inner is not None:
        order, x = [inner[axis] for axis in order], x.op.inputs[0]
    if order == sorted(order) and (inner is not None or editor.shape(x) is not None):
        editor.forward(op, x)
    elif inner is not None:
        permutation = editor.constant(np.array(order, np.int32), name=f"{op.name}/perm", near=op)
        editor.replace(op, "Transpose", [x, permutation], {"T": match.output.dtype, "Tperm": dtypes.int32})


def _cancel_across(editor: Editor, match: Match) -> None:
    """Drops a transpose of element-wise work whose every operand is a constant or is transposed the other way."""
    op, order = match.op, _permutation(editor, match.op)
    region = order and _elementwise_tree(editor, op.inputs[0].op, order)
    if not (order and region):
        return
    moved: dict[Output, Output] = {}
    controls = []
    for node in reversed(region):
        for x in node.inputs:
            if x not in moved:
                moved[x] = _transposed(editor, x, order, node)
                if editor.value(x) is not None:
                    controls += editor.controls_for([x], node)
                else:  # It is a Transpose, which is dropped.
                    controls += [*x.op.control_inputs, *editor.controls_for(x.op.inputs[1:], x.op)]
        attrs = {name: value for name, value in node.stored_attrs.items() if name != "_output_shapes"}
        inputs, name = [moved[x] for x in node.inputs], f"{node.name}/untransposed"
        copy = editor.add(node.type, inputs, attrs, name=name, near=node, controls=node.control_inputs)
        moved[node.output_at(0)] = copy.output_at(0)
    result = moved[op.inputs[0]]
    editor.change(op, inputs=[result, op.inputs[1]], controls=[*op.control_inputs, *controls])
    editor.forward(op, result)


def _elementwise_tree(editor: Editor, root: Operation, order: Sequence[int]) -> list[Operation] | None:
    """The element-wise nodes between `root` and the inverse transposes, each before those that it reads."""
    inverse = [order.index(axis) for axis in range(len(order))]
    region, pending, cancelled = [], [root], False
    while pending:
        node = pending.pop()
        if not node.has_trait(Trait.ELEMENTWISE) or not editor.is_used_once(node) or not editor.is_replaceable(node):
            return None
        region.append(node)
        for x in node.inputs:
            array = editor.value(x)
            if array is not None:
                if array.ndim > len(order) or (array.ndim and not editor.is_used_once(x.op)):
                    return None
            elif _permutation(editor, x.op) == inverse:
                cancelled = True
            else:
                pending.append(x.op)
    return region if cancelled else None


def _transposed(editor: Editor, x: Output, order: Sequence[int], near: Operation) -> Output:
    array = editor.value(x)
    if array is None:
        return x.op.inputs[0]
    if array.ndim == 0:
        return x
    array = array.reshape((1,) * (len(order) - array.ndim) + array.shape).transpose(order)
    return editor.constant(np.ascontiguousarray(array), name=f"{x.op.name}/transposed", near=near)


def _into_product(editor: Editor, match: Match) -> None:
    op = match.op
    inputs, attrs = list(op.inputs), dict(op.stored_attrs)
    for side, flag in enumerate(("transpose_a", "transpose_b")):
        if _permutation(editor, inputs[side].op) == [1, 0]:
            inputs[side], attrs[flag] = inputs[side].op.inputs[0], not op.get_attr(flag)
    if inputs != list(op.inputs):
        editor.replace(op, "MatMul", inputs, attrs)


@register("layout_optimizer")
def cancel_transposes(editor: Editor) -> None:
    editor.rewrite(
        (Pattern("Transpose"), _compose), (Pattern("Transpose"), _cancel_across), (Pattern("MatMul"), _into_product)
    )
