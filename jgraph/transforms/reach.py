"""Takes a transform into the functions of loops, branches and calls."""

from jgraph.graph import ARGUMENT, Operation
from jgraph.rewrite.bodies import Bodies
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.plans import PlanEditor
from jgraph.rewrite.registry import Rewrite


def everywhere(editor: Editor, rewrite: Rewrite) -> None:
    """Functions come first, since the rewrite may leave the nodes that run them in a form that is not understood."""

    def run(target: Editor) -> None:
        bodies(target)
        rewrite(target)

    bodies = Bodies(run)
    run(editor)


def written_nodes(editor: Editor, *op_types: str) -> list[Operation]:
    """The nodes that a file would hold: not those that stand for a function's arguments and results."""
    ending = editor.ending if isinstance(editor, PlanEditor) else None
    return [op for op in editor.nodes(*op_types) if op.type != ARGUMENT and op is not ending]
