"""Element-wise activation functions."""

import math

from jgraph.graph import Operand, Operation, Output, Trait, adding_ops, apply, as_output, define, gradient, types
from jgraph.ops.gradient_rules import Lazy
from jgraph.ops.math.elementwise import rounded_once
from jgraph.program import FLOATS, REALS, Value, dtypes, prims as p

__all__ = ["elu", "gelu", "leaky_relu", "relu", "relu6", "selu", "silu", "softplus", "softsign"]

_FORWARD = "features: T -> activations: T"
_FROM_FEATURES = "gradients: T, features: T -> backprops: T"
_FROM_OUTPUTS = "gradients: T, outputs: T -> backprops: T"
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def _checked_gradients(gradients: Value, x: Value) -> Value:
    return p.same_shape(gradients, x, "the gradients and the features")


@define("Relu", _FORWARD, T=(*REALS, dtypes.qint8), traits=Trait.ELEMENTWISE)
def _relu(features: Value) -> Value:
    return p.maximum(features, 0)


gradient("Relu")(lambda op, grad: [apply("ReluGrad", grad, op.output())])


def relu(features: Operand, *, name: str | None = None) -> Output:
    """`features` where they are positive, and 0 elsewhere."""
    return apply("Relu", features, name=name)


@define("ReluGrad", _FROM_FEATURES, T=REALS)
def _relu_grad(gradients: Value, features: Value) -> Value:
    return _checked_gradients(gradients, features) * p.cast(features > 0, features.dtype)


@define("Relu6", _FORWARD, T=REALS, traits=Trait.ELEMENTWISE)
def _relu6(features: Value) -> Value:
    return p.minimum(p.maximum(features, 0), 6)


gradient("Relu6")(lambda op, grad: [apply("Relu6Grad", grad, op.output())])


def relu6(features: Operand, *, name: str | None = None) -> Output:
    """`features`, limited to the range from 0 to 6."""
    return apply("Relu6", features, name=name)


@define("Relu6Grad", _FROM_FEATURES, T=REALS)
def _relu6_grad(gradients: Value, features: Value) -> Value:
    return _checked_gradients(gradients, features) * p.cast((features > 0) & (features < 6), features.dtype)


gradient("ReluGrad Relu6Grad")(lambda op, grad: [apply(op.type, grad, op.inputs[1])])


@define("LeakyRelu", _FORWARD, alpha=0.2, T=types(FLOATS, dtypes.float32), traits=Trait.ELEMENTWISE)
def _leaky_relu(features: Value, *, alpha: float) -> Value:
    return p.select(features > 0, features, features * alpha)


@define("LeakyReluGrad", _FROM_FEATURES, alpha=0.2, T=types(FLOATS, dtypes.float32))
def _leaky_relu_grad(gradients: Value, features: Value, *, alpha: float) -> Value:
    gradients = _checked_gradients(gradients, features)
    return p.select(features > 0, gradients, gradients * alpha)


@gradient("LeakyRelu LeakyReluGrad")
def _leaky_relu_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("LeakyReluGrad", grad, op.inputs[-1], alpha=op.get_attr("alpha"))]


def leaky_relu(features: Operand, alpha: float = 0.2, *, name: str | None = None) -> Output:
    """`features` where they are positive, and `alpha * features` elsewhere."""
    return apply("LeakyRelu", features, alpha=alpha, name=name)


@define("Elu", _FORWARD, T=FLOATS, traits=Trait.ELEMENTWISE)
def _elu(features: Value) -> Value:
    return p.select(features < 0, p.expm1(features), features)


def elu(features: Operand, *, name: str | None = None) -> Output:
    """`exp(features) - 1` where they are negative, and `features` elsewhere."""
    return apply("Elu", features, name=name)


@define("EluGrad", _FROM_OUTPUTS, T=FLOATS)
def _elu_grad(gradients: Value, outputs: Value) -> Value:
    slope = p.select(outputs < 0, p.widened(outputs) + 1, 1)
    return p.cast(p.widened(_checked_gradients(gradients, outputs)) * slope, outputs.dtype)


@define("Selu", _FORWARD, T=FLOATS, traits=Trait.ELEMENTWISE)
@rounded_once
def _selu(x: Value) -> Value:
    return p.select(x < 0, p.expm1(x) * _SELU_ALPHA, x) * _SELU_SCALE


def selu(features: Operand, *, name: str | None = None) -> Output:
    """The scaled exponential linear unit."""
    return apply("Selu", features, name=name)


@define("SeluGrad", _FROM_OUTPUTS, T=FLOATS)
def _selu_grad(gradients: Value, outputs: Value) -> Value:
    slope = p.select(outputs < 0, p.widened(outputs) + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)
    return p.cast(p.widened(_checked_gradients(gradients, outputs)) * slope, outputs.dtype)


gradient("Elu Selu")(lambda op, grad: [apply(op.type + "Grad", grad, op.output())])


@gradient("EluGrad SeluGrad")
def _exponential_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    gradients, outputs = op.inputs
    return [lambda: apply(op.type, grad, outputs), lambda: apply("SelectV2", outputs < 0, grad * gradients, 0)]


@define("Softplus", _FORWARD, T=FLOATS, traits=Trait.ELEMENTWISE)
@rounded_once
def _softplus(x: Value) -> Value:
    return p.maximum(x, 0) + p.log1p(p.exp(-p.absolute(x)))


def softplus(features: Operand, *, name: str | None = None) -> Output:
    """`log(1 + exp(features))`."""
    return apply("Softplus", features, name=name)


@define("SoftplusGrad", _FROM_FEATURES, T=FLOATS)
def _softplus_grad(gradients: Value, features: Value) -> Value:
    return p.cast(
        p.widened(_checked_gradients(gradients, features)) / (p.exp(-p.widened(features)) + 1), features.dtype
    )


@gradient("SoftplusGrad")
def _softplus_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x = op.inputs[1]
    return [lambda: apply("SoftplusGrad", grad, x), lambda: apply("SoftplusGrad", grad * op.output(), -x)]


@define("Softsign", _FORWARD, T=FLOATS, traits=Trait.ELEMENTWISE)
@rounded_once
def _softsign(x: Value) -> Value:
    return x / (p.absolute(x) + 1)


def softsign(features: Operand, *, name: str | None = None) -> Output:
    """`features / (1 + abs(features))`."""
    return apply("Softsign", features, name=name)


@define("SoftsignGrad", _FROM_FEATURES, T=FLOATS)
def _softsign_grad(gradients: Value, features: Value) -> Value:
    divisor = p.absolute(p.widened(features)) + 1
    return p.cast(p.widened(_checked_gradients(gradients, features)) / (divisor * divisor), features.dtype)


@gradient("SoftsignGrad")
def _softsign_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x = op.inputs[1]
    return [lambda: apply("SoftsignGrad", grad, x), lambda: grad * op.output() * apply("Sign", x) * -2 / (abs(x) + 1)]


gradient("Softplus Softsign")(lambda op, grad: [apply(op.type + "Grad", grad, op.inputs[0])])


def gelu(features: Operand, approximate: bool = False, *, name: str | None = None) -> Output:
    """`features` times their normal distribution function, or its approximation by tanh."""
    with adding_ops(features) as graph:
        x = as_output(features, graph)
        if approximate:
            doubled = apply("Tanh", (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1
        else:
            doubled = apply("Erfc", x * -math.sqrt(0.5))
        return apply("Mul", x * 0.5, doubled, name=name or "gelu")


def silu(features: Operand, beta: Operand = 1.0, *, name: str | None = None) -> Output:
    """`features * sigmoid(beta * features)`, also called swish."""
    with adding_ops(features, beta) as graph:
        x = as_output(features, graph)
        scaled = x if isinstance(beta, int | float) and beta == 1 else x * beta
        return apply("Mul", x, apply("Sigmoid", scaled), name=name or "silu")
