"""Ops that combine the rows that have the same segment id."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.graph import INDEX, Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import conj
from jgraph.ops.row_partitions import counts_of, row_shape
from jgraph.program import INDICES, NUMBERS, REALS, DType, Value, dtypes, prims as p

__all__ = [
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "unsorted_segment_max",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sum",
]

SORTED = "data: T, segment_ids: Tindices -> output: T"
UNSORTED = "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> output: T"


def _of_empty_segment(combine: str, dtype: DType) -> Any:
    if combine in ("add", "multiply"):
        return int(combine == "multiply")
    return np.array(dtype.limits.min if combine == "maximum" else dtype.limits.max, dtype.dtype)


def _unsorted(combine: str) -> Callable[..., Value]:
    def lower(data: Value, ids: Value, count: Value) -> Value:
        ids, count = p.long(ids), p.long(p.expect_rank(count, 0, "num_segments"))
        p.require(count >= 0, "num_segments cannot be negative, but is {}.", count)
        largest = p.reduce_max(ids)
        p.require(largest < count, "Segment id {} is out of range for {} segments.", largest, count)
        # Rows with a negative id go to a spare segment in front.
        sizes = p.vector(count + 1, p.cut(p.shape(data), p.rank(ids), None))
        start = p.full(sizes, _of_empty_segment(combine, data.dtype), data.dtype)
        return p.cut(p.scatter(start, p.maximum(ids, -1) + 1, data, combine=combine), 1, None)

    return lower


def _sorted_ids(data: Value, ids: Value) -> tuple[Value, Value]:
    """The ids, checked, and the shape of the result."""
    ids = p.long(p.expect_shape(ids, [p.dim(data, 0)], "the segment ids"))
    p.require(ids >= 0, "Segment ids cannot be negative, but they are {}.", ids)
    p.require(p.cut(ids, None, -1) <= p.cut(ids, 1, None), "Segment ids must be sorted, but they are {}.", ids)
    return ids, p.vector(p.maximum(p.reduce_max(ids), -1) + 1, row_shape(data))


def _sorted(combine: str) -> Callable[..., Value]:
    def lower(data: Value, ids: Value) -> Value:
        ids, sizes = _sorted_ids(data, ids)
        start = p.full(sizes, int(combine == "multiply"), data.dtype)
        if combine in ("maximum", "minimum"):
            # An empty segment stays 0, and any other starts from one of its own rows.
            start = p.scatter(start, ids, data, combine="replace")
        return p.scatter(start, ids, data, combine=combine)

    return lower


for _name, _combine, _allowed in (
    ("Sum", "add", NUMBERS),
    ("Prod", "multiply", NUMBERS),
    ("Max", "maximum", REALS),
    ("Min", "minimum", REALS),
):
    define(f"Segment{_name}", SORTED, T=_allowed, Tindices=INDICES)(_sorted(_combine))
    define(f"UnsortedSegment{_name}", UNSORTED, T=_allowed, Tindices=(dtypes.int16, *INDICES), Tnumsegments=INDEX)(
        _unsorted(_combine)
    )


@define("SegmentMean", SORTED, T=NUMBERS, Tindices=INDICES)
def _segment_mean(data: Value, ids: Value) -> Value:
    ids, sizes = _sorted_ids(data, ids)
    wide = p.summable(data)
    totals = p.scatter(p.zeros(sizes, wide.dtype), ids, wide, combine="add")
    rows = p.cut(sizes, None, 1)
    counts = counts_of(ids, rows)
    counts = p.reshape(p.maximum(counts, 1), p.vector(rows, p.filled(p.rank(data) - 1, 1)))
    return p.cast(totals / p.cast(counts, wide.dtype), data.dtype)


def _gather_by_id(op: Operation, by_segment: Output) -> Output:
    """For each row of the op's data, the row of its segment, or zeros if its id is negative."""
    ids = op.inputs[1]
    if op.type.startswith("Unsorted"):
        zeros = apply("Sum", by_segment[:0], 0, keep_dims=True)
        by_segment = apply("ConcatV2", [zeros, by_segment], 0)
        ids = apply("Maximum", apply("Cast", ids, DstT=dtypes.int64), -1) + 1
    return apply("GatherV2", by_segment, ids, 0)


def _totals(op: Operation, data: Output) -> Output:
    """The sums of other data over the op's segments."""
    return apply("UnsortedSegmentSum" if op.type.startswith("Unsorted") else "SegmentSum", data, *op.inputs[1:])


gradient("SegmentSum UnsortedSegmentSum")(lambda op, grad: [_gather_by_id(op, grad)])


@gradient("SegmentMean")
def _mean_gradient(op: Operation, grad: Output) -> list[Output]:
    return [_gather_by_id(op, grad) / _gather_by_id(op, _totals(op, apply("OnesLike", op.inputs[0])))]


@gradient("SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin")
def _extreme_gradient(op: Operation, grad: Output) -> list[Output]:
    """Rows that tie share the gradient equally."""
    chosen = apply("Equal", op.inputs[0], _gather_by_id(op, op.output()))
    ties = apply("Maximum", _totals(op, apply("Cast", chosen, DstT=grad.dtype)), 1)
    return [apply("SelectV2", chosen, _gather_by_id(op, grad / ties), 0)]


@gradient("SegmentProd UnsortedSegmentProd")
def _product_gradient(op: Operation, grad: Output) -> list[Output]:
    """The product of the other rows is that of those that are not zero, times that of those that are."""
    data = op.inputs[0]
    is_zero = apply("Equal", data, 0)
    nonzero, zero = apply("SelectV2", is_zero, 1, data), apply("SelectV2", is_zero, data, 0)
    counted = apply("Cast", is_zero, DstT=dtypes.int32)
    other_zeros = _gather_by_id(op, _totals(op, counted)) - counted
    # A single other zero is written as itself, so that the second derivative is right too.
    single = apply("SelectV2", apply("Equal", other_zeros, 1), _gather_by_id(op, _totals(op, zero)) - zero, 0)
    of_zeros = apply("SelectV2", apply("Equal", other_zeros, 0), 1, single)
    of_nonzeros = _gather_by_id(op, apply(op.type, nonzero, *op.inputs[1:])) / nonzero
    return [_gather_by_id(op, grad) * conj(of_nonzeros * of_zeros)]


def segment_sum(data: Operand, segment_ids: Operand, *, name: str | None = None) -> Output:
    """The sum of the rows that share an id. The ids must be sorted. An empty segment gives 0."""
    return apply("SegmentSum", data, segment_ids, name=name)


def segment_mean(data: Operand, segment_ids: Operand, *, name: str | None = None) -> Output:
    """The mean of the rows that share an id. The ids must be sorted. An empty segment gives 0."""
    return apply("SegmentMean", data, segment_ids, name=name)


def segment_prod(data: Operand, segment_ids: Operand, *, name: str | None = None) -> Output:
    """The product of the rows that share an id. The ids must be sorted. An empty segment gives 1."""
    return apply("SegmentProd", data, segment_ids, name=name)


def segment_max(data: Operand, segment_ids: Operand, *, name: str | None = None) -> Output:
    """The largest of the rows that share an id. The ids must be sorted. An empty segment gives 0."""
    return apply("SegmentMax", data, segment_ids, name=name)


def segment_min(data: Operand, segment_ids: Operand, *, name: str | None = None) -> Output:
    """The smallest of the rows that share an id. The ids must be sorted. An empty segment gives 0."""
    return apply("SegmentMin", data, segment_ids, name=name)


def unsorted_segment_sum(
    data: Operand, segment_ids: Operand, num_segments: Operand, *, name: str | None = None
) -> Output:
    """The sum of the rows that share an id. Rows with a negative id are dropped. An empty segment gives 0."""
    return apply("UnsortedSegmentSum", data, segment_ids, num_segments, name=name)


def unsorted_segment_prod(
    data: Operand, segment_ids: Operand, num_segments: Operand, *, name: str | None = None
) -> Output:
    """The product of the rows that share an id. Rows with a negative id are dropped. An empty segment gives 1."""
    return apply("UnsortedSegmentProd", data, segment_ids, num_segments, name=name)


def unsorted_segment_max(
    data: Operand, segment_ids: Operand, num_segments: Operand, *, name: str | None = None
) -> Output:
    """The largest of each id's rows, or the type's lowest finite value. Rows with a negative id are dropped."""
    return apply("UnsortedSegmentMax", data, segment_ids, num_segments, name=name)


def unsorted_segment_min(
    data: Operand, segment_ids: Operand, num_segments: Operand, *, name: str | None = None
) -> Output:
    """The smallest of each id's rows, or the type's highest finite value. Rows with a negative id are dropped."""
    return apply("UnsortedSegmentMin", data, segment_ids, num_segments, name=name)
