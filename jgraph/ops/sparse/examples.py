"""Ops that parse serialized tf.train.Example messages into dense, sparse and ragged tensors."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph import define
from jgraph.graph.attrs import Attr, as_bytes
from jgraph.ops.row_partitions import longest, places_of, splits_of
from jgraph.program import DType, Shape, Value, dtypes, prims as p, shapes
from jgraph.program.primitives.checks import require, require_rank
from jgraph.program.primitives.parsing import ABSENT, FEATURE_TYPES, parse_features

_TYPES = Attr("list(type)", allowed=FEATURE_TYPES)
_ATTRS: dict[str, Any] = {"sparse_types": _TYPES, "Tdense": _TYPES, "dense_shapes": Attr("list(shape)")}
_RESULTS = "sparse_indices: {0}*int64, sparse_values: sparse_types, sparse_shapes: {0}*int64, dense_values: Tdense"


class _Column(NamedTuple):
    """One feature of all the examples."""

    key: Value
    values: Value
    counts: Value  # for each example, or ABSENT
    batch: Value  # the shape of the input: empty for a single example

    @property
    def lengths(self) -> Value:
        return p.maximum(self.counts, 0)


def as_batch(serialized: Value) -> Value:
    require_rank(serialized, "the serialized examples", 0, 1)
    p.require(
        p.rank(serialized) <= 1, "The examples must be a scalar or a vector, but have shape {}.", p.shape(serialized)
    )
    return p.flat(serialized)


def joined_keys(keys: Sequence[Value], types: Sequence[Sequence[DType]]) -> Value:
    """One vector of the keys of the sparse, the dense and any ragged features, each checked to fit its types."""
    kinds = zip(("sparse", "dense", "ragged"), keys, types, strict=False)
    return p.concat([p.expect_shape(p.flat(x), [len(each)], f"the {kind} keys") for kind, x, each in kinds], 0)


def batch_splits(lengths: Value, serialized: Value, dtype: DType) -> Value:
    """The splits of a ragged feature into examples. A single example has none."""
    return p.cast(p.cut(splits_of(lengths), None, (p.size(serialized) + 1) * p.rank(serialized)), dtype)


def _columns(serialized: Value, keys: Value, types: Sequence[DType]) -> list[_Column]:
    parsed = parse_features(as_batch(serialized), keys, types=tuple(dtype.code for dtype in types))
    return [_Column(p.item(keys, k), parsed[2 * k], parsed[2 * k + 1], p.shape(serialized)) for k in range(len(types))]


def _sparse(column: _Column) -> tuple[Value, Value, Value]:
    indices = p.cut(p.stack(places_of(column.lengths), 1), 1 - p.size(column.batch), None, axis=1)
    return indices, column.values, p.vector(column.batch, longest(column.lengths))


def _fixed(column: _Column, default: Value, sizes: tuple[int, ...]) -> Value:
    key, values, counts, batch = column
    present, is_optional = p.not_equal(counts, ABSENT), p.size(default) > 0
    p.require(
        ~present | p.equal(counts, math.prod(sizes)),
        f"The feature '{{}}' must have {math.prod(sizes)} values in each example, but has {{}}.", key, column.lengths,
    )  # fmt: skip
    p.require(present | is_optional, "The feature '{}' has no default, so every example must have it.", key)

    def with_defaults() -> list[Value]:
        first = p.reshape(p.expect_shape(default, sizes, "a feature's default"), [-1])
        table = p.reshape(p.concat([first, values], 0), [-1, max(math.prod(sizes), 1)])
        rows = p.select(present, p.accumulate(p.long(present), 0, combine="add"), 0)
        return [p.reshape(p.gather(table, rows), [-1])]

    if shapes.size(default.shape) != 0:
        (values,) = p.cond(is_optional, with_defaults, lambda: [column.values])
    return p.reshape(values, p.vector(batch, sizes))


def _padded(column: _Column, padding: Value, sizes: tuple[int, ...]) -> Value:
    """A list of any number of items of shape `sizes` in each example, padded to the longest."""
    stride, lengths = math.prod(sizes), column.lengths
    require(stride > 0, f"The items of a feature of variable length cannot have the empty shape {list(sizes)}.")
    p.require(p.equal(p.size(padding), 1), "The feature '{}' needs a single default value, to pad with.", column.key)
    p.require(
        p.equal(p.remainder(lengths, stride), 0),
        f"The feature '{{}}' must have a multiple of {stride} values in each example, but has {{}}.",
        column.key, lengths,
    )  # fmt: skip
    width, (rows, positions) = longest(lengths), places_of(lengths)
    blank = p.broadcast_to(p.scalar(padding), p.vector(p.size(lengths) * width))
    filled = p.scatter(blank, rows * width + positions, column.values, combine="replace")
    return p.reshape(filled, p.vector(column.batch, width / stride, sizes))


def _dense(column: _Column, default: Value, shape: Shape) -> Value:
    if (sizes := shapes.known(shape)) is not None:
        return _fixed(column, default, sizes)
    if shape is not None and (sizes := shapes.known(shape[1:])) is not None:
        return _padded(column, default, sizes)
    raise InvalidArgumentError(f"Only a feature's first size may be unknown, but its shape is {shapes.show(shape)}.")


def features(
    serialized: Value, keys: Sequence[Value], defaults: Sequence[Value], sparse_types: Sequence[DType],
    dense_shapes: Sequence[Shape], ragged_types: Sequence[DType] = (), split_types: Sequence[DType] = (),
) -> list[Sequence[Value]]:  # fmt: skip
    """The sparse, dense and ragged results, in the ops' order. `keys` has a vector for each kind of feature."""
    require(len(dense_shapes) == len(defaults), "Each dense feature must have one shape and one default.")
    require(len(ragged_types) == len(split_types), "Each ragged feature must have one type of splits.")
    kinds = [sparse_types, [default.dtype for default in defaults], ragged_types]
    columns = iter(_columns(serialized, joined_keys(keys, kinds), [dtype for types in kinds for dtype in types]))
    sparse = [_sparse(next(columns)) for _ in sparse_types]
    dense = [_dense(next(columns), default, shape) for default, shape in zip(defaults, dense_shapes, strict=True)]
    ragged = [
        (x.values, batch_splits(x.lengths, serialized, dtype)) for x, dtype in zip(columns, split_types, strict=True)
    ]
    return [*zip(*sparse, strict=True), dense, *zip(*ragged, strict=True)]


def named(serialized: Value, names: Value) -> Value:
    """The examples, checked against the names that TensorFlow shows in its errors."""
    p.require(
        p.equal(p.size(names), 0) | p.equal(p.size(names), p.size(serialized)),
        "There must be no names, or one for each example.",
    )
    return serialized


def constant_keys(keys: Sequence[str]) -> Value:
    return p.constant(np.array(list(map(as_bytes, keys)), object))


def key_vector(keys: Sequence[Value]) -> Value:
    scalars = [p.expect_rank(key, 0, "a feature's key") for key in keys]
    return p.stack(scalars) if scalars else p.zeros([0], dtypes.string)


@define(
    "ParseExample",
    "serialized: string, names: string, sparse_keys: Nsparse*string, dense_keys: Ndense*string, dense_defaults: Tdense"
    f" -> {_RESULTS.format('Nsparse')}",
    **_ATTRS,
)
def _parse_example(
    serialized: Value, names: Value, sparse_keys: list[Value], dense_keys: list[Value], defaults: list[Value], *,
    sparse_types: Sequence[DType], dense_shapes: Sequence[Shape],
) -> list[Sequence[Value]]:  # fmt: skip
    serialized = named(p.expect_rank(serialized, 1, "the serialized examples"), names)
    keys = [key_vector(sparse_keys), key_vector(dense_keys)]
    return features(serialized, keys, defaults, sparse_types, dense_shapes)


@define(
    "ParseExampleV2",
    "serialized: string, names: string, sparse_keys: string, dense_keys: string, ragged_keys: string,"
    f" dense_defaults: Tdense -> {_RESULTS.format('num_sparse')}, ragged_values: ragged_value_types,"
    " ragged_row_splits: ragged_split_types",
    ragged_value_types=_TYPES,
    ragged_split_types=Attr("list(type)", allowed=dtypes.INDICES),
    **_ATTRS,
)
def _parse_example_v2(
    serialized: Value, names: Value, sparse_keys: Value, dense_keys: Value, ragged_keys: Value, defaults: list[Value],
    *, sparse_types: Sequence[DType], dense_shapes: Sequence[Shape], ragged_value_types: Sequence[DType],
    ragged_split_types: Sequence[DType],
) -> list[Sequence[Value]]:  # fmt: skip
    keys, serialized = [sparse_keys, dense_keys, ragged_keys], named(serialized, names)
    return features(serialized, keys, defaults, sparse_types, dense_shapes, ragged_value_types, ragged_split_types)


@define(
    "ParseSingleExample", f"serialized: string, dense_defaults: Tdense -> {_RESULTS.format('num_sparse')}",
    sparse_keys=Attr("list(string)"), dense_keys=Attr("list(string)"), **_ATTRS,
)  # fmt: skip
def _parse_single_example(
    serialized: Value, defaults: list[Value], *, sparse_keys: Sequence[str], dense_keys: Sequence[str],
    sparse_types: Sequence[DType], dense_shapes: Sequence[Shape],
) -> list[Sequence[Value]]:  # fmt: skip
    keys = [constant_keys(sparse_keys), constant_keys(dense_keys)]
    serialized = p.expect_rank(serialized, 0, "the serialized example")
    return features(serialized, keys, defaults, sparse_types, dense_shapes)
