"""Packs a ragged tensor into a variant, or each of its rows into one, which is how `tf.map_fn` loops over it.

The variant is a list: the flat values, and then the int64 splits of each ragged axis.
"""

from collections.abc import Callable, Sequence

from jgraph.graph import Operation, Output, apply, define, gradient, types
from jgraph.ops import variant_vectors
from jgraph.ops.gradient_rules import or_zeros, shape_of
from jgraph.ops.row_partitions import checked_lengths, lengths_of, splits_of
from jgraph.program import INDICES, DType, Value, dtypes, prims as p, tracing
from jgraph.program.dtypes import int64
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.lists import list_concat, list_get, list_length, list_new, list_push

_SPLITS = types(INDICES, int64)


def _packed(values: Value, splits: Sequence[Value]) -> Value:
    parts = list_new(-1, 0)
    for part in (values, *splits):
        parts = list_push(parts, part)
    return parts


def _values(parts: Value, dtype: DType) -> Value:
    return list_get(parts, 0, -1, dtype=dtypes.plain(dtype))


def _unpacked(parts: Value, dtype: DType, ragged_rank: int) -> list[Value]:
    """The splits, and then the values."""
    found = list_length(parts) - 1
    p.require(p.equal(found, ragged_rank), f"The variant must have {ragged_rank} ragged axes, but has {{}}.", found)
    return [*(list_get(parts, 1 + k, [-1], dtype=int64) for k in range(ragged_rank)), _values(parts, dtype)]


def _packed_row(values: Value, splits: Sequence[Value], row: Value) -> Value:
    start, stop, own = row, row + 1, []
    for level in splits:
        bounds = p.cut(level, start, stop + 1)
        start, stop = p.item(bounds, 0), p.item(bounds, -1)
        own.append(bounds - start)
    return _packed(p.cut(values, start, stop), own[1:])


@define(
    "RaggedTensorToVariant",
    "rt_nested_splits: RAGGED_RANK*Tsplits, rt_dense_values: Tvalues -> encoded_ragged: variant",
    Tvalues=dtypes.STORED,
    Tsplits=_SPLITS,
    batched_input=bool,
)
def _to_variant(splits: list[Value], values: Value, *, batched_input: bool) -> Value:
    splits = [p.long(p.expect_rank(level, 1, "the row splits")) for level in splits]
    if not batched_input:
        return _packed(values, splits)
    p.expect_least_rank(values, 1, "the values")
    if not splits:
        return variant_vectors.built(p.dim(values, 0), lambda row: _packed(p.gather(values, row), []))
    counts = [*(p.size(level) - 1 for level in splits), p.dim(values, 0)]
    for level, count in zip(splits, counts[1:], strict=True):
        covered = p.reduce_sum(checked_lengths(level))
        p.require(p.equal(covered, count), "A row partition covers {} items, but there are {}.", covered, count)
    return variant_vectors.built(counts[0], lambda row: _packed_row(values, splits, row))


@gradient("RaggedTensorToVariant")
def _to_variant_gradient(op: Operation, grad: Output) -> list[Output | None]:
    *splits, values = op.inputs
    outer = splits[0] if splits else 0
    found = apply("RaggedTensorToVariantGradient", grad, outer, shape_of(values), Tvalues=values.dtype)
    return [*[None] * len(splits), found]


def _joined(vector: Value, pieces: Callable[[Value], list[Value]], kinds: Sequence[DType]) -> list[Value]:
    """Each kind of piece of all the variants, end to end, and then the length of each variant's first piece."""
    count = list_length(vector)

    def collect(k: Value, *collected: Value) -> list[Value]:
        return list(map(list_push, collected, pieces(variant_vectors.item(vector, k))))

    def joined() -> list[Value]:
        collected = p.repeat(count, collect, [list_new(-1, 0) for _ in kinds])
        results = [list_concat(each, -1, p.vector(), dtype=kind) for each, kind in zip(collected, kinds, strict=True)]
        return [*(whole for whole, _ in results), results[0][1]]

    return p.cond(count > 0, joined, lambda: [p.zeros([0], kind) for kind in (*kinds, int64)])


@define(
    "RaggedTensorFromVariant",
    "encoded_ragged: variant -> output_nested_splits: output_ragged_rank*Tsplits, output_dense_values: Tvalues",
    input_ragged_rank=int,
    Tvalues=dtypes.STORED,
    Tsplits=_SPLITS,
)
def _from_variant(
    encoded: Value, *, input_ragged_rank: int, output_ragged_rank: int, Tvalues: DType, Tsplits: DType
) -> list[Value]:
    is_vector = variant_vectors.is_vector(encoded)
    rank = max(output_ragged_rank - is_vector, 0)
    # Until it is compiled, a function's argument is not known to be a vector.
    require(
        input_ragged_rank in (-1, rank) or not tracing.compiling(),
        f"input_ragged_rank must be {rank} for an output_ragged_rank of {output_ragged_rank}.",
    )

    def pieces(parts: Value) -> list[Value]:
        *splits, values = _unpacked(parts, Tvalues, rank)
        return [*map(lengths_of, splits), values if output_ragged_rank else p.expand_dims(values, 0)]

    if is_vector:
        *inner, values, outer = _joined(encoded, pieces, [*[int64] * rank, Tvalues])
        splits = [splits_of(lengths) for lengths in (outer, *inner)[:output_ragged_rank]]
    else:
        *splits, values = _unpacked(encoded, Tvalues, rank)
    return [*(p.cast(level, Tsplits) for level in splits), values]


@gradient("RaggedTensorFromVariant")
def _from_variant_gradient(op: Operation, *grads: Output | None) -> list[Output]:
    *splits, values = op.outputs
    # No run can feed a variant, so its static shape is certain.
    is_vector = op.inputs[0].shape == variant_vectors.SHAPE
    grad = or_zeros(grads[-1], values)
    return [apply("RaggedTensorToVariant", splits, grad, batched_input=is_vector, Tsplits=op.get_attr("Tsplits"))]


@define(
    "RaggedTensorToVariantGradient",
    "encoded_ragged_grad: variant, row_splits: Tsplits, dense_values_shape: int32 -> dense_values_grad: Tvalues",
    Tvalues=dtypes.STORED,
    Tsplits=_SPLITS,
)
def _values_gradient(grad: Value, splits: Value, sizes: Value, *, Tvalues: DType) -> Value:
    if variant_vectors.is_vector(grad):
        return p.reshape(_joined(grad, lambda parts: [p.flat(_values(parts, Tvalues))], [Tvalues])[0], sizes)
    return p.reshape(_values(grad, Tvalues), sizes)
