"""Transforms that rename nodes."""

import itertools
import string
from collections.abc import Iterator, Mapping

from jgraph.graph import Operation
from jgraph.rewrite import Editor, register
from jgraph.transforms.node_attrs import edit_attrs
from jgraph.transforms.stage import require_outputs

_COLOCATION = "loc:@"
_LETTERS = string.digits + string.ascii_letters


@register("rename_node")
def rename_node(editor: Editor, *, old_node_name: str, new_node_name: str) -> None:
    op = editor.node(old_node_name)
    if new_node_name != old_node_name:
        _rename(editor, {op: new_node_name})


@register("obfuscate_names")
def obfuscate_names(editor: Editor) -> None:
    ops, named = editor.nodes(), set(require_outputs(editor).named_nodes())
    taken = {"init", *(op.name for op in ops), *(op.stored_attrs.get("shared_name") for op in ops)}
    free = (name for name in _short_names() if name not in taken)
    _rename(editor, {op: next(free) for op in ops if op not in named})


def _short_names() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(_LETTERS, repeat=length))


def _rename(editor: Editor, names: Mapping[Operation, str]) -> None:
    ops = editor.nodes()
    places = {_COLOCATION + op.name: _COLOCATION + names.get(op, op.name) for op in ops}
    for op, name in names.items():
        if (key := _state_attr(op)) and not op.stored_attrs.get(key):
            edit_attrs(editor, op, {key: op.name})
        editor.rename(op, name)
    for op in ops:
        old = op.stored_attrs.get("_class")
        if isinstance(old, tuple) and (new := tuple(places[place] for place in old if place in places)) != old:
            edit_attrs(editor, op, {"_class": new})


def _state_attr(op: Operation) -> str | None:
    """The attribute by which other nodes find a variable or table. If it is empty, they use the node's name."""
    if op.type == "TemporaryVariable":
        return "var_name"
    declared = op.definition.attrs if op.definition else op.stored_attrs
    return "shared_name" if "shared_name" in declared else None
