"""Edits that keep what a graph does: they carry along whatever a replaced node waited for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.control_flow.tf1.scopes import FRAME_OPS, SWITCH
from jgraph.graph import BaseGraph, Operation, Output
from jgraph.program import Array, DType, dtypes
from jgraph.rewrite.knowledge import Knowledge, may_be_reference
from jgraph.rewrite.patterns import Rule

_SEARCHED_NODES = 16  # Past this many, an edge to a pure node stands for the effects behind it.
_MOST_CONTROLS = 8  # More are gathered under one NoOp, or a chain of replacements would copy ever more edges.


class Editor(Knowledge):
    """A graph being rewritten. Its nodes are copies, so the original never changes.

    `feeds` and `fetches` are the tensors that users of the result will name.
    """

    def __init__(self, graph_class: type[BaseGraph]) -> None:
        super().__init__(graph_class)
        self._has_frames = False

    def rewrite(self, *rules: Rule) -> None:
        """Call each rule's function on every node that fits its pattern, inputs first, until one edits it.

        Only pure nodes that are not fed fit anything but "*".
        """
        by_type: dict[str, list[Rule]] = {}
        for op in self.nodes():
            if op.type not in by_type:
                by_type[op.type] = [rule for rule in rules if op.type in (rule[0]._types or (op.type,))]
            for pattern, function in by_type[op.type]:
                edits = self._edits.total()
                if op in self and (match := pattern._match(op.output_at(0), self._is_replaceable)):
                    function(self, match)
                if edits != self._edits.total():
                    self._collect()
                    break

    def constant(self, value: Array, *, name: str, near: Operation, dtype: DType | None = None) -> Output:
        """A new Const for `near`, or a node after it, to use. In a TF1 loop it belongs to the same frame."""
        controls: Sequence[Operation] = ()
        if self._has_frames:
            controls = self._awaiting(near.inputs[0], near) if near.inputs else list(near.control_inputs)
        return self.add("Const", [], _holding(value, dtype), name=name, near=near, controls=controls).output_at(0)

    def replace(self, op: Operation, op_type: str, inputs: Sequence[Output], attrs: Mapping[str, Any]) -> None:
        """Compute a node's outputs another way. Effects that it followed still run, and before it."""
        controls = list(dict.fromkeys([*op.control_inputs, *self._left_behind(op, inputs)]))
        if len(controls) > max(_MOST_CONTROLS, len(op.control_inputs)) and op_type != "NoOp":
            controls = [self.add("NoOp", [], {}, name=f"{op.name}/after", near=op, controls=controls)]
        self.change(op, op_type=op_type, inputs=inputs, controls=controls, attrs=attrs)
        op.record = None

    def forward(self, op: Operation, *values: Output) -> None:
        """Use these tensors for a node's outputs. It remains as an Identity only if it must."""
        types = tuple(op.output_dtypes())
        if len(values) > 1:
            self.replace(op, "IdentityN", values, {"T": types})
        elif values:
            self.replace(op, "Identity", values, {"T": types[0]})
            self._bypass(op)
        else:
            self.replace(op, "NoOp", [], {})

    def _fold(self, op: Operation, value: Array) -> None:
        self.replace(op, "Const", [], _holding(value, op.output_dtypes()[0]))

    def _bypass(self, op: Operation) -> None:
        """Take an Identity out, unless that would change when anything runs or is read."""
        (x,) = op.inputs
        followers, reads = self._followers[op], self._reads[op]
        if op in self._kept or self._guards_gradient(op) or may_be_reference(x) or (followers and x.op.type in SWITCH):
            return
        if op.control_inputs:
            user = next(iter(reads))[0] if self.is_used_once(op) else None
            if user is None or not self.is_pure(user) or len(user.inputs) + len(op.control_inputs) > _MOST_CONTROLS:
                return
            self.change(user, controls=[*user.control_inputs, *op.control_inputs])
        elif followers:
            self.redirect_controls(op, self._awaiting(x, op))
        self.redirect(op.output_at(0), x)

    def _awaiting(self, x: Output, near: Operation) -> list[Operation]:
        """The control inputs that wait for all that reading `x` would."""
        if x in self._fed or not self._follows_effects(x.op):
            return []
        if x.op.type in SWITCH:  # A control edge cannot tell its outputs apart.
            return [self.add("Identity", [x], {"T": x.dtype}, name=f"{x.op.name}/taken", near=near)]
        return list(x.op.control_inputs) if x.op.type == "Const" else [x.op]

    def _left_behind(self, op: Operation, inputs: Sequence[Output]) -> list[Operation]:
        """What the node follows through its present inputs, and may not through the new ones."""
        retained = set(inputs)
        pending, searched = [x for x in op.inputs if x not in retained], set[Operation]()
        controls: list[Operation] = []
        while pending:
            x = pending.pop()
            if x in retained or x in self._fed or x.op in searched or not self._follows_effects(x.op):
                continue
            if self.is_pure(x.op) and len(searched) < _SEARCHED_NODES and len(x.op.inputs) <= _SEARCHED_NODES:
                searched.add(x.op)
                controls += x.op.control_inputs
                pending += x.op.inputs
            else:
                retained.add(x)
                controls += self._awaiting(x, op)
        return controls

    def _load(self, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> dict[Operation, Operation]:
        self._has_frames = self._has_frames or any(op.type in FRAME_OPS for op in ops)
        return super()._load(ops, supplied)

    def _awaiting_all(self, tensors: Iterable[Output], near: Operation) -> list[Operation]:
        return [control for x in dict.fromkeys(tensors) for control in self._awaiting(x, near)]


def _holding(value: Array, dtype: DType | None) -> dict[str, Any]:
    return {"dtype": dtype or dtypes.dtype_of(value), "value": value}
