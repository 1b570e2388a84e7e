"""Removes nodes that only hand a value on, and control edges that order nothing."""

from jgraph.control_flow.tf1.scopes import MERGE, SWITCH
from jgraph.graph import Operation
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.knowledge import may_be_reference
from jgraph.rewrite.plans import RESULTS
from jgraph.rewrite.registry import register

# These run although an input is dead, so moving their edges changes which branches they wait for.
_LENIENT = MERGE | {"ControlTrigger"}
_SEARCHED_INPUTS = 16


@register("dependency_optimization")
def simplify_dependencies(editor: Editor) -> None:
    for op in editor.nodes():
        if op in editor and op.control_inputs and op.type not in _LENIENT:
            _drop_idle_controls(editor, op)
        if editor._is_replaceable(op):
            if op.type in ("Identity", "Snapshot"):
                editor._bypass(op)
            elif op.type == "IdentityN":
                split_identities(editor, op)
            if not editor.is_kept(op) and editor._followers[op] and not editor._reads[op]:
                _dissolve(editor, op)
        editor._collect()


def _drop_idle_controls(editor: Editor, op: Operation) -> None:
    """An edge is idle if no effect lies behind it, or if an input or its inputs already wait for the same."""
    # TensorFlow skips the results of a function that nothing reads, so they cannot stand for its effects.
    sources = {x.op for x in op.inputs if x not in editor._fed and op.type != RESULTS}
    implied = set(sources)
    for source in (*sources, *op.control_inputs):
        if source.type not in _LENIENT and len(source.inputs) + len(source.control_inputs) <= _SEARCHED_INPUTS:
            implied.update(source.dependencies(editor._fed))
    needed = [c for c in op.control_inputs if c not in implied and editor._follows_effects(c)]
    if len(needed) < len(op.control_inputs):
        editor.change(op, controls=needed)


def split_identities(editor: Editor, op: Operation) -> None:
    """Let each user of an IdentityN read the input itself, and wait for the effects behind the others."""
    if any(map(may_be_reference, op.inputs)) or not editor._reads[op]:
        return
    controls = [*op.control_inputs, *editor._awaiting_all(op.inputs, op)]
    if len(controls) > 1:
        controls = [editor.add("NoOp", [], {}, name=f"{op.name}/done", near=op, controls=controls)]
    values = {}
    for y in dict.fromkeys(user.inputs[slot] for user, slot in editor._reads[op]):
        values[y] = x = op.inputs[y.index]
        if controls and controls != [x.op]:
            name = f"{op.name}/{y.index}"
            values[y] = editor.add("Identity", [x], {"T": y.dtype}, name=name, near=op, controls=controls).output_at(0)
    editor._redirect(op, values)


def _dissolve(editor: Editor, op: Operation) -> None:
    """A pure node that is only waited for need not run: its followers can wait for the effects behind it."""
    if any(x.op.type in SWITCH for x in op.inputs):
        return
    if op.type != "NoOp":
        editor.replace(op, "NoOp", [], {})
    controls, followers = list(op.control_inputs), editor._followers[op]
    saves_edges = len(controls) * len(followers) <= len(controls) + len(followers)
    is_small = len(controls) <= _SEARCHED_INPUTS  # A chain of NoOps would otherwise hand on ever more edges.
    if saves_edges and is_small and all(follower.type not in _LENIENT for follower in followers):
        editor.redirect_controls(op, controls)
