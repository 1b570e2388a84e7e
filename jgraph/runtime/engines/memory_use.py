"""Counts the memory that the values of a NumPy run keep alive."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jgraph.program import Array, Subgraph, budget
from jgraph.program.primitives.cells import Cell
from jgraph.program.tensor_list import TensorList


def held_bytes(values: Iterable[Any], body: Subgraph) -> int:
    """The bytes that the values hold. Shared memory counts once, and constants and the engine's state do not count."""
    used = (x for step in body.walk() for xs in (step.operands, *(s.results for s in step.subgraphs)) for x in xs)
    seen = {id(_owner(x.constant)) for x in used if x.constant is not None}
    total, pending = 0, list(values)
    while pending:
        value = pending.pop()
        value = _owner(value) if isinstance(value, np.ndarray) else value
        total += budget.ITEM_BYTES
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, np.ndarray):
                total += budget.byte_size(value)
            elif isinstance(value, TensorList):
                pending += value.held()
            elif isinstance(value, Cell) and not value.name:
                pending += [value.value, *value.members.values()]
    return total


def _owner(array: Array) -> Array:
    return array.base if isinstance(array.base, np.ndarray) else array
