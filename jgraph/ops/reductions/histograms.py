"""Ops that count values into bins."""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Operand, Operation, Output, adding_ops, apply, as_output, define, gradient
from jgraph.ops.gradient_rules import reshaped_like, shape_of
from jgraph.ops.row_partitions import checked_lengths, places_of
from jgraph.program import INDICES, NUMBERS, REALS, DType, DTypeLike, Value, dtypes, prims as p

__all__ = ["bincount", "histogram_fixed_width"]

_BY_ROWS: dict[str, Any] = {"Tidx": INDICES, "T": NUMBERS, "binary_output": False}


def _binned(values: Value, rows: Value, size: Value, weights: Value, batch: Value, *, binary: bool) -> Value:
    """The bins of values that each lie in a row. `batch` is the number of rows, or an empty vector for just one."""
    values, size = p.long(values), p.long(p.expect_rank(size, 0, "the number of bins"))
    p.require(size >= 0, "The number of bins cannot be negative, but is {}.", size)
    p.require(values >= 0, "The values to count cannot be negative, but one is {}.", p.reduce_min(values))

    def ones() -> list[Value]:
        return [p.full(p.vector(p.size(values)), 1, weights.dtype)]

    (amounts,) = ones() if binary else p.cond(p.equal(p.size(weights), 0), ones, lambda: [p.reshape(weights, [-1])])
    # Values that are too large go to a spare bin at the end of their row.
    places = p.flat(p.minimum(values, size) + rows * (size + 1))
    empty = p.zeros(p.vector(p.reduce_prod(batch) * (size + 1)), weights.dtype)
    bins = p.scatter(empty, places, amounts, combine="replace" if binary else "add")
    return p.cut(p.reshape(bins, p.vector(batch, size + 1)), None, -1, axis=-1)


@define("Bincount", "arr: int32, size: int32, weights: T -> bins: T", T=NUMBERS)
def _bincount(values: Value, size: Value, weights: Value) -> Value:
    counts = p.size(weights), p.size(values)
    p.require(p.equal(counts[0], 0) | p.equal(*counts), "There are {} weights for {} values.", *counts)
    return _binned(values, p.long(0), size, weights, p.vector(), binary=False)


@define("DenseBincount", "input: Tidx, size: Tidx, weights: T -> output: T", **_BY_ROWS)
def _dense_bincount(values: Value, size: Value, weights: Value, *, binary_output: bool) -> Value:
    sizes = p.shape(values)
    p.require(p.rank(values) <= 2, "The rank of the values to count must be at most 2, but their shape is {}.", sizes)
    # The rank in front and the zeros behind let shapes of any ranks be compared.
    ours, theirs = (p.cut(p.vector(p.rank(x), p.shape(x), 0, 0), None, 3) for x in (values, weights))
    fits = p.equal(ours, theirs) | p.equal(p.size(weights), 0)
    p.require(fits, "The weights must be empty or of the values' shape, {}, but are {}.", sizes, p.shape(weights))
    batch = p.cut(sizes, None, -1)
    rows = p.reshape(p.iota(p.reduce_prod(batch)), p.vector(batch, 1))
    return _binned(values, rows, size, weights, batch, binary=binary_output)


@define("RaggedBincount", "splits: int64, values: Tidx, size: Tidx, weights: T -> output: T", **_BY_ROWS)
def _ragged_bincount(splits: Value, values: Value, size: Value, weights: Value, *, binary_output: bool) -> Value:
    lengths = checked_lengths(splits)
    rows, _ = places_of(lengths)
    return _binned(
        p.same_shape(values, rows, "the values"), rows, size, weights, p.shape(lengths), binary=binary_output
    )


@define(
    "SparseBincount",
    "indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T -> output: T",
    **_BY_ROWS,
)
def _sparse_bincount(
    indices: Value, values: Value, sizes: Value, size: Value, weights: Value, *, binary_output: bool
) -> Value:
    values, rank = p.expect_rank(values, 1, "the values"), p.dim(p.expect_rank(sizes, 1, "the dense shape"), 0)
    indices = p.expect_shape(indices, [p.size(values), rank], "the sparse indices")
    p.require((rank > 0) & (rank <= 2), "The rank of the values to count must be 1 or 2, but their shape is {}.", sizes)
    rows = p.select(rank > 1, p.column(indices, 0), 0)
    return _binned(values, rows, size, weights, p.cut(sizes, None, -1), binary=binary_output)


@gradient("Bincount DenseBincount")
def _bincount_gradient(op: Operation, grad: Output) -> list[Output | None]:
    values, size, weights = op.inputs
    if op.type == "DenseBincount" and op.get_attr("binary_output"):
        return []
    rows = apply("Prod", shape_of(grad)[:-1], 0)
    bins = apply("Pad", apply("Reshape", grad, [rows, shape_of(grad)[-1]]), [[0, 0], [0, 1]])
    places = apply("Reshape", apply("Minimum", values, size), [rows, -1])
    flat = apply("Reshape", apply("GatherV2", bins, places, 1, batch_dims=1), [-1])
    return [None, None, reshaped_like(flat[: apply("Size", weights)], weights)]


def bincount(
    arr: Operand,
    weights: Operand | None = None,
    *,
    minlength: Operand | None = None,
    maxlength: Operand | None = None,
    dtype: DTypeLike = "int32",
    axis: int | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> Output:
    """How often each integer from 0 to the largest occurs, or the sum of its weights. `axis=-1` counts each row."""
    if axis not in (None, 0, -1):
        raise InvalidArgumentError(f"The axis of bincount must be None, 0 or -1, but is {axis!r:.80}.")
    if binary_output and weights is not None:
        raise InvalidArgumentError("bincount cannot have both weights and binary_output. Leave one out.")
    with adding_ops(arr, weights, minlength, maxlength) as graph:
        values = as_output(arr, graph)
        amounts = as_output(np.zeros(0, dtypes.as_dtype(dtype).dtype) if weights is None else weights, graph)
        flat = apply("Reshape", values, [-1])
        size = apply("Maximum", apply("Max", flat, 0) + 1, 0 if minlength is None else minlength)
        if maxlength is not None:
            size = apply("Minimum", size, maxlength)
        if axis != -1:
            values, amounts = flat, apply("Reshape", amounts, [-1])
        return apply("DenseBincount", values, size, amounts, name=name, binary_output=binary_output)


@define("HistogramFixedWidth", "values: T, value_range: T, nbins: int32 -> out: dtype", T=REALS, dtype=INDEX)
def _histogram(values: Value, value_range: Value, count: Value, *, dtype: DType) -> Value:
    values = p.cast(values, dtypes.float64)
    bounds = p.cast(p.expect_shape(value_range, [2], "value_range"), dtypes.float64)
    count = p.long(p.expect_rank(count, 0, "nbins"))
    low, high, bins = p.item(bounds, 0), p.item(bounds, 1), p.cast(count, dtypes.float64)
    p.require(low < high, "value_range must be increasing, but is {}.", value_range)
    p.require(count > 0, "nbins must be positive, but is {}.", count)
    p.require(p.equal(values, values), "The values of a histogram cannot be NaN.")
    # Rounding the width as TensorFlow does puts a value on an edge in the same bin.
    places = p.long(p.minimum((p.maximum(values, low) - low) / (high / bins - low / bins), bins - 1))
    return p.scatter(p.zeros(p.vector(count), dtype), places, p.full(p.shape(places), 1, dtype), combine="add")


def histogram_fixed_width(
    values: Operand, value_range: Operand, nbins: Operand = 100, *, dtype: DTypeLike = "int32", name: str | None = None
) -> Output:
    """Counts in bins of equal width. Values outside the range go to the first or the last."""
    return apply("HistogramFixedWidth", values, value_range, nbins, name=name, dtype=dtype)
