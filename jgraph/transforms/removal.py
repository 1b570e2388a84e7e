"""Takes out nodes of given types, so that their users read their first inputs."""

from collections.abc import Container

from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.knowledge import is_reference_output
from jgraph.rewrite.registry import register
from jgraph.transforms.node_attrs import known_dtype
from jgraph.transforms.reach import everywhere, written_nodes


@register("remove_nodes")
def remove_nodes(editor: Editor, *, op: list[str], max_inputs: int = 1) -> None:
    if structural := sorted(FRAME_OPS.intersection(op)):
        raise InvalidArgumentError(f"Loops and conds cannot run without their {structural[0]} nodes. Leave it out.")
    if max_inputs < 1:
        raise InvalidArgumentError(f"max_inputs must be at least 1, but is {max_inputs}.")

    def remove(target: Editor) -> None:
        variables = _possible_variables(target)
        for node in written_nodes(target, *op):
            if 1 <= len(node.inputs) <= max_inputs and not target.is_kept(node) and not target._guards_gradient(node):
                _remove(target, node, variables)

    everywhere(editor, remove)


def _possible_variables(editor: Editor) -> set[Operation]:
    """The nodes that may give a TF1 variable. An unknown op does so only by making one or handing one on."""
    found: set[Operation] = set()
    for op in editor.nodes():
        hands_on = not op.inputs or any(x.op in found for x in op.inputs)
        if is_reference_output(op.output_at(0)) if op.definition else hands_on:
            found.add(op)
    return found


def _remove(editor: Editor, op: Operation, variables: Container[Operation]) -> None:
    x, result = op.inputs[0], op.output_at(0)
    if any(user.inputs[slot] is not result for user, slot in editor._reads[op]) or is_reference_output(result):
        return
    given, taken = known_dtype(x), known_dtype(result)
    if given and taken and given is not taken:
        return
    if (dtype := given or taken) and op.type != "Identity":
        editor.replace(op, "Identity", [x], {"T": dtype})
    if x.op.definition:
        editor._bypass(op)
    elif x.op not in variables and not op.control_inputs:
        editor.redirect_controls(op, [source.op for source in op.inputs])
        editor.redirect(result, x)
