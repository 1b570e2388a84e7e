"""Sums of the rows of a dense tensor that a sparse one picks: embedding bags and matrix products."""

from collections.abc import Callable

from jgraph.graph import INDEX, Operand, Operation, Output, apply, define, gradient, types
from jgraph.ops.gradient_rules import Lazy, conj, shape_of
from jgraph.ops.row_partitions import counts_of, require_ascending, row_shape, splits_of
from jgraph.ops.sparse.tensors import checked_in_range
from jgraph.program import FLOATS, INDICES, NUMBERS, REALS, Value, prims as p
from jgraph.program.dtypes import int64

__all__ = ["sparse_segment_mean", "sparse_segment_sqrt_n", "sparse_segment_sum"]


def _segments(divisor: Callable[[Value], Value] | None) -> Callable[..., Value]:
    def lower(data: Value, indices: Value, ids: Value, given: Value | None = None) -> Value:
        indices = p.expect_rank(indices, 1, "the indices")
        ids = p.long(p.same_shape(ids, indices, "the segment ids"))
        require_ascending(ids, "Segment ids")
        count = needed = p.maximum(p.reduce_max(ids), -1) + 1
        if given is not None:
            count = p.long(p.expect_rank(given, 0, "num_segments"))
            p.require(count >= needed, "num_segments must be at least {}, but is {}.", needed, count)
        rows = p.summable(p.gather(data, indices))
        blank = p.zeros(p.vector(count, row_shape(data)), rows.dtype)
        totals = p.scatter(blank, ids, rows, combine="add")
        if divisor is not None:
            counts = p.cast(p.maximum(counts_of(ids, count), 1), totals.dtype)
            totals = totals / p.reshape(divisor(counts), p.vector(count, p.filled(p.rank(data) - 1, 1)))
        return p.cast(totals, data.dtype)

    return lower


def _segments_gradient(op: Operation, grad: Output) -> list[Output]:
    data, indices, ids = op.inputs[:3]
    rows = apply("GatherV2", grad, ids, 0)
    if not op.type.startswith("SparseSegmentSum"):
        counts = apply("UnsortedSegmentSum", apply("OnesLike", ids), ids, shape_of(grad)[0])
        counts = apply("Cast", apply("GatherV2", counts, ids, 0), DstT=grad.dtype)
        sizes = apply("ConcatV2", [shape_of(ids), apply("OnesLike", shape_of(data)[1:])], 0)
        rows /= apply("Reshape", apply("Sqrt", counts) if op.type.startswith("SparseSegmentSqrtN") else counts, sizes)
    return [apply("UnsortedSegmentSum", rows, indices, shape_of(data)[0])]


def _spreading(divisor: Callable[[Value], Value] | None) -> Callable[..., Value]:
    def lower(grad: Value, indices: Value, ids: Value, count: Value) -> Value:
        ids = p.long(p.same_shape(ids, p.expect_rank(indices, 1, "the indices"), "the segment ids"))
        rows = p.widened(p.gather(grad, ids))
        if divisor is not None:
            counts = p.cast(p.gather(counts_of(ids, p.dim(grad, 0)), ids), rows.dtype)
            rows = rows / p.reshape(divisor(counts), p.vector(p.size(ids), p.filled(p.rank(grad) - 1, 1)))
        blank = p.zeros(p.vector(p.expect_rank(count, 0, "the row count"), row_shape(grad)), rows.dtype)
        return p.cast(p.scatter(blank, indices, rows, combine="add"), grad.dtype)

    return lower


def _touched_only(spread: Callable[..., Value]) -> Callable[..., list[Value]]:
    def lower(grad: Value, indices: Value, ids: Value, count: Value) -> list[Value]:
        uses = counts_of(p.expect_rank(indices, 1, "the indices"), count) > 0
        touched, numbers = p.positions(uses), p.gather(splits_of(uses), indices)
        return [spread(grad, numbers, ids, p.size(touched)), p.cast(touched, indices.dtype)]

    return lower


_BACKWARD = "grad: T, indices: Tidx, segment_ids: Tsegmentids"
_INPUTS = "data: T, indices: Tidx, segment_ids: Tsegmentids"
for _name, _divisor, _allowed in (("Sum", None, REALS), ("Mean", lambda n: n, FLOATS), ("SqrtN", p.sqrt, FLOATS)):
    # `sparse_gradient` asks for another form of the same gradient, and gradients here are always dense.
    define(
        f"SparseSegment{_name}", f"{_INPUTS} -> output: T", T=_allowed, Tidx=INDEX, Tsegmentids=INDEX,
        sparse_gradient=False,
    )(_segments(_divisor))  # fmt: skip
    define(
        f"SparseSegment{_name}WithNumSegments", f"{_INPUTS}, num_segments: Tnumsegments -> output: T", T=_allowed,
        Tidx=INDEX, Tnumsegments=INDEX, Tsegmentids=INDEX, sparse_gradient=False,
    )(_segments(_divisor))  # fmt: skip
    gradient(f"SparseSegment{_name} SparseSegment{_name}WithNumSegments")(_segments_gradient)
    define(
        f"SparseSegment{_name}Grad", f"{_BACKWARD}, output_dim0: int32 -> output: T", T=FLOATS, Tidx=INDEX,
        Tsegmentids=INDEX,
    )(_spreading(_divisor))  # fmt: skip
    define(
        f"SparseSegment{_name}GradV2",
        f"{_BACKWARD}, dense_output_dim0: int32 -> output: T, sorted_unique_indices: Tidx",
        T=FLOATS, Tidx=INDEX, Tsegmentids=INDEX,
    )(_touched_only(_spreading(_divisor)))  # fmt: skip


def _add_segments(op_type: str, operands: tuple[Operand, ...], count: Operand | None, name: str | None) -> Output:
    if count is None:
        return apply(op_type, *operands, name=name)
    return apply(f"{op_type}WithNumSegments", *operands, count, name=name)


def sparse_segment_sum(
    data: Operand,
    indices: Operand,
    segment_ids: Operand,
    num_segments: Operand | None = None,
    *,
    name: str | None = None,
) -> Output:
    """For each segment, the sum of the rows of `data` that its indices name. The ids must be sorted."""
    return _add_segments("SparseSegmentSum", (data, indices, segment_ids), num_segments, name)


def sparse_segment_mean(
    data: Operand,
    indices: Operand,
    segment_ids: Operand,
    num_segments: Operand | None = None,
    *,
    name: str | None = None,
) -> Output:
    """`sparse_segment_sum`, divided by the number of rows in each segment. An empty segment gives 0."""
    return _add_segments("SparseSegmentMean", (data, indices, segment_ids), num_segments, name)


def sparse_segment_sqrt_n(
    data: Operand,
    indices: Operand,
    segment_ids: Operand,
    num_segments: Operand | None = None,
    *,
    name: str | None = None,
) -> Output:
    """`sparse_segment_sum`, divided by the square root of the number of rows in each segment."""
    return _add_segments("SparseSegmentSqrtN", (data, indices, segment_ids), num_segments, name)


@define(
    "SparseTensorDenseMatMul", "a_indices: Tindices, a_values: T, a_shape: int64, b: T -> product: T", T=NUMBERS,
    Tindices=types(INDICES, int64), adjoint_a=False, adjoint_b=False,
)  # fmt: skip
def _matmul(indices: Value, values: Value, sizes: Value, b: Value, *, adjoint_a: bool, adjoint_b: bool) -> Value:
    indices, values, sizes = checked_in_range(indices, values, p.expect_shape(sizes, [2], "the dense shape"))
    outer, inner = (1, 0) if adjoint_a else (0, 1)
    b = p.expect_rank(b, 2, "the dense matrix")
    b = p.conjugate(p.transpose(b, [1, 0])) if adjoint_b else b
    b = p.expect_shape(b, [p.item(sizes, inner), None], "the dense matrix, after any adjoint,")
    weights = p.expand_dims(p.summable(p.conjugate(values) if adjoint_a else values), 1)
    terms = weights * p.summable(p.gather(b, p.column(indices, inner)))
    blank = p.zeros(p.vector(p.item(sizes, outer), p.dim(b, 1)), terms.dtype)
    return p.cast(p.scatter(blank, p.column(indices, outer), terms, combine="add"), b.dtype)


@gradient("SparseTensorDenseMatMul")
def _matmul_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    indices, values, sizes, b = op.inputs
    adjoint_a, adjoint_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")

    def for_values() -> Output:
        outer, inner = (1, 0) if adjoint_a else (0, 1)
        conjugated = apply("Transpose", b, [1, 0]) if adjoint_b else conj(b)
        terms = apply("GatherV2", grad, indices[:, outer], 0) * apply("GatherV2", conjugated, indices[:, inner], 0)
        return conj(apply("Sum", terms, 1)) if adjoint_a else apply("Sum", terms, 1)

    def for_b() -> Output:
        product = apply("SparseTensorDenseMatMul", indices, values, sizes, grad, adjoint_a=not adjoint_a)
        return conj(apply("Transpose", product, [1, 0])) if adjoint_b else product

    return [None, for_values, None, for_b]
