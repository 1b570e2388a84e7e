"""Chooses the boxes to open, and joins the edges of those that stay collapsed."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jgraph.errors import NotFoundError, suggestion
from jgraph.view.diagram import Kind, Node, Tensor

_READABLE = 60  # nodes in a picture
_TOO_FEW = 9
_MOST_MEMBERS = 150
_GROUPS = 20  # the number of groups into which a box with more members is split
_STRUCTURE = (Kind.LOOP, Kind.BRANCH, Kind.FUSED)
_GRADIENTS = re.compile(r"(^|/)gradients(_\d+)?(/|$)")
_PORTS = (Kind.INPUT, Kind.OUTPUT)


class Edge(NamedTuple):
    source: Node
    user: Node
    kind: str  # "data", "repeat" or "control"


def tidy(root: Node) -> None:
    """Remove empty boxes and scopes of one member, and split boxes that have too many members into groups."""
    for box in reversed(list(root.walk())):
        members = [kept for member in box.members.values() if (kept := _unwrapped(member))]
        _fill(box, members)
    crowded = [box for box in root.walk() if len(box.members) > _MOST_MEMBERS]
    while crowded:
        box = crowded.pop()
        members = list(box.members.values())
        ports = [member for member in members if member.kind in _PORTS]
        ports = ports if len(ports) < _READABLE else []
        rest = [member for member in members if member not in ports]
        length = max(math.ceil(len(rest) / _GROUPS), _GROUPS)
        groups = [_group(rest[start : start + length]) for start in range(0, len(rest), length)]
        _fill(box, ports + groups)
        crowded += [group for group in groups if len(group.members) > _MOST_MEMBERS]


def _unwrapped(node: Node) -> Node | None:
    """A scope of one member is that member, under the longer name."""
    if node.kind in (Kind.SCOPE, Kind.SIDE, Kind.BRANCH, Kind.LOOP) and not node.members:
        return None
    if node.kind is not Kind.SCOPE or len(node.members) > 1:
        return node
    (only,) = node.members.values()
    only.label = node.label if only.label == only.detail else f"{node.label}/{only.label}"
    return only


def _fill(box: Node, members: Sequence[Node]) -> None:
    box.members = {member: member for member in members}
    for member in members:
        member.parent = box


def _group(members: Sequence[Node]) -> Node:
    group = Node(Kind.GROUP, f"{members[0].label} \N{HORIZONTAL ELLIPSIS} {members[-1].label}", members[0].name)
    _fill(group, members)
    return group


def opened_boxes(root: Node, depth: int | None, names: Sequence[str]) -> set[Node]:
    """The boxes down to `depth`, and the named ones with their ancestors. Given neither, as many as read well."""
    if depth is None and not names:
        return _readable(root)
    opened, level = {root}, [root]
    while level and (depth := (depth or 0) - 1) >= 0:
        level = [member for box in level for member in _shown_by(box) if member.members]
        opened.update(level)
    for node in (node for name in names for node in _named(root, name)):
        opened.update([node, *node.ancestors()])
    return opened


def _named(root: Node, name: str) -> list[Node]:
    nodes, name = [node for node in root.walk() if node is not root and node.kind is not Kind.GROUP], name.rstrip("/")
    found = [node for node in nodes if node.name == name]
    # A scope with one member has become that member.
    found = found or [node for node in nodes if node.name.startswith(f"{name}/")][:1]
    found = found or [node for node in nodes if node.name.endswith(f"/{name}")]
    if not found:
        boxes = [node.name for node in nodes if node.members]
        hint = suggestion(name, boxes or [node.name for node in nodes]) or " Use the names that the picture shows."
        raise NotFoundError(f"The picture has no scope or node {name!r} to open.{hint}")
    return found


def _shown_by(box: Node) -> list[Node]:
    """The nodes that appear when a box is opened. The sides of a branch open together with it."""
    return [
        inner
        for member in box.members.values()
        for inner in (member.members.values() if member.kind is Kind.SIDE else [member])
    ]


def _readable(root: Node) -> set[Node]:
    """Open whole levels while they fit, so that similar layers look alike. Then open the loops that fit."""
    opened, level, room = {root}, _boxes_in([root]), _READABLE - len(root.members)
    # A picture of a few boxes says so little that a large one is better.
    while level and _cost(level) <= (_MOST_MEMBERS if room > _READABLE - _TOO_FEW else room):
        opened.update(level)
        room, level = room - _cost(level), _boxes_in(level)
    leading = {box for node in root.walk() if node.kind in _STRUCTURE for box in node.ancestors()}
    for box in (waiting := sorted(level, key=lambda box: box.kind is not Kind.LOOP)):
        if (box in leading or box.kind in _STRUCTURE) and _cost([box]) <= room:
            opened.add(box)
            room -= _cost([box])
            waiting += _boxes_in([box])
    return opened


def _boxes_in(boxes: Sequence[Node]) -> list[Node]:
    """The boxes one level down, except those of gradients, which would drown what the user wrote."""
    inner = (member for box in boxes for member in _shown_by(box))
    return [box for box in inner if box.members and not _GRADIENTS.search(box.label)]


def _cost(boxes: Sequence[Node]) -> int:
    return sum(len(_shown_by(box)) - 1 for box in boxes)


def shown_as(root: Node, opened: set[Node]) -> dict[Node, Node]:
    """For each node that is not an open box, the node that represents it: itself, or a collapsed box."""
    shown: dict[Node, Node] = {}
    for node in root.walk():
        if node.parent in shown:
            shown[node] = shown[node.parent]
        elif node is not root and not (node.members and (node in opened or node.kind is Kind.SIDE)):
            shown[node] = node
    return shown


def edges_between(shown: dict[Node, Node]) -> dict[Edge, list[Tensor]]:
    edges: dict[Edge, dict[Tensor, None]] = defaultdict(dict)
    for node, user in shown.items():
        for kind, tensors in (("data", node.inputs), ("repeat", node.back_edges), ("control", node.control_inputs)):
            for tensor in tensors:
                source = tensor if kind == "control" else tensor.source()
                if source.node and shown[producer := _producer(source.node, node)] is not user:
                    edges[Edge(shown[producer], user, kind)][source] = None
    return {
        edge: list(tensors)
        for edge, tensors in edges.items()
        if edge.kind != "control" or edge._replace(kind="data") not in edges
    }


def _producer(source: Node, user: Node) -> Node:
    """The node at which an edge starts. A loop's result starts in the body, so that its users lie below the loop."""
    while source.back_edges and (loop := _loop_around(source)) and loop not in user.ancestors():
        last = source.back_edges[0].source().node
        if last is None or loop not in last.ancestors() or (last.back_edges and _loop_around(last) is loop):
            break
        source = last
    return source


def _loop_around(node: Node) -> Node | None:
    return next((box for box in node.ancestors() if box.kind is Kind.LOOP), None)
