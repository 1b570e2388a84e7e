"""One NumPy run's view of the variables, tables and random counters."""

from collections.abc import Mapping
from typing import Any

from jgraph.errors import FailedPreconditionError
from jgraph.program.primitives.cells import Cell


class Transaction:
    """Gives a run its own copies of the named cells, which hold the values that they had when it began."""

    def __init__(self, start: Mapping[str, Any]) -> None:
        self._start = start
        self._cells: dict[str, Cell] = {}

    def cell(self, name: str) -> Cell:
        if name not in self._cells:
            self._cells[name] = Cell(name, self._start.get(name))
        return self._cells[name]

    def applied_to(self, present: Mapping[str, Any]) -> dict[str, Any]:
        """The present values, with this run's writes."""
        writes = {name: cell.value for name, cell in self._cells.items() if cell.value is not self._start.get(name)}
        for name in writes:
            # Writers take turns, so only a run that this one started can have changed it.
            if present.get(name) is not self._start.get(name):
                raise FailedPreconditionError(
                    f"Both this run and a run that one of its functions started wrote {name!r}. "
                    "Write it in only one of them."
                )
        return {**present, **writes}
