"""The primitive that lookup tables are searched with."""

import weakref
from typing import Any

from jgraph.program.dtypes import INTEGERS, Array, int64, string
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require_rank
from jgraph.program.primitives.text import filled
from jgraph.program.values import Value, ValueType

# An index is cached under the identity of its array of keys, for as long as that array lives.
_indexes: dict[int, dict[Any, int]] = {}


def _find_type(keys: Value, queries: Value, *, keep_index: bool) -> ValueType:
    common_dtype(keys, queries, among=(*INTEGERS, string))
    require_rank(keys, "a table's keys", 1, 1)
    return ValueType(int64, queries.shape)


@primitive(_find_type)
def find_keys(keys: Array, queries: Array, *, keep_index: bool) -> Array:
    """For each query, the position of the last key that equals it, or -1.

    With `keep_index`, the keys are hashed only once. That is not for fed keys, which their owner may change.
    """
    index = _indexes.get(id(keys))
    if index is None:
        index = {key: position for position, key in enumerate(keys.tolist())}
        if keep_index:
            _indexes[id(keys)] = index
            weakref.finalize(keys, _indexes.pop, id(keys), None)
    return filled((index.get(query, -1) for query in queries.reshape(-1).tolist()), queries, int64)
