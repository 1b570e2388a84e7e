"""Reads features from serialized Example and SequenceExample messages."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from jgraph.errors import InvalidArgumentError
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array, DType, float32, int64, string
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.values import Value, ValueType
from jgraph.protos.example_pb2 import Example, Feature, FeatureList, SequenceExample

_KINDS = {"strings": string, "floats": float32, "integers": int64}
FEATURE_TYPES = tuple(_KINDS.values())
ABSENT = -1


def _features_type(examples: Value, keys: Value, *, types: tuple[int, ...]) -> list[ValueType]:
    common_dtype(examples, keys, among=[string])
    require_rank(examples, "the examples", 1, 1)
    shapes.merge(keys.shape, (len(types),), "The numbers of keys and of types")
    results = []
    for dtype in map(dtypes.from_code, types):
        require(dtype in FEATURE_TYPES, f"A feature cannot be of type {dtype}.")
        results += [ValueType(dtype, (None,)), ValueType(int64, examples.shape or (None,))]
    return results


def _elements(encoded: bytes, key: bytes, dtype: DType, index: int) -> Any:
    feature = Feature.FromString(encoded)
    kind = feature.WhichOneof("kind")
    if kind is not None and _KINDS[kind] is not dtype:
        name = key.decode(errors="replace")
        raise InvalidArgumentError(f"The feature '{name}' must be {dtype}, but is {_KINDS[kind]} in example {index}.")
    return None if kind is None else getattr(feature, kind).values


@primitive(_features_type)
def parse_features(examples: Array, keys: Array, *, types: tuple[int, ...]) -> list[Array]:
    """Two results for each key and its type's code: its elements in all the examples, and how many each one has.

    The count is -1 where the feature is absent or has no list. Of two features with one key, the later counts.
    """
    wanted = list(zip(keys.tolist(), map(dtypes.from_code, types), strict=True))
    elements: list[list[Any]] = [[] for _ in wanted]
    counts = np.full((len(wanted), len(examples)), ABSENT, np.int64)
    for index, serialized in enumerate(examples.tolist()):
        try:
            features = {entry.key: entry.feature for entry in Example.FromString(serialized).features.entries}
            for k, (key, dtype) in enumerate(wanted):
                if (found := _elements(features.get(key, b""), key, dtype, index)) is not None:
                    elements[k] += found
                    counts[k, index] = len(found)
        except DecodeError:
            raise InvalidArgumentError(f"Input {index} is not a serialized tf.train.Example.") from None
    return [part for k, (_, dtype) in enumerate(wanted) for part in (np.array(elements[k], dtype.dtype), counts[k])]


def _lists_type(examples: Value, keys: Value, *, types: tuple[int, ...]) -> list[ValueType]:
    pairs = _features_type(examples, keys, types=types)
    counts = ValueType(int64, (None,))
    return [each for elements, steps in zip(pairs[::2], pairs[1::2], strict=True) for each in (elements, counts, steps)]


@primitive(_lists_type)
def parse_feature_lists(examples: Array, keys: Array, *, types: tuple[int, ...]) -> list[Array]:
    """Three results for each key and its type's code: its elements, how many each step has, and each example's steps.

    An example without the feature list has -1 steps, and a step without a list has -1 elements.
    """
    wanted = list(zip(keys.tolist(), map(dtypes.from_code, types), strict=True))
    elements: list[list[Any]] = [[] for _ in wanted]
    counts: list[list[int]] = [[] for _ in wanted]
    steps = np.full((len(wanted), len(examples)), ABSENT, np.int64)
    for index, serialized in enumerate(examples.tolist()):
        try:
            lists = {entry.key: entry.feature for entry in SequenceExample.FromString(serialized).feature_lists.entries}
            for k, (key, dtype) in enumerate(wanted):
                if key in lists:
                    found = [_elements(step, key, dtype, index) for step in FeatureList.FromString(lists[key]).features]
                    elements[k] += [element for step in found for element in step or ()]
                    counts[k] += [ABSENT if step is None else len(step) for step in found]
                    steps[k, index] = len(found)
        except DecodeError:
            raise InvalidArgumentError(f"Input {index} is not a serialized tf.train.SequenceExample.") from None
    return [
        part
        for k, (_, dtype) in enumerate(wanted)
        for part in (np.array(elements[k], dtype.dtype), np.array(counts[k], np.int64), steps[k])
    ]
