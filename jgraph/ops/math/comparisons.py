"""Comparisons, and tests for NaN and infinity."""

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Operand, Output, Trait, apply, define
from jgraph.ops.math import real_math
from jgraph.program import FLOATS, NUMBERS, REALS, Value, prims as p, shapes

__all__ = ["equal", "greater", "greater_equal", "is_finite", "is_inf", "is_nan", "less", "less_equal", "not_equal"]

_COMPARISON = "x: T, y: T -> z: bool"


def _broadcast_together(x: Value, y: Value) -> Value:
    shared = p.minimum(p.rank(x), p.rank(y))
    a, b = (p.cut(p.shape(v), p.rank(v) - shared, None) for v in (x, y))
    return p.reduce_min(p.equal(a, b) | p.equal(a, 1) | p.equal(b, 1))


@define("Equal", _COMPARISON, incompatible_shape_error=True, traits=Trait.COMMUTATIVE)
def _equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    """Without the error, tensors that do not broadcast together give a single False."""
    if incompatible_shape_error or x is y or () in (x.shape, y.shape):
        return p.equal(x, y)
    try:
        shapes.broadcast(x.shape, y.shape)
    except InvalidArgumentError:
        return p.constant(False)
    if x.shape is not None and y.shape is not None:
        pairs = zip(reversed(x.shape), reversed(y.shape), strict=False)
        if all(1 in pair or None not in pair for pair in pairs):
            return p.equal(x, y)
    return p.cond(_broadcast_together(x, y), lambda: [p.equal(x, y)], lambda: [p.constant(False)])[0]


def equal(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x == y`, element by element."""
    return apply("Equal", x, y, name=name)


@define("NotEqual", _COMPARISON, incompatible_shape_error=True, traits=Trait.COMMUTATIVE)
def _not_equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    return ~_equal(x, y, incompatible_shape_error=incompatible_shape_error)


def not_equal(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x != y`, element by element."""
    return apply("NotEqual", x, y, name=name)


@define("ApproximateEqual", _COMPARISON, T=NUMBERS, tolerance=1e-5)
def _approximate_equal(x: Value, y: Value, *, tolerance: float) -> Value:
    if not x.dtype.is_floating:
        raise UnimplementedError(f"It compares floats, but T is {x.dtype}. Cast the operands, or use Equal.")
    return p.absolute(x - p.same_shape(y, x, "x and y")) <= tolerance


define("Less", _COMPARISON, T=REALS, traits=Trait.ELEMENTWISE)(p.less)


def less(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x < y`, element by element."""
    return apply("Less", x, y, name=name)


define("LessEqual", _COMPARISON, T=REALS, traits=Trait.ELEMENTWISE)(p.less_equal)


def less_equal(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x <= y`, element by element."""
    return apply("LessEqual", x, y, name=name)


define("Greater", _COMPARISON, T=REALS, traits=Trait.ELEMENTWISE)(lambda x, y: x > y)


def greater(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x > y`, element by element."""
    return apply("Greater", x, y, name=name)


define("GreaterEqual", _COMPARISON, T=REALS, traits=Trait.ELEMENTWISE)(lambda x, y: x >= y)


def greater_equal(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether `x >= y`, element by element."""
    return apply("GreaterEqual", x, y, name=name)


define("IsNan", "x: T -> y: bool", T=FLOATS, traits=Trait.ELEMENTWISE)(real_math.is_nan)


def is_nan(x: Operand, *, name: str | None = None) -> Output:
    """Whether each element is NaN."""
    return apply("IsNan", x, name=name)


define("IsInf", "x: T -> y: bool", T=FLOATS, traits=Trait.ELEMENTWISE)(real_math.is_inf)


def is_inf(x: Operand, *, name: str | None = None) -> Output:
    """Whether each element is infinite."""
    return apply("IsInf", x, name=name)


define("IsFinite", "x: T -> y: bool", T=FLOATS, traits=Trait.ELEMENTWISE)(real_math.is_finite)


def is_finite(x: Operand, *, name: str | None = None) -> Output:
    """Whether each element is neither infinite nor NaN."""
    return apply("IsFinite", x, name=name)
