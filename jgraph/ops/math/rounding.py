"""Rounding to whole numbers."""

from jgraph.graph import Operand, Output, Trait, apply, define, zero_gradient
from jgraph.ops.math.elementwise import UNARY
from jgraph.program import FLOATS, REALS, prims as p

__all__ = ["ceil", "floor", "round"]

define("Floor", UNARY, T=FLOATS, traits=Trait.ELEMENTWISE)(p.floor)


def floor(x: Operand, *, name: str | None = None) -> Output:
    """Each number, rounded down to a whole one."""
    return apply("Floor", x, name=name)


define("Ceil", UNARY, T=FLOATS, traits=Trait.ELEMENTWISE)(p.ceil)


def ceil(x: Operand, *, name: str | None = None) -> Output:
    """Each number, rounded up to a whole one."""
    return apply("Ceil", x, name=name)


define("Rint", UNARY, T=FLOATS, traits=Trait.ELEMENTWISE)(p.rint)
define("Round", UNARY, T=REALS, traits=Trait.ELEMENTWISE)(lambda x: x if x.dtype.is_integer else p.rint(x))


def round(x: Operand, *, name: str | None = None) -> Output:
    """The nearest whole number. A half goes to the even one."""
    return apply("Round", x, name=name)


zero_gradient("Floor Ceil Rint Round")
