"""What holds of the nodes being edited on every run: values, shapes and effects."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import TypeVar

from jgraph.control_flow.call_graph import callees
from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.errors import Error
from jgraph.graph import BaseGraph, Operation, Output, Trait, inference
from jgraph.graph.gradient_marks import has_custom_gradient
from jgraph.program import Array, Shape, tracing
from jgraph.program.primitives.control import check
from jgraph.program.values import NOTHING, Value
from jgraph.rewrite.callees import extent, holds_custom_gradient
from jgraph.rewrite.wiring import Wiring

_Fact = TypeVar("_Fact")
_UNKNOWN = Value(NOTHING)
_SEARCHED_VIEWS = 16


class Knowledge(Wiring):
    """Facts are found when first asked for. Nothing is assumed of a fed tensor but its type and static shape."""

    def __init__(self, graph_class: type[BaseGraph]) -> None:
        super().__init__(graph_class)
        self._keeps_gradients = True  # False for a plan that will only be run
        self._fed: dict[Output, Value] = {}
        self._values: dict[Operation, list[Value] | None] = {}  # None where the op is not understood
        self._pure: dict[Operation, bool] = {}
        self._after_effects: dict[Operation, bool] = {}

    def value(self, x: Output) -> Array | None:
        """The tensor's value, if it is the same on every run. Large ones are known only once they are folded."""
        return self._known(x).constant

    def shape(self, x: Output) -> Shape:
        return self._known(x).shape

    def is_pure(self, op: Operation) -> bool:
        """Whether the node is valid, and its outputs follow from its inputs' values and are all that it does."""
        if op not in self._pure:
            self._pure[op] = self._is_understood(op) and not (
                op.has_effects()
                or op.type == "EnsureShape"
                or _reads_reference(op)
                or any(function.has_effects for function in callees(op))
            )
        return self._pure[op]

    def _is_understood(self, op: Operation) -> bool:
        return _found(op, self._values, self._data_sources, self._inferred) is not None

    def _is_fed(self, op: Operation) -> bool:
        return op in self._kept and any(x in self._fed for x in op.outputs_by_index.values())

    def _is_replaceable(self, op: Operation) -> bool:
        return op in self._reads and not self._is_fed(op) and self.is_pure(op) and not self._guards_gradient(op)

    def _guards_gradient(self, op: Operation) -> bool:
        """Whether the node must stay as it is, because a gradient could pass through it and would not be its own."""
        return self._keeps_gradients and has_custom_gradient(op) and any(self.value(x) is None for x in op.inputs)

    def _follows_effects(self, op: Operation) -> bool:
        """Whether running the node runs any that is not pure. TF1's loops and conds count, so edges keep to them."""

        def needs(each: Operation) -> list[Operation]:
            return each.dependencies(self._fed) if self.is_pure(each) else []

        def follows(each: Operation) -> bool:
            return not self.is_pure(each) or any(self._after_effects.get(x, True) for x in needs(each))

        return _found(op, self._after_effects, needs, follows)

    def _known(self, x: Output) -> Value:
        if x in self._fed:
            return self._fed[x]
        values = _found(x.op, self._values, self._data_sources, self._inferred)
        return values[x.index] if values and x.index < len(values) else _UNKNOWN

    def _publish(self) -> None:
        """Let the nodes' own `shape`s tell what is known here."""
        for op in self.nodes():
            try:
                op.inferred = [self._fact(x) for x in op.outputs]
            except Error:
                op.inferred = []

    def _fact(self, x: Output) -> Value:
        value = self._known(x)
        return inference.unknown(x.dtype) if value is _UNKNOWN else value

    def _forget(self) -> None:
        self._values.clear()
        self._pure.clear()
        self._after_effects.clear()

    def _note(self, edit: str, op: Operation | None = None) -> None:
        super()._note(edit)
        if op is not None:
            self._values.pop(op, None)
            self._pure.pop(op, None)
            self._after_effects.pop(op, None)

    def _redirect(self, op: Operation, replacements: Mapping[Output, Output], but: Operation | None = None) -> None:
        if any(map(is_reference_output, replacements.values())):
            self._pure.clear()
        super()._redirect(op, replacements, but)

    def _data_sources(self, op: Operation) -> list[Operation]:
        return [] if op.type in FRAME_OPS else [x.op for x in op.inputs if x not in self._fed]

    def _inferred(self, op: Operation) -> list[Value] | None:
        # The lowerings of frame ops give the shapes of a loop's first trip, which may not hold on the next.
        if op.type in FRAME_OPS or op.definition is None or any(x not in self._values for x in self._data_sources(op)):
            return None
        if op.definition.lower is None:
            return []
        try:
            if any(extent(function) is None for function in callees(op)):
                return None
            values = evaluated(op, self._operands(op), tracing.Trace(op.origin(), False))
        except Error:
            return None
        # A constant result can still have a gradient, which folding its users would cut off.
        return [Value(x.type) for x in values] if values and self._hides_gradient(op) else values

    def _hides_gradient(self, op: Operation) -> bool:
        """Whether the node, or one in the functions that it runs, has a custom gradient that must be kept."""
        if not self._keeps_gradients or not (has_custom_gradient(op) or any(map(holds_custom_gradient, callees(op)))):
            return False
        return any(self.value(x) is None for x in op.inputs)

    def _operands(self, op: Operation) -> list[Value]:
        return list(map(self._fact, op.inputs))


def evaluated(op: Operation, operands: Sequence[Value], trace: tracing.Trace) -> list[Value] | None:
    """What the op gives, or None if it is sure to fail one of its checks."""
    with tracing.tracing(trace):
        results = inference.lowered(op, operands)
    conditions = [step.operands[0] for step in trace.instructions if step.primitive is check]
    if any(condition.constant is not None for condition in conditions):
        return None
    # A value that holds only if a check passes is not known, or folding it would drop the check.
    return [Value(value.type) for value in results] if conditions else results


def may_be_reference(x: Output) -> bool:
    """Whether the tensor may be a TF1 variable, which each user reads at its own time."""
    return x.op.definition is None or is_reference_output(x)


def is_reference_output(x: Output) -> bool:
    return x.op.definition is not None and any(arg.is_reference for arg in x.op.definition.outputs)


def _reads_reference(op: Operation) -> bool:
    return any(map(is_reference_output if op.has_trait(Trait.VIEW) else _shows_reference, op.inputs))


def _shows_reference(x: Output) -> bool:
    """In TensorFlow, `v/read` changes whenever `v` is assigned, and `v * 1` is how a user takes a copy."""
    for _ in range(_SEARCHED_VIEWS):
        if is_reference_output(x) or not x.op.has_trait(Trait.VIEW) or not x.op.inputs:
            break
        x = x.op.inputs[0]
    return is_reference_output(x)


def _found(
    op: Operation,
    facts: dict[Operation, _Fact],
    needs: Callable[[Operation], Iterable[Operation]],
    find: Callable[[Operation], _Fact],
) -> _Fact:
    """The op's fact, after those of all that it needs."""
    if op not in facts:
        for each in _missing(op, facts, needs):
            facts[each] = find(each)
    return facts[op]


def _missing(
    last: Operation, done: Container[Operation], needs: Callable[[Operation], Iterable[Operation]]
) -> Iterable[Operation]:
    stack, entered = [last], set()
    while stack:
        op = stack[-1]
        if op not in entered:
            entered.add(op)
            stack += [x for x in needs(op) if x not in done and x not in entered]
        elif stack.pop() not in done:
            yield op
