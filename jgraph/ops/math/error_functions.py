"""The error function and its relatives."""

import math

from jgraph.graph import Operand, Output, Trait, apply, define
from jgraph.ops.math import real_math
from jgraph.ops.math.elementwise import UNARY, derivative, in_float64
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.primitives.special import normal_quantile

__all__ = ["erf", "erfc", "erfinv", "ndtri"]


def _erf_slope(x: Output) -> Output:
    return 2 / math.sqrt(math.pi) * apply("Exp", -(x * x))


define("Erf", UNARY, T=FLOATS, traits=Trait.ELEMENTWISE)(p.erf)
derivative("Erf", lambda x, y: _erf_slope(x))


def erf(x: Operand, *, name: str | None = None) -> Output:
    """The error function."""
    return apply("Erf", x, name=name)


define("Erfc", UNARY, T=FLOATS, traits=Trait.ELEMENTWISE)(p.erfc)
derivative("Erfc", lambda x, y: -_erf_slope(x))


def erfc(x: Operand, *, name: str | None = None) -> Output:
    """`1 - erf(x)`, accurate for large x."""
    return apply("Erfc", x, name=name)


@define("Erfinv", UNARY, T=FLOATS)
@in_float64
def _erfinv(x: Value) -> Value:
    size = p.absolute(x)
    by_quantile = real_math.with_sign_of(x, -math.sqrt(0.5) * normal_quantile(0.5 * (1 - size)))
    # Near 0, 1 - size would lose the digits that matter.
    w = 0.5 * math.sqrt(math.pi) * x
    return p.select(size < 1e-3, w * real_math.polynomial([7 / 30, 1 / 3, 1], w * w), by_quantile)


derivative("Erfinv", lambda x, y: 1 / _erf_slope(y))


def erfinv(x: Operand, *, name: str | None = None) -> Output:
    """The inverse of `erf`."""
    return apply("Erfinv", x, name=name)


define("Ndtri", UNARY, T=FLOATS)(normal_quantile)
derivative("Ndtri", lambda x, y: math.sqrt(2 * math.pi) * apply("Exp", 0.5 * y * y))


def ndtri(x: Operand, *, name: str | None = None) -> Output:
    """The value below which a standard normal variable falls with the probability x."""
    return apply("Ndtri", x, name=name)
