"""Removes control edges, except those that order accesses to state or keep a node in its TF1 frame."""

from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.graph import Operation, Trait, reachable
from jgraph.program import dtypes
from jgraph.rewrite import Editor, register
from jgraph.rewrite.effect_analysis import is_reference_output
from jgraph.rewrite.frames import frame_controls
from jgraph.transforms.node_attrs import known_dtype


@register("remove_control_dependencies")
def remove_control_dependencies(editor: Editor) -> None:
    ops = editor.nodes()

    accesses = list(filter(_takes_state, ops))
    writers = list(filter(_may_write, accesses))
    after_write, after_access = reachable(writers, editor.users), reachable(accesses, editor.users)
    before_write = reachable(writers, Operation.dependencies)
    controls_for_frame = frame_controls(editor)
    for op in ops:
        if not op.control_inputs or (op.type == "NoOp" and editor.is_kept(op)):
            continue  # Its edges are all that such a target does.
        for_frame = controls_for_frame(op)
        ordered = after_access if op in before_write else after_write
        controls = [control for control in op.control_inputs if control in ordered or control in for_frame]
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
