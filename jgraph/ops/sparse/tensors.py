"""Ops that rearrange a sparse tensor, which is a matrix of coordinates, a vector of values and a dense shape."""

from jgraph.graph import Operation, Output, apply, apply_all, define, gradient
from jgraph.ops.gradient_rules import Lazy, shape_of, sum_all, summed_to
from jgraph.ops.row_partitions import coordinates, counts_of, flat_positions, lengths_of
from jgraph.program import INDICES, Value, prims as p
from jgraph.program.dtypes import int64
from jgraph.program.primitives.checks import require_rank


def checked_indices(indices: Value, sizes: Value) -> tuple[Value, Value]:
    """A sparse tensor's indices and dense shape, checked to fit each other."""
    sizes = p.long(p.expect_rank(sizes, 1, "the dense shape"))
    p.require(sizes >= 0, "Sizes cannot be negative, but the dense shape is {}.", sizes)
    return p.long(p.expect_shape(indices, [None, p.size(sizes)], "the sparse indices")), sizes


def checked(indices: Value, values: Value, sizes: Value) -> tuple[Value, Value, Value]:
    indices, sizes = checked_indices(indices, sizes)
    return indices, p.expect_shape(values, [p.dim(indices, 0)], "the sparse values"), sizes


def checked_in_range(indices: Value, values: Value, sizes: Value) -> tuple[Value, Value, Value]:
    """The same as `checked`, and every index must also lie within the dense shape."""
    indices, values, sizes = checked(indices, values, sizes)
    _require_inside(indices, sizes)
    return indices, values, sizes


def _require_inside(indices: Value, sizes: Value) -> None:
    p.require((indices >= 0) & (indices < sizes), "A sparse index is out of range for the dense shape {}.", sizes)


@define(
    "SparseToDense",
    "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> dense: T",
    validate_indices=True,
    Tindices=INDICES,
)
def _to_dense(indices: Value, sizes: Value, values: Value, default: Value, *, validate_indices: bool) -> Value:
    require_rank(indices, "the sparse indices", 0, 2)
    p.require(p.rank(indices) <= 2, "The sparse indices cannot have the shape {}.", p.shape(indices))
    if indices.rank != 2:
        indices = p.reshape(indices, p.cut(p.vector(p.shape(indices), 1, 1), None, 2))
    indices, sizes = checked_indices(indices, sizes)
    count = p.dim(indices, 0)
    p.require(
        p.equal(p.rank(values), 0) | (p.equal(p.rank(values), 1) & p.equal(p.size(values), count)),
        "There must be one value, or one for each of the {} indices, but their shape is {}.", count, p.shape(values),
    )  # fmt: skip
    _require_inside(indices, sizes)
    positions = flat_positions(indices, sizes)
    if validate_indices:
        p.require(
            lengths_of(positions) > 0, "The sparse indices are repeated or out of order. SparseReorder sorts them."
        )
    blank = p.broadcast_to(p.expect_rank(default, 0, "the default value"), p.vector(p.reduce_prod(sizes)))
    return p.reshape(p.scatter(blank, positions, p.broadcast_to(values, p.vector(count)), combine="replace"), sizes)


@gradient("SparseToDense")
def _to_dense_gradient(op: Operation, grad: Output) -> list[Output | Lazy | None]:
    indices, sizes, values, _ = op.inputs
    picked = apply("GatherNd", grad, apply("Reshape", indices, [-1, apply("Size", sizes)]))
    return [None, None, lambda: summed_to(shape_of(values), picked), lambda: sum_all(grad) - sum_all(picked)]


@define(
    "SparseReshape",
    "input_indices: int64, input_shape: int64, new_shape: int64 -> output_indices: int64, output_shape: int64",
)
def _reshape(indices: Value, sizes: Value, wanted: Value) -> list[Value]:
    (indices, sizes), wanted = checked_indices(indices, sizes), p.expect_rank(wanted, 1, "the new shape")
    is_open, count = p.equal(wanted, -1), p.reduce_prod(sizes)
    given = p.reduce_prod(p.select(is_open, 1, wanted))
    result = p.select(is_open, count / p.maximum(given, 1), wanted)
    p.require(
        p.reduce_min(wanted >= -1)
        & (p.reduce_sum(p.long(is_open)) <= p.long(given > 0))
        & p.equal(p.reduce_prod(result), count)
        & ((count > 0) | p.equal(p.dim(indices, 0), 0)),
        "Cannot reshape a sparse tensor of shape {} to {}.", sizes, wanted,
    )  # fmt: skip
    moved = coordinates(flat_positions(indices, sizes), p.maximum(result, 1))
    return [moved, result]


@define(
    "SparseReorder",
    "input_indices: int64, input_values: T, input_shape: int64 -> output_indices: int64, output_values: T",
)
def _reorder(indices: Value, values: Value, sizes: Value) -> list[Value]:
    indices, values, sizes = checked(indices, values, sizes)

    # An axis at a time, from the last, since flat positions in a large shape would overflow.
    def refine(done: Value, order: Value) -> list[Value]:
        keys = p.gather(p.gather(indices, p.size(sizes) - 1 - done, 1), order)
        return [p.gather(order, p.argsort(keys, descending=False))]

    (order,) = p.repeat(p.size(sizes), refine, [p.iota(p.size(values))])
    return [p.gather(indices, order), p.gather(values, order)]


@gradient("SparseReorder")
def _reorder_gradient(op: Operation, _: None, grad: Output) -> list[Output | None]:
    indices, values, sizes = op.inputs
    count = apply("Size", values)
    order = apply_all("SparseReorder", indices, apply("Range", 0, count, 1), sizes)[1]
    return [None, apply("UnsortedSegmentSum", grad, order, count)]


@define(
    "SparseFillEmptyRows",
    "indices: int64, values: T, dense_shape: int64, default_value: T"
    " -> output_indices: int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64",
)
def _fill_empty_rows(indices: Value, values: Value, sizes: Value, default: Value) -> list[Value]:
    indices, values, sizes = checked(indices, values, sizes)
    is_empty = p.equal(counts_of(p.column(indices, 0), p.item(sizes, 0)), 0)
    empty_rows = p.nonzero(is_empty)
    added = p.dim(empty_rows, 0)
    indices = p.concat([indices, p.concat([empty_rows, p.zeros(p.vector(added, p.size(sizes) - 1), int64)], 1)], 0)
    fillers = p.broadcast_to(p.expect_rank(default, 0, "the default value"), p.vector(added))
    order = p.argsort(p.column(indices, 0), descending=False)
    destinations = p.scatter(order, order, p.iota(p.size(order)), combine="replace")
    filled = p.gather(p.concat([values, fillers], 0), order)
    return [p.gather(indices, order), filled, is_empty, p.cut(destinations, None, p.size(values))]


@gradient("SparseFillEmptyRows")
def _fill_empty_rows_gradient(op: Operation, _: None, grad: Output, *unused: None) -> list[Lazy | None]:
    def for_default() -> Output:
        is_filler = apply("GatherV2", op.output(2), op.output(0)[:, 0], 0)
        return sum_all(apply("SelectV2", is_filler, grad, 0))

    return [None, lambda: apply("GatherV2", grad, op.output(3), 0), None, for_default]


@define("SparseFillEmptyRowsGrad", "reverse_index_map: int64, grad_values: T -> d_values: T, d_default_value: T")
def _fill_empty_rows_grad(destinations: Value, grad: Value) -> list[Value]:
    destinations, grad = p.expect_rank(destinations, 1, "the index map"), p.expect_rank(grad, 1, "the gradient")
    is_filler = p.equal(counts_of(destinations, p.size(grad)), 0)
    return [p.gather(grad, destinations), p.reduce_sum(p.select(is_filler, grad, 0))]


_RESULT = "output_indices: int64, output_values: T, output_shape: int64"


@define("SparseConcat", f"indices: N*int64, values: N*T, shapes: N*int64 -> {_RESULT}", concat_dim=int)
def _concat(indices: list[Value], values: list[Value], sizes: list[Value], *, concat_dim: int) -> list[Value]:
    rank = p.size(sizes[0])
    is_joined = p.equal(p.iota(rank), p.front_axis(concat_dim, rank))
    p.require(p.reduce_max(is_joined), f"Axis {concat_dim} is out of range for rank {{}}.", rank)
    moved, total = [], p.select(is_joined, 0, sizes[0])
    for part in zip(indices, values, sizes, strict=True):
        places, _, own = checked(*part)
        own = p.same_shape(own, total, "the dense shapes")
        p.require(is_joined | p.equal(own, total), "Cannot join the dense shapes {} and {}.", sizes[0], own)
        moved.append(places + p.select(is_joined, total, 0))
        total = total + p.select(is_joined, own, 0)
    return [*_reorder(p.concat(moved, 0), p.concat(values, 0), total), total]


@define("SparseSlice", f"indices: int64, values: T, shape: int64, start: int64, size: int64 -> {_RESULT}")
def _slice(indices: Value, values: Value, sizes: Value, start: Value, size: Value) -> list[Value]:
    indices, values, sizes = checked(indices, values, sizes)
    start, size = (p.same_shape(bound, sizes, "the slice and the dense shape") for bound in (start, size))
    p.require((start >= 0) & (size >= 0), "A slice's start {} and size {} cannot be negative.", start, size)
    moved = indices - start
    kept = p.positions(p.reduce_min((moved >= 0) & (moved < size), 1))
    return [p.gather(moved, kept), p.gather(values, kept), p.maximum(p.minimum(size, sizes - start), 0)]


@gradient("SparseSlice")
def _slice_gradient(op: Operation, _: None, grad: Output, __: None) -> list[Output | None]:
    indices, values, *bounds = op.inputs
    count = apply("Size", values)
    kept = apply_all(op.type, indices, apply("Range", 0, count, 1), *bounds)[1]
    return [None, apply("UnsortedSegmentSum", grad, kept, count)]
