"""Hash buckets."""

from collections.abc import Sequence

import numpy as np

from jgraph.graph import Attr, Operand, Output, apply, define
from jgraph.ops.row_partitions import longest
from jgraph.ops.strings.spans import spans_of
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import uint8, uint64
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.text import fingerprint

__all__ = ["string_to_hash_bucket_fast"]


def _bucket(hashes: Value, num_buckets: int) -> Value:
    require(num_buckets > 0, f"num_buckets must be at least 1, but is {num_buckets}.")
    return p.long(p.remainder(hashes, np.uint64(num_buckets)))


@define("StringToHashBucketFast", "input: string -> output: int64", num_buckets=int)
def _hash_bucket(x: Value, *, num_buckets: int) -> Value:
    return _bucket(fingerprint(x), num_buckets)


def string_to_hash_bucket_fast(input: Operand, num_buckets: int, *, name: str | None = None) -> Output:
    """A bucket for each string, which is the same on every machine and in TensorFlow."""
    return apply("StringToHashBucketFast", input, name=name, num_buckets=num_buckets)


def _rotated(x: Value, count: int) -> Value:
    return p.shift_left(x, count) | p.shift_right(x, 64 - count)


def _mixed(a: Value, b: Value, c: Value, d: Value, rounds: int) -> list[Value]:
    for _ in range(rounds):
        for turns in ((13, 16), (17, 21)):
            a, c = a + b, c + d
            a, b, c, d = c, _rotated(b, turns[0]) ^ a, _rotated(a, 32), _rotated(d, turns[1]) ^ c
    return [a, b, c, d]


def _sip_hash(x: Value, key: Sequence[int]) -> Value:
    """SipHash-2-4 of a vector of strings, which all take in their next eight bytes together."""
    data, starts, stops = spans_of(x)
    data, lengths = p.concat([data, p.zeros([1], uint8)], 0), stops - starts

    def absorb(block: Value, *state: Value) -> list[Value]:
        places = p.expand_dims(starts + block * 8, 1) + p.iota(8)
        places = p.select(places < p.expand_dims(stops, 1), places, p.size(data) - 1)
        word = p.bitcast(p.gather(data, places), dtype=uint64)
        word = p.select(p.equal(block, lengths / 8), word | p.shift_left(p.cast(lengths, uint64), 56), word)
        a, b, c, d = _mixed(state[0], state[1], state[2], state[3] ^ word, 2)
        return [p.select(block <= lengths / 8, new, old) for new, old in zip((a ^ word, b, c, d), state, strict=True)]

    seeds = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8") ^ np.array([*key, *key], np.int64).view(np.uint64)
    blocks = longest(lengths) / 8 + 1
    a, b, c, d = p.repeat(blocks, absorb, [p.full(p.shape(x), seed, uint64) for seed in seeds])
    a, b, c, d = _mixed(a, b, c ^ 0xFF, d, 4)
    return a ^ b ^ c ^ d


@define("StringToHashBucketStrong", "input: string -> output: int64", num_buckets=int, key=Attr("list(int)"))
def _keyed_hash_bucket(x: Value, *, num_buckets: int, key: Sequence[int]) -> Value:
    require(len(key) == 2, f"The key must be two numbers, but is {list(key)}.")
    return _bucket(p.reshape(_sip_hash(p.flat(x), key), p.shape(x)), num_buckets)
