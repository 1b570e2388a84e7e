"""Turns ConcatV2 into the Concat that old runtimes have."""

from jgraph.program import dtypes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.registry import register
from jgraph.transforms.node_attrs import edit_attrs
from jgraph.transforms.reach import everywhere


@register("backport_concatv2")
def backport_concatv2(editor: Editor) -> None:
    everywhere(editor, _backport)


def _backport(editor: Editor) -> None:
    for op in editor.nodes("ConcatV2"):
        if not op.inputs:
            continue
        *values, axis = op.inputs
        if (dtype := op.get_attr("Tidx")) is not dtypes.int32:
            types = {"SrcT": dtype, "DstT": dtypes.int32}
            axis = editor.add("Cast", [axis], types, name=f"{op.name}/concat_dim", near=op).output_at(0)
        edit_attrs(editor, op, without=["Tidx"])
        editor.change(op, op_type="Concat", inputs=[axis, *values])
