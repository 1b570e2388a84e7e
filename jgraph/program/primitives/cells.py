"""Cells: the mutable resources of which variables, tables, stacks and tensor arrays are made."""

from typing import Any, Protocol

import numpy as np

from jgraph.errors import FailedPreconditionError, InvalidArgumentError
from jgraph.program import dtypes, shapes, tracing
from jgraph.program.dtypes import Array, DType
from jgraph.program.primitive import Effect, Trait, primitive
from jgraph.program.primitives.checks import require
from jgraph.program.values import Value, ValueType, constant


class Cell:
    """Holds one value or none, and other cells as its members."""

    def __init__(self, name: str = "", value: Any = None) -> None:
        self.name, self.value = name, value
        self.members: dict[str, Cell] = {}


class _Run(Protocol):
    def cell(self, name: str) -> Cell: ...


def _named_type(*, name: str) -> ValueType:
    return ValueType(dtypes.resource, (), cell=name)


@primitive(_named_type, takes_run=True, traits=Trait.BOOKKEEPING)
def named_cell(run: _Run, *, name: str) -> Cell:
    """The cell of that name in the engine's state. What a run writes to it lasts if the run succeeds."""
    return run.cell(name)


@primitive(lambda: ValueType(dtypes.resource, (), cell=""), effect=Effect.READS, traits=Trait.BOOKKEEPING)
def new_cell() -> Cell:
    """An empty cell that ends with the run."""
    return Cell()


def owner_name(name: str) -> str:
    """The name of the variable or table that a named cell is, or is a member of."""
    return name.partition("#")[0]


def _member_name(owner: str, key: str) -> str:
    return owner and f"{owner}#{key}"


def _member_type(owner: Value, *, key: str) -> ValueType:
    _require_cell(owner)
    name = owner.type.cell
    return ValueType(dtypes.resource, (), cell=None if name is None else _member_name(name, key))


@primitive(_member_type, takes_run=True, self_checking=True, traits=Trait.BOOKKEEPING)
def cell_member(run: _Run, owner: Cell, *, key: str) -> Cell:
    """A cell that belongs to another, and is empty when first asked for."""
    if owner.name:
        return run.cell(_member_name(owner.name, key))
    return owner.members.setdefault(key, Cell())


def _require_cell(value: Value) -> None:
    require(value.dtype is dtypes.resource, f"Expected a variable or another resource, but got {value.type}.")


def _read_type(cell: Value, *, dtype: DType) -> ValueType:
    _require_cell(cell)
    held = cell.type.element
    if held is not None and held.dtype is not dtype:
        raise InvalidArgumentError(f"The variable holds {held.dtype}, not {dtype}.")
    return held or ValueType(dtype, () if dtype in (dtypes.variant, dtypes.resource) else None)


def _if_frozen(cell: Value, *, dtype: DType) -> Value | None:
    array = tracing.frozen_value(cell.type.cell)
    return None if array is None or dtypes.dtype_of(array) is not dtype else constant(array)


@primitive(_read_type, simplify=_if_frozen, effect=Effect.READS, self_checking=True, traits=Trait.BOOKKEEPING)
def read_cell(cell: Cell, *, dtype: DType) -> Any:
    if cell.value is None:
        raise FailedPreconditionError(
            f"{cell.name or 'A resource'!r} has no value. Assign it first, or load the model with its checkpoint."
        )
    if isinstance(cell.value, np.ndarray) and dtypes.dtype_of(cell.value) is not dtype:
        raise InvalidArgumentError(f"{cell.name!r} holds {dtypes.dtype_of(cell.value)}, not {dtype}.")
    return cell.value


def _write_type(cell: Value, value: Value) -> list[ValueType]:
    _require_cell(cell)
    held = cell.type.element
    if held is not None and not (held.dtype is value.dtype and shapes.compatible(held.shape, value.shape)):
        raise InvalidArgumentError(f"A variable of {held} cannot be assigned a value of {value.type}.")
    return []


@primitive(_write_type, effect=Effect.WRITES, self_checking=True, traits=Trait.BOOKKEEPING)
def write_cell(cell: Cell, value: Any) -> list[Array]:
    # A copy, because a fed array still belongs to the caller.
    cell.value = value.copy() if isinstance(value, np.ndarray) else value
    return []


def _true_if_frozen(cell: Value) -> Value | None:
    return None if tracing.frozen_value(cell.type.cell) is None else constant(True)


@primitive(
    lambda cell: ValueType(dtypes.bool_, ()),
    simplify=_true_if_frozen,
    effect=Effect.READS,
    self_checking=True,
    traits=Trait.BOOKKEEPING,
)
def cell_is_set(cell: Cell) -> Array:
    return np.array(cell.value is not None)
