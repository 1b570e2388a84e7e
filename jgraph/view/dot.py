"""Writes a diagram in Graphviz's language. Names reach it only through `_text`."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from jgraph.view.collapsing import Edge
from jgraph.view.diagram import Kind, Node, Tensor

if TYPE_CHECKING:
    import graphviz

_FONT = "Helvetica,Arial,sans-serif"
_FAINT = "#57606a"
_LONGEST_LINE = 44
# With more edges, labels and curves cost minutes and cannot be read.
_MOST_CURVES = 700


class _Style(NamedTuple):
    fill: str
    line: str
    shape: str = "box"
    style: str = "filled,rounded"
    word: str = ""


_STYLES = {
    Kind.INPUT: _Style("#d3f2da", "#2f8748"),
    Kind.OUTPUT: _Style("#ffe9b8", "#b07d0c"),
    Kind.OP: _Style("#ffffff", "#8c959f"),
    Kind.UNKNOWN: _Style("#ffe3e0", "#cf222e"),
    Kind.JOIN: _Style("#ffffff", "#8c959f", "ellipse", "filled"),
    Kind.CONDITION: _Style("#ffffff", "#57606a", "hexagon", "filled"),
    Kind.SCOPE: _Style("#e6eef8", "#6f8fb8", "box3d", "filled"),
    Kind.GROUP: _Style("#eeeeee", "#8c959f", "box3d", "filled"),
    Kind.LOOP: _Style("#f1e6fc", "#8250df", "box3d", "filled", "loop"),
    Kind.BRANCH: _Style("#fdeadb", "#c8651b", "box3d", "filled", "branch"),
    Kind.SIDE: _Style("#fff8f1", "#c8651b"),
    Kind.FUSED: _Style("#d8f3f1", "#12837c", "box3d", "filled", "fused"),
}


def source(root: Node, shown: dict[Node, Node], edges: dict[Edge, list[Tensor]], caption: str) -> str:
    import graphviz  # Only a picture pays for the import.

    is_dense = len(edges) > _MOST_CURVES
    effort = {"splines": "line", "nslimit": "1", "nslimit1": "1", "mclimit": "0.1"} if is_dense else {"nslimit": "20"}
    spacing = {"ranksep": "0.4" if is_dense else "0.2", "nodesep": "0.25", "pad": "0.2"}
    picture = graphviz.Digraph(
        "graph",
        graph_attr={"fontname": _FONT, "fontsize": "11", "newrank": "true", "tooltip": " ", **spacing, **effort},
        node_attr={"fontname": _FONT, "fontsize": "11", "margin": "0.12,0.05", "height": "0.3", "width": "0.5"},
        edge_attr={"fontname": _FONT, "fontsize": "9", "fontcolor": "#0a4f9e", "arrowsize": "0.6", "color": _FAINT},
    )
    ids = {node: f"n{k}" for k, node in enumerate(n for n in root.walk() if shown.get(n, n) is n)}
    drawn = {node: graphviz.Digraph(f"cluster_{ids[node]}") for node in ids if node not in shown} | {root: picture}
    for node in ids:
        if node in shown and node.parent:
            drawn[node.parent].node(ids[node], **_node_attrs(node))
    for box in reversed(drawn):
        if box.parent:
            drawn[box].graph_attr.update(_box_attrs(box))
            drawn[box.parent].subgraph(drawn[box])
    for edge, tensors in edges.items():
        _add_edge(picture, ids[edge.source], ids[edge.user], edge, tensors, labelled=not is_dense)
    for test in (node for node in ids if node.kind is Kind.CONDITION):
        for first in _side_starts(test, shown):
            picture.edge(ids[test], ids[first], style="invis", weight="0")
    picture.attr(label=_label([], [caption], longest=200), labelloc="t", labeljust="l")
    return str(picture.source)


def _side_starts(test: Node, shown: dict[Node, Node]) -> list[Node]:
    """The first node of each side, which should lie below the test that chooses it."""
    sides = [box for box in test.parent.members.values() if box.kind is Kind.SIDE] if test.parent else []
    return [next(node for node in side.walk() if node in shown) for side in sides]


def _text(text: str, longest: int = _LONGEST_LINE) -> str:
    """Shorten and escape a name. Graphviz expands entities and backslashes, and XML has no control characters."""
    if len(text) > longest:
        text = f"{text[: longest // 2 - 1]}\N{HORIZONTAL ELLIPSIS}{text[-(longest // 2) :]}"
    printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in (text if text.strip() else repr(text)))
    return html.escape(printable).replace("\\", "\\\\")


def _label(titles: Sequence[str], notes: Iterable[str], longest: int = _LONGEST_LINE) -> str:
    lines = [f"<b>{_text(title, longest)}</b>" for title in titles]
    lines += [f'<font point-size="9" color="{_FAINT}">{_text(note, longest)}</font>' for note in notes if note]
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _tooltip(node: Node) -> str:
    """Versions of Graphviz differ in how often they expand a tooltip, so it has nothing to expand."""
    return "".join(c if c.isalnum() or c in "/_.-: " else "?" for c in node.name[-500:]) or " "


def _title(node: Node) -> str:
    word = _STYLES[node.kind].word
    return f"{node.label} ({word}{f' for {node.detail}' * bool(node.detail)})" if word else node.label


def _box_attrs(box: Node) -> dict[str, str]:
    style = _STYLES[box.kind]
    is_plain = box.kind in (Kind.SCOPE, Kind.GROUP)
    return {
        "label": _label([_title(box)], [], longest=80),
        "labeljust": "l",
        "labelloc": "t",
        "style": "filled,rounded",
        "fillcolor": "#6f8fb814" if is_plain else style.fill,
        "color": style.line,
        "penwidth": "1.6" if style.word else "1",
        "tooltip": _tooltip(box),
    }


def _node_attrs(node: Node) -> dict[str, str]:
    style = _STYLES[node.kind]
    titles, notes = [node.label], _summary(node) if node.members else _notes(node)
    if style.word:
        notes.insert(0, style.word + f" for {node.detail}" * bool(node.detail))
    if node.kind in (Kind.JOIN, Kind.CONDITION):
        titles, notes = [], [" ".join(filter(None, [node.label, *notes]))]
    return {
        "label": _label(titles, notes),
        "shape": style.shape,
        "style": style.style,
        "fillcolor": style.fill,
        "color": style.line,
        "penwidth": "1.6" if style.word else "1",
        "tooltip": _tooltip(node),
    } | ({"margin": "0.14,0.09"} if node.members else {} if titles else {"margin": "0.02"})


def _notes(node: Node) -> list[str]:
    constants = node.constants()
    weights = [each.text for each in constants if each.size]
    settings = [each.text for each in constants if not each.size]
    is_said = node.kind is Kind.FUSED or _stem(node.label) == _stem(node.detail)
    return [
        "" if is_said else node.detail,
        "unsupported" * (node.kind is Kind.UNKNOWN),
        f"weights {', '.join(weights)}" * bool(weights),
        f"{'from' if node.kind is Kind.JOIN else 'with'} {', '.join(settings)}" * bool(settings),
    ]


def _stem(name: str) -> str:
    """The same for "strided_slice_2" and "StridedSlice"."""
    return re.sub(r"(V\d)?(_\d+)?$", "", name).replace("_", "").lower()


def _summary(box: Node) -> list[str]:
    """The op types that hold the most weights, or else the commonest."""
    inside = [node for node in box.walk() if node is not box]
    ops = [node for node in inside if not node.members and node.kind not in (Kind.JOIN, Kind.CONDITION)]
    weights = {each.owner: each.size for node in ops for each in node.constants()}
    scores: Counter[str] = Counter()
    for node in ops:
        op_type = node.kind.name.lower() if node.kind in (Kind.INPUT, Kind.OUTPUT) else node.detail
        scores[op_type] += 1 + sum(each.size for each in node.constants())
    types = [op_type for op_type, _ in scores.most_common(4)]
    while len(types) > 1 and len(", ".join(types)) > _LONGEST_LINE - 12:
        types.pop()
    counts = Counter(_STYLES[node.kind].word or node.kind.name.lower() for node in inside)
    amounts = [(len(ops), "op", "ops"), (sum(weights.values()), "weight", "weights"), (counts["loop"], "loop", "loops")]
    amounts += [(counts["branch"], "branch", "branches"), (counts["fused"], "fused", "fused")]
    amounts += [(counts["unknown"], "unsupported", "unsupported")]
    return [
        ", ".join(types) + ", \N{HORIZONTAL ELLIPSIS}" * (len(scores) > len(types)),
        ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in amounts if count),
    ]


def _add_edge(
    picture: "graphviz.Digraph", tail: str, head: str, edge: Edge, tensors: list[Tensor], *, labelled: bool
) -> None:
    types = [x.type for x in tensors if x.type and x.is_data and x.type.shape != () and edge.kind != "control"]
    known = [str(each).removeprefix("float32") for each in types if each.shape]
    lines = known if len(known) < 4 else [*known[:2], f"and {len(known) - 2} more"]
    attrs = {"tooltip": " "} | ({} if types else {"color": "#a8b0b9"})
    if lines and labelled and edge.user.kind is not Kind.OUTPUT:
        attrs["label"] = "".join(f" {_text(line)}\\l" for line in lines)
    if edge.kind == "repeat":
        # Laid out as if it ran forward, which keeps a loop's variables at its top.
        picture.edge(head, tail, **attrs | {"dir": "back", "style": "dashed", "color": _STYLES[Kind.LOOP].line})
    else:
        picture.edge(tail, head, **attrs | ({"style": "dotted"} if edge.kind == "control" else {}))
