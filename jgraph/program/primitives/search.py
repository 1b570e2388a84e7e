"""Primitives that find positions: of values in sorted rows, and of the axes along which a shape is broadcast."""

import numpy as np

from jgraph.program import shapes
from jgraph.program.dtypes import INDICES, REALS, Array, int64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require_rank, widened
from jgraph.program.shapes import Dims
from jgraph.program.values import Value, ValueType, constant


def _search_type(rows: Value, values: Value, *, after_equals: bool) -> ValueType:
    common_dtype(rows, values, among=REALS)
    require_rank(rows, "the sorted rows", 1)
    require_rank(values, "the values to find", 1)
    if rows.shape is not None and values.shape is not None:
        shapes.merge(rows.shape[:-1], values.shape[:-1], "The batch sizes of the sorted rows and the values")
    return ValueType(int64, values.shape)


@primitive(_search_type)
def search_sorted(rows: Array, values: Array, *, after_equals: bool) -> Array:
    """Where each value would go in its row, along the last axis.

    It bisects with `<` alone, which also decides the result for NaN and for rows that are not sorted.
    """
    rows, values, length = widened(rows), widened(values), rows.shape[-1]
    low, high = np.zeros(values.shape, np.int64), np.full(values.shape, length, np.int64)
    for _ in range(length.bit_length()):
        middle = (low + high) >> 1
        probe = np.take_along_axis(rows, np.minimum(middle, length - 1), -1)
        is_above = (~(values < probe) if after_equals else probe < values) & (low < high)
        low, high = np.where(is_above, middle + 1, low), np.where(is_above, high, middle)
    return low


def _stretched_axes(own: Dims, other: Dims) -> list[int] | None:
    """The result of `broadcast_axes`, if what is known of the shapes decides it."""
    rank = len(shapes.broadcast(own, other) or ())
    if None in own:
        return None
    axes = [k for k, size in enumerate((1,) * (rank - len(own)) + own) if size == 1]
    if not axes or not shapes.compatible(own, other):
        return axes
    return None if None in other else []


def _axes_type(own: Value, other: Value) -> ValueType:
    require_rank(own, "a shape", 1, 1)
    require_rank(other, "a shape", 1, 1)
    return ValueType(common_dtype(own, other, among=INDICES), (None,))


def _decided_axes(own: Value, other: Value) -> Value | None:
    if own is other:
        return constant([], own.dtype)
    first, second = own.ints(), other.ints()
    axes = None if first is None or second is None else _stretched_axes(tuple(first), tuple(second))
    return None if axes is None else constant(axes, own.dtype)


@primitive(_axes_type, simplify=_decided_axes)
def broadcast_axes(own: Array, other: Array) -> Array:
    """The axes of the broadcast of two shapes in which the first is 1 or absent. None at all if they are equal."""
    return np.array(_stretched_axes(tuple(own.tolist()), tuple(other.tolist())), own.dtype)
