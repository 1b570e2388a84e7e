"""What transforms must know of TF1's loops and conds, which they leave as the Switch and Merge nodes of the file."""

from collections.abc import Callable

from jgraph.control_flow.tf1.scopes import ENTER, FRAME_OPS, MERGE, SWITCH, Scope, Scopes
from jgraph.errors import Error
from jgraph.graph import Operation, reachable
from jgraph.rewrite.editor import Editor


def scopes_of(editor: Editor) -> dict[Operation, Scope]:
    """The loops and branches around each node. It is empty for a graph that has none."""
    return Scopes(editor.nodes(), editor.values.fed).of if editor.graph.has_frames else {}


def is_frame_structure(editor: Editor, op: Operation) -> bool:
    """Whether the node is a frame op or copies a predicate. A cond is known by its Switches' shared predicate."""
    if op.type != "Identity" or not editor.graph.has_frames:
        return op.type in FRAME_OPS
    reads, passing = editor.graph.reads, {"Identity", *ENTER, *SWITCH}
    copies = reachable([op], lambda each: [user for user, slot in reads(each) if slot == 0 and user.type in passing])
    return any(user.type in SWITCH and slot == 1 for each in copies for user, slot in reads(each))


def frame_controls(editor: Editor) -> Callable[[Operation], set[Operation]]:
    """A function that gives the control inputs which keep a node in its branch, or in its loop's iterations."""
    ops = editor.nodes()
    try:
        scopes = Scopes(ops, ())
    except Error:  # The frames are irregular, so any edge that follows one of their nodes may matter.
        inside = reachable((op for op in ops if op.type in FRAME_OPS), editor.users)
        return lambda op: {control for control in op.control_inputs if control in inside}

    def controls(op: Operation) -> set[Operation]:
        is_placed_by_inputs = op.type not in MERGE and any(x.op.type not in ENTER for x in op.inputs)
        depth = max(len(scopes.of_output(x)) for x in op.inputs) if is_placed_by_inputs else 0
        return {control for control in op.control_inputs if len(scopes.of[control]) > depth or _is_pivot(control)}

    return controls


def _is_pivot(op: Operation) -> bool:
    """Whether the node runs exactly when one branch is taken."""
    return op.type == "Identity" and any(x.op.type in SWITCH for x in op.inputs)
