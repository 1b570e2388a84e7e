"""Gamma and Poisson draws, which take an uncertain number of tries.

Each draw has its own stretch of the stream, and uses it as TensorFlow's CPU kernels do. All the draws make their
first try together, and then those that need another. Parameters are float64 vectors with one element for each draw.
"""

from collections.abc import Callable, Sequence

import numpy as np

from jgraph.ops.random.distributions import RESERVE, fractions, gaussians
from jgraph.ops.random.streams import Stream
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import float64
from jgraph.program.primitives.special import log_gamma

_NO_SPARE = -1
# From this rate on, Hörmann's method is faster than Knuth's.
_LARGE_RATE = 10


def _until_accepted(attempt: Callable[..., list[Value]], draws: Value, state: Sequence[Value], results: Value) -> Value:
    """The results, with those at the positions `draws` filled in.

    `attempt(*state)` returns which of the unfinished draws it accepts, their values, and their next state.
    """

    def step(results: Value, draws: Value, *state: Value) -> list[Value]:
        is_accepted, values, *following = attempt(*state)
        rejected = p.positions(~is_accepted)
        results = p.scatter(results, draws, values, combine="replace")
        return [results, *(p.gather(x, rejected) for x in (draws, *following))]

    return p.while_loop(lambda _, draws, *__: p.size(draws) > 0, step, [results, draws, *state])[0]


def _pair(stream: Stream, blocks: Value, convert: Callable[[Value, DType], Value]) -> tuple[Value, Value]:
    """The two numbers that each block gives, in the order in which they are used."""
    pairs = p.reshape(convert(p.flat(stream.blocks(blocks)), float64), [-1, 2])
    return p.column(pairs, 1), p.column(pairs, 0)


def _take(stream: Stream, convert: Callable[[Value, DType], Value], fresh: Value, spare: Value) -> list[Value]:
    """A number from the `spare` block, which is half used, or else from the `fresh` one; and those two afterwards."""
    is_new = p.equal(spare, _NO_SPARE)
    number = p.select(is_new, *_pair(stream, p.select(is_new, fresh, spare), convert))
    return [number, fresh + p.long(is_new), p.select(is_new, fresh, _NO_SPARE)]


def gamma(stream: Stream, alpha: Value, dtype: DType) -> Value:
    """By the method of Marsaglia and Tsang (2000). A concentration of 1 gives the exponential distribution."""

    def attempt(alpha: Value, fresh: Value, spare_normal: Value, spare_uniform: Value) -> list[Value]:
        d = alpha + p.select(alpha < 1, p.constant(2 / 3, float64), -1 / 3)
        x, fresh, spare_normal = _take(stream, gaussians, fresh, spare_normal)
        root = 1 + (1 / 3) / p.sqrt(d) * x
        v, is_negative = root * root * root, root <= 0
        u, *after = _take(stream, fractions, fresh, spare_uniform)
        is_under = (u < 1 - 0.0331 * (x * x) * (x * x)) | (p.log(u) < 0.5 * x * x + d * (1 - v + p.log(v)))
        # A concentration below 1 is drawn as that plus 1, and then shrunk.
        shrinkage = p.select(alpha < 1, p.power(_take(stream, fractions, *after)[0], 1 / alpha), 1)
        fresh, spare_uniform = p.select(is_negative, fresh, after[0]), p.select(is_negative, spare_uniform, after[1])
        return [is_under & ~is_negative, d * v * shrinkage, alpha, fresh, spare_normal, spare_uniform]

    exponential = -p.log1p(-_pair(stream, p.iota(p.size(alpha)) * RESERVE, fractions)[0])
    draws = p.positions(p.not_equal(alpha, 1))
    none = p.filled(p.size(draws), _NO_SPARE)
    return p.cast(
        _until_accepted(attempt, draws, [p.gather(alpha, draws), draws * RESERVE, none, none], exponential), dtype
    )


def poisson(stream: Stream, rate: Value, dtype: DType) -> Value:
    """By Knuth's product of uniform numbers, or for a large rate by Hörmann's transformed rejection (1993)."""
    highest = float(dtype.limits.max)
    stays_infinite = p.equal(rate, np.inf) & dtype.is_floating
    p.require((rate <= highest) | stays_infinite, f"A rate cannot be NaN, or above the largest {dtype}.")

    def multiply(least: Value, block: Value, product: Value, count: Value) -> list[Value]:
        first, second = _pair(stream, block, fractions)
        once = product * first
        twice = once * second
        return [twice <= least, p.select(once <= least, count, count + 1), least, block + 1, twice, count + 2]

    def transform(rate: Value, block: Value) -> list[Value]:
        b = 0.931 + 2.53 * p.sqrt(rate)
        a = -0.059 + 0.02483 * b
        first, v = _pair(stream, block, fractions)
        u = first - 0.5
        margin = 0.5 - p.absolute(u)
        k = p.floor((2 * a / margin + b) * u + rate + 0.43)
        is_well_under = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        is_well_over = (k < 0) | ((margin < 0.013) & (v > margin))
        height = p.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b))
        is_under = height <= -rate + k * p.log(rate) - log_gamma(k + 1)
        return [(k <= highest) & (is_well_under | (~is_well_over & is_under)), k, rate, block + 1]

    small, large = p.positions(rate < _LARGE_RATE), p.positions((rate >= _LARGE_RATE) & ~stays_infinite)
    least = p.exp(-p.gather(rate, small))
    start = [least, small * RESERVE, p.full(p.shape(least), 1, float64), p.zeros_like(least)]
    counts = _until_accepted(multiply, small, start, rate)
    return p.cast(_until_accepted(transform, large, [p.gather(rate, large), large * RESERVE], counts), dtype)
