"""Records a choice of nodes to fuse on the nodes themselves, and reads it back."""

import enum
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output
from jgraph.rewrite.editor import Editor

MARK = "_remote_fused_graph_node_type"


class Role(enum.IntEnum):
    GRAPH_INPUT = 1
    GRAPH_OUTPUT = 2
    FUSED_NODE = 3
    BORDER_INPUT = 4
    BORDER_OUTPUT = 5


class Choice(NamedTuple):
    executor: str
    name: str
    tensors: dict[Role, Sequence[Output]]


def place(editor: Editor, choice: Choice) -> None:
    """A node's mark has "role,output,position,executor,name" for each of its roles, with colons between."""
    marks = defaultdict(list)
    for role, tensors in choice.tensors.items():
        for position, x in enumerate(tensors):
            marks[x.op].append(f"{role.value},{x.index},{position},{choice.executor},{choice.name}")
    clear(editor)
    for op, parts in marks.items():
        editor.change(op, attrs={**op.stored_attrs, MARK: ":".join(parts)})


def clear(editor: Editor) -> None:
    for op in editor.nodes():
        if MARK in op.stored_attrs:
            editor.change(op, attrs={name: value for name, value in op.stored_attrs.items() if name != MARK})


def placed(ops: Iterable[Operation]) -> Choice | None:
    found: dict[Role, list[tuple[int, Output]]] = {role: [] for role in Role}
    names: list[str] = []
    for op in ops:
        for mark in str(op.stored_attrs[MARK]).split(":") if MARK in op.stored_attrs else ():
            role, output, position, *rest = [*mark.split(","), *["0"] * max(0, 2 - mark.count(","))]
            if role not in "012345" or len(role) != 1 or not (output + position).isdecimal() or len(rest) not in (0, 2):
                raise InvalidArgumentError(f"{op.origin()} has the mark {mark!r}. Place the arguments again.")
            if role != "0":
                found[Role(int(role))].append((int(position or 0), op.output_at(int(output or 0))))
                names = rest or names
    if not names:
        return None
    tensors: dict[Role, Sequence[Output]] = {
        role: [x for _, x in sorted(pairs, key=lambda pair: pair[0])] for role, pairs in found.items()
    }
    return Choice(names[0], names[1], tensors)
