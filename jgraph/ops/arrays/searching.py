"""Ops that find positions: of true elements, of distinct ones, and in sorted rows."""

from collections.abc import Sequence
from itertools import pairwise

from jgraph.errors import InvalidArgumentError
from jgraph.graph import (
    INDEX,
    Attr,
    Operand,
    Operation,
    Output,
    adding_ops,
    as_outputs,
    define,
    gradient,
    require_choice,
    types,
)
from jgraph.graph.building import apply, apply_all
from jgraph.ops.gradient_rules import shape_of
from jgraph.ops.row_partitions import counts_of
from jgraph.program import NUMBERS, REALS, DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives.search import search_sorted

__all__ = ["bucketize", "searchsorted", "unique", "unique_with_counts", "where"]


@define("Where", "input: T -> index: int64", T=types((*NUMBERS, dtypes.bool_), dtypes.bool_))
def _where(x: Value) -> Value:
    return p.nonzero(x if x.dtype is dtypes.bool_ else p.not_equal(x, 0))


def where(condition: Operand, x: Operand | None = None, y: Operand | None = None, *, name: str | None = None) -> Output:
    """`x` where the condition holds and `y` elsewhere, broadcast. Without them, the coordinates where it holds."""
    if x is None and y is None:
        return apply("Where", condition, name=name)
    if x is None or y is None:
        raise InvalidArgumentError("`where` takes both x and y, or neither.")
    return apply("SelectV2", condition, x, y, name=name)


def _first_occurrences(x: Value) -> Value:
    """For each element of a vector, the position of the first that equals it. A NaN finds itself."""
    order, k = p.argsort(x, descending=False), p.iota(p.size(x))
    ordered = p.gather(x, order)
    repeats = p.equal(ordered, p.gather(ordered, p.maximum(k - 1, 0)))
    run_starts = p.accumulate(p.select(repeats, 0, k), 0, combine="maximum")
    return p.scatter(k, order, p.gather(order, run_starts), combine="replace")


@define("Unique", "x: T -> y: T, idx: out_idx", out_idx=INDEX)
def _unique(x: Value, *, out_idx: DType) -> list[Value]:
    x = p.expect_rank(x, 1, "the input")
    first = _first_occurrences(x)
    is_first = p.equal(first, p.iota(p.size(x)))
    numbers = p.accumulate(p.cast(is_first, out_idx), 0, combine="add") - 1
    return [p.gather(x, p.positions(is_first)), p.gather(numbers, first)]


@define("UniqueWithCounts", "x: T -> y: T, idx: out_idx, count: out_idx", out_idx=INDEX)
def _unique_with_counts(x: Value, *, out_idx: DType) -> list[Value]:
    distinct, numbers = _unique(x, out_idx=out_idx)
    return [distinct, numbers, p.cast(counts_of(numbers, p.size(distinct)), out_idx)]


@gradient("Unique UniqueWithCounts")
def _unique_gradient(op: Operation, grad: Output, *unused: None) -> list[Output]:
    """Each distinct value is a copy of its first occurrence."""
    count = apply("Size", op.inputs[0])
    first = apply("UnsortedSegmentMin", apply("Range", 0, count, 1), op.output(1), apply("Size", op.output(0)))
    return [apply("UnsortedSegmentSum", grad, first, count)]


def unique(x: Operand, out_idx: DTypeLike = "int32", *, name: str | None = None) -> tuple[Output, Output]:
    """The distinct values of a vector in order of appearance, and the position of each element among them."""
    values, indices = apply_all("Unique", x, name=name, out_idx=out_idx)
    return values, indices


def unique_with_counts(
    x: Operand, out_idx: DTypeLike = "int32", *, name: str | None = None
) -> tuple[Output, Output, Output]:
    """The results of `unique`, and how often each value occurs."""
    values, indices, counts = apply_all("UniqueWithCounts", x, name=name, out_idx=out_idx)
    return values, indices, counts


@define("JGraphRowRanks", "matrix: T -> ranks: int64", T=(*REALS, dtypes.bool_, dtypes.string))
def _row_ranks(matrix: Value) -> Value:
    """For each row, how many distinct rows come before it in lexicographic order. No TensorFlow op sorts strings."""
    matrix = p.expect_rank(matrix, 2, "the matrix")
    k, width = p.iota(p.dim(matrix, 0)), p.dim(matrix, 1)

    def sort_by_column(done: Value, order: Value) -> list[Value]:
        keys = p.gather(p.gather(matrix, width - 1 - done, 1), order)
        return [p.gather(order, p.argsort(keys, descending=False))]

    (order,) = p.repeat(width, sort_by_column, [k])
    rows = p.gather(matrix, order)
    is_new = (k > 0) & p.reduce_max(p.not_equal(rows, p.gather(rows, p.maximum(k - 1, 0))), 1)
    return p.scatter(k, order, p.accumulate(p.long(is_new), 0, combine="add"), combine="replace")


@define("ListDiff", "x: T, y: T -> out: T, idx: out_idx", out_idx=INDEX)
def _list_diff(x: Value, y: Value, *, out_idx: DType) -> list[Value]:
    x, y = p.expect_rank(x, 1, "x"), p.expect_rank(y, 1, "y")
    excluded = p.size(y)
    kept = p.positions(p.cut(_first_occurrences(p.concat([y, x], 0)), excluded, None) >= excluded)
    return [p.gather(x, kept), p.cast(kept, out_idx)]


gradient("ListDiff")(lambda op, grad, _: [apply("UnsortedSegmentSum", grad, op.output(1), apply("Size", op.inputs[0]))])


def _define_bound(op_type: str, *, after_equals: bool) -> None:
    @define(op_type, "sorted_inputs: T, values: T -> output: out_type", T=REALS, out_type=INDEX)
    def lower(rows: Value, values: Value, *, out_type: DType) -> Value:
        rows, values = p.expect_rank(rows, 2, "sorted_inputs"), p.expect_rank(values, 2, "the values")
        return p.cast(search_sorted(rows, values, after_equals=after_equals), out_type)


_define_bound("LowerBound", after_equals=False)
_define_bound("UpperBound", after_equals=True)


def searchsorted(
    sorted_sequence: Operand,
    values: Operand,
    side: str = "left",
    out_type: DTypeLike = "int32",
    *,
    name: str | None = None,
) -> Output:
    """Where each value would go in its sorted row: before ("left") or after ("right") those equal to it."""
    require_choice(side, ("left", "right"), "The side")
    with adding_ops(sorted_sequence, values) as graph:
        operands = as_outputs([sorted_sequence, values], graph)
        sizes = [shape_of(x) for x in operands]
        matrices = [
            apply("Reshape", x, [apply("Prod", s[:-1], 0), s[-1]]) for x, s in zip(operands, sizes, strict=True)
        ]
        found = apply("LowerBound" if side == "left" else "UpperBound", *matrices, out_type=out_type)
        return apply("Reshape", found, sizes[1], name=name or "searchsorted")


@define("Bucketize", "input: T -> output: int32", T=REALS, boundaries=Attr("list(float)"))
def _bucketize(x: Value, *, boundaries: tuple[float, ...]) -> Value:
    if any(b < a for a, b in pairwise(boundaries)):
        raise InvalidArgumentError(f"The boundaries must be sorted, but are {list(boundaries)!r:.80}.")
    dtype = dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32
    found = search_sorted(p.constant(boundaries, dtype), p.reshape(p.cast(x, dtype), [-1]), after_equals=True)
    return p.cast(p.reshape(found, p.shape(x)), dtypes.int32)


def bucketize(input: Operand, boundaries: Sequence[float], *, name: str | None = None) -> Output:
    """For each element, how many of the sorted boundaries are at or below it."""
    return apply("Bucketize", input, name=name, boundaries=boundaries)
