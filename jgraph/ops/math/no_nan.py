"""Products and quotients that are zero wherever one operand is, even if the other makes them undefined."""

from jgraph.graph import Operand, Output, apply, define
from jgraph.ops.gradient_rules import conj
from jgraph.ops.math.elementwise import BINARY, binary_gradient, rounded_once, unless_zero
from jgraph.ops.math.exponentials import lower_log, lower_log1p
from jgraph.program.dtypes import INEXACT

__all__ = ["divide_no_nan", "multiply_no_nan", "xdivy", "xlog1py", "xlogy"]


define("DivNoNan", BINARY, T=INEXACT)(lambda x, y: unless_zero(y, x / y))
binary_gradient(
    "DivNoNan", lambda x, y, z, dz: divide_no_nan(dz, conj(y)), lambda x, y, z, dz: -dz * conj(divide_no_nan(z, y))
)


def divide_no_nan(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x / y`, or 0 where y is 0."""
    return apply("DivNoNan", x, y, name=name)


define("MulNoNan", BINARY, T=INEXACT)(lambda x, y: unless_zero(y, x * y))
binary_gradient(
    "MulNoNan", lambda x, y, z, dz: multiply_no_nan(dz, conj(y)), lambda x, y, z, dz: multiply_no_nan(conj(x), dz)
)


def multiply_no_nan(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x * y`, or 0 where y is 0."""
    return apply("MulNoNan", x, y, name=name)


def _is_nonzero(x: Output) -> Output:
    """1 or 0, in the type of x."""
    return apply("Cast", apply("NotEqual", x, 0), DstT=x.dtype)


define("Xdivy", BINARY, T=INEXACT)(lambda x, y: unless_zero(x, x / y))
binary_gradient(
    "Xdivy", lambda x, y, z, dz: dz * conj(xdivy(_is_nonzero(x), y)), lambda x, y, z, dz: -dz * conj(xdivy(x, y * y))
)


def xdivy(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x / y`, or 0 where x is 0."""
    return apply("Xdivy", x, y, name=name)


define("Xlogy", BINARY, T=INEXACT)(rounded_once(lambda x, y: unless_zero(x, x * lower_log(y))))
define("Xlog1py", BINARY, T=INEXACT)(rounded_once(lambda x, y: unless_zero(x, x * lower_log1p(y))))
binary_gradient(
    "Xlogy", lambda x, y, z, dz: dz * conj(xlogy(_is_nonzero(x), y)), lambda x, y, z, dz: dz * conj(xdivy(x, y))
)
binary_gradient(
    "Xlog1py", lambda x, y, z, dz: dz * conj(xlog1py(_is_nonzero(x), y)), lambda x, y, z, dz: dz * conj(xdivy(x, y + 1))
)


def xlogy(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x * log(y)`, or 0 where x is 0."""
    return apply("Xlogy", x, y, name=name)


def xlog1py(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x * log1p(y)`, or 0 where x is 0."""
    return apply("Xlog1py", x, y, name=name)
