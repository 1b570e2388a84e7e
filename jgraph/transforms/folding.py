"""Transforms that compute ahead of time, or only once."""

from jgraph.control_flow.op_types import CASE_OPS, IF_OPS, WHILE_OPS
from jgraph.rewrite.bodies import runs_rewritable_functions
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.fixpoint import Pass, run_passes
from jgraph.rewrite.passes import batch_norms, folding
from jgraph.rewrite.passes.duplicates import merge_duplicates
from jgraph.rewrite.passes.trimming import trim_branches, trim_loop
from jgraph.rewrite.patterns import Pattern
from jgraph.rewrite.registry import Rewrite, register
from jgraph.transforms.node_attrs import drop_output_shapes
from jgraph.transforms.reach import everywhere

_GROWTH = 10 * 2**20
_BIASES = (Pattern("BiasAdd|Add|AddV2|Sub"), batch_norms.SPELLED_OUT[1])


@register("fold_constants")
def fold_constants(editor: Editor, *, clear_output_shapes: bool = True) -> None:
    if clear_output_shapes:
        everywhere(editor, drop_output_shapes)
    _settle(editor, _fold_constants)


@register("fold_batch_norms")
def fold_batch_norms(editor: Editor) -> None:
    _settle(editor, lambda target: target.rewrite(batch_norms.SPELLED_OUT))


@register("fold_old_batch_norms")
def fold_old_batch_norms(editor: Editor) -> None:
    _settle(editor, lambda target: target.rewrite(batch_norms.AS_ONE_OP, _BIASES))


@register("merge_duplicate_nodes")
def merge_duplicate_nodes(editor: Editor) -> None:
    everywhere(editor, merge_duplicates)


def _fold_constants(editor: Editor) -> None:
    for op in editor.nodes("Identity"):
        if editor._is_replaceable(op) and op.inputs[0].op.type == "Const" and not editor._is_fed(op.inputs[0].op):
            editor._bypass(op)
    folding.fold_constants(editor, max_growth=_GROWTH)
    folding.fold_shapes(editor)


def _settle(editor: Editor, rewrite: Rewrite) -> None:
    """Rewrite until nothing changes. A function that now holds its own weights is no longer passed the old ones."""
    functions = {op: list(op.functions()) for op in editor.nodes(*WHILE_OPS, *IF_OPS, *CASE_OPS)}
    run_passes(editor, [Pass("", rewrite)])
    for op, before in functions.items():
        is_changed = op in editor and list(op.functions()) not in ([], before)
        if is_changed and runs_rewritable_functions(editor, op) and not editor._guards_gradient(op):
            (trim_loop if op.type in WHILE_OPS else trim_branches)(editor, op)
