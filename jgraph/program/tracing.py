"""Collects the instructions that a lowering emits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from jgraph import limits
from jgraph.program.dtypes import Array
from jgraph.program.ir import Instruction, Origin, Subgraph
from jgraph.program.values import Value, ValueType


@dataclass(slots=True)
class Trace:
    origin: Origin
    compiling: bool  # False during shape inference, which raises errors at once and folds little
    frozen_cells: Mapping[str, Array] = field(default_factory=dict)  # by name; they never change
    instructions: list[Instruction] = field(default_factory=list)
    foldable: int = 0  # how many elements a compiler's folded constant may have, beyond the usual budget
    depth: int = 0  # how many subgraphs lie around its instructions


# None outside any trace, where instructions are dropped and only their types matter.
active: ContextVar[Trace | None] = ContextVar("trace", default=None)
_NOWHERE = Origin("", "")


def origin() -> Origin:
    """The node being lowered. Its name is unique in the program, so state can be named after it."""
    trace = active.get()
    return trace.origin if trace else _NOWHERE


def compiling() -> bool:
    trace = active.get()
    return trace is not None and trace.compiling


def foldable() -> int:
    trace = active.get()
    return trace.foldable if trace else 0


def frozen_value(cell: str | None) -> Array | None:
    """The value of a named cell, if the compiler knows that it never changes."""
    trace = active.get()
    return trace.frozen_cells.get(cell) if trace and cell else None


def nested(instructions: list[Instruction]) -> Trace:
    """A trace like the active one, that adds to other instructions."""
    trace = active.get()
    return replace(trace, instructions=instructions) if trace else Trace(_NOWHERE, False, {}, instructions)


@contextmanager
def tracing(trace: Trace) -> Iterator[Trace]:
    token = active.set(trace)
    try:
        yield trace
    finally:
        active.reset(token)


def subgraph(build: Callable[..., Sequence[Value]], types: Sequence[ValueType] = ()) -> Subgraph:
    """Trace `build` on fresh parameters of the given types."""
    parameters = [Value(value_type) for value_type in types]
    with tracing(nested([])) as trace:
        trace.depth += 1
        limits.require_nesting(trace.depth)
        results = list(build(*parameters))
    return Subgraph(parameters, trace.instructions, results)
