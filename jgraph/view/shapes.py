"""Shapes that the graph's own inference leaves unknown: those in TF1 loops, and in each use of a function."""

from collections.abc import Mapping, Sequence

from jgraph.errors import Error
from jgraph.graph import Operation, Output, inference
from jgraph.program.values import NOTHING, Value, ValueType, join
from jgraph.view.tf1_frames import FORWARDING_OPS, is_back_edge, is_merge


class InferredValues:
    """The inferred value of each output of some ops. The ops are in topological order, apart from back edges."""

    def __init__(self, ops: Sequence[Operation], given: Mapping[Output, Value]) -> None:
        self._values = dict(given)
        self._merged: dict[Operation, ValueType] = {}
        before = None
        # A loop variable starts with the type that enters the loop, and widens until that fits every iteration.
        while before != self._merged:
            before = dict(self._merged)
            for op in ops:
                for x, value in zip(outputs_of(op), self._inferred(op), strict=False):
                    if x not in given:
                        self._values[x] = value

    def __getitem__(self, x: Output) -> Value:
        return self._values[x] if x in self._values else _unknown(x)

    def _inferred(self, op: Operation) -> list[Value]:
        try:
            if is_merge(op):
                merged = self._merged.get(op, NOTHING)
                for x in op.inputs:
                    merged = join(merged, self[x].type) if x in self._values or not is_back_edge(x.op) else merged
                self._merged[op] = merged
                return [Value(merged)]
            if op.type in FORWARDING_OPS and op.inputs:
                return [self[op.inputs[0]]] * len(op.outputs)
            if op.definition and op.definition.lower:
                return inference.lowered_untraced(op, [self[x] for x in op.inputs])
        except Error:
            pass
        return list(map(_unknown, outputs_of(op)))


def _unknown(x: Output) -> Value:
    try:
        return inference.unknown(x.dtype)
    except Error:
        return Value(NOTHING)


def outputs_of(op: Operation) -> Sequence[Output]:
    try:
        return op.outputs
    except Error:
        return [op.output_at(0)]
