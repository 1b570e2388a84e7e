"""Removes what the fetches do not need, and the inputs that nobody will feed."""

from jgraph.rewrite.editor import Editor
from jgraph.rewrite.patterns import Pattern
from jgraph.rewrite.registry import register


@register("pruning")
def prune(editor: Editor) -> None:
    editor.prune()
    editor.rewrite(
        (Pattern("PlaceholderWithDefault", "*"), lambda _, match: editor.forward(match.op, *match.op.inputs))
    )
