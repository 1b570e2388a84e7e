"""Says what a transform did, by comparing the nodes before and after it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from jgraph.errors import Error
from jgraph.graph import Operation
from jgraph.program.contents import key_of
from jgraph.transforms.stage import StageEditor


class _Node(NamedTuple):
    name: str
    structure: tuple[Any, ...]
    attrs: Mapping[str, Any]


class Snapshot:
    def __init__(self, editor: StageEditor) -> None:
        self._editor = editor
        self._before = _nodes(editor)

    def changes(self) -> str | None:
        before = self._before
        self._editor.graph.remove_unused()
        after = _nodes(self._editor)
        pairs = [(before[op], node) for op, node in after.items() if op in before]
        counts = {
            "added": len(after) - len(pairs),
            "removed": len(before) - len(pairs),
            "changed": sum(old.structure != new.structure or not _are_same(old.attrs, new.attrs) for old, new in pairs),
            "renamed": sum(old.name != new.name for old, new in pairs),
        }
        if self._editor.is_sort_requested:
            counts["moved"] = sum(old is not new for old, new in zip(before, self._editor.nodes(), strict=False))
        listed = ", ".join(f"{count} {verb}" for verb, count in counts.items() if count)
        return f"{listed} ({len(before)} -> {len(after)} nodes)" if listed else None


def _nodes(editor: StageEditor) -> dict[Operation, _Node]:
    return {
        op: _Node(op.name, (op.type, op.device, tuple(op.inputs), frozenset(op.control_inputs)), op.stored_attrs)
        for op in editor.graph.by_name.values()
    }


def _are_same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    try:
        return old is new or (set(old) == set(new) and all(key_of(old[name]) == key_of(new[name]) for name in old))
    except Error:
        return False
