"""Converts between the forms of a row partition, as in ragged tensors: row ids, row lengths and row splits.

All are int64 vectors. The last functions convert between coordinates and flat positions.
"""

from jgraph.ops import variant_vectors
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import int64


def counts_of(rows: Value, count: Value) -> Value:
    """How often each of `count` rows is named."""
    ones = p.full(p.shape(rows), 1, int64)
    return p.scatter(p.zeros(p.vector(count), int64), rows, ones, combine="add")


def splits_of(lengths: Value) -> Value:
    """Where each row starts, and then where the last one ends. A flag counts as 0 or 1."""
    return p.accumulate(p.vector(0, lengths), 0, combine="add")


def lengths_of(splits: Value) -> Value:
    return p.cut(splits, 1, None) - p.cut(splits, None, -1)


def places_of(lengths: Value) -> tuple[Value, Value]:
    """The row of each element, and its position in that row."""
    splits = splits_of(lengths)
    total = p.item(splits, -1)
    ended = counts_of(p.cut(splits, 1, None), total + 1)
    rows = p.accumulate(p.cut(ended, None, -1), 0, combine="add")
    return rows, p.iota(total) - p.gather(splits, rows)


def row_shape(x: Value) -> Value:
    """The sizes of every axis but the first."""
    return p.cut(variant_vectors.shape(x), 1, None)


def longest(lengths: Value) -> Value:
    return p.maximum(p.reduce_max(lengths), 0)


def require_ascending(ids: Value, what: str) -> None:
    p.require(lengths_of(p.vector(0, ids)) >= 0, f"{what} must be sorted and not negative, but they are {{}}.", ids)


def checked_lengths(splits: Value) -> Value:
    """The lengths of the rows, from splits that came from outside."""
    splits = p.long(p.expect_rank(splits, 1, "the row splits"))
    p.require(p.size(splits) > 0, "Row splits cannot be empty.")
    p.require(p.equal(p.item(splits, 0), 0), "Row splits must start at 0, but they are {}.", splits)
    require_ascending(splits, "Row splits")
    return lengths_of(splits)


def strides_of(sizes: Value) -> Value:
    """How far apart the neighbours along each axis are, in row-major order."""
    products = p.accumulate(p.vector(1, p.cut(sizes, None, None, -1)), 0, combine="multiply")
    return p.cut(p.cut(products, None, -1), None, None, -1)


def flat_positions(indices: Value, sizes: Value) -> Value:
    """The row-major position of each row of coordinates."""
    return p.reduce_sum(indices * strides_of(sizes), 1)


def coordinates(positions: Value, sizes: Value) -> Value:
    """The inverse of `flat_positions`."""
    quotients = p.expand_dims(positions, 1) / strides_of(sizes)
    return p.select(p.iota(p.size(sizes)) > 0, p.remainder(quotients, sizes), quotients)
