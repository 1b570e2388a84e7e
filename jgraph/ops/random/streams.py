"""Where an op's random bits come from: its key and counter, its seeds, or fresh entropy.

Streams are laid out as TensorFlow's CPU kernels lay them out, so the same seeds give the same numbers.
"""

from typing import NamedTuple

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.ops.variables import advance_counter
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import int64, uint64
from jgraph.program.primitives.random import entropy, philox

PHILOX = 1  # TensorFlow's number for the algorithm
_AUTO_SELECT = 3
_MIXING_KEY = 0x02461E29_3EC8F720


class Stream(NamedTuple):
    """An endless row of blocks, each of four 32-bit words."""

    key: Value
    counter: Value

    def blocks(self, offsets: Value) -> Value:
        return philox(self.key, self.counter, offsets)

    def words(self, count: Value) -> Value:
        return p.cut(p.reshape(self.blocks(p.iota(blocks_for(count))), [-1]), None, count)


def blocks_for(words: Value) -> Value:
    return (words + 3) / 4


def _unsigned(*parts: Value | int) -> Value:
    return p.cast(p.vector(*parts), uint64)


def of_node(seed: int, seed2: int, length: Value) -> Stream:
    """The stream of the stateful node being lowered. The next draw starts `length` blocks further on."""
    if seed == seed2 == 0:
        return Stream(entropy(), _unsigned(0, entropy()))
    start = advance_counter(length)
    return Stream(_unsigned(seed), _unsigned(start, seed2))


def of_seed(seed: Value) -> Stream:
    """The stream for a pair of integers, which are scrambled so that neither need be of good quality."""
    mixer = Stream(p.constant(np.array([_MIXING_KEY], np.uint64)), _unsigned(p.expect_shape(seed, [2], "the seed")))
    mixed = p.bitcast(p.reshape(mixer.blocks(p.long(0)), [2, 2]), dtype=int64)
    return Stream(_unsigned(p.item(mixed, 0)), _unsigned(0, p.item(mixed, 1)))


def of_key(key: Value, counter: Value, algorithm: Value) -> Stream:
    algorithm = p.expect_rank(algorithm, 0, "the algorithm")
    p.require(
        p.equal(algorithm, PHILOX) | p.equal(algorithm, _AUTO_SELECT),
        "The random algorithm {} is not supported. Use Philox (1) or auto-select (3).",
        algorithm,
        error=UnimplementedError,
    )
    first_two = p.cut(p.expect_rank(counter, 1, "the counter"), None, 2)
    return Stream(p.expect_shape(key, [1], "the key"), p.expect_shape(first_two, [2], "the counter"))
