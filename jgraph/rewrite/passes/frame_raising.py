"""Turns TF1's loops and conds into While and If nodes, whose bodies the other passes can see into."""

from jgraph.control_flow.tf1.raising import Raiser
from jgraph.control_flow.tf1.scopes import FRAME_OPS, SWITCH, Scopes
from jgraph.errors import Error
from jgraph.graph import BaseGraph, Operation, Output, reachable
from jgraph.graph.copying import NodeMap, argument_for
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import is_reference_output

# A While or an If has all of its effects, whichever of its results a run needs. So frames are raised only if their
# effects are of these types, which leave nothing for a later run to see.
_HARMLESS = ("TensorArray", "Stack", "ReadVariableOp", "ResourceGather", "LookupTableFind", "Assert", "CheckNumerics")


def raise_frames(editor: Editor) -> None:
    """Leaves the graph as it is unless all of its control flow can be raised."""
    if not editor.graph.has_frames or _feeds_follow_frames(editor):
        return
    roots, raised = [op for op in editor.nodes() if editor.is_kept(op)], editor.graph.graph_class()
    try:
        scopes = Scopes(roots, editor.values.fed)
        if not _can_raise(scopes, roots):
            return
        arguments = {x: argument_for(x, raised) for x in editor.values.fed if x.op.definition or editor.users(x)}
        raiser = Raiser(scopes, raised, arguments)
        raiser.run(editor.fetches)
    except Error:
        return
    outside = [op for op in scopes.ops if not scopes.of[op] and op.type not in SWITCH]
    originals = {raiser.top.nodes[op][0]: op for op in outside}
    _adopt_nodes(editor, raised, originals, {argument: x for x, argument in arguments.items()}, roots[0])


def _feeds_follow_frames(editor: Editor) -> bool:
    """Raising cuts the graph at its feeds, so it could join the conds before and after one into a cycle."""
    return any(op.type in FRAME_OPS for op in reachable((x.op for x in editor.values.fed), Operation.dependencies))


def _can_raise(scopes: Scopes, roots: list[Operation]) -> bool:
    if any(scopes.of[op] or op.type in SWITCH for op in roots):
        return False
    inside = [op for op in scopes.ops if scopes.of[op] or op.type in FRAME_OPS]
    return not any(
        op.definition is None  # A function can hold neither an unknown op nor a TF1 variable.
        or any(is_reference_output(x) for x in (*op.inputs, op.output_at(0)))
        or (op.has_effects() and not op.type.startswith(_HARMLESS))
        for op in inside
    )


def _adopt_nodes(
    editor: Editor, raised: BaseGraph, originals: dict[Operation, Operation], fed: dict[Output, Output], near: Operation
) -> None:
    """Make the editor's nodes those of `raised`. The ones that were outside any frame stay themselves."""
    adopted = NodeMap(fed)
    for op in raised.operations():
        if op.output_at(0) in fed:
            continue
        inputs, controls = adopted.outputs(op.inputs), adopted.copied(op.control_inputs)
        if op not in originals:
            adopted.ops[op] = editor.graph.add_copy(op, op.name, inputs, controls, near)
            continue
        original = adopted.ops[op] = originals[op]
        if original.type in FRAME_OPS:
            editor.change(original, op_type=op.type, attrs=op.stored_attrs)
        editor.change(original, inputs=inputs, controls=controls)
    editor.graph.set_order(list(adopted.ops.values()))
    editor.prune()
    editor.graph.has_frames = False
    editor.invalidate_analyses()
