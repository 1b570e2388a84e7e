"""Removes nodes that only pass a value through, and control edges that order nothing."""

from jgraph.control_flow.tf1.scopes import MERGE, SWITCH
from jgraph.graph import Operation
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import may_be_reference
from jgraph.rewrite.function_editor import RESULTS
from jgraph.rewrite.registry import register

# In a TF1 cond these run even if an input's branch is not taken, so their edges cannot be moved or inferred.
_RUNS_ON_DEAD_INPUTS = MERGE | {"ControlTrigger"}
_SEARCHED_INPUTS = 16


@register("dependency_optimization")
def simplify_dependencies(editor: Editor) -> None:
    for op in editor.nodes():
        if op in editor and op.control_inputs and op.type not in _RUNS_ON_DEAD_INPUTS:
            _drop_redundant_controls(editor, op)
        if editor.is_replaceable(op):
            if op.type in ("Identity", "Snapshot"):
                editor.bypass(op)
            elif op.type == "IdentityN":
                split_identities(editor, op)
            if not editor.is_kept(op) and editor.graph.followers(op) and not editor.graph.reads(op):
                _skip_control_only_node(editor, op)
        editor.graph.remove_unused()


def _drop_redundant_controls(editor: Editor, op: Operation) -> None:
    """An edge is redundant if no effect lies behind it, or if an input or its inputs already wait for the same."""
    # TensorFlow skips the results of a function that nothing reads, so they cannot stand for its effects.
    sources = {x.op for x in op.inputs if x not in editor.values.fed and op.type != RESULTS}
    implied = set(sources)
    for source in (*sources, *op.control_inputs):
        is_small = len(source.inputs) + len(source.control_inputs) <= _SEARCHED_INPUTS
        if is_small and source.type not in _RUNS_ON_DEAD_INPUTS:
            implied.update(source.dependencies(editor.values.fed))
    needed = [c for c in op.control_inputs if c not in implied and editor.effects.follows_effects(c)]
    if len(needed) < len(op.control_inputs):
        editor.change(op, controls=needed)


def split_identities(editor: Editor, op: Operation) -> None:
    """Let each user of an IdentityN read the input itself, and wait for the effects behind the others."""
    if any(map(may_be_reference, op.inputs)) or not editor.graph.reads(op):
        return
    controls = [*op.control_inputs, *editor.controls_for(op.inputs, op)]
    if len(controls) > 1:
        controls = [editor.add("NoOp", [], {}, name=f"{op.name}/done", near=op, controls=controls)]
    values = {}
    for y in editor.graph.used_outputs(op):
        values[y] = x = op.inputs[y.index]
        if controls and controls != [x.op]:
            name = f"{op.name}/{y.index}"
            values[y] = editor.add("Identity", [x], {"T": y.dtype}, name=name, near=op, controls=controls).output_at(0)
    editor.graph.redirect_outputs(op, values)


def _skip_control_only_node(editor: Editor, op: Operation) -> None:
    """A pure node that is only waited for need not run: its followers can wait for the effects behind it."""
    if any(x.op.type in SWITCH for x in op.inputs):
        return
    if op.type != "NoOp":
        editor.replace(op, "NoOp", [], {})
    controls, followers = list(op.control_inputs), editor.graph.followers(op)
    saves_edges = len(controls) * len(followers) <= len(controls) + len(followers)
    is_small = len(controls) <= _SEARCHED_INPUTS  # A chain of NoOps would otherwise accumulate ever more edges.
    if saves_edges and is_small and all(follower.type not in _RUNS_ON_DEAD_INPUTS for follower in followers):
        editor.redirect_controls(op, controls)
