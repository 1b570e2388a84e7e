"""Turns a stream of random bits into vectors of numbers, as TensorFlow's CPU kernels do."""

import math

from jgraph.ops.math.casting import MANTISSA_BITS
from jgraph.ops.math.real_math import is_finite
from jgraph.ops.random.streams import Stream, blocks_for
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import float32, float64, int32, int64, uint32, uint64
from jgraph.program.primitives.search import search_sorted

# A draw sets aside this many blocks for each number, and a truncated normal this many words.
RESERVE = 256
_LEAST_UNIFORM = 1e-7
_TRUNCATION = 2.0


def _width(dtype: DType) -> int:
    """The words that one number takes."""
    return 2 if dtype.dtype.itemsize == 8 else 1


def _computed_in(dtype: DType) -> DType:
    return float64 if dtype is float64 else float32


def fractions(words: Value, dtype: DType) -> Value:
    """Floats from 0 up to 1, whose mantissas are the low bits of the words."""
    digits = MANTISSA_BITS[dtype]
    if dtype is float64:
        words = p.bitcast(p.cut(p.reshape(words, [-1, 2]), None, None, -1, axis=1), dtype=int64)
    return p.cast(p.cast(words & ((1 << digits) - 1), _computed_in(dtype)) * 2.0**-digits, dtype)


def uniform(stream: Stream, count: Value, dtype: DType) -> Value:
    return fractions(stream.words(count * _width(dtype)), dtype)


def gaussians(blocks: Value, dtype: DType) -> Value:
    """The Box-Muller transform of each pair of fractions."""
    pairs = p.reshape(fractions(p.reshape(blocks, [-1]), dtype), [-1, 2])
    first, second = p.split(pairs, [1, 1], 1, 2)
    radius = p.sqrt(-2.0 * p.log(p.maximum(first, _LEAST_UNIFORM)))
    angle = p.cast(p.cast(second, float64) * math.tau, dtype)
    return p.reshape(p.concat([p.sin(angle) * radius, p.cos(angle) * radius], 1), [-1])


def normal(stream: Stream, count: Value, dtype: DType) -> Value:
    blocks = stream.blocks(p.iota(blocks_for(count * _width(dtype))))
    return p.cast(p.cut(gaussians(blocks, _computed_in(dtype)), None, count), dtype)


def truncated_normal(stream: Stream, count: Value, dtype: DType) -> Value:
    """Each group of numbers has its own stretch of the stream, and takes the first that are near enough to 0."""
    wide, group_size = _computed_in(dtype), 4 // _width(dtype)
    groups = blocks_for(count * _width(dtype))
    starts = p.expand_dims(p.iota(groups) * (group_size * RESERVE // 4), 1)

    def accepted(candidates: Value) -> Value:
        return p.absolute(candidates) < _TRUNCATION

    def too_few(length: Value, candidates: Value) -> Value:
        return p.reduce_max(p.reduce_sum(p.cast(accepted(candidates), int32), 1) < group_size)

    def more(length: Value, candidates: Value) -> list[Value]:
        drawn = gaussians(stream.blocks(starts + p.iota(length)), wide)
        return [length * 2, p.reshape(drawn, p.vector(groups, length * group_size))]

    _, candidates = p.while_loop(too_few, more, [p.long(3), p.zeros(p.vector(groups, 0), wide)])
    places = p.accumulate(p.cast(accepted(candidates), int32), 1, combine="add")
    chosen = p.nonzero(p.reshape(accepted(candidates) & (places <= group_size), [-1]))
    return p.cast(p.gather(p.reshape(candidates, [-1]), p.cut(p.reshape(chosen, [-1]), None, count)), dtype)


def unsigned(stream: Stream, count: Value, like: DType) -> Value:
    """Any unsigned integers as wide as a type."""
    words = stream.words(count * _width(like))
    return p.bitcast(p.reshape(words, [-1, 2]), dtype=uint64) if _width(like) == 2 else p.cast(words, uint32)


def integers(stream: Stream, count: Value, low: Value, high: Value) -> Value:
    """From `low` up to `high`."""
    low, high = p.expect_rank(low, 0, "minval"), p.expect_rank(high, 0, "maxval")
    p.require((low < high) | p.equal(count, 0), "minval must be below maxval, but they are {} and {}.", low, high)
    bits = unsigned(stream, count, low.dtype)
    return low + p.cast(p.remainder(bits, p.cast(high - low, bits.dtype)), low.dtype)


def classes(stream: Stream, logits: Value, samples: Value) -> Value:
    """For each row of logits, that many of its positions. A logit that is not finite is never drawn."""
    rows, count = p.dim(logits, 0), p.dim(logits, 1)
    p.require(count > 0, "There must be at least one class to draw from.")
    logits = p.cast(logits, float64)
    finite = is_finite(logits)
    peak = p.reduce_max(p.select(finite, logits, -math.inf), 1, keep=True)
    totals = p.accumulate(p.select(finite, p.exp(logits - peak), 0.0), 1, combine="add")
    draws = p.reshape(uniform(stream, rows * samples, float64), p.vector(rows, samples))
    return search_sorted(totals, draws * p.cut(totals, -1, None, axis=1), after_equals=True)


def permutation(stream: Stream, count: Value) -> Value:
    """The order that Fisher and Yates' shuffle gives, where step i swaps i with a later place, in log(n) passes."""
    steps = p.iota(count)
    partners = steps + p.remainder(p.long(p.cast(stream.words(count), uint32)), count - steps)
    # When its own step comes, a place holds what the last step to swap with it held then: follow that chain.
    links = p.scatter(
        p.full(p.vector(count), -1, int64), partners, p.select(partners > steps, steps, -1), combine="maximum"
    )
    (held,) = p.while_loop(
        lambda held: p.reduce_max(p.not_equal(p.gather(held, held), held)),
        lambda held: [p.gather(held, held)],
        [p.select(links < 0, steps, links)],
    )
    # A step takes what the previous step with the same partner left there, or else the partner itself.
    order = p.argsort(partners, descending=False)
    ordered, previous = p.gather(partners, order), p.gather(order, p.maximum(steps - 1, 0))
    follows = (steps > 0) & p.equal(p.gather(partners, previous), ordered)
    return p.scatter(steps, order, p.select(follows, p.gather(held, previous), ordered), combine="replace")
