"""Functions of real numbers, composed of primitives so as not to overflow or cancel before the result does."""

import math
from collections.abc import Sequence
from functools import reduce

from jgraph.program import Value, prims as p

# Beyond this, x * x + 1 is x * x even in float64, and the square still fits in float32.
_HUGE = 2.0**30


def is_nan(x: Value) -> Value:
    return p.not_equal(x, x)


def is_inf(x: Value) -> Value:
    return p.equal(p.absolute(x), math.inf)


def is_finite(x: Value) -> Value:
    return p.absolute(x) < math.inf


def is_whole(x: Value) -> Value:
    return p.equal(p.floor(x), x)


def with_sign_of(x: Value, size: Value) -> Value:
    """`size`, negated where x is negative or -0."""
    return p.select((x < 0) | (1 / x < 0), -size, size)


def polynomial(coefficients: Sequence[float], x: Value) -> Value:
    """By Horner's rule, from the highest coefficient down."""
    highest, *others = (p.constant(coefficient, x.dtype) for coefficient in coefficients)
    return reduce(lambda total, coefficient: total * x + coefficient, others, highest)


def hypot(x: Value, y: Value) -> Value:
    a, b = p.absolute(x), p.absolute(y)
    large = p.maximum(a, b)
    ratio = p.select(large > 0, p.minimum(a, b) / large, 0)
    return p.select(is_inf(x) | is_inf(y), math.inf, large * p.sqrt(1 + ratio * ratio))


def tan(x: Value) -> Value:
    return p.sin(x) / p.cos(x)


def _other_leg(x: Value) -> Value:
    return p.sqrt((1 - x) * (1 + x))


def asin(x: Value) -> Value:
    return p.atan2(x, _other_leg(x))


def acos(x: Value) -> Value:
    return p.atan2(_other_leg(x), x)


def atan(x: Value) -> Value:
    return p.atan2(x, 1)


def cosh(x: Value) -> Value:
    root = p.exp(0.5 * p.absolute(x))
    return 0.5 * root * root + 0.5 / root / root


def sinh(x: Value) -> Value:
    return p.tanh(x) * cosh(x)


def asinh(x: Value) -> Value:
    size = p.absolute(x)
    square = size * size
    moderate = p.log1p(size + square / (1 + p.sqrt(1 + square)))
    return with_sign_of(x, p.select(size > _HUGE, p.log(size) + math.log(2), moderate))


def acosh(x: Value) -> Value:
    excess = x - 1
    return p.select(x > _HUGE, p.log(x) + math.log(2), p.log1p(excess + p.sqrt(excess) * p.sqrt(x + 1)))


def atanh(x: Value) -> Value:
    return 0.5 * (p.log1p(x) - p.log1p(-x))
