"""Finds the variables and tables that entry points use, and the init ops that set them up."""

from collections.abc import Collection, Iterable, Mapping

from jgraph.compiler.entries import Request, lower_request, optimize_entry
from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Operation
from jgraph.program import Array, Entry, Instruction, Origin, Program, Subgraph, Value, constant, tracing
from jgraph.program.primitives import cells


def _instructions(entries: Iterable[Entry]) -> Iterable[Instruction]:
    return (instruction for entry in entries for instruction in entry.body.walk())


def used_state(entries: Iterable[Entry]) -> set[str]:
    """The names of the variables and tables."""
    return {step.attrs["name"] for step in _instructions(entries) if step.primitive is cells.named_cell}


def written_cells(entries: Iterable[Entry]) -> set[str | None]:
    """The names of the cells that are written, with None for any whose name only the run decides."""
    return {step.operands[0].type.cell for step in _instructions(entries) if step.primitive is cells.write_cell}


def assigning(values: Mapping[str, Array]) -> list[Entry]:
    """The initializers that give the named cells these values."""

    def assign() -> list[Value]:
        for name in sorted(values):
            cells.write_cell(cells.named_cell(name=name), constant(values[name]))
        return []

    with tracing.tracing(tracing.Trace(Origin("", ""), False)):
        return [Entry("state", [], [], tracing.subgraph(assign))] if values else []


def initializing(initializers: list[Entry]) -> Program:
    """A program that does nothing but run these as it is loaded."""
    return Program([Entry("nothing", [], [], Subgraph([], [], []))], initializers)


def _optimized(initializer: Entry) -> Entry:
    try:
        return optimize_entry(initializer)
    except InvalidArgumentError as error:
        raise error.within(f"The init op {initializer.name!r}, which runs by itself and gets no feeds") from None


class Initializers:
    """Picks a graph's init ops by the state that they touch, so that a run pays only for its own."""

    def __init__(self, graph: BaseGraph) -> None:
        self.graph = graph
        self._touched: dict[Operation, set[str]] = {}

    def needed(self, state: Collection[str], done: Collection[str]) -> list[Entry]:
        """The compiled init ops for the state, and for the state that those use, except the ops named in `done`."""
        if not state:
            return []
        ops = [op for op in list(self.graph.store.initializers) if op.name not in done]
        lowered = self._examine(ops)
        wanted, chosen = set(state), set[Operation]()
        while more := [op for op in ops if op not in chosen and not wanted.isdisjoint(self._touched[op])]:
            chosen.update(more)
            wanted.update(*(self._touched[op] for op in more))
        return [_optimized(lowered.get(op) or self._lowered(op)) for op in ops if op in chosen]

    def state(self) -> set[str]:
        """The names of all the variables and tables that init ops use."""
        ops = list(self.graph.store.initializers)
        self._examine(ops)
        return {name for op in ops for name in self._touched[op]}

    def _examine(self, ops: Iterable[Operation]) -> dict[Operation, Entry]:
        """Note the state that each op touches. Returns the entries that had to be lowered for that."""
        lowered = {op: self._lowered(op) for op in ops if op not in self._touched}
        self._touched.update((op, used_state([entry])) for op, entry in lowered.items())
        return lowered

    @staticmethod
    def _lowered(op: Operation) -> Entry:
        return lower_request(Request(op.name, {}, [], [op]))
