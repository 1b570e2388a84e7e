"""Keys under which equal attributes meet. Equal means the same bits: 0.0 is not -0.0, and a NaN is itself."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from jgraph.program.dtypes import Array

_SAMPLED = 256


class _Contents:
    """Hashes a sample, so that weights are read in full only when they may be equal."""

    def __init__(self, array: Array) -> None:
        self._array = array
        self._hash = hash((array.dtype, array.shape, _bits(array.flat[:: array.size // _SAMPLED + 1])))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, _Contents):
            return False
        a, b = self._array, other._array
        return a is b or (a.dtype == b.dtype and a.shape == b.shape and _bits(a) == _bits(b))


def _bits(array: Array) -> Hashable:
    return tuple(array.flat) if array.dtype.hasobject else array.tobytes()


def key_of(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return _Contents(value)
    if isinstance(value, tuple):
        return tuple(map(key_of, value))
    if isinstance(value, float):
        return value.hex()
    return value if isinstance(value, Hashable) else id(value)
