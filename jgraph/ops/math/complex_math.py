"""Functions of x + iy, which take and return the two parts. On a branch cut, the sign of zero picks the side."""

import math
from collections.abc import Callable

from jgraph.ops.math import real_math
from jgraph.program import Value, dtypes, prims as p

Parts = tuple[Value, Value]
_Function = Callable[[Value, Value], Parts]


def on_parts(function: Callable[..., Parts], *operands: Value) -> Value:
    """Apply a function to the parts of complex operands, in double precision."""
    parts = [p.cast(part(z), dtypes.float64) for z in operands for part in (p.real, p.imag)]
    return p.cast(p.complex_(*function(*parts)), operands[0].dtype)


def _rotated(function: _Function) -> _Function:
    """-i f(iz), which links each odd circular function with its hyperbolic twin."""

    def turned(x: Value, y: Value) -> Parts:
        re, im = function(-y, x)
        return im, -re

    return turned


def _scaled(size: Value, factor: Value) -> Value:
    """A product in which a size that has overflowed leaves zero as it is."""
    return p.select(p.equal(factor, 0), factor, size * factor)


def sqrt(x: Value, y: Value) -> Parts:
    large = p.sqrt(0.5 * p.absolute(x) + 0.5 * real_math.hypot(x, y))
    small = p.select(p.equal(large, 0) | real_math.is_inf(y), large, p.absolute(y) / (2 * large))
    return p.select(x < 0, small, large), real_math.with_sign_of(y, p.select(x < 0, large, small))


def exp(x: Value, y: Value) -> Parts:
    size = p.exp(x)
    return size * p.cos(y), _scaled(size, p.sin(y))


def expm1(x: Value, y: Value) -> Parts:
    half_chord = p.sin(0.5 * y)
    return p.expm1(x) * p.cos(y) - 2 * half_chord * half_chord, _scaled(p.exp(x), p.sin(y))


def log(x: Value, y: Value) -> Parts:
    return p.log(real_math.hypot(x, y)), p.atan2(y, x)


def log1p(x: Value, y: Value) -> Parts:
    re, im = log(1 + x, y)
    is_small = p.maximum(p.absolute(x), p.absolute(y)) < 0.5
    return p.select(is_small, 0.5 * p.log1p(x * (2 + x) + y * y), re), im


def power(x: Value, y: Value, u: Value, v: Value) -> Parts:
    """x + iy to the power u + iv."""
    log_size, angle = log(x, y)
    re, im = exp(_scaled(log_size, u) - v * angle, _scaled(log_size, v) + u * angle)
    vanishes = p.equal(log_size, -math.inf) & (u > 0)
    return p.select(vanishes, 0, re), p.select(vanishes, 0, im)


def sinh(x: Value, y: Value) -> Parts:
    return real_math.sinh(x) * p.cos(y), _scaled(real_math.cosh(x), p.sin(y))


def cosh(x: Value, y: Value) -> Parts:
    return real_math.cosh(x) * p.cos(y), _scaled(real_math.sinh(x), p.sin(y))


def tanh(x: Value, y: Value) -> Parts:
    along, across, stretch = p.tanh(x), real_math.tan(y), real_math.cosh(x)
    divisor = 1 + (along * across) * (along * across)
    return along * (1 + across * across) / divisor, across / (stretch * stretch * divisor)


def sigmoid(x: Value, y: Value) -> Parts:
    decay, cosine = p.exp(-p.absolute(x)), p.cos(y)
    u, v = 1 + decay * cosine, decay * p.sin(y)
    divisor = u * u + v * v
    return p.select(x < 0, decay * (cosine + decay), u) / divisor, v / divisor


def cos(x: Value, y: Value) -> Parts:
    return cosh(-y, x)


# The inverses follow Kahan, "Branch Cuts for Complex Elementary Functions".
def asin(x: Value, y: Value) -> Parts:
    (a, b), (c, d) = sqrt(1 - x, -y), sqrt(1 + x, y)
    return p.atan2(x, a * c - b * d), real_math.asinh(a * d - b * c)


def acos(x: Value, y: Value) -> Parts:
    (a, b), (c, d) = sqrt(1 - x, -y), sqrt(1 + x, y)
    return 2 * p.atan2(a, c), real_math.asinh(b * c - a * d)


def acosh(x: Value, y: Value) -> Parts:
    (a, b), (c, d) = sqrt(x - 1, y), sqrt(x + 1, y)
    return real_math.asinh(a * c + b * d), 2 * p.atan2(b, c)


def atanh(x: Value, y: Value) -> Parts:
    (a, b), (c, d) = log1p(x, y), log1p(-x, -y)
    return 0.5 * (a - c), 0.5 * (b - d)


sin, tan, asinh, atan = map(_rotated, (sinh, tanh, asin, atanh))
