"""Edits some of a node's attributes. The others stay as they were imported, even those that jgraph cannot read."""

from collections.abc import Collection, Mapping
from typing import Any

from jgraph.errors import Error
from jgraph.formats.tensorflow.attr_values import ImportedAttrs, write_attr
from jgraph.graph import Operation, Output
from jgraph.program import DType
from jgraph.protos.graph_pb2 import NodeDef
from jgraph.rewrite.editor import Editor

OUTPUT_SHAPES = "_output_shapes"


def edit_attrs(
    editor: Editor,
    op: Operation,
    values: Mapping[str, Any] | None = None,
    *,
    without: Collection[str] = (),
    renamed: Mapping[str, str] | None = None,
) -> None:
    """No new value may be a function."""
    old, values, renamed = op.stored_attrs, values or {}, renamed or {}
    if not (values or any(name in old for name in (*without, *renamed))):
        return
    names = {name: renamed.get(name, name) for name in old if name not in without and name not in values}
    if not isinstance(old, ImportedAttrs):
        editor.change(op, attrs={**{new: old[name] for name, new in names.items()}, **values})
        return
    node = NodeDef()
    node.CopyFrom(old.node)
    for name in old:
        if names.get(name) != name:
            del node.attr[name]
    for name, new in names.items():
        if new != name:
            node.attr[new].CopyFrom(old.node.attr[name])
    for name, value in values.items():
        write_attr(value, node.attr[name], lambda function: function.name)
    op.stored_attrs, op.record = ImportedAttrs(node, old.library), node
    editor.change(op)


def drop_output_shapes(editor: Editor) -> None:
    for op in editor.nodes():
        edit_attrs(editor, op, without=[OUTPUT_SHAPES])


def known_dtype(x: Output) -> DType | None:
    """None where neither the tensor's op nor any that reads it is known."""
    try:
        return x.dtype
    except Error:
        return None
