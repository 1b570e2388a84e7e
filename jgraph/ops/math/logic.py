"""Logic on booleans, and on the bits of integers."""

from jgraph.graph import Operand, Output, Trait, apply, define
from jgraph.ops.math.elementwise import BINARY, UNARY
from jgraph.program import INTEGERS, dtypes, prims as p

__all__ = [
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "invert",
    "left_shift",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "right_shift",
]

define("LogicalAnd", "x: bool, y: bool -> z: bool", traits=Trait.ELEMENTWISE | Trait.COMMUTATIVE)(p.bit_and)


def logical_and(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether both are true, element by element."""
    return apply("LogicalAnd", x, y, name=name)


define("LogicalOr", "x: bool, y: bool -> z: bool", traits=Trait.ELEMENTWISE | Trait.COMMUTATIVE)(p.bit_or)


def logical_or(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether either is true, element by element."""
    return apply("LogicalOr", x, y, name=name)


define("LogicalNot", "x: bool -> y: bool", traits=Trait.ELEMENTWISE)(p.bit_not)


def logical_not(x: Operand, *, name: str | None = None) -> Output:
    """Whether each element is false."""
    return apply("LogicalNot", x, name=name)


def logical_xor(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Whether just one of the two is true, element by element."""
    return apply("NotEqual", x, y, name=name, T=dtypes.bool_)


define("BitwiseAnd", BINARY, T=INTEGERS)(p.bit_and)


def bitwise_and(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The bits that are set in both integers."""
    return apply("BitwiseAnd", x, y, name=name)


define("BitwiseOr", BINARY, T=INTEGERS)(p.bit_or)


def bitwise_or(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The bits that are set in either integer."""
    return apply("BitwiseOr", x, y, name=name)


define("BitwiseXor", BINARY, T=INTEGERS)(p.bit_xor)


def bitwise_xor(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The bits that are set in just one of the two integers."""
    return apply("BitwiseXor", x, y, name=name)


define("Invert", UNARY, T=INTEGERS)(p.bit_not)


def invert(x: Operand, *, name: str | None = None) -> Output:
    """Flip every bit of an integer."""
    return apply("Invert", x, name=name)


define("LeftShift", BINARY, T=INTEGERS)(p.shift_left)


def left_shift(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Shift the bits of `x` left by `y` places."""
    return apply("LeftShift", x, y, name=name)


define("RightShift", BINARY, T=INTEGERS)(p.shift_right)


def right_shift(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """Shift the bits of `x` right by `y` places. Signed integers keep their sign."""
    return apply("RightShift", x, y, name=name)
