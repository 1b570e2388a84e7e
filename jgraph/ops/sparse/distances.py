"""The edit distance between sequences, which lie along the last axis of two sparse tensors."""

from jgraph.graph import Operand, Output, adding_ops, apply, as_outputs, define, zero_gradient
from jgraph.ops.row_partitions import counts_of, flat_positions, longest, splits_of
from jgraph.ops.sparse.tensors import checked
from jgraph.program import Value, dtypes, prims as p

__all__ = ["edit_distance"]


def _padded(indices: Value, values: Value, outer: Value) -> tuple[Value, Value]:
    """The sequences as the rows of a matrix, padded with any value, and their lengths."""
    leading = p.cut(indices, None, -1, axis=1)
    p.require((leading >= 0) & (leading < outer), "A sparse index is out of range for sequences of shape {}.", outer)
    rows = flat_positions(leading, outer)
    lengths = counts_of(rows, p.reduce_prod(outer))
    places = p.expand_dims(p.cut(splits_of(lengths), None, -1), 1) + p.iota(longest(lengths))
    ordered = p.gather(values, p.argsort(rows, descending=False))
    return p.gather(ordered, p.minimum(places, p.size(values) - 1)), lengths


def _levenshtein(a: Value, a_lengths: Value, b: Value, b_lengths: Value) -> Value:
    """It fills a row of every pair's table of distances at once."""
    columns = p.iota(p.dim(b, 1) + 1)

    def next_row(k: Value, above: Value) -> list[Value]:
        replaced = p.cut(above, None, -1, axis=1) + p.long(p.not_equal(p.cut(a, k, k + 1, axis=1), b))
        row = p.minimum(above + 1, p.pad(replaced, [[0, 0], [1, 0]], k + 1))
        # A run of insertions costs 1 for each column that it crosses.
        row = p.accumulate(row - columns, 1, combine="minimum") + columns
        return [p.select(k < p.expand_dims(a_lengths, 1), row, above)]

    first = p.broadcast_to(columns, p.vector(p.dim(b, 0), p.size(columns)))
    return p.gather(p.repeat(p.dim(a, 1), next_row, [first])[0], b_lengths, 1, batch_dims=1)


@define(
    "EditDistance",
    "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, truth_indices: int64, truth_values: T,"
    " truth_shape: int64 -> output: float32",
    normalize=True,
)
def _edit_distance(*parts: Value, normalize: bool) -> Value:
    hypothesis, truth = checked(*parts[:3]), checked(*parts[3:])
    p.require(
        (p.size(truth[2]) >= 2) & p.equal(p.size(hypothesis[2]), p.size(truth[2])),
        "The hypothesis and the truth must have one rank, of at least 2, but have the shapes {} and {}.",
        hypothesis[2], truth[2],
    )  # fmt: skip
    outer = p.cut(p.maximum(hypothesis[2], truth[2]), None, -1)
    (a, a_lengths), (b, b_lengths) = (_padded(indices, values, outer) for indices, values, _ in (hypothesis, truth))
    distances = p.cast(_levenshtein(a, a_lengths, b, b_lengths), dtypes.float32)
    if normalize:
        distances = p.select(distances > 0, distances / p.cast(b_lengths, dtypes.float32), 0)
    return p.reshape(distances, outer)


zero_gradient("EditDistance")


def edit_distance(
    hypothesis: Operand, truth: Operand, normalize: bool = True, *, padding: Operand = -1, name: str | None = None
) -> Output:
    """The Levenshtein distance between the sequences along the last axis, without the elements that are `padding`.

    With `normalize`, each distance is divided by the length of the truth.
    """
    with adding_ops(hypothesis, truth, padding) as graph:
        parts = []
        for x in as_outputs([hypothesis, truth], graph):
            indices = apply("Where", apply("NotEqual", x, padding))
            parts += [indices, apply("GatherNd", x, indices), apply("Shape", x, out_type=dtypes.int64)]
        return apply("EditDistance", *parts, name=name, normalize=normalize)
