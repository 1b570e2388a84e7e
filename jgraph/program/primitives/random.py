"""The sources of random bits. Every distribution is composed from these, so all engines draw the same numbers."""

import os

import numpy as np

from jgraph.program import shapes
from jgraph.program.dtypes import Array, int32, int64, uint64
from jgraph.program.primitive import Effect, primitive
from jgraph.program.primitives.checks import common_dtype
from jgraph.program.values import Value, ValueType

_ROUNDS = 10
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_WORD = 0xFFFFFFFF


def _philox_type(key: Value, counter: Value, offsets: Value) -> ValueType:
    common_dtype(key, counter, among=[uint64])
    common_dtype(offsets, among=[int64])
    shapes.merge(key.shape, (1,), "The shape of the key and [1]")
    shapes.merge(counter.shape, (2,), "The shape of the counter and [2]")
    return ValueType(int32, None if offsets.shape is None else (*offsets.shape, 4))


@primitive(_philox_type)
def philox(key: Array, counter: Array, offsets: Array) -> Array:
    """The four words of Philox4x32-10 at `counter + offset`, for each offset. The counter's low half is first."""
    low = offsets.reshape(-1).astype(np.uint64) + counter[0]
    high = (low < counter[0]).astype(np.uint64) + counter[1]
    a, b, c, d = low & _WORD, low >> 32, high & _WORD, high >> 32
    key_low, key_high = int(key[0]) & _WORD, int(key[0]) >> 32
    for _ in range(_ROUNDS):
        left, right = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
        a, b, c, d = right >> 32 ^ b ^ key_low, right & _WORD, left >> 32 ^ d ^ key_high, left & _WORD
        key_low, key_high = (key_low + _KEY_STEPS[0]) & _WORD, (key_high + _KEY_STEPS[1]) & _WORD
    return np.stack([a, b, c, d], -1).astype(np.int32).reshape(*offsets.shape, 4)


@primitive(lambda: ValueType(uint64, (1,)), effect=Effect.READS)
def entropy() -> Array:
    """64 bits that differ from call to call and from process to process."""
    return np.frombuffer(os.urandom(8), np.uint64)
