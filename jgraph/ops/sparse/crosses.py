"""Feature crosses: for each example, every way to take one value from each of several features."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, define
from jgraph.ops.row_partitions import counts_of, longest, places_of, require_ascending, splits_of
from jgraph.ops.sparse.tensors import checked
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import DType, int64, string, uint8, uint64
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.numerals import format_number
from jgraph.program.primitives.text import cut_strings, fingerprint

_TYPES = (int64, string)
_INPUTS = "indices: N*int64, values: sparse_types, shapes: N*int64, dense_inputs: dense_types"
_ATTRS: dict[str, Any] = dict.fromkeys(("sparse_types", "dense_types"), Attr("list(type)", allowed=_TYPES))
_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)


def _crossed(
    indices: Sequence[Value], values: Sequence[Value], shapes: Sequence[Value], dense: Sequence[Value],
    combine: Callable[[list[Value]], Value],
) -> list[Value]:  # fmt: skip
    """The sparse result. `combine` takes each feature's value in every cross, and the last feature varies fastest."""
    require(len(values) == len(indices), "Each sparse feature must have indices, values and a shape.")
    require(values or dense, "There must be at least one feature to cross.")
    shapes = [p.expect_shape(sizes, [2], "a sparse feature's shape") for sizes in shapes]
    batch = p.item(shapes[0], 0) if shapes else p.dim(dense[0], 0)
    features = []
    for sparse_indices, flat, sizes in map(checked, indices, values, shapes):
        p.require(p.equal(p.item(sizes, 0), batch), "A feature of shape {} is not for a batch of {}.", sizes, batch)
        require_ascending(p.column(sparse_indices, 0), "A sparse feature's rows")
        features.append((flat, counts_of(p.column(sparse_indices, 0), batch)))
    for x in dense:
        x = p.expect_shape(x, [batch, None], "a dense feature")
        features.append((p.reshape(x, [-1]), p.broadcast_to(p.dim(x, 1), p.vector(batch))))
    counts = reduce(p.multiply, (lengths for _, lengths in features))
    rows, positions = places_of(counts)
    chosen, rest = [], positions
    for flat, lengths in reversed(features):
        choices = p.gather(lengths, rows)
        chosen.append(p.gather(flat, p.gather(splits_of(lengths), rows) + p.remainder(rest, choices)))
        rest = rest / choices
    return [p.stack([rows, positions], 1), combine(chosen[::-1]), p.vector(batch, longest(counts))]


def _joined(separator: Value | str, parts: list[Value]) -> Value:
    texts: list[Value] = [x if x.dtype is string else format_number(x, style="f", precision=0) for x in parts]
    return reduce(lambda a, b: a + separator + b, texts)


def _chained(first: Value, second: Value) -> Value:
    """TensorFlow's way to make one fingerprint of two."""

    def mixed(x: Value) -> Value:
        return x ^ p.shift_right(x, 47)

    joined = first ^ _MULTIPLIER ^ (mixed(second * _MULTIPLIER) * _MULTIPLIER)
    return mixed(mixed(joined * _MULTIPLIER) * _MULTIPLIER)


def _code(x: Value) -> Value:
    """An integer stands for itself."""
    return fingerprint(x) if x.dtype is string else p.cast(x, uint64)


def _bucket(codes: Sequence[Value], buckets: Value) -> Value:
    buckets = p.cast(p.select(buckets > 0, buckets, np.iinfo(np.int64).max), uint64)
    return p.long(p.remainder(reduce(_chained, codes), buckets))


@define(
    "SparseCross", f"{_INPUTS} -> output_indices: int64, output_values: out_type, output_shape: int64",
    hashed_output=bool, num_buckets=int, hash_key=int, out_type=_TYPES, internal_type=_TYPES, **_ATTRS,
)  # fmt: skip
def _cross(
    indices: list[Value], values: list[Value], shapes: list[Value], dense: list[Value], *, num_buckets: int,
    hash_key: int, out_type: DType,
) -> list[Value]:  # fmt: skip
    require(num_buckets >= 0, f"num_buckets cannot be negative, but is {num_buckets}.")

    def hashed(parts: list[Value]) -> Value:
        return _bucket([p.cast(p.long(hash_key), uint64), *map(_code, parts)], p.long(num_buckets))

    # As in TensorFlow, the type alone decides whether to hash, whatever hashed_output says.
    return _crossed(indices, values, shapes, dense, partial(_joined, "_X_") if out_type is string else hashed)


@define(
    "SparseCrossV2", f"{_INPUTS}, sep: string -> output_indices: int64, output_values: string, output_shape: int64",
    **_ATTRS,
)  # fmt: skip
def _cross_v2(
    indices: list[Value], values: list[Value], shapes: list[Value], dense: list[Value], separator: Value
) -> list[Value]:
    return _crossed(indices, values, shapes, dense, partial(_joined, p.expect_rank(separator, 0, "the separator")))


def _low_bytes(x: Value) -> Value:
    """TensorFlow hashes only the first four bytes of an integer in a sparse feature."""
    starts = p.iota(p.size(x)) * 8
    return cut_strings(p.reshape(p.bitcast(x, dtype=uint8), [-1]), starts, starts + 4)


@define(
    "SparseCrossHashed",
    f"{_INPUTS}, num_buckets: int64, strong_hash: bool, salt: int64"
    " -> output_indices: int64, output_values: int64, output_shape: int64",
    **_ATTRS,
)
def _cross_hashed(
    indices: list[Value], values: list[Value], shapes: list[Value], dense: list[Value], buckets: Value,
    strong_hash: Value, salt: Value,
) -> list[Value]:  # fmt: skip
    p.require(~strong_hash, "strong_hash is not supported. Export the model without a salt.", error=UnimplementedError)
    p.require(p.equal(p.size(salt), 2), "The salt must be two integers, but is {}.", salt)
    values = [x if x.dtype is string else _low_bytes(p.expect_rank(x, 1, "the sparse values")) for x in values]
    return _crossed(indices, values, shapes, dense, lambda parts: _bucket(list(map(_code, parts)), p.scalar(buckets)))
