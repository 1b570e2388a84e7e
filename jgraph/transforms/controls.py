"""Removes control edges, but for those on which values depend."""

from collections.abc import Callable, Iterable

from jgraph.control_flow.tf1.scopes import ENTER, FRAME_OPS, MERGE, SWITCH, Scopes
from jgraph.errors import Error
from jgraph.graph import Operation, Trait, reachable
from jgraph.program import dtypes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.knowledge import is_reference_output
from jgraph.rewrite.registry import register
from jgraph.transforms.node_attrs import known_dtype


@register("remove_control_dependencies")
def remove_control_dependencies(editor: Editor) -> None:
    ops = editor.nodes()

    def after(first: Iterable[Operation]) -> set[Operation]:
        return set(reachable(first, editor.users))

    accesses = list(filter(_takes_state, ops))
    writers = list(filter(_may_write, accesses))
    after_write, after_access = after(writers), after(accesses)
    before_write = reachable(writers, Operation.dependencies)
    ties = _frame_ties(editor, ops)
    for op in ops:
        if not op.control_inputs or (op.type == "NoOp" and editor.is_kept(op)):
            continue  # Its edges are all that such a target does.
        is_tie = ties(op)
        ordered = after_access if op in before_write else after_write
        controls = [control for control in op.control_inputs if control in ordered or is_tie(control)]
        if len(controls) < len(op.control_inputs):
            editor.change(op, controls=controls)


def _takes_state(op: Operation) -> bool:
    if op.type in FRAME_OPS:
        return False
    is_old_array = op.type.startswith("TensorArray")  # Its handle is a string.
    return is_old_array or any(is_reference_output(x) or known_dtype(x) is dtypes.resource for x in op.inputs)


def _may_write(op: Operation) -> bool:
    takes_reference = op.definition is not None and any(arg.is_reference for arg in op.definition.inputs)
    return (takes_reference or op.has_effects()) and not op.has_trait(Trait.READ_ONLY)


def _frame_ties(editor: Editor, ops: list[Operation]) -> Callable[[Operation], Callable[[Operation], bool]]:
    """For a node, a test of whether a control input keeps it in its TF1 branch, or on its loop's trips."""
    try:
        scopes = Scopes(ops, ())
    except Error:  # The frames are irregular, so any edge that follows one of their nodes may matter.
        inside = reachable((op for op in ops if op.type in FRAME_OPS), editor.users)
        return lambda op: inside.__contains__

    def ties(op: Operation) -> Callable[[Operation], bool]:
        is_loose = op.type in MERGE or all(x.op.type in ENTER for x in op.inputs)
        depth = 0 if is_loose else max(len(scopes.of_output(x)) for x in op.inputs)
        return lambda control: len(scopes.of[control]) > depth or _is_pivot(control)

    return ties


def _is_pivot(op: Operation) -> bool:
    return op.type == "Identity" and any(x.op.type in SWITCH for x in op.inputs)
