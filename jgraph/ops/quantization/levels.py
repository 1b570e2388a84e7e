"""Conversions between floats and the levels of a range, for the ops that compute on quantized tensors.

TensorFlow converts tensors in float32, and single values in float64. The two differ by a level now and then, so both
are here, each rounded step by step as TensorFlow rounds it.
"""

from typing import NamedTuple

import numpy as np

from jgraph.ops.quantization.ranges import clip, round_half_away
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import float32, float64, int64

_LARGEST_FLOAT_IN_INT32 = 2**31 - 128


def limits(dtype: DType) -> tuple[int, int]:
    info = np.iinfo(dtype.dtype)
    return info.min, info.max


def double(x: Value) -> Value:
    return p.cast(x, float64)


class Range(NamedTuple):
    """The floats that the least and the greatest level of a type stand for."""

    low: Value
    high: Value
    dtype: DType

    @property
    def step(self) -> Value:
        least, most = limits(self.dtype)
        return (self.high - self.low) / (most - least)

    @property
    def is_point(self) -> Value:
        return p.equal(self.low, self.high)

    def floats(self, levels: Value) -> Value:
        """The range moves by less than a step, so that zero is one of its levels."""
        step = self.step
        start = p.select(self.is_point, self.low, round_half_away(self.low / step) * step)
        return p.cast(levels, float32) * step + (start - limits(self.dtype)[0] * step)

    def levels(self, x: Value) -> Value:
        least, most = limits(self.dtype)
        scale = p.select(self.is_point, 0, p.cast((most - least) / double(self.high - self.low), float32))
        levels = round_half_away(x * scale) - (round_half_away(self.low * scale) - least)
        return p.cast(clip(levels, least, min(most, _LARGEST_FLOAT_IN_INT32)), self.dtype)

    def _widened_span(self) -> tuple[Value, float]:
        """Its width with one more step, and the number of levels."""
        count = 2.0 ** (8 * self.dtype.dtype.itemsize)
        return double(self.high - self.low) * (count / (count - 1)), count

    def precise_floats(self, levels: Value) -> Value:
        span, count = self._widened_span()
        step = p.cast(span / count, float32)
        start = double(round_half_away(self.low / step) * step)
        value = start + (double(levels) - limits(self.dtype)[0]) * (span / count)
        return p.select(self.is_point, self.low, p.cast(value, float32))

    def unclamped_levels(self, x: Value | float) -> Value:
        """As int64, which may lie outside the type's levels."""
        span, count = self._widened_span()
        scale, wide = count / span, double(x) if isinstance(x, Value) else x
        steps = round_half_away(wide * scale) - round_half_away(double(self.low) * scale)
        return p.cast(p.select(self.is_point, 0, steps), int64) + limits(self.dtype)[0]

    def precise_levels(self, x: Value | float) -> Value:
        return p.cast(clip(self.unclamped_levels(x), *limits(self.dtype)), self.dtype)

    def require_width(self) -> None:
        p.require(
            self.low < self.high,
            "A range's maximum must exceed its minimum, but they are {} and {}.",
            self.high,
            self.low,
        )


def range_of(x: Value, low: Value, high: Value) -> Range:
    """The range of a quantized operand."""
    return Range(p.expect_rank(low, 0, "a range's minimum"), p.expect_rank(high, 0, "a range's maximum"), x.dtype)
