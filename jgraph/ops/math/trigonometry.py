"""Circular and hyperbolic functions, and their inverses."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, unbroadcast
from jgraph.ops.math import complex_math, real_math
from jgraph.ops.math.elementwise import UNARY, define_analytic, define_backward, real_or_complex
from jgraph.program import FLOATS, INEXACT, prims as p

__all__ = ["acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "sin", "sinh", "tan", "tanh"]


def _asin_slope(x: Output) -> Output:
    return apply("Rsqrt", (1 - x) * (1 + x))


define_analytic("Sin", p.sin, complex_math.sin, lambda x, y: cos(x))


def sin(x: Operand, *, name: str | None = None) -> Output:
    """The sine of an angle in radians."""
    return apply("Sin", x, name=name)


define_analytic("Cos", p.cos, complex_math.cos, lambda x, y: -sin(x))


def cos(x: Operand, *, name: str | None = None) -> Output:
    """The cosine of an angle in radians."""
    return apply("Cos", x, name=name)


define_analytic("Tan", real_math.tan, complex_math.tan, lambda x, y: 1 / apply("Square", cos(x)))


def tan(x: Operand, *, name: str | None = None) -> Output:
    """The tangent of an angle in radians."""
    return apply("Tan", x, name=name)


define_analytic("Asin", real_math.asin, complex_math.asin, lambda x, y: _asin_slope(x))


def asin(x: Operand, *, name: str | None = None) -> Output:
    """The inverse sine, from -pi/2 to pi/2."""
    return apply("Asin", x, name=name)


define_analytic("Acos", real_math.acos, complex_math.acos, lambda x, y: -_asin_slope(x))


def acos(x: Operand, *, name: str | None = None) -> Output:
    """The inverse cosine, from 0 to pi."""
    return apply("Acos", x, name=name)


define_analytic("Atan", real_math.atan, complex_math.atan, lambda x, y: 1 / (1 + x * x))


def atan(x: Operand, *, name: str | None = None) -> Output:
    """The inverse tangent, from -pi/2 to pi/2."""
    return apply("Atan", x, name=name)


define("Atan2", "y: T, x: T -> z: T", T=FLOATS)(p.atan2)


@gradient("Atan2")
def _atan2_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, x = op.inputs
    scale = grad / (x * x + y * y)
    return unbroadcast(y, x, lambda: x * scale, lambda: -y * scale)


def atan2(y: Operand, x: Operand, *, name: str | None = None) -> Output:
    """The angle of the point (x, y), from -pi to pi."""
    return apply("Atan2", y, x, name=name)


define_analytic("Sinh", real_math.sinh, complex_math.sinh, lambda x, y: cosh(x))


def sinh(x: Operand, *, name: str | None = None) -> Output:
    """The hyperbolic sine."""
    return apply("Sinh", x, name=name)


define_analytic("Cosh", real_math.cosh, complex_math.cosh, lambda x, y: sinh(x))


def cosh(x: Operand, *, name: str | None = None) -> Output:
    """The hyperbolic cosine."""
    return apply("Cosh", x, name=name)


define("Tanh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(p.tanh, complex_math.tanh))
gradient("Tanh")(lambda op, grad: [apply("TanhGrad", conj(op.output()), grad)])
define_backward("TanhGrad", lambda y, dy: dy * (1 - y * y))


@gradient("TanhGrad")
def _tanh_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, dy = op.inputs
    return [lambda: -2 * grad * conj(dy * y), lambda: apply("TanhGrad", conj(y), grad)]


def tanh(x: Operand, *, name: str | None = None) -> Output:
    """The hyperbolic tangent."""
    return apply("Tanh", x, name=name)


define_analytic("Asinh", real_math.asinh, complex_math.asinh, lambda x, y: 1 / cosh(y))


def asinh(x: Operand, *, name: str | None = None) -> Output:
    """The inverse hyperbolic sine."""
    return apply("Asinh", x, name=name)


define_analytic("Acosh", real_math.acosh, complex_math.acosh, lambda x, y: 1 / sinh(y))


def acosh(x: Operand, *, name: str | None = None) -> Output:
    """The inverse hyperbolic cosine."""
    return apply("Acosh", x, name=name)


define_analytic("Atanh", real_math.atanh, complex_math.atanh, lambda x, y: 1 / ((1 - x) * (1 + x)))


def atanh(x: Operand, *, name: str | None = None) -> Output:
    """The inverse hyperbolic tangent."""
    return apply("Atanh", x, name=name)
