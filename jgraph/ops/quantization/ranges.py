"""What the quantization ops share: ranges along an axis, and rounding."""

import numpy as np

from jgraph.program import Value, prims as p
from jgraph.program.dtypes import int64
from jgraph.program.primitives.checks import require

WHOLE = -1  # as an axis: one range serves the whole tensor


def round_half_away(x: Value) -> Value:
    size = p.absolute(x)
    whole = p.floor(size)
    rounded = p.select(size - whole >= 0.5, whole + 1, whole)
    return p.select(x < 0, -rounded, rounded)


def clip(x: Value, low: Value | float, high: Value | float) -> Value:
    return p.maximum(p.minimum(x, high), low)


def scale_to(level: Value | int, end: Value) -> Value:
    """The factor that takes a range's end to a level, or the largest float if no positive one does."""
    return p.select(end * level > 0, level / end, float(np.finfo(end.dtype.dtype).max))


def axes_after(x: Value, axis: int) -> Value:
    """How many axes follow the one that has a range for each position."""
    require(axis >= 0, f"The axis must be -1, for one range, or count from the front, but is {axis}.")
    count = p.rank(x) - (axis + 1)
    p.require(count >= 0, f"Axis {axis} is out of range for shape {{}}.", p.shape(x))
    return p.long(p.maximum(count, 0))


def bounds(x: Value, low: Value, high: Value, axis: int) -> tuple[Value, Value]:
    """The ends of one range, or of one for each position along an axis, shaped to broadcast against `x`."""
    if axis == WHOLE:
        for end in (low, high):
            p.require(p.equal(p.size(end), 1), "Without an axis, a range's end is one value, not {}.", p.shape(end))
        return p.scalar(low), p.scalar(high)
    ones = p.full(p.vector(axes_after(x, axis)), 1, int64)
    depth = p.dim(x, axis)
    low, high = (
        p.reshape(p.expect_shape(end, [depth], f"the ranges along axis {axis}"), p.vector(depth, ones))
        for end in (low, high)
    )
    return low, high


def require_ordered(low: Value, high: Value) -> None:
    p.require(~(high < low), "A range's minimum cannot exceed its maximum, but they are {} and {}.", low, high)
