"""Ops that join strings."""

from collections.abc import Sequence

from jgraph.graph import INDEX, Attr, Operand, Output, adding_ops, apply, as_output, define, types
from jgraph.ops.row_partitions import counts_of, places_of, splits_of
from jgraph.ops.strings.spans import join_runs
from jgraph.program import Value, dtypes, prims as p, shapes
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.text import string_length

__all__ = ["reduce_join", "string_join"]


@define("StringJoin", "inputs: N*string -> output: string", separator="")
def _join(parts: list[Value], *, separator: str) -> Value:
    joined = parts[0] if parts else p.constant("")
    for part in parts[1:]:
        _require_alike(joined, part)
        joined = (joined + p.constant(separator) if separator else joined) + part
    return joined


def _require_alike(a: Value, b: Value) -> None:
    """Scalars broadcast, and nothing else does."""
    if () in (a.shape, b.shape):
        return
    if a.rank and b.rank:
        shapes.merge(a.shape, b.shape, "The shapes of the strings to join")
    first, second = p.shape(a), p.shape(b)
    # Each is followed by the other, so that the two are of one length, and by a mark of where it ends.
    alike = p.equal(p.vector(first, -1, second), p.vector(second, -1, first))
    is_scalar = p.equal(p.minimum(p.rank(a), p.rank(b)), 0)
    p.require(alike | is_scalar, "The shapes of the strings to join must match, but are {} and {}.", first, second)


def string_join(inputs: Sequence[Operand], separator: str | bytes = "", *, name: str | None = None) -> Output:
    """Joins element by element. The inputs are scalars, or of one shape."""
    return apply("StringJoin", inputs, name=name, separator=separator)


@define("ReduceJoin", "inputs: string, reduction_indices: int32 -> output: string", keep_dims=False, separator="")
def _reduce_join(x: Value, given: Value, *, keep_dims: bool, separator: str) -> Value:
    rank, sizes = p.rank(x), p.shape(x)
    axes = p.front_axis(p.flat(given), rank)
    p.require((axes >= 0) & (axes < rank), "The axes {} are out of range for rank {}.", given, rank)
    kept = p.scatter(p.full(p.vector(rank), True, dtypes.bool_), axes, axes < 0, combine="replace")
    others = p.positions(kept)
    p.require(p.equal(p.size(others) + p.size(axes), rank), "The axes {} name an axis twice.", given)
    # The axis that is named first varies fastest.
    ordered = p.flat(p.transpose(x, p.vector(others, p.cut(axes, None, None, -1))))
    if keep_dims:
        result_sizes = p.gather(p.vector(1, sizes), p.select(kept, p.iota(rank) + 1, 0))
    else:
        result_sizes = p.gather(sizes, others)
    return join_runs(ordered, p.broadcast_to(p.reduce_prod(p.gather(sizes, axes)), result_sizes), separator)


def reduce_join(
    inputs: Operand,
    axis: Operand | None = None,
    *,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: str | None = None,
) -> Output:
    """Joins along the axes, the first named first. Without any, it joins all the strings in order."""
    with adding_ops(inputs, axis) as graph:
        inputs = as_output(inputs, graph, dtypes.string)
        if axis is None and inputs.shape is not None:
            axis = list(reversed(range(len(inputs.shape))))
        elif axis is None:
            axis = apply("Range", apply("Rank", inputs) - 1, -1, -1)
        return apply("ReduceJoin", inputs, axis, name=name, keep_dims=keepdims, separator=separator)


@define(
    "StringNGrams", "data: string, data_splits: Tsplits -> ngrams: string, ngrams_splits: Tsplits", separator=str,
    ngram_widths=Attr("list(int)"), left_pad=str, right_pad=str, pad_width=int, preserve_short_sequences=bool,
    Tsplits=types(dtypes.INDICES, dtypes.int64),
)  # fmt: skip
def _ngrams(
    data: Value,
    splits: Value,
    *,
    separator: str,
    ngram_widths: tuple[int, ...],
    left_pad: str,
    right_pad: str,
    pad_width: int,
    preserve_short_sequences: bool,
) -> list[Value]:
    require(all(width > 0 for width in ngram_widths), f"ngram_widths must be positive, but is {list(ngram_widths)}.")
    require(
        ngram_widths or pad_width >= 0 or not preserve_short_sequences,
        "To preserve short sequences without ngram_widths, pad_width cannot be negative.",
    )
    data, bounds = p.expect_rank(data, 1, "the data"), p.long(p.expect_rank(splits, 1, "the splits"))
    size, starts = p.size(data), p.cut(bounds, None, -1)
    lengths = p.cut(bounds, 1, None) - starts
    fits = p.equal(p.cut(bounds, None, 1), 0) & p.equal(p.cut(bounds, -1, None), size)
    for condition in (fits, lengths >= 0):
        p.require(condition, "The splits must rise from 0 to the {} strings of the data, but are {}.", size, bounds)

    # These have a row for each sequence and a column for each width.
    length = p.expand_dims(lengths, 1)
    widths = p.zeros_like(length) + p.vector(ngram_widths)
    pads = widths - 1 if pad_width < 0 else p.minimum(widths - 1, pad_width)
    counts = p.maximum(length + 2 * pads - widths + 1, 0) * p.long(size > 0)
    if preserve_short_sequences and pad_width >= 0:
        is_short = p.equal(p.reduce_sum(counts, [1], keep=True), 0) & (length > 0)
        widths = p.concat([widths, length + 2 * pad_width], 1)
        pads = p.concat([pads, p.zeros_like(length) + pad_width], 1)
        counts = p.concat([counts, p.long(is_short)], 1)

    group, shift = places_of(p.flat(counts))
    gram_widths = p.gather(p.flat(widths), group)
    gram, place = places_of(gram_widths)
    sequence = p.gather(group / p.maximum(p.dim(counts, 1), 1), gram)
    place += p.gather(shift - p.gather(p.flat(pads), group), gram)
    word = p.select(place < p.gather(lengths, sequence), p.gather(starts, sequence) + place, size + 1)
    words = p.gather(p.concat([data, p.constant([left_pad, right_pad])], 0), p.select(place < 0, size, word))
    new_splits = p.reshape(p.cut(splits_of(p.reduce_sum(counts, [1])), None, p.size(bounds)), p.shape(bounds))
    return [join_runs(words, gram_widths, separator), p.cast(new_splits, splits.dtype)]


@define(
    "UnsortedSegmentJoin", "inputs: string, segment_ids: Tindices, num_segments: Tnumsegments -> output: string",
    separator="", Tindices=dtypes.INDICES, Tnumsegments=INDEX,
)  # fmt: skip
def _segment_join(x: Value, ids: Value, count: Value, *, separator: str) -> Value:
    count, inner = p.long(p.scalar(count)), p.cut(p.shape(x), p.rank(ids), None)
    x = p.expect_shape(x, p.vector(p.shape(ids), inner), "the strings")
    ids, width = p.long(p.flat(ids)), p.reduce_prod(inner)
    p.require((ids >= 0) & (ids < count), "The segment ids {} are out of range for {} segments.", ids, count)
    targets = p.flat(p.expand_dims(ids * width, 1) + p.iota(width))
    # Empty strings at the start of a segment get no separator, so they are left out.
    x, k = p.flat(x), p.iota(p.size(x))
    nonempty = p.select(string_length(x) > 0, k, p.size(x))
    firsts = p.scatter(p.broadcast_to(p.size(x), p.vector(count * width)), targets, nonempty, combine="minimum")
    kept = p.positions(k >= p.gather(firsts, targets))
    targets = p.gather(targets, kept)
    ordered = p.gather(x, p.gather(kept, p.argsort(targets, descending=False)))
    return join_runs(ordered, p.reshape(counts_of(targets, count * width), p.vector(count, inner)), separator)
