"""Transforms of nodes' attributes, op types, devices and order."""

import re

from jgraph.errors import InvalidArgumentError
from jgraph.graph import DEFINITIONS, Operation, has_custom_gradient
from jgraph.graph.attrs import REQUIRED, converted
from jgraph.graph.gradient_marks import GRADIENT_COUNTS, GRADIENT_FUNCTION, GRADIENT_TARGETS, OVERRIDE
from jgraph.rewrite import Editor, register
from jgraph.rewrite.functions import in_functions_too, ordinary_nodes
from jgraph.transforms.node_attrs import edit_attrs
from jgraph.transforms.stage import StageEditor

_ANY = "*"


def _of_type(editor: Editor, op_type: str) -> list[Operation]:
    return ordinary_nodes(editor) if op_type == _ANY else ordinary_nodes(editor, op_type)


def _require_gradient_kept(op: Operation, attribute: str) -> None:
    if attribute in (OVERRIDE, GRADIENT_FUNCTION, GRADIENT_COUNTS, GRADIENT_TARGETS) and has_custom_gradient(op):
        raise InvalidArgumentError(
            f"{op.origin()} needs {attribute!r} for its custom gradient, and would be differentiated wrongly "
            "without it. Leave the attribute, which costs nothing in a run."
        )


@register("add_default_attributes")
@in_functions_too
def add_default_attributes(editor: Editor) -> None:
    for op in ordinary_nodes(editor):
        declared = op.definition.attrs if op.definition else {}
        missing = {k: attr for k, attr in declared.items() if attr.default is not REQUIRED and k not in op.stored_attrs}
        edit_attrs(editor, op, {name: converted(name, attr.default, attr) for name, attr in missing.items()})


@register("remove_attribute")
@in_functions_too
def remove_attribute(editor: Editor, *, attribute_name: str, op_name: str = _ANY) -> None:
    for op in _of_type(editor, op_name):
        _require_gradient_kept(op, attribute_name)
        edit_attrs(editor, op, without=[attribute_name])


@register("rename_attribute")
@in_functions_too
def rename_attribute(editor: Editor, *, old_attribute_name: str, new_attribute_name: str, op_name: str = _ANY) -> None:
    if not new_attribute_name:
        raise InvalidArgumentError("new_attribute_name is empty. To drop an attribute, use remove_attribute.")
    if old_attribute_name == new_attribute_name:
        return
    for op in _of_type(editor, op_name):
        if old_attribute_name in op.stored_attrs and new_attribute_name in op.stored_attrs:
            raise InvalidArgumentError(
                f"{op.origin()} already has the attribute {new_attribute_name!r}. Use remove_attribute first."
            )
        _require_gradient_kept(op, old_attribute_name)
        edit_attrs(editor, op, renamed={old_attribute_name: new_attribute_name})


@register("rename_op")
def rename_op(editor: Editor, *, old_op_name: str, new_op_name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w>]*", new_op_name):
        raise InvalidArgumentError(f"{new_op_name!r} cannot be an op type. Use letters, digits and underscores.")

    def rename(target: Editor) -> None:
        for op in ordinary_nodes(target, old_op_name):
            target.change(op, op_type=new_op_name)

    if new_op_name in DEFINITIONS:
        in_functions_too(rename)(editor)
    else:
        rename(editor)  # A function refers to a node's outputs by names that only its op's definition has.


@register("set_device")
@in_functions_too
def set_device(editor: Editor, *, device: str, if_default: bool = False) -> None:
    for op in ordinary_nodes(editor):
        if op.device != device and not (if_default and op.device):
            editor.change(op, device=device)


@register("remove_device")
def remove_device(editor: Editor) -> None:
    set_device(editor, device="")


@register("sort_by_execution_order")
def sort_by_execution_order(editor: Editor) -> None:
    if isinstance(editor, StageEditor):
        editor.is_sort_requested = True  # Every edited graph is written in running order.
