"""A lookup that needs no table, and so no initializer."""

import numpy as np

from jgraph.graph import define
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import FLOATS, INTEGERS, float64, int64, string
from jgraph.program.primitives.lookup import find_keys


def _comparable(x: Value) -> Value:
    """Floats as integers, which are the same for the two zeros, and for all NaNs."""
    if not x.dtype.is_floating:
        return x
    bits = p.bitcast(p.cast(x, float64), dtype=int64)
    return p.select(p.equal(x, 0), 0, p.select(p.equal(x, x), bits, int(np.float64("nan").view(np.int64))))


@define("JGraphFindKeys", "keys: T, queries: T -> positions: int64", T=(*INTEGERS, *FLOATS, string))
def _find_keys(keys: Value, queries: Value) -> Value:
    """For each query, the position of the last key that equals it, or -1."""
    keys = _comparable(keys)
    return find_keys(keys, _comparable(queries), keep_index=keys.constant is not None)
