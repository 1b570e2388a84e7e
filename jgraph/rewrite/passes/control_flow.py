"""Simplifies loops and branches: dead branches, loops that never run, invariants and unused values."""

from jgraph.control_flow.lowering import lower_function
from jgraph.control_flow.op_types import CASE_OPS, IF_OPS, WHILE_OPS, branch_functions
from jgraph.errors import Error
from jgraph.graph import Operation
from jgraph.program import tracing
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.functions import runs_rewritable_functions
from jgraph.rewrite.passes.dead_arguments import remove_dead_branch_arguments, remove_dead_loop_variables
from jgraph.rewrite.passes.frame_raising import raise_frames
from jgraph.rewrite.passes.inlining import inline
from jgraph.rewrite.passes.loop_invariant_motion import hoist_invariants
from jgraph.rewrite.registry import register


@register("loop_optimization")
def simplify_control_flow(editor: Editor) -> None:
    raise_frames(editor)
    decided = False
    for op in editor.nodes(*IF_OPS, *CASE_OPS, *WHILE_OPS):
        if op not in editor or editor.is_fed(op) or editor.values.guards_gradient(op):
            continue
        if op.type not in WHILE_OPS and _take_branch(editor, op):
            decided = True
        elif not runs_rewritable_functions(editor, op):
            continue
        elif op.type not in WHILE_OPS:
            remove_dead_branch_arguments(editor, op)
        elif _never_runs(editor, op):
            editor.forward(op, *op.inputs)
        else:
            hoist_invariants(editor, op)
            remove_dead_loop_variables(editor, op)
        editor.graph.remove_unused()
    if decided:
        editor.invalidate_analyses()  # What follows a branch may now be better known.


def _take_branch(editor: Editor, op: Operation) -> bool:
    selector = editor.value(op.inputs[0]) if op.inputs else None
    if selector is None or selector.shape != () or selector.dtype.kind not in "bi":
        return False
    try:
        functions = branch_functions(op)
    except Error:
        return False
    taken = int(selector != 0) if op.type in IF_OPS else int(selector)
    if functions:
        inline(editor, op, functions[taken if 0 <= taken < len(functions) else -1], op.inputs[1:])
    return op.type not in (*IF_OPS, *CASE_OPS)


def _never_runs(editor: Editor, op: Operation) -> bool:
    condition = op.get_attr("cond")
    try:
        with tracing.tracing(tracing.Trace(op.origin(), False)) as trace:
            (holds,) = lower_function(condition, editor.values.as_operands(op.inputs))
    except Error:
        return False
    is_false = holds.constant is not None and holds.shape == () and not holds.constant
    return is_false and not condition.has_effects and not trace.instructions
