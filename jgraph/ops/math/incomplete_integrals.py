"""The regularized incomplete gamma and beta functions, by continued fractions in double precision."""

import math
from collections.abc import Callable

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, unbroadcast
from jgraph.ops.math import real_math
from jgraph.ops.math.elementwise import in_float64, no_derivative, scalar_or_like, unbroadcast_input, unless_zero
from jgraph.ops.math.gamma_functions import lower_digamma
from jgraph.program import FLOATS, Value, dtypes, prims as p
from jgraph.program.primitives.special import log_gamma

__all__ = ["betainc", "igamma", "igammac"]

_INCOMPLETE_GAMMA = "a: T, x: T -> z: T"
_TOLERANCE = 1e-15
# The rounds that a fraction needs grow as the cube root of its parameters. These serve up to about 1e10.
_MOST_ROUNDS = 10_000
# For a step h this small, the imaginary part of f(a + ih) is h times the derivative of f, with no cancellation.
_STEP = 2.0**-200


def _continued_fraction(first: Value, terms: Callable[[Value], list[tuple[Value, Value]]], wanted: Value) -> Value:
    """`first + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `terms(m)` gives round m's pairs (a, b)."""

    def nonzero(x: Value) -> Value:
        return p.select(p.equal(x, 0), 1e-30, x)

    def unsettled(change: Value) -> Value:
        if change.dtype.is_complex:
            return unsettled(p.real(change)) | (p.absolute(p.imag(change)) > _TOLERANCE * _STEP)
        return p.absolute(change - 1) > _TOLERANCE

    def advance(m: Value, active: Value, total: Value, upper: Value, lower: Value) -> list[Value]:
        for a, b in terms(p.cast(m, first.dtype)):
            upper, lower = nonzero(b + a / upper), 1 / nonzero(b + a * lower)
            total = p.select(active, total * (upper * lower), total)
        return [m + 1, active & unsettled(upper * lower), total, upper, lower]

    start = nonzero(p.broadcast_to(first, p.shape(wanted)))
    _, active, total, *_ = p.while_loop(
        lambda m, active, *_: (m <= _MOST_ROUNDS) & p.reduce_max(active),
        advance,
        [p.long(1), wanted, start, start, p.zeros_like(start)],
    )
    p.require(~active, "Its parameters are too large. Use a normal approximation.", error=UnimplementedError)
    return total


def _scaled_gamma_tail(a: Value, x: Value, *, slope: bool) -> tuple[Value, Value]:
    """The results of `_gamma_tail`, with the second in units of `x**a * exp(-x) / gamma(a + 1)`."""
    above = (x >= 1) & (x >= a)
    wanted = (a > 0) & (x > 0) & real_math.is_finite(a + x)
    s, z = (p.complex_(a, _STEP), p.complex_(x, 0)) if slope else (a, x)

    def terms(m: Value) -> list[tuple[Value, Value]]:
        odd, even = 2 * m - 1, 2 * m
        return [
            (p.select(above, odd * (s - odd), m * z), p.select(above, z - s + (2 * odd + 1), s + even)),
            (p.select(above, even * (s - even), -(s + m) * z), p.select(above, z - s + (2 * even + 1), s + (even + 1))),
        ]

    fraction = _continued_fraction(p.select(above, z - s + 1, s + 1), terms, wanted)
    factor = p.select(above, s / fraction, fraction / (fraction - z))
    if slope:
        factor = p.imag(factor) / _STEP + p.real(factor) * (p.log(x) - lower_digamma(a + 1))
    return above, p.select((a > 0) & (x >= 0), p.select(wanted, factor, 0), math.nan)


def _gamma_tail(a: Value, x: Value, *, slope: bool = False) -> tuple[Value, Value]:
    """Whether x lies above the mean, and the integral on its far side or, with `slope`, the derivative of that by a."""
    above, factor = _scaled_gamma_tail(a, x, slope=slope)
    return above, unless_zero(factor, p.exp(a * p.log(x) - x - log_gamma(a + 1)) * factor)


@define("Igamma", _INCOMPLETE_GAMMA, T=FLOATS)
@in_float64
def _igamma(a: Value, x: Value) -> Value:
    above, tail = _gamma_tail(a, x)
    return unless_zero(x, p.select(above, 1 - tail, tail))


def igamma(a: Operand, x: Operand, *, name: str | None = None) -> Output:
    """The probability that a gamma variable of shape a is below x."""
    return apply("Igamma", a, x, name=name)


@define("Igammac", _INCOMPLETE_GAMMA, T=FLOATS)
@in_float64
def _igammac(a: Value, x: Value) -> Value:
    above, tail = _gamma_tail(a, x)
    return p.select(above, tail, 1 - tail)


def igammac(a: Operand, x: Operand, *, name: str | None = None) -> Output:
    """`1 - igamma(a, x)`, accurate for large x."""
    return apply("Igammac", a, x, name=name)


def _gamma_density(a: Output, x: Output) -> Output:
    return apply("Exp", apply("Xlogy", a - 1, x) - x - apply("Lgamma", a))


@gradient("Igamma Igammac")
def _igamma_gradient(op: Operation, grad: Output) -> list[Lazy]:
    a, x = op.inputs
    signed = grad if op.type == "Igamma" else -grad
    return unbroadcast(a, x, lambda: signed * apply("IgammaGradA", a, x), lambda: signed * _gamma_density(a, x))


@define("IgammaGradA", _INCOMPLETE_GAMMA, T=FLOATS)
@in_float64
def _igamma_grad_a(a: Value, x: Value) -> Value:
    above, slope = _gamma_tail(a, x, slope=True)
    return unless_zero(x, p.select(above, -slope, slope))


@gradient("IgammaGradA")
def _igamma_grad_a_gradient(op: Operation, grad: Output) -> list[Lazy]:
    a, x = op.inputs
    return unbroadcast(
        a, x, no_derivative("a"), lambda: grad * _gamma_density(a, x) * (apply("Log", x) - apply("Digamma", a))
    )


@define("RandomGammaGrad", "alpha: T, sample: T -> output: T", T=(dtypes.float32, dtypes.float64))
@in_float64
def _gamma_sample_slope(a: Value, x: Value) -> Value:
    """How fast a gamma variable at x moves with a, if its quantile stays. The density, which may underflow, cancels."""
    above, slope = _scaled_gamma_tail(a, x, slope=True)
    return unless_zero(x, unless_zero(slope, p.select(above, slope, -slope) * (x / a)))


@define("Betainc", "a: T, b: T, x: T -> z: T", T=FLOATS)
@in_float64
def _betainc(a: Value, b: Value, x: Value) -> Value:
    inside = (a > 0) & (b > 0) & (x > 0) & (x < 1)
    a, b, x = (scalar_or_like(operand, inside, "each input") for operand in (a, b, x))
    # The fraction converges fast below the mean. Above it, take the other tail: that of 1 - x, with a and b swapped.
    above = x * (a + b + 2) > a + 1
    u, v, z = p.select(above, b, a), p.select(above, a, b), p.select(above, 1 - x, x)

    def odd_numerator(m: Value | int) -> Value:
        return -(u + m) * (u + v + m) * z / ((u + 2 * m) * (u + 2 * m + 1))

    one = p.constant(1, x.dtype)
    fraction = _continued_fraction(
        one, lambda m: [(m * (v - m) * z / ((u + 2 * m - 1) * (u + 2 * m)), one), (odd_numerator(m), one)], inside
    )
    front = p.exp(a * p.log(x) + b * p.log1p(-x) + log_gamma(a + b) - log_gamma(u + 1) - log_gamma(v))
    tail = front / (1 + odd_numerator(0) / fraction)
    at_an_end = (p.equal(x, 0) | p.equal(x, 1)) & ~((a <= 0) | (b <= 0))
    return p.select(inside, p.select(above, 1 - tail, tail), p.select(at_an_end, x, math.nan))


@gradient("Betainc")
def _betainc_gradient(op: Operation, grad: Output) -> list[Lazy]:
    a, b, x = op.inputs

    def for_x() -> Output:
        log_beta = apply("Lgamma", a) + apply("Lgamma", b) - apply("Lgamma", a + b)
        return grad * apply("Exp", apply("Xlogy", a - 1, x) + apply("Xlog1py", b - 1, -x) - log_beta)

    return [no_derivative("a"), no_derivative("b"), unbroadcast_input(op, 2, for_x)]


def betainc(a: Operand, b: Operand, x: Operand, *, name: str | None = None) -> Output:
    """The probability that a beta variable of shapes a and b is below x."""
    return apply("Betainc", a, b, x, name=name)
