"""Converts between a dense table's entries and TensorFlow's buckets, which is how such a table is exported and saved.

Buckets are two matrices, of keys and of values. TensorFlow finds a key in them only if it lies where its hash leads.
"""

import math

import numpy as np

from jgraph.ops.row_partitions import longest
from jgraph.ops.strings.spans import spans_of
from jgraph.ops.tables.storage import Table
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.dtypes import float64, int64, uint8, uint64

_SEED, _MULTIPLIER, _SHIFT = np.uint64(0xDECAFCAFFE), np.uint64(0xC6A4A7935BD1E995), 47
_COMBINER = np.uint64(0x9E3779B97F4A7800)
_TOO_MANY = 2**40  # No engine can hold so many buckets, and doubling stops before it overflows.


def entries_of(table: Table, keys: Value, values: Value) -> list[Value]:
    key_shape, value_shape = table.layout.key_shape, table.layout.value_shape
    count = p.dim(p.expect_shape(keys, [None, math.prod(key_shape)], "the buckets' keys"), 0)
    values = p.expect_shape(values, [count, math.prod(value_shape)], "the buckets' values")
    keys, values = p.reshape(keys, p.vector(count, key_shape)), p.reshape(values, p.vector(count, value_shape))
    used = p.positions(~table.is_reserved(keys))
    return [p.gather(keys, used), p.gather(values, used)]


def _murmur_hash(x: Value) -> Value:
    """MurmurHash64A of a vector of strings, which all take in their next eight bytes together."""
    data, starts, stops = spans_of(x)
    data, lengths = p.concat([data, p.zeros([1], uint8)], 0), stops - starts

    def scrambled(word: Value) -> Value:
        return (word ^ p.shift_right(word, _SHIFT)) * _MULTIPLIER

    def absorb(block: Value, state: Value) -> list[Value]:
        places = p.expand_dims(starts + block * 8, 1) + p.iota(8)
        places = p.select(places < p.expand_dims(stops, 1), places, p.size(data) - 1)
        word = p.bitcast(p.gather(data, places), dtype=uint64)
        word = p.select(block < lengths / 8, scrambled(word * _MULTIPLIER), word)
        return [p.select(block * 8 < lengths, (state ^ word) * _MULTIPLIER, state)]

    (state,) = p.repeat((longest(lengths) + 7) / 8, absorb, [p.cast(lengths, uint64) * _MULTIPLIER ^ _SEED])
    state = scrambled(state)
    return state ^ p.shift_right(state, _SHIFT)


def _hashes(keys: Value, width: int) -> Value:
    """Of each row of a matrix."""
    parts = _murmur_hash(p.flat(keys)) if keys.dtype is dtypes.string else p.cast(p.long(keys), uint64)
    parts = p.reshape(parts, p.shape(keys))
    if width == 1:
        return p.flat(parts)

    def combine(k: Value, total: Value) -> list[Value]:
        return [total ^ (p.gather(parts, k, 1) + _COMBINER + p.shift_left(total, 10) + p.shift_right(total, 4))]

    return p.repeat(width, combine, [p.zeros(p.vector(p.dim(keys, 0)), uint64)])[0]


def _owners(hashes: Value, buckets: Value) -> Value:
    """For each bucket, the entry that quadratic probing puts there, or else the number of entries."""
    count = p.size(hashes)

    def probe(tries: Value, owners: Value, waiting: Value, places: Value) -> list[Value]:
        places = (places + tries) & (buckets - 1)
        claims = p.select(p.equal(p.gather(owners, places), count), waiting, count)
        owners = p.scatter(owners, places, claims, combine="minimum")
        left = p.positions(p.not_equal(p.gather(owners, places), waiting))
        return [tries + 1, owners, p.gather(waiting, left), p.gather(places, left)]

    start = [p.long(0), p.broadcast_to(count, p.vector(buckets)), p.iota(count), p.cast(hashes, int64)]
    return p.while_loop(lambda tries, owners, waiting, places: p.size(waiting) > 0, probe, start)[1]


def buckets_of(table: Table) -> list[Value]:
    """As few buckets as the table's settings allow."""
    layout, (keys, values) = table.layout, table.read()
    assert layout.buckets
    reserved, least_count, load_factor = layout.buckets
    count, key_width, value_width = p.dim(keys, 0), math.prod(layout.key_shape), math.prod(layout.value_shape)
    keys, values = p.reshape(keys, p.vector(count, key_width)), p.reshape(values, p.vector(count, value_width))
    (buckets,) = p.while_loop(
        lambda buckets: (p.cast(buckets, float64) * load_factor < p.cast(count, float64)) & (buckets < _TOO_MANY),
        lambda buckets: [buckets * 2],
        [p.long(least_count)],
    )
    owners = _owners(_hashes(keys, key_width), buckets)
    fillers = p.constant(reserved[:1].reshape(1, key_width)), p.zeros([1, value_width], values.dtype)
    return [p.gather(p.concat(pair, 0), owners) for pair in zip((keys, values), fillers, strict=True)]
