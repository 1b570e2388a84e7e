"""Where a resized image's pixels fall in the original, and how much of each neighbor they take.

Positions are float32, rounded after each step as TensorFlow rounds them: the last bit decides which pixel is nearest.
"""

from typing import NamedTuple

from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64
from jgraph.program.primitives.checks import require

_CUBIC_STEPS = 1024  # TensorFlow reads cubic weights from a table, and so rounds positions to its steps


class Tap(NamedTuple):
    """For each new pixel along an axis, one old pixel and its weight."""

    pixel: Value
    weight: Value


class Neighbors(NamedTuple):
    """The pixels on both sides of each position, and how far it lies toward the second."""

    before: Value
    after: Value
    fraction: Value


def clamped(position: Value, size: Value) -> Value:
    """Whole positions as indices, moved to the nearest edge if they are outside."""
    return p.minimum(p.maximum(p.long(position), 0), size - 1)


def neighbors(position: Value, size: Value) -> Neighbors:
    whole = p.floor(position)
    return Neighbors(clamped(whole, size), clamped(p.ceil(position), size), position - whole)


def closest(position: Value, size: Value) -> Value:
    """Halves round up."""
    return clamped(p.floor(p.cast(position, float64) + 0.5), size)


def blend(first: Value, second: Value, fraction: Value) -> Value:
    return first + (second - first) * fraction


class Resampling:
    """One axis of a resize, from `old` pixels to `new` ones."""

    def __init__(self, old: Value, new: Value, align_corners: bool, half_pixel_centers: bool) -> None:
        require(not (align_corners and half_pixel_centers), "Set only one of align_corners and half_pixel_centers.")
        self.old, self.new = old, new
        self._align_corners, self._half_pixel_centers = align_corners, half_pixel_centers
        ends = p.long((old > 1) & (new > 1)) if align_corners else 0
        self._scale = p.cast(old - ends, float32) / p.cast(new - ends, float32)
        self._steps = p.cast(p.iota(new), float32)

    def _positions(self) -> Value:
        return (self._steps + 0.5) * self._scale - 0.5 if self._half_pixel_centers else self._steps * self._scale

    def nearest(self) -> Value:
        if self._align_corners:
            return closest(self._positions(), self.old)
        return clamped((self._steps + 0.5 if self._half_pixel_centers else self._steps) * self._scale, self.old)

    def neighbors(self) -> Neighbors:
        return neighbors(self._positions(), self.old)

    def linear_taps(self) -> list[Tap]:
        before, after, fraction = self.neighbors()
        return [Tap(before, 1 - fraction), Tap(after, fraction)]

    def cubic_taps(self) -> list[Tap]:
        """Keys's kernel. With half-pixel centers it is gentler, and pixels beyond the edge count for nothing."""
        position = self._positions()
        whole = p.floor(position)
        fraction = p.cast(p.rint((position - whole) * _CUBIC_STEPS), float64) / _CUBIC_STEPS
        a = -0.5 if self._half_pixel_centers else -0.75
        taps = []
        for offset in (-1, 0, 1, 2):
            d = p.absolute(fraction - offset)
            cubic = ((a + 2) * d - (a + 3)) * d * d + 1 if offset in (0, 1) else a * (((d - 5) * d + 8) * d - 4)
            index, weight = clamped(whole + offset, self.old), p.cast(cubic, float32)
            if self._half_pixel_centers:
                weight = p.select(p.equal(index, p.long(whole) + offset), weight, 0)
            taps.append(Tap(index, weight))
        if not self._half_pixel_centers:
            return taps
        share = 1 / sum((tap.weight for tap in taps[1:]), taps[0].weight)
        return [Tap(index, weight * share) for index, weight in taps]

    def covered(self) -> Tap:
        """The old pixels under each new one and their shares of it, as rows that end in weights of zero."""
        start, stop = (p.expand_dims(edge * self._scale, 1) for edge in (self._steps, self._steps + 1))
        first = p.floor(start)
        cells = first + p.cast(p.iota(p.long(p.reduce_max(p.ceil(stop) - first))), float32)
        overlap = p.minimum(cells + 1, stop) - p.maximum(cells, start)
        overlap = p.select((cells < start) & (cells + 1 > stop), self._scale, p.maximum(overlap, 0))
        return Tap(clamped(cells, self.old), overlap / self._scale)
