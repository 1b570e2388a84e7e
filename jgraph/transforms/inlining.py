"""Puts the nodes of functions in place of the calls to them."""

from jgraph.rewrite import Editor, register
from jgraph.rewrite.functions import in_functions_too
from jgraph.rewrite.passes.dependencies import split_identities
from jgraph.rewrite.passes.inlining import inline_calls


@register("inline_partitionedcall")
@in_functions_too
def inline_partitionedcall(editor: Editor) -> None:
    types = {op: op.type for op in editor.nodes()}
    inline_calls(editor)
    for op in editor.nodes():
        if op not in editor or types.get(op) == op.type:
            continue
        # The reads of variables in a frozen function are now constants, so nothing need wait for them.
        controls = [control for control in op.control_inputs if editor.effects.follows_effects(control)]
        if len(controls) < len(op.control_inputs):
            editor.change(op, controls=controls)
        if op.type == "IdentityN" and editor.is_replaceable(op):
            split_identities(editor, op)
