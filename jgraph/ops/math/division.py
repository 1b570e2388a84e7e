"""Quotients and remainders."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient, zero_gradient
from jgraph.ops.gradient_rules import Lazy, conj
from jgraph.ops.math.elementwise import BINARY, UNARY, binary_gradient, define_backward, unless_zero
from jgraph.program import INEXACT, NUMBERS, REALS, Value, prims as p

__all__ = ["divide", "floordiv", "floormod", "reciprocal", "truncatediv", "truncatemod"]

define("RealDiv", BINARY, T=INEXACT, traits=Trait.ELEMENTWISE)(p.divide)
define("Div", BINARY, T=NUMBERS)(p.divide)
binary_gradient("RealDiv Div", lambda x, y, z, dz: dz / conj(y), lambda x, y, z, dz: -dz * conj(z / y))


def divide(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x / y`. Types never promote, so integers are refused: cast them, or use `floordiv`."""
    return apply("RealDiv", x, y, name=name)


define("Reciprocal Inv", UNARY, T=INEXACT)(lambda x: 1 / x)
gradient("Reciprocal Inv")(lambda op, grad: [apply("ReciprocalGrad", op.output(), grad)])
define_backward("ReciprocalGrad InvGrad", lambda y, dy: unless_zero(dy, -dy * p.conjugate(y * y)))


@gradient("ReciprocalGrad InvGrad")
def _reciprocal_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, dy = op.inputs
    return [lambda: -2 * conj(grad * y) * dy, lambda: apply("ReciprocalGrad", conj(y), grad)]


def reciprocal(x: Operand, *, name: str | None = None) -> Output:
    """`1 / x`."""
    return apply("Reciprocal", x, name=name)


@define("FloorDiv", BINARY, T=REALS)
def _floor_divide(x: Value, y: Value) -> Value:
    quotient = x / y
    if x.dtype.is_floating:
        return p.floor(quotient)
    rounded_up = p.not_equal(quotient * y, x) & ((x < 0) ^ (y < 0))
    return quotient - p.cast(rounded_up, x.dtype)


def floordiv(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x // y`: the quotient, rounded down."""
    return apply("FloorDiv", x, y, name=name)


@define("TruncateDiv", BINARY, T=REALS)
def _truncate_divide(x: Value, y: Value) -> Value:
    quotient = x / y
    return p.select(quotient < 0, p.ceil(quotient), p.floor(quotient)) if x.dtype.is_floating else quotient


zero_gradient("FloorDiv TruncateDiv")


def truncatediv(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The quotient, rounded toward zero."""
    return apply("TruncateDiv", x, y, name=name)


define("FloorMod", BINARY, T=REALS)(p.floor_mod)
define("Mod TruncateMod", BINARY, T=REALS)(p.remainder)
binary_gradient("FloorMod", lambda x, y, z, dz: dz, lambda x, y, z, dz: -dz * floordiv(x, y))
binary_gradient("Mod TruncateMod", lambda x, y, z, dz: dz, lambda x, y, z, dz: -dz * truncatediv(x, y))


def floormod(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x % y`: the remainder with the sign of y."""
    return apply("FloorMod", x, y, name=name)


def truncatemod(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The remainder with the sign of x."""
    return apply("TruncateMod", x, y, name=name)
