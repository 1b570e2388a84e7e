"""Finds the box of each op: its name scopes, and the TF1 loops and branches that it lies in."""

from collections.abc import Sequence

from jgraph.control_flow.tf1.scopes import MERGE, SWITCH, Branch, Frame, Scope, Scopes, is_loop_merge, is_loop_switch
from jgraph.errors import Error
from jgraph.graph import Operation
from jgraph.view.diagram import Kind, Node, parts_of


def side_name(side: int, *, boolean: bool) -> str:
    return ("false", "true")[side] if boolean else f"case {side}"


class Places:
    """Without `scopes`, the graph has no TF1 control flow or a malformed one, and names alone decide."""

    def __init__(self, outer: Node, ops: Sequence[Operation], within: Sequence[str]) -> None:
        self.scopes = _scopes(ops)
        self._boxes: dict[Scope, tuple[Node, list[str]]] = {(): (outer, list(within))}
        self._namesakes: dict[object, Operation] = {}  # for a frame or a predicate, the op whose scope names its box
        for op in ops if self.scopes else ():
            if op.type == "LoopCond":
                self._namesakes.update(dict.fromkeys(self._scope_of(op)[-1:], op))
            elif branch := self.branch_of(op):
                known = self._namesakes.setdefault(branch.selector, op)
                self._namesakes[branch.selector] = min(known, op, key=lambda each: each.name.count("/"))

    def of(self, op: Operation) -> tuple[Node, str]:
        """The box of an op, and its name in that."""
        scope = self._scope_of(op)
        box, within = self._box(scope)
        *path, label = parts_of(op.name, within)
        if branch := self.branch_of(op):
            return self._branching(box, within, branch)[0], label
        return box.scope(path), label

    def branch_of(self, op: Operation) -> Branch | None:
        """For the Switch or the Merge of a cond, one of its branches."""
        if self.scopes is None or is_loop_merge(op) or is_loop_switch(op) or op in self.scopes.forwarded:
            return None
        if op.type not in SWITCH and op.type not in MERGE:
            return None
        inner = self.scopes.of_output(op.inputs[0] if op.type in MERGE else op.output_at(0))
        return inner[-1] if len(inner) > len(self._scope_of(op)) and isinstance(inner[-1], Branch) else None

    def _scope_of(self, op: Operation) -> Scope:
        return self.scopes.of.get(op, ()) if self.scopes else ()

    def _box(self, scope: Scope) -> tuple[Node, list[str]]:
        for depth, level in enumerate(scope if scope not in self._boxes else ()):
            box, within = self._boxes[scope[:depth]]
            if isinstance(level, Frame):
                self._boxes[scope[: depth + 1]] = self._named(box, within, level, Kind.LOOP, "while")
            else:
                box, within = self._branching(box, within, level)
                side = side_name(level.side, boolean=level.sides == 2)
                self._boxes[scope[: depth + 1]] = box.box(side, Kind.SIDE), within
        return self._boxes[scope]

    def _branching(self, box: Node, within: list[str], branch: Branch) -> tuple[Node, list[str]]:
        return self._named(box, within, branch.selector, Kind.BRANCH, "cond")

    def _named(self, box: Node, within: list[str], key: object, kind: Kind, default: str) -> tuple[Node, list[str]]:
        name = self._namesakes[key].name if key in self._namesakes else ""
        *path, label = parts_of(name, within)[:-1] or [default]
        return box.scope(path).box(label, kind, key), parts_of(name)[:-1]


def _scopes(ops: Sequence[Operation]) -> Scopes | None:
    try:
        return Scopes(ops, ()) if any(op.type in SWITCH for op in ops) else None
    except Error:
        return None
