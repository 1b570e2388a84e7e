"""Takes out nodes of given types, so that their users read their first inputs."""

from collections.abc import Container

from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation
from jgraph.rewrite import Editor, register
from jgraph.rewrite.effect_analysis import is_reference_output
from jgraph.rewrite.functions import in_functions_too, ordinary_nodes
from jgraph.transforms.node_attrs import known_dtype


@register("remove_nodes")
@in_functions_too
def remove_nodes(editor: Editor, *, op: list[str], max_inputs: int = 1) -> None:
    if structural := sorted(FRAME_OPS.intersection(op)):
        raise InvalidArgumentError(f"Loops and conds cannot run without their {structural[0]} nodes. Leave it out.")
    if max_inputs < 1:
        raise InvalidArgumentError(f"max_inputs must be at least 1, but is {max_inputs}.")

    variables = _possible_variables(editor)
    for node in ordinary_nodes(editor, *op):
        if 1 <= len(node.inputs) <= max_inputs and not editor.is_kept(node) and not editor.values.guards_gradient(node):
            _remove(editor, node, variables)


def _possible_variables(editor: Editor) -> set[Operation]:
    """The nodes that may give a TF1 variable. An unknown op does so only by making one or passing one on."""
    found: set[Operation] = set()
    for op in editor.nodes():
        may_give_one = not op.inputs or any(x.op in found for x in op.inputs)
        if is_reference_output(op.output_at(0)) if op.definition else may_give_one:
            found.add(op)
    return found


def _remove(editor: Editor, op: Operation, variables: Container[Operation]) -> None:
    x, result = op.inputs[0], op.output_at(0)
    if any(y is not result for y in editor.graph.used_outputs(op)) or is_reference_output(result):
        return
    given, taken = known_dtype(x), known_dtype(result)
    if given and taken and given is not taken:
        return
    if (dtype := given or taken) and op.type != "Identity":
        editor.replace(op, "Identity", [x], {"T": dtype})
    if x.op.definition:
        editor.bypass(op)
    elif x.op not in variables and not op.control_inputs:
        editor.redirect_controls(op, [source.op for source in op.inputs])
        editor.redirect(result, x)
