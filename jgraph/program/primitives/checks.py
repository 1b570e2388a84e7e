"""Conditions that the type rules of primitives share."""

from collections.abc import Collection

from jgraph.errors import InvalidArgumentError
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array, DType
from jgraph.program.values import Value


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidArgumentError(message)


def common_dtype(*values: Value, among: Collection[DType] = dtypes.STORED) -> DType:
    dtype = values[0].dtype
    for value in values:
        if value.dtype is not dtype:
            raise InvalidArgumentError(f"Operands are {dtype} and {value.dtype}, and must be alike. Cast one of them.")
    if dtype not in among:
        raise InvalidArgumentError(f"Operands of type {dtype} are not supported here. Cast them to another type.")
    return dtype


def require_rank(value: Value, what: str, least: int, most: int | None = None) -> None:
    """Require a rank from `least` to `most`, with no upper bound for None."""
    rank = value.rank
    if rank is not None and (rank < least or (most is not None and rank > most)):
        wanted = f"at least {least}" if most is None else least if least == most else f"{least} to {most}"
        raise InvalidArgumentError(f"The rank of {what} must be {wanted}, but its shape is {shapes.show(value.shape)}.")


def widened(array: Array) -> Array:
    """16-bit floats as float32, in which both engines compute with them."""
    return array.astype("float32") if dtypes.dtype_of(array) in dtypes.HALVES else array
