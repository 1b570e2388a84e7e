"""Ops on ragged tensors, which are flat values and, for each ragged axis, a partition of them into rows."""

from collections.abc import Sequence

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, Operation, Output, apply, apply_all, define, gradient, types
from jgraph.ops.gradient_rules import Lazy, attrs_of, or_zeros, reshaped_like, shape_of, summed_to
from jgraph.ops.row_partitions import (
    checked_lengths,
    coordinates,
    counts_of,
    longest,
    places_of,
    require_ascending,
    row_shape,
    splits_of,
)
from jgraph.program import INDICES, DType, Value, prims as p
from jgraph.program.dtypes import float32, float64, int32, int64, uint64
from jgraph.program.primitives.checks import require

_SPLITS = types(INDICES, int64)
_FIRST_SIZE = "FIRST_DIM_SIZE"


def _partitions(tensors: Sequence[Value], kinds: Sequence[str]) -> list[Value]:
    """The lengths of the rows of each ragged axis."""
    require(len(kinds) == len(tensors) and _ragged_rank(kinds) > 0, "Each ragged axis must have a row partition.")
    count, result = None, []
    for position, (tensor, kind) in enumerate(zip(tensors, kinds, strict=True)):
        if kind == _FIRST_SIZE and position == 0:
            count = p.long(p.scalar(tensor))
            continue
        if kind == "ROW_SPLITS":
            lengths = checked_lengths(tensor)
        elif kind == "VALUE_ROWIDS" and count is not None:
            rows = p.long(p.expect_rank(tensor, 1, "the row ids"))
            require_ascending(rows, "Row ids")
            lengths = counts_of(rows, count)
        else:
            raise UnimplementedError(f"row_partition_types cannot have {kind} at position {position}. Use ROW_SPLITS.")
        result.append(lengths if count is None else p.expect_shape(lengths, [count], "the rows of a partition"))
        count = p.reduce_sum(lengths)
    return result


def _ragged_rank(kinds: Sequence[str]) -> int:
    return len(kinds) - kinds.count(_FIRST_SIZE)


def _indices(partitions: Sequence[Value]) -> list[Value]:
    """For the first axis and each ragged one, the coordinates of all the values."""
    axes = list(places_of(partitions[0]))
    for lengths in partitions[1:]:
        rows, positions = places_of(lengths)
        axes = [*(p.gather(axis, rows) for axis in axes), positions]
    return axes


def _bounding_shape(partitions: Sequence[Value], values: Value) -> Value:
    p.require(
        p.equal(p.reduce_sum(partitions[-1]), p.dim(values, 0)),
        "The row partitions cover {} values, but there are {}.", p.reduce_sum(partitions[-1]), p.dim(values, 0),
    )  # fmt: skip
    return p.vector(p.size(partitions[0]), *map(longest, partitions), row_shape(values))


@define(
    "RaggedTensorToTensor",
    "shape: Tshape, values: T, default_value: T, row_partition_tensors: num_row_partition_tensors*Tindex -> result: T",
    Tindex=INDICES,
    Tshape=INDICES,
    row_partition_types=Attr("list(string)"),
)
def _to_tensor(
    shape: Value, values: Value, default: Value, tensors: list[Value], *, row_partition_types: Sequence[str]
) -> Value:
    partitions = _partitions(tensors, row_partition_types)
    bounds, outer_rank = _bounding_shape(partitions, values), len(partitions) + 1
    element = row_shape(values)
    # A scalar -1 stands for a shape of unknown rank.
    is_open = p.equal(p.rank(shape), 0) & p.reduce_min(p.equal(shape, -1))
    has_rank = p.equal(p.rank(shape), 1) & p.equal(p.size(shape), p.size(bounds))
    misfit = "The shape {} does not fit a ragged tensor of shape {}."
    p.require(is_open | has_rank, misfit, shape, bounds)
    wanted = p.broadcast_to(p.long(shape), p.shape(bounds))
    outer = [p.select(p.item(wanted, k) < 0, p.item(bounds, k), p.item(wanted, k)) for k in range(outer_rank)]
    inner = p.cut(wanted, outer_rank, None)
    p.require(p.reduce_min(wanted >= -1) & p.reduce_min((inner < 0) | p.equal(inner, element)), misfit, shape, bounds)
    p.require(p.rank(default) < p.rank(values), "The default value must have a lower rank than the values.")

    first, *others = _indices(partitions)
    position, is_kept = first, first < outer[0]
    for index, size in zip(others, outer[1:], strict=True):
        position, is_kept = position * size + index, is_kept & (index < size)
    # Values that the shape cuts off go to a spare place at the end.
    count = p.reduce_prod(p.vector(*outer))
    blank = p.broadcast_to(default, p.vector(count + 1, element))
    filled = p.scatter(blank, p.select(is_kept, position, count), values, combine="replace")
    return p.reshape(p.cut(filled, None, -1), p.vector(*outer, element))


@gradient("RaggedTensorToTensor")
def _to_tensor_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    """The same op, on the values' numbers, tells which value each place of the result took."""
    _, values, default, *tensors = op.inputs
    kinds, count = op.get_attr("row_partition_types"), shape_of(values)[0]
    outer = shape_of(grad)[: _ragged_rank(kinds) + 1]
    taken = apply(op.type, outer, apply("Range", 0, count, 1), count, tensors, row_partition_types=kinds)
    totals = apply("UnsortedSegmentSum", grad, taken, count + 1)
    return [None, lambda: totals[:-1], lambda: summed_to(shape_of(default), totals[-1])]


@define(
    "RaggedTensorToSparse",
    "rt_nested_splits: RAGGED_RANK*Tsplits, rt_dense_values: T"
    " -> sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64",
    Tsplits=_SPLITS,
)
def _to_sparse(splits: list[Value], values: Value) -> list[Value]:
    partitions = _partitions(splits, ["ROW_SPLITS"] * len(splits))
    bounds = _bounding_shape(partitions, values)
    within = coordinates(p.iota(p.size(values)), p.maximum(p.shape(values), 1))
    outer = p.gather(p.stack(_indices(partitions), 1), p.gather(within, 0, 1))
    return [p.concat([outer, p.cut(within, 1, None, axis=1)], 1), p.reshape(values, [-1]), bounds]


@gradient("RaggedTensorToSparse")
def _to_sparse_gradient(op: Operation, _: None, grad: Output, __: None) -> list[Output | None]:
    return [*[None] * (len(op.inputs) - 1), reshaped_like(grad, op.inputs[-1])]


def _range_lengths(starts: Value, limits: Value, deltas: Value) -> Value:
    is_rising = deltas > 0
    is_empty = p.select(is_rising, limits <= starts, limits >= starts)
    if starts.dtype.is_integer:
        # As unsigned numbers, distances cannot overflow.
        first, last, step = (p.cast(p.long(x), uint64) for x in (starts, limits, deltas))
        distance, step = p.select(is_rising, last - first, first - last), p.select(is_rising, step, 0 - step)
        lengths = (distance - 1) / step + 1
    else:
        lengths = p.ceil(p.absolute((limits - starts) / deltas))
    return p.cast(p.select(is_empty, 0, lengths), float64)


@define(
    "RaggedRange", "starts: T, limits: T, deltas: T -> rt_nested_splits: Tsplits, rt_dense_values: T",
    T=types((float32, float64, *INDICES), int32), Tsplits=_SPLITS,
)  # fmt: skip
def _range(*bounds: Value, Tsplits: DType) -> list[Value]:
    given = p.vector(*map(p.shape, bounds))
    count = p.item(p.vector(given, 1), 0)
    p.require(
        (p.vector(*map(p.rank, bounds)) <= 1) & p.reduce_min(p.equal(given, count)),
        "Starts, limits and deltas must be scalars, or vectors of one length, but have sizes {}.", given,
    )  # fmt: skip
    starts, limits, deltas = (p.broadcast_to(bound, p.vector(count)) for bound in bounds)
    p.require(p.not_equal(deltas, 0), "A range's delta cannot be zero.")
    lengths = _range_lengths(starts, limits, deltas)
    p.require(
        p.reduce_sum(lengths) < float(np.iinfo(Tsplits.dtype).max), f"The ranges are too long for {Tsplits} splits."
    )
    rows, positions = places_of(p.long(lengths))
    values = p.gather(starts, rows) + p.cast(positions, starts.dtype) * p.gather(deltas, rows)
    return [p.cast(splits_of(p.long(lengths)), Tsplits), values]


@define(
    "RaggedGather",
    "params_nested_splits: PARAMS_RAGGED_RANK*Tsplits, params_dense_values: Tvalues, indices: Tindices"
    " -> output_nested_splits: OUTPUT_RAGGED_RANK*Tsplits, output_dense_values: Tvalues",
    Tindices=INDICES,
    Tsplits=_SPLITS,
)
def _gather(splits: list[Value], values: Value, indices: Value, *, OUTPUT_RAGGED_RANK: int) -> list[Value]:
    rank = OUTPUT_RAGGED_RANK - len(splits) + 1
    require(rank > 0 and splits, "The result cannot have fewer ragged axes than the tensor, which needs one.")
    sizes = p.shape(p.expect_rank(indices, rank, "the indices"))
    results = [p.iota(p.reduce_prod(p.cut(sizes, None, k)) + 1) * p.item(sizes, k) for k in range(1, rank)]
    chosen = p.flat(indices)
    for level in splits:
        lengths = p.gather(checked_lengths(level), chosen)
        rows, positions = places_of(lengths)
        chosen = p.gather(p.gather(p.long(level), chosen), rows) + positions
        results.append(splits_of(lengths))
    return [*(p.cast(result, splits[0].dtype) for result in results), p.gather(values, chosen)]


@gradient("RaggedGather")
def _gather_gradient(op: Operation, *grads: Output | None) -> list[Output | None]:
    *splits, values, indices = op.inputs
    count = shape_of(values)[0]
    taken = apply_all(op.type, splits, apply("Range", 0, count, 1), indices, **attrs_of(op, "OUTPUT_RAGGED_RANK"))[-1]
    return [
        *[None] * len(splits),
        apply("UnsortedSegmentSum", or_zeros(grads[-1], op.output(len(grads) - 1)), taken, count),
    ]
