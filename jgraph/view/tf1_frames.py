"""Draws TF1's loops and branches as boxes, and finds the box of each op among those and its name scopes."""

from collections.abc import Sequence

from jgraph.control_flow.tf1.scopes import (
    ENTER,
    EXIT,
    MERGE,
    NEXT,
    SWITCH,
    Branch,
    Frame,
    Scope,
    Scopes,
    is_loop_merge,
    is_loop_switch,
)
from jgraph.errors import Error
from jgraph.graph import Operation
from jgraph.view.diagram import Kind, Node, Tensor, parts_of, side_name

FORWARDING_OPS = ENTER | EXIT | NEXT | SWITCH  # Each passes its first input on.


def is_back_edge(source: Operation) -> bool:
    return source.type in NEXT


def is_merge(op: Operation) -> bool:
    return op.type in MERGE


class Placement:
    """Placement ops in boxes. If the graph has no TF1 control flow, or a malformed one, their names alone decide."""

    def __init__(self, outer: Node, ops: Sequence[Operation], within: Sequence[str]) -> None:
        self._scopes = _scopes(ops)
        self._boxes: dict[Scope, tuple[Node, list[str]]] = {(): (outer, list(within))}
        self._naming_ops: dict[object, Operation] = {}  # for a frame or a predicate, the op whose scope names its box
        for op in ops if self._scopes else ():
            if op.type == "LoopCond":
                self._naming_ops.update(dict.fromkeys(self._scope_of(op)[-1:], op))
            elif branch := self._branch_of(op):
                known = self._naming_ops.setdefault(branch.selector, op)
                self._naming_ops[branch.selector] = min(known, op, key=lambda each: each.name.count("/"))

    def box_of(self, op: Operation) -> tuple[Node, str]:
        """The box that holds an op, and the op's label in it."""
        scope = self._scope_of(op)
        box, within = self._box(scope)
        *path, label = parts_of(op.name, within)
        if branch := self._branch_of(op):
            return self._branching(box, within, branch)[0], label
        return box.scope(path), label

    def add_frame_op(self, op: Operation, box: Node, label: str, inputs: list[Tensor], results: list[Tensor]) -> bool:
        """Draw the op if it is one of TF1's control-flow ops, and return whether it is."""
        if not self._scopes:
            return False
        if op.type in FORWARDING_OPS and inputs:
            for result in results:
                result.same_as = inputs[0]
            if op.type in SWITCH and self._branch_of(op) and "test" not in box.members:
                box.members["test"] = box.members.pop(box.add(Kind.CONDITION, "if", inputs=inputs[1:]))
            return True
        if op.type in MERGE:
            node = box.add(Kind.JOIN, label, inputs=inputs[:1] if is_loop_merge(op) else inputs)
            node.back_edges = inputs[len(node.inputs) :]
        elif op.type == "LoopCond":
            node = box.add(Kind.CONDITION, "while", inputs=inputs)
        else:
            return False
        for result in results:
            result.node = node
        return True

    def _branch_of(self, op: Operation) -> Branch | None:
        """For the Switch or the Merge of a cond, one of its branches."""
        if self._scopes is None or is_loop_merge(op) or is_loop_switch(op) or op in self._scopes.forwarded:
            return None
        if op.type not in SWITCH and op.type not in MERGE:
            return None
        inner = self._scopes.of_output(op.inputs[0] if op.type in MERGE else op.output_at(0))
        return inner[-1] if len(inner) > len(self._scope_of(op)) and isinstance(inner[-1], Branch) else None

    def _scope_of(self, op: Operation) -> Scope:
        return self._scopes.of.get(op, ()) if self._scopes else ()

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
        name = self._naming_ops[key].name if key in self._naming_ops else ""
        *path, label = parts_of(name, within)[:-1] or [default]
        return box.scope(path).box(label, kind, key), parts_of(name)[:-1]


def _scopes(ops: Sequence[Operation]) -> Scopes | None:
    try:
        return Scopes(ops, ()) if any(op.type in SWITCH for op in ops) else None
    except Error:
        return None
