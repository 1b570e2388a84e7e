"""Ops that parse serialized tf.train.SequenceExample messages.

Such a message has a context, which is read as an Example is, and feature lists, which hold a feature for each step.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Attr, define
from jgraph.ops.row_partitions import longest, places_of, splits_of
from jgraph.ops.sparse.examples import as_batch, batch_splits, constant_keys, features, joined_keys, key_vector, named
from jgraph.program import DType, Shape, Value, dtypes, prims as p, shapes
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.lookup import find_keys
from jgraph.program.primitives.parsing import ABSENT, FEATURE_TYPES, parse_feature_lists

_TYPES = Attr("list(type)", (), FEATURE_TYPES)
_SPLIT_TYPES = Attr("list(type)", (), dtypes.INDICES)
_SHAPES = Attr("list(shape)", ())
_KEYS = Attr("list(string)")
_ATTRS: dict[str, Any] = {
    "Ncontext_sparse": 0, "context_sparse_types": _TYPES, "Tcontext_dense": _TYPES, "context_dense_shapes": _SHAPES,
    "Nfeature_list_sparse": 0, "feature_list_sparse_types": _TYPES, "Nfeature_list_dense": 0,
    "feature_list_dense_types": _TYPES, "feature_list_dense_shapes": _SHAPES,
}  # fmt: skip
_SPARSE = (
    "{0}_sparse_indices: N{0}_sparse*int64, {0}_sparse_values: {0}_sparse_types, {0}_sparse_shapes: N{0}_sparse*int64"
)
_CONTEXT = f"{_SPARSE.format('context')}, context_dense_values: Tcontext_dense"
_LISTS = f"{_SPARSE.format('feature_list')}, feature_list_dense_values: feature_list_dense_types"
_LENGTHS = "feature_list_dense_lengths: Nfeature_list_dense*int64"


class _FeatureList(NamedTuple):
    """One feature list of all the examples."""

    key: Value
    values: Value
    lengths: Value  # for each step, its number of values
    steps: Value  # for each example, its number of steps
    is_present: Value  # for each example
    batch: Value  # the shape of the input: empty for a single example


def _feature_lists(serialized: Value, keys: Value, types: Sequence[DType]) -> list[_FeatureList]:
    parsed = parse_feature_lists(as_batch(serialized), keys, types=tuple(dtype.code for dtype in types))
    return [
        _FeatureList(
            p.item(keys, k), values, p.maximum(counts, 0), p.maximum(steps, 0), steps > ABSENT, p.shape(serialized)
        )
        for k, (values, counts, steps) in enumerate(zip(parsed[::3], parsed[1::3], parsed[2::3], strict=True))
    ]


def _sparse(column: _FeatureList) -> tuple[Value, Value, Value]:
    steps, positions = places_of(column.lengths)
    indices = p.stack([*(p.gather(axis, steps) for axis in places_of(column.steps)), positions], 1)
    sizes = p.vector(column.batch, longest(column.steps), longest(column.lengths))
    return p.cut(indices, 1 - p.size(column.batch), None, axis=1), column.values, sizes


def _dense(column: _FeatureList, shape: Shape, may_be_missing: Value) -> tuple[Value, Value]:
    """The steps, padded with zeros or empty strings to the longest example, and how many each example has."""
    if (sizes := shapes.known(shape)) is None:
        raise InvalidArgumentError(f"The steps of a feature list must have a known shape, not {shapes.show(shape)}.")
    stride, width = math.prod(sizes), longest(column.steps)
    message = "An example lacks the feature list '{}'. To read it as empty, set allow_missing."
    p.require(column.is_present | may_be_missing, message, column.key)
    message = f"The feature list '{{}}' must have {stride} values in each step, but has {{}}."
    p.require(p.equal(column.lengths, stride), message, column.key, column.lengths)
    rows, positions = places_of(column.steps)
    blank = p.zeros(p.vector(p.size(column.steps) * width, stride), column.values.dtype)
    steps = p.reshape(column.values, p.vector(p.size(rows), stride))
    filled = p.scatter(blank, rows * width + positions, steps, combine="replace")
    return p.reshape(filled, p.vector(column.batch, width, sizes)), p.reshape(column.steps, column.batch)


def _parsed(
    serialized: Value, context_keys: Sequence[Value], list_keys: Sequence[Value], may_be_missing: Value,
    defaults: Sequence[Value], attrs: dict[str, Any],
) -> list[Sequence[Value]]:  # fmt: skip
    """The results in the ops' order. The keys have a vector for each kind of feature."""
    kinds = [attrs.get(f"feature_list_{kind}_types", ()) for kind in ("sparse", "dense", "ragged_value")]
    dense_shapes, split_types = attrs["feature_list_dense_shapes"], attrs.get("feature_list_ragged_split_types", ())
    require(len(dense_shapes) == len(kinds[1]), "Each dense feature list must have one shape.")
    require(len(split_types) == len(kinds[2]), "Each ragged feature list must have one type of splits.")
    may_be_missing = p.expect_shape(p.flat(may_be_missing), [len(dense_shapes)], "the flags for missing lists")
    columns = iter(_feature_lists(serialized, joined_keys(list_keys, kinds), [t for types in kinds for t in types]))
    sparse = [_sparse(next(columns)) for _ in kinds[0]]
    dense = [_dense(next(columns), shape, p.item(may_be_missing, k)) for k, shape in enumerate(dense_shapes)]
    ragged = [
        (column.values, batch_splits(column.steps, serialized, dtype), p.cast(splits_of(column.lengths), dtype))
        for column, dtype in zip(columns, split_types, strict=True)
    ]
    context = features(
        serialized, context_keys, defaults, attrs["context_sparse_types"], attrs["context_dense_shapes"],
        attrs.get("context_ragged_value_types", ()), attrs.get("context_ragged_split_types", ()),
    )  # fmt: skip
    return [*context, *(part for kind in (sparse, dense, ragged) for part in zip(*kind, strict=True))]


def _is_among(keys: Value, chosen: Value) -> Value:
    return find_keys(chosen, keys, keep_index=False) >= 0


@define(
    "ParseSequenceExample",
    "serialized: string, debug_name: string, context_dense_defaults: Tcontext_dense"
    f" -> {_CONTEXT}, {_LISTS}, {_LENGTHS}",
    feature_list_dense_missing_assumed_empty=_KEYS, context_sparse_keys=_KEYS, context_dense_keys=_KEYS,
    feature_list_sparse_keys=_KEYS, feature_list_dense_keys=_KEYS, Ncontext_dense=0, **_ATTRS,
)  # fmt: skip
def _parse(serialized: Value, names: Value, defaults: list[Value], **attrs: Any) -> list[Sequence[Value]]:
    context_keys, list_keys = (
        [constant_keys(attrs[f"{part}_{kind}_keys"]) for kind in ("sparse", "dense")]
        for part in ("context", "feature_list")
    )
    may_be_missing = _is_among(list_keys[1], constant_keys(attrs["feature_list_dense_missing_assumed_empty"]))
    serialized = named(p.expect_rank(serialized, 1, "the serialized examples"), names)
    return _parsed(serialized, context_keys, list_keys, may_be_missing, defaults, attrs)


@define(
    "ParseSequenceExampleV2",
    "serialized: string, debug_name: string, context_sparse_keys: string, context_dense_keys: string,"
    " context_ragged_keys: string, feature_list_sparse_keys: string, feature_list_dense_keys: string,"
    " feature_list_ragged_keys: string, feature_list_dense_missing_assumed_empty: bool,"
    f" context_dense_defaults: Tcontext_dense -> {_CONTEXT}, context_ragged_values: context_ragged_value_types,"
    f" context_ragged_row_splits: context_ragged_split_types, {_LISTS}, {_LENGTHS},"
    " feature_list_ragged_values: feature_list_ragged_value_types,"
    " feature_list_ragged_outer_splits: feature_list_ragged_split_types,"
    " feature_list_ragged_inner_splits: feature_list_ragged_split_types",
    context_ragged_value_types=_TYPES, context_ragged_split_types=_SPLIT_TYPES,
    feature_list_ragged_value_types=_TYPES, feature_list_ragged_split_types=_SPLIT_TYPES, **_ATTRS,
)  # fmt: skip
def _parse_v2(serialized: Value, names: Value, *others: Any, **attrs: Any) -> list[Sequence[Value]]:
    *keys, may_be_missing, defaults = others
    return _parsed(named(serialized, names), keys[:3], keys[3:], may_be_missing, defaults, attrs)


@define(
    "ParseSingleSequenceExample",
    "serialized: string, feature_list_dense_missing_assumed_empty: string, context_sparse_keys: Ncontext_sparse*string,"
    " context_dense_keys: Ncontext_dense*string, feature_list_sparse_keys: Nfeature_list_sparse*string,"
    " feature_list_dense_keys: Nfeature_list_dense*string, context_dense_defaults: Tcontext_dense, debug_name: string"
    f" -> {_CONTEXT}, {_LISTS}",
    Ncontext_dense=0, **_ATTRS,
)  # fmt: skip
def _parse_single(serialized: Value, optional: Value, *others: Any, **attrs: Any) -> list[Sequence[Value]]:
    keys, defaults = [key_vector(each) for each in others[:4]], others[4]
    may_be_missing = _is_among(keys[3], p.expect_rank(optional, 1, "the keys of lists that may be missing"))
    serialized = p.expect_rank(serialized, 0, "the serialized example")
    results = _parsed(serialized, keys[:2], keys[2:], may_be_missing, defaults, attrs)
    return results[:-1] if attrs["feature_list_dense_types"] else results  # It gives no lengths.
