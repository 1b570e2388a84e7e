"""Builds the subgraph of a loop or a branch, and turns it into a Function."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from jgraph import limits
from jgraph.errors import FailedPreconditionError
from jgraph.graph import inference
from jgraph.graph.core import ARGUMENT, BaseGraph, Code, Function, Operation, Output
from jgraph.graph.store import GraphStore
from jgraph.program import DType, Value, ValueType


class Body(GraphStore):
    """The store of a graph inside another. An outer tensor that it uses becomes one more argument."""

    def __init__(self, parent: BaseGraph, *, ordered: bool = True) -> None:
        """With `ordered`, ops with effects all run, in the order added."""
        limits.require_nesting(parent.store.depth + 1)
        super().__init__(type(parent)(), parent.store)
        self.graph.store = self
        self.parent = parent
        self.arguments: list[Output] = []
        self.captures: dict[Output, Output] = {}  # from the parent's tensors to arguments
        self.outer_controls: list[Operation] = []  # the op that runs this body must follow them
        self._ordered = ordered
        self._effects: list[Operation] = []
        self._finished = False

    def close(self) -> None:
        """Does nothing: a subgraph lasts as long as the graph around it."""

    def new_argument(self, dtype: DType, value: Value | None = None) -> Output:
        """An argument node. Without `value`, only its dtype is known."""
        op = Operation(self.graph, "arg", ARGUMENT, {"T": dtype})
        op.inferred = [inference.unknown(dtype) if value is None else value]
        self.add(op, rename=True)
        return op.output_at(0)

    def add_argument(self, dtype: DType, value_type: ValueType | None = None) -> Output:
        self.arguments.append(self.new_argument(dtype, None if value_type is None else Value(value_type)))
        return self.arguments[-1]

    @contextmanager
    def building(self) -> Iterator[None]:
        """Send the ops that this thread adds to this body."""
        with self.contexts.changed(body=self.graph, scope="", controls=()):
            yield

    def finish(
        self,
        name: str,
        outputs: Sequence[Output],
        captured: Iterable[Output] = (),
        effects: Iterable[Operation] = (),
        *,
        scoped: bool = True,
    ) -> Function:
        """Make the Function. Its inputs are the arguments, then `captured`, which must list every outer tensor used."""
        results = [self.capture(output) for output in outputs]
        inputs = [*self.arguments, *map(self.capture, captured)]
        self._finished = True
        return Function(name, Code(self.graph, inputs, results, [*effects, *self._live_effects()[-1:]]), scoped=scoped)

    def _live_effects(self) -> list[Operation]:
        while self._effects and self._effects[-1].id < 0:
            self._effects.pop()
        return self._effects

    def require_building(self) -> None:
        self.root.store.require_open()
        if self._finished:
            raise FailedPreconditionError("This loop or branch is finished. Add ops inside its builder, or outside it.")

    def capture(self, output: Output) -> Output:
        if output.op.graph is self.graph:
            return super().capture(output)
        outer = self.parent.store.capture(output)
        if outer not in self.captures:
            checking = not self.contexts.current().unchecked
            self.captures[outer] = self.new_argument(outer.dtype, inference.value_of(outer) if checking else None)
            self.undo.on_failure(lambda: self.captures.pop(outer))
        return self.captures[outer]

    def controls_for(self, op: Operation, controls: Iterable[Operation]) -> tuple[Operation, ...]:
        inner: list[Operation] = []
        for control in controls:
            (inner if control.graph is self.graph else self.outer_controls).append(control)
        if self._ordered and op.has_effects():
            inner += self._live_effects()[-1:]
            self._effects.append(op)
        return super().controls_for(op, inner)


def shared_captures(*bodies: Body) -> list[Output]:
    """The outer tensors that any of the bodies uses."""
    return list({outer: None for body in bodies for outer in body.captures})
