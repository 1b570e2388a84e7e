"""The logarithm of the gamma function, its derivatives, and Hurwitz's zeta function."""

import math

from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, unbroadcast
from jgraph.ops.math import real_math
from jgraph.ops.math.elementwise import UNARY, derivative, in_float64, no_derivative, unbroadcast_input, unless_zero
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.primitives.special import log_gamma

__all__ = ["digamma", "lgamma", "polygamma", "zeta"]

# Both series below are asymptotic: they are exact in float64 once their argument is moved this far from 0.
_SHIFT = 10
# B2, B4, B6 and so on.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)

define("Lgamma", UNARY, T=FLOATS)(log_gamma)
derivative("Lgamma", lambda x, y: digamma(x))


def lgamma(x: Operand, *, name: str | None = None) -> Output:
    """The logarithm of the gamma function's absolute value."""
    return apply("Lgamma", x, name=name)


@define("Digamma", UNARY, T=FLOATS)
@in_float64
def lower_digamma(x: Value) -> Value:
    positive = p.select(x < 0, 1 - x, x)
    far = positive + _SHIFT
    step = 1 / (far * far)
    coefficients = [number / (2 * k) for k, number in enumerate(_BERNOULLI, 1)]
    total = p.log(far) - 0.5 / far - step * real_math.polynomial(coefficients[::-1], step)
    for k in reversed(range(_SHIFT)):
        total -= 1 / (positive + k)
    reflected = total - math.pi / real_math.tan(math.pi * (x - p.rint(x)))
    return p.select(x > 0, total, p.select(real_math.is_whole(x), math.nan, reflected))


derivative("Digamma", lambda x, y: polygamma(1, x))


def digamma(x: Operand, *, name: str | None = None) -> Output:
    """The derivative of `lgamma`."""
    return apply("Digamma", x, name=name)


def _zeta_of_positive(x: Value, q: Value) -> Value:
    """The first terms one by one, and the rest by the Euler-Maclaurin formula."""
    far = q + _SHIFT
    factor = x / far / far
    rest = 1 / (x - 1) + 0.5 / far
    for k, number in enumerate(_BERNOULLI, 1):
        rest += number / math.factorial(2 * k) * factor
        factor *= (x + (2 * k - 1)) / far * ((x + 2 * k) / far)
    scale = p.power(far, 1 - x)
    total = unless_zero(scale, scale * rest)
    for k in reversed(range(_SHIFT)):
        total += p.power(q + k, -x)
    return total


def _is_even(x: Value) -> Value:
    return real_math.is_whole(0.5 * x)


@define("Zeta", "x: T, q: T -> z: T", T=FLOATS)
@in_float64
def _zeta(x: Value, q: Value) -> Value:
    fraction = q - p.floor(q)
    upward = _zeta_of_positive(x, p.select(q < 0, fraction, q))

    def with_negative_terms() -> list[Value]:
        mirrored = _zeta_of_positive(x, p.ceil(q) - q) - _zeta_of_positive(x, 1 - q)
        total = p.select(real_math.is_whole(x), upward + p.select(_is_even(x), mirrored, -mirrored), math.nan)
        at_pole = p.select(_is_even(x), p.constant(math.inf, x.dtype), math.nan)
        return [p.select(q <= 0, p.select(real_math.is_whole(q), at_pole, total), upward)]

    (total,) = p.cond(p.reduce_max(q <= 0), with_negative_terms, lambda: [upward])
    return p.select(x < 1, math.nan, p.select(p.equal(x, 1), math.inf, total))


@gradient("Zeta")
def _zeta_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, q = op.inputs
    return unbroadcast(x, q, no_derivative("x"), lambda: -x * zeta(x + 1, q) * grad)


def zeta(x: Operand, q: Operand, *, name: str | None = None) -> Output:
    """The sum of `(q + k) ** -x` for k from 0 on."""
    return apply("Zeta", x, q, name=name)


@define("Polygamma", "a: T, x: T -> z: T", T=FLOATS)
@in_float64
def _polygamma(order: Value, x: Value) -> Value:
    size = p.exp(log_gamma(order + 1)) * _zeta(order + 1, x)
    value = p.select(p.equal(order, 0), lower_digamma(x), p.select(_is_even(order), -size, size))
    return p.select(real_math.is_whole(order), value, math.nan)


@gradient("Polygamma")
def _polygamma_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    order, x = op.inputs
    return [None, unbroadcast_input(op, 1, lambda: grad * polygamma(order + 1, x))]


def polygamma(a: Operand, x: Operand, *, name: str | None = None) -> Output:
    """The derivative of `digamma` of order a, a whole number."""
    return apply("Polygamma", a, x, name=name)
