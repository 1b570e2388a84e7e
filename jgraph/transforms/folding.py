"""Transforms that fold constants and batch norms, and merge duplicate nodes."""

from jgraph.control_flow.op_types import CASE_OPS, IF_OPS, WHILE_OPS
from jgraph.rewrite import Editor, Pattern, register
from jgraph.rewrite.fixpoint import Pass, run_passes
from jgraph.rewrite.functions import in_functions_too, runs_rewritable_functions
from jgraph.rewrite.passes import batch_norms, constant_folding
from jgraph.rewrite.passes.common_subexpressions import merge_common_subexpressions
from jgraph.rewrite.passes.dead_arguments import remove_dead_branch_arguments, remove_dead_loop_variables
from jgraph.rewrite.registry import Rewrite
from jgraph.transforms.node_attrs import drop_output_shapes

_GROWTH = 10 * 2**20
_BIASES = (Pattern("BiasAdd|Add|AddV2|Sub"), batch_norms.SPELLED_OUT[1])


@register("fold_constants")
def fold_constants(editor: Editor, *, clear_output_shapes: bool = True) -> None:
    if clear_output_shapes:
        in_functions_too(drop_output_shapes)(editor)
    _run_to_fixpoint(editor, _fold_constants)


@register("fold_batch_norms")
def fold_batch_norms(editor: Editor) -> None:
    _run_to_fixpoint(editor, lambda target: target.rewrite(batch_norms.SPELLED_OUT))


@register("fold_old_batch_norms")
def fold_old_batch_norms(editor: Editor) -> None:
    _run_to_fixpoint(editor, lambda target: target.rewrite(batch_norms.AS_ONE_OP, _BIASES))


@register("merge_duplicate_nodes")
@in_functions_too
def merge_duplicate_nodes(editor: Editor) -> None:
    merge_common_subexpressions(editor)


def _fold_constants(editor: Editor) -> None:
    for op in editor.nodes("Identity"):
        if editor.is_replaceable(op) and op.inputs[0].op.type == "Const" and not editor.is_fed(op.inputs[0].op):
            editor.bypass(op)
    constant_folding.fold_constants(editor, max_growth=_GROWTH)
    constant_folding.fold_shapes(editor)


def _run_to_fixpoint(editor: Editor, rewrite: Rewrite) -> None:
    """Rewrite until nothing changes. A function that now holds its own weights is no longer passed the old ones."""
    functions = {op: list(op.functions()) for op in editor.nodes(*WHILE_OPS, *IF_OPS, *CASE_OPS)}
    run_passes(editor, [Pass("", rewrite)])
    for op, before in functions.items():
        is_changed = op in editor and list(op.functions()) not in ([], before)
        if is_changed and runs_rewritable_functions(editor, op) and not editor.values.guards_gradient(op):
            (remove_dead_loop_variables if op.type in WHILE_OPS else remove_dead_branch_arguments)(editor, op)
