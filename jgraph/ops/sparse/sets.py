"""Ops on sets. The last axis of a dense or a sparse tensor lists the elements of one set."""

from typing import Any, NamedTuple

from jgraph.graph import define, zero_gradient
from jgraph.ops.row_partitions import coordinates, counts_of, flat_positions, lengths_of, longest
from jgraph.ops.sparse.tensors import checked_in_range
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.checks import require

_ATTRS: dict[str, Any] = {
    "validate_indices": True,
    "T": (dtypes.int8, dtypes.int16, *dtypes.INDICES, dtypes.uint8, dtypes.uint16, dtypes.string),
}
_SPARSE = "{0}_indices: int64, {0}_values: T, {0}_shape: int64"
_FIRST, _SECOND, _RESULT = map(_SPARSE.format, ("set1", "set2", "result"))
_RANK_MESSAGE = "Sets must have a rank of at least 2, but their shape is {}."


class _Sets(NamedTuple):
    owners: Value  # for each element, the flat position of its set
    elements: Value
    sizes: Value  # of every axis but the last


def _dense(x: Value) -> _Sets:
    p.require(p.rank(x) >= 2, _RANK_MESSAGE, p.shape(x))
    return _Sets(p.iota(p.size(x)) / p.maximum(p.dim(x, -1), 1), p.flat(x), p.cut(p.shape(x), None, -1))


def _sparse(indices: Value, values: Value, sizes: Value, validate: bool) -> _Sets:
    indices, values, sizes = checked_in_range(indices, values, sizes)
    p.require(p.size(sizes) >= 2, _RANK_MESSAGE, sizes)
    outer = p.cut(sizes, None, -1)
    owners = flat_positions(p.cut(indices, None, -1, axis=1), outer)
    if validate:
        steps, last_steps = lengths_of(owners), lengths_of(p.gather(indices, p.size(outer), 1))
        is_ordered = (steps > 0) | (p.equal(steps, 0) & (last_steps > 0))
        p.require(is_ordered, "The sparse indices are repeated or out of order. SparseReorder sorts them.")
    return _Sets(owners, values, outer)


def _runs(owners: Value, elements: Value) -> tuple[Value, Value]:
    """The first and the last position of each distinct element of each set, in order of set and then of value."""
    order = p.argsort(elements, descending=False)
    order = p.gather(order, p.argsort(p.gather(owners, order), descending=False))
    k = p.iota(p.size(order))
    previous = p.gather(order, p.maximum(k - 1, 0))
    differs = [p.not_equal(p.gather(x, order), p.gather(x, previous)) for x in (owners, elements)]
    starts = p.positions(p.equal(k, 0) | differs[0] | differs[1])
    stops = p.cut(p.vector(starts, p.size(order)), 1, None)
    return p.gather(order, starts), p.gather(order, stops - 1)


def _combined(a: _Sets, b: _Sets, operation: str) -> list[Value]:
    message = "The sets must have the same shape but for the last axis. Those shapes are {} and {}."
    p.require(p.equal(p.size(a.sizes), p.size(b.sizes)), message, a.sizes, b.sizes)
    p.require(p.equal(a.sizes, b.sizes), message, a.sizes, b.sizes)
    owners, elements = p.concat([a.owners, b.owners], 0), p.concat([a.elements, b.elements], 0)
    first, last = _runs(owners, elements)
    in_a, in_b = first < p.size(a.owners), last >= p.size(a.owners)
    choices = {"a-b": ~in_b, "b-a": ~in_a, "intersection": in_a & in_b, "union": in_a | in_b}
    require(operation.lower() in choices, f"set_operation must be one of {list(choices)}, but is {operation!r}.")
    kept = p.gather(first, p.positions(choices[operation.lower()]))
    owners, k = p.gather(owners, kept), p.iota(p.size(kept))
    set_starts = p.accumulate(p.select(lengths_of(p.vector(-1, owners)) > 0, k, 0), 0, combine="maximum")
    indices = p.concat([coordinates(owners, p.maximum(a.sizes, 1)), p.expand_dims(k - set_starts, 1)], 1)
    return [indices, p.gather(elements, kept), p.vector(a.sizes, longest(k - set_starts + 1))]


@define("DenseToDenseSetOperation", f"set1: T, set2: T -> {_RESULT}", set_operation=str, **_ATTRS)
def _dense_with_dense(a: Value, b: Value, *, set_operation: str) -> list[Value]:
    return _combined(_dense(a), _dense(b), set_operation)


@define("DenseToSparseSetOperation", f"set1: T, {_SECOND} -> {_RESULT}", set_operation=str, **_ATTRS)
def _dense_with_sparse(
    a: Value, indices: Value, values: Value, sizes: Value, *, set_operation: str, validate_indices: bool
) -> list[Value]:
    return _combined(_dense(a), _sparse(indices, values, sizes, validate_indices), set_operation)


@define("SparseToSparseSetOperation", f"{_FIRST}, {_SECOND} -> {_RESULT}", set_operation=str, **_ATTRS)
def _sparse_with_sparse(*parts: Value, set_operation: str, validate_indices: bool) -> list[Value]:
    a, b = (_sparse(parts[k], parts[k + 1], parts[k + 2], validate_indices) for k in (0, 3))
    return _combined(a, b, set_operation)


@define("SetSize", f"{_SPARSE.format('set')} -> size: int32", **_ATTRS)
def _set_size(indices: Value, values: Value, sizes: Value, *, validate_indices: bool) -> Value:
    owners, elements, outer = _sparse(indices, values, sizes, validate_indices)
    counts = counts_of(p.gather(owners, _runs(owners, elements)[0]), p.reduce_prod(outer))
    return p.cast(p.reshape(counts, outer), dtypes.int32)


zero_gradient("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation SetSize")
