"""Transforms of nodes' attributes, op types, devices and order."""

import re

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation
from jgraph.graph.attrs import REQUIRED, converted
from jgraph.graph.definition import DEFINITIONS
from jgraph.graph.gradient_marks import (
    GRADIENT_COUNTS,
    GRADIENT_FUNCTION,
    GRADIENT_TARGETS,
    OVERRIDE,
    has_custom_gradient,
)
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.registry import register
from jgraph.transforms.node_attrs import edit_attrs
from jgraph.transforms.reach import everywhere, written_nodes

_ANY = "*"


def _of_type(editor: Editor, op_type: str) -> list[Operation]:
    return written_nodes(editor) if op_type == _ANY else written_nodes(editor, op_type)


def _require_gradient_kept(op: Operation, attribute: str) -> None:
    if attribute in (OVERRIDE, GRADIENT_FUNCTION, GRADIENT_COUNTS, GRADIENT_TARGETS) and has_custom_gradient(op):
        raise InvalidArgumentError(
            f"{op.origin()} needs {attribute!r} for its custom gradient, and would be differentiated wrongly "
            "without it. Leave the attribute, which costs nothing in a run."
        )


@register("add_default_attributes")
def add_default_attributes(editor: Editor) -> None:
    def add(target: Editor) -> None:
        for op in written_nodes(target):
            declared = op.definition.attrs if op.definition else {}
            missing = {
                k: attr for k, attr in declared.items() if attr.default is not REQUIRED and k not in op.stored_attrs
            }
            edit_attrs(target, op, {name: converted(name, attr.default, attr) for name, attr in missing.items()})

    everywhere(editor, add)


@register("remove_attribute")
def remove_attribute(editor: Editor, *, attribute_name: str, op_name: str = _ANY) -> None:
    def remove(target: Editor) -> None:
        for op in _of_type(target, op_name):
            _require_gradient_kept(op, attribute_name)
            edit_attrs(target, op, without=[attribute_name])

    everywhere(editor, remove)


@register("rename_attribute")
def rename_attribute(editor: Editor, *, old_attribute_name: str, new_attribute_name: str, op_name: str = _ANY) -> None:
    if not new_attribute_name:
        raise InvalidArgumentError("new_attribute_name is empty. To drop an attribute, use remove_attribute.")

    def rename(target: Editor) -> None:
        for op in _of_type(target, op_name):
            if old_attribute_name in op.stored_attrs and new_attribute_name in op.stored_attrs:
                raise InvalidArgumentError(
                    f"{op.origin()} already has the attribute {new_attribute_name!r}. Use remove_attribute first."
                )
            _require_gradient_kept(op, old_attribute_name)
            edit_attrs(target, op, renamed={old_attribute_name: new_attribute_name})

    if old_attribute_name != new_attribute_name:
        everywhere(editor, rename)


@register("rename_op")
def rename_op(editor: Editor, *, old_op_name: str, new_op_name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w>]*", new_op_name):
        raise InvalidArgumentError(f"{new_op_name!r} cannot be an op type. Use letters, digits and underscores.")

    def rename(target: Editor) -> None:
        for op in written_nodes(target, old_op_name):
            target.change(op, op_type=new_op_name)

    if new_op_name in DEFINITIONS:
        everywhere(editor, rename)
    else:
        rename(editor)  # A function refers to a node's outputs by names that only its op's definition has.


@register("set_device")
def set_device(editor: Editor, *, device: str, if_default: bool = False) -> None:
    def place(target: Editor) -> None:
        for op in written_nodes(target):
            if op.device != device and not (if_default and op.device):
                target.change(op, device=device)

    everywhere(editor, place)


@register("remove_device")
def remove_device(editor: Editor) -> None:
    set_device(editor, device="")


@register("sort_by_execution_order")
def sort_by_execution_order(editor: Editor) -> None:
    editor._note("sorted")  # Every edited graph is written in running order.
