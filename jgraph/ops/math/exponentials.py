"""Powers, roots, exponentials and logarithms."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, unbroadcast
from jgraph.ops.math import complex_math
from jgraph.ops.math.elementwise import (
    BINARY,
    UNARY,
    define_analytic,
    define_backward,
    real_or_complex,
    rounded_once,
    unless_zero,
)
from jgraph.program import INEXACT, NUMBERS, Value, prims as p

__all__ = ["exp", "expm1", "log", "log1p", "pow", "rsqrt", "sigmoid", "sqrt"]


@define("Pow", BINARY, T=NUMBERS, traits=Trait.ELEMENTWISE)
def _pow(x: Value, y: Value) -> Value:
    if x.dtype.is_complex:
        return complex_math.on_parts(complex_math.power, x, y)
    is_square = y.shape == () and y.scalar() == 2
    return x * x if is_square else p.power(x, y)


@gradient("Pow")
def _pow_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs

    def for_y() -> Output:
        has_logarithm = apply("NotEqual", x, 0) if x.dtype.is_complex else x > 0
        return grad * conj(op.output() * log(apply("SelectV2", has_logarithm, x, 1)))

    return unbroadcast(x, y, lambda: grad * conj(y * pow(x, y - 1)), for_y)


def pow(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x` to the power of `y`."""
    return apply("Pow", x, y, name=name)


_lower_sqrt = real_or_complex(p.sqrt, complex_math.sqrt)
define("Sqrt", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(_lower_sqrt)
gradient("Sqrt")(lambda op, grad: [apply("SqrtGrad", op.output(), grad)])
define_backward("SqrtGrad", lambda y, dy: unless_zero(dy, 0.5 * dy / p.conjugate(y)))


@gradient("SqrtGrad")
def _sqrt_grad_gradient(op: Operation, grad: Output) -> list[Output]:
    ratio = grad / op.inputs[0]
    return [-conj(ratio) * op.output(), 0.5 * ratio]


def sqrt(x: Operand, *, name: str | None = None) -> Output:
    """The square root."""
    return apply("Sqrt", x, name=name)


define("Rsqrt", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(rounded_once(lambda x: 1 / _lower_sqrt(x)))
gradient("Rsqrt")(lambda op, grad: [apply("RsqrtGrad", op.output(), grad)])
define_backward("RsqrtGrad", lambda y, dy: unless_zero(dy, -0.5 * (dy * p.conjugate(y)) * p.conjugate(y * y)))


@gradient("RsqrtGrad")
def _rsqrt_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, dy = op.inputs
    return [lambda: -1.5 * conj(grad * y * y) * dy, lambda: apply("RsqrtGrad", conj(y), grad)]


def rsqrt(x: Operand, *, name: str | None = None) -> Output:
    """`1 / sqrt(x)`."""
    return apply("Rsqrt", x, name=name)


define_analytic("Exp", p.exp, complex_math.exp, lambda x, y: y)


def exp(x: Operand, *, name: str | None = None) -> Output:
    """e to the power of `x`."""
    return apply("Exp", x, name=name)


define_analytic("Expm1", p.expm1, complex_math.expm1, lambda x, y: exp(x))


def expm1(x: Operand, *, name: str | None = None) -> Output:
    """`exp(x) - 1`, accurate near 0."""
    return apply("Expm1", x, name=name)


lower_log = real_or_complex(p.log, complex_math.log)
define("Log", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(lower_log)
gradient("Log")(lambda op, grad: [grad / conj(op.inputs[0])])


def log(x: Operand, *, name: str | None = None) -> Output:
    """The natural logarithm."""
    return apply("Log", x, name=name)


lower_log1p = real_or_complex(p.log1p, complex_math.log1p)
define("Log1p", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(lower_log1p)
gradient("Log1p")(lambda op, grad: [grad / conj(1 + op.inputs[0])])


def log1p(x: Operand, *, name: str | None = None) -> Output:
    """`log(1 + x)`, accurate near 0."""
    return apply("Log1p", x, name=name)


define("Sigmoid", UNARY, T=INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(p.sigmoid, complex_math.sigmoid))
gradient("Sigmoid")(lambda op, grad: [apply("SigmoidGrad", conj(op.output()), grad)])
define_backward("SigmoidGrad", lambda y, dy: dy * y * (1 - y))


@gradient("SigmoidGrad")
def _sigmoid_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    y, dy = op.inputs
    return [lambda: grad * conj(dy * (1 - 2 * y)), lambda: apply("SigmoidGrad", conj(y), grad)]


def sigmoid(x: Operand, *, name: str | None = None) -> Output:
    """`1 / (1 + exp(-x))`."""
    return apply("Sigmoid", x, name=name)
