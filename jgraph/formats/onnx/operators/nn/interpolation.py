"""The weights with which neighbouring pixels make up a value that lies between them."""

from collections.abc import Sequence
from typing import NamedTuple

from jgraph import ops
from jgraph.graph import Output


class Tap(NamedTuple):
    """A pixel along one axis, as a whole number in a float, and its weight."""

    pixel: Output
    weight: Output


def triangle(distance: Output) -> Output:
    return ops.maximum(1 - ops.abs(distance), 0)


def cubic(distance: Output, a: float) -> Output:
    """Keys's kernel, whose slope at a distance of 1 is `a`."""
    d = ops.abs(distance)
    return ops.where(d <= 1, (d * (a + 2) - (a + 3)) * d * d + 1, ops.where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0))


def linear_taps(at: Output) -> Sequence[Tap]:
    low = ops.stop_gradient(ops.floor(at))
    fraction = at - low
    return [Tap(low, 1 - fraction), Tap(low + 1, fraction)]


def cubic_taps(at: Output, a: float) -> Sequence[Tap]:
    low = ops.stop_gradient(ops.floor(at))
    return [Tap(low + k, cubic(at - low - k, a)) for k in (-1, 0, 1, 2)]


def clamped(pixel: Output, size: Output) -> Output:
    """The index of the nearest pixel that exists. It is 0 for NaN."""
    return ops.cast(ops.where(pixel > 0, ops.minimum(pixel, size - 1), 0), "int64")


def is_inside(pixel: Output, size: Output) -> Output:
    return (pixel >= 0) & (pixel <= size - 1)
