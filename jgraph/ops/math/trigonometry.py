"""Circular and hyperbolic functions, and their inverses."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, unbroadcast
from jgraph.ops.math import complex_math, real_math
from jgraph.ops.math.elementwise import UNARY, define_backward, derivative, real_or_complex
from jgraph.program import prims as p
from jgraph.program.dtypes import FLOATS, INEXACT

__all__ = ["acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "sin", "sinh", "tan", "tanh"]


def _asin_slope(x: Output) -> Output:
    return apply("Rsqrt", (1 - x) * (1 + x))


define("Sin", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(p.sin, complex_math.sin))
derivative("Sin", lambda x, y: cos(x))


def sin(x: Operand, *, name: str | None = None) -> Output:
    return apply("Sin", x, name=name)


define("Cos", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(p.cos, complex_math.cos))
derivative("Cos", lambda x, y: -sin(x))


def cos(x: Operand, *, name: str | None = None) -> Output:
    return apply("Cos", x, name=name)


define("Tan", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.tan, complex_math.tan))
derivative("Tan", lambda x, y: 1 / apply("Square", cos(x)))


def tan(x: Operand, *, name: str | None = None) -> Output:
    return apply("Tan", x, name=name)


define("Asin", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.asin, complex_math.asin))
derivative("Asin", lambda x, y: _asin_slope(x))


def asin(x: Operand, *, name: str | None = None) -> Output:
    return apply("Asin", x, name=name)


define("Acos", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.acos, complex_math.acos))
derivative("Acos", lambda x, y: -_asin_slope(x))


def acos(x: Operand, *, name: str | None = None) -> Output:
    return apply("Acos", x, name=name)


define("Atan", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.atan, complex_math.atan))
derivative("Atan", lambda x, y: 1 / (1 + x * x))


def atan(x: Operand, *, name: str | None = None) -> Output:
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


define("Sinh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.sinh, complex_math.sinh))
derivative("Sinh", lambda x, y: cosh(x))


def sinh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Sinh", x, name=name)


define("Cosh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.cosh, complex_math.cosh))
derivative("Cosh", lambda x, y: sinh(x))


def cosh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Cosh", x, name=name)


define("Tanh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(p.tanh, complex_math.tanh))
gradient("Tanh")(lambda op, grad: [apply("TanhGrad", conj(op.output()), grad)])
define_backward("TanhGrad", lambda y, dy: dy * (1 - y * y))


@gradient("TanhGrad")
def _tanh_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, dy = op.inputs
    return [lambda: -2 * grad * conj(dy * y), lambda: apply("TanhGrad", conj(y), grad)]


def tanh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Tanh", x, name=name)


define("Asinh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.asinh, complex_math.asinh))
derivative("Asinh", lambda x, y: 1 / cosh(y))


def asinh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Asinh", x, name=name)


define("Acosh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.acosh, complex_math.acosh))
derivative("Acosh", lambda x, y: 1 / sinh(y))


def acosh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Acosh", x, name=name)


define("Atanh", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(real_math.atanh, complex_math.atanh))
derivative("Atanh", lambda x, y: 1 / ((1 - x) * (1 + x)))


def atanh(x: Operand, *, name: str | None = None) -> Output:
    return apply("Atanh", x, name=name)
