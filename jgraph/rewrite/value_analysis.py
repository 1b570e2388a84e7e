"""Infers the values and shapes that hold on every run, by running the ops' lowerings on what is known."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from jgraph.control_flow.op_types import callees
from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.errors import Error
from jgraph.graph import Operation, Output, has_custom_gradient, inference
from jgraph.program import NOTHING, Array, Shape, Value, tracing
from jgraph.program.primitives.control import check
from jgraph.rewrite.callees import extent, holds_custom_gradient

_Fact = TypeVar("_Fact")
_UNKNOWN = Value(NOTHING)


class ValueAnalysis:
    """Facts are found when first asked for. Nothing is assumed of a fed tensor but what `fed` says."""

    def __init__(self) -> None:
        self.fed: dict[Output, Value] = {}
        self.cache: dict[Operation, list[Value] | None] = {}  # None where the op is not understood

    def value(self, x: Output) -> Array | None:
        """The tensor's value, if it is the same on every run. Large ones are known only once they are folded."""
        return self.known(x).constant

    def shape(self, x: Output) -> Shape:
        return self.known(x).shape

    def known(self, x: Output) -> Value:
        """All that is known of the tensor. Its type is NOTHING if its op is not understood."""
        if x in self.fed:
            return self.fed[x]
        values = memoized(x.op, self.cache, self._sources, self._infer)
        return values[x.index] if values and x.index < len(values) else _UNKNOWN

    def as_operands(self, tensors: Iterable[Output]) -> list[Value]:
        """As `known`, but each value has at least its dtype, so that a lowering can take it."""
        return [inference.unknown(x.dtype) if (value := self.known(x)) is _UNKNOWN else value for x in tensors]

    def is_understood(self, op: Operation) -> bool:
        """Whether jgraph knows the node's type, and its inputs and attributes are valid."""
        return memoized(op, self.cache, self._sources, self._infer) is not None

    def guards_gradient(self, op: Operation) -> bool:
        """Whether the node must stay as it is, because it has a custom gradient that could still be used."""
        return has_custom_gradient(op) and self._has_varying_input(op)

    def _has_varying_input(self, op: Operation) -> bool:
        return any(self.value(x) is None for x in op.inputs)

    def _sources(self, op: Operation) -> list[Operation]:
        return [] if op.type in FRAME_OPS else [x.op for x in op.inputs if x not in self.fed]

    def _infer(self, op: Operation) -> list[Value] | None:
        # The lowerings of frame ops give the shapes of a loop's first iteration, which may not hold on the next.
        if op.type in FRAME_OPS or op.definition is None or any(x not in self.cache for x in self._sources(op)):
            return None
        if op.definition.lower is None:
            return []
        try:
            if any(extent(function) is None for function in callees(op)):
                return None
            values = evaluate(op, self.as_operands(op.inputs), tracing.Trace(op.origin(), False))
        except Error:
            return None
        # A constant result can still have a custom gradient, which folding its users would cut off.
        is_custom = values and (has_custom_gradient(op) or any(map(holds_custom_gradient, callees(op))))
        return [Value(x.type) for x in values or ()] if is_custom and self._has_varying_input(op) else values


def evaluate(op: Operation, operands: Sequence[Value], trace: tracing.Trace) -> list[Value] | None:
    """What the op gives, or None if it is sure to fail one of its checks."""
    with tracing.tracing(trace):
        results = inference.lowered(op, operands)
    conditions = [step.operands[0] for step in trace.instructions if step.primitive is check]
    if any(condition.constant is not None for condition in conditions):
        return None
    # A value that holds only if a check passes is not known, or folding it would drop the check.
    return [Value(value.type) for value in results] if conditions else results


def memoized(
    op: Operation,
    cache: dict[Operation, _Fact],
    needs: Callable[[Operation], Iterable[Operation]],
    compute: Callable[[Operation], _Fact],
) -> _Fact:
    """`compute(op)`, once the cache has the facts of all that it needs. It does not recurse, and allows cycles."""
    if op not in cache:
        stack, entered = [op], set()
        while stack:
            top = stack[-1]
            if top not in entered:
                entered.add(top)
                stack += [x for x in needs(top) if x not in cache and x not in entered]
            elif stack.pop() not in cache:
                cache[top] = compute(top)
    return cache[op]
