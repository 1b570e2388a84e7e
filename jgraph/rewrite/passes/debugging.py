"""Removes assertions, numeric checks and printing."""

from jgraph.rewrite.editor import Editor
from jgraph.rewrite.registry import register


@register("debug_stripper")
def strip_debugging(editor: Editor) -> None:
    for op in editor.nodes("Assert", "PrintV2", "CheckNumerics", "Print"):
        if editor.values.is_understood(op) and not editor.is_fed(op) and not editor.values.guards_gradient(op):
            editor.forward(op, *op.inputs[: len(op.outputs)])
    editor.effects.follows_cache.clear()
