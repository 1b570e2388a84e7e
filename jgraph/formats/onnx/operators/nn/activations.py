"""Activations, softmax and dropout."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import (
    along,
    cast,
    chosen,
    positions,
    product,
    reshaped,
    size_of,
    sizes_of,
    widened,
)
from jgraph.graph import Output


class Activation(NamedTuple):
    """A function of a tensor and some numbers, which recurrent and fused operators also refer to by name."""

    function: Callable[..., Output]
    defaults: Mapping[str, float] = {}


def _hard_sigmoid(x: Output, alpha: float, beta: float) -> Output:
    return ops.minimum(ops.maximum(x * alpha + beta, 0), 1)


def _rectified(x: Output, below_zero: Callable[[Output], Output]) -> Output:
    """A sum, since a comparison would keep the compiler from folding a batch norm before it."""
    return ops.relu(x) + below_zero(ops.minimum(x, 0))


def _elu(x: Output, alpha: float) -> Output:
    return ops.elu(x) if alpha == 1 else _rectified(x, lambda low: ops.expm1(low) * alpha)


ACTIVATIONS = {
    "Relu": Activation(ops.relu),
    "Sigmoid": Activation(ops.sigmoid),
    "Tanh": Activation(ops.tanh),
    "Softplus": Activation(ops.softplus),
    "Softsign": Activation(ops.softsign),
    "LeakyRelu": Activation(ops.leaky_relu, {"alpha": 0.01}),
    "ThresholdedRelu": Activation(lambda x, alpha: ops.where(x > alpha, x, 0), {"alpha": 1.0}),
    "Elu": Activation(_elu, {"alpha": 1.0}),
    "Selu": Activation(lambda x, alpha, gamma: _elu(x, alpha) * gamma, {"alpha": 1.6732632, "gamma": 1.050701}),
    "Celu": Activation(lambda x, alpha: _rectified(x, lambda low: ops.expm1(low / alpha) * alpha), {"alpha": 1.0}),
    "HardSigmoid": Activation(_hard_sigmoid, {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": Activation(lambda x: x * _hard_sigmoid(x, 1 / 6, 0.5)),
    "Mish": Activation(lambda x: x * ops.tanh(ops.softplus(x))),
    "Swish": Activation(lambda x, alpha: x * ops.sigmoid(x if alpha == 1 else x * alpha), {"alpha": 1.0}),
    "Affine": Activation(lambda x, alpha, beta: x * alpha + beta, {"alpha": 1.0, "beta": 0.0}),
    "ScaledTanh": Activation(lambda x, alpha, beta: ops.tanh(x * beta) * alpha, {"alpha": 1.0, "beta": 1.0}),
}


@translates(
    "Relu Sigmoid Tanh Softplus Softsign LeakyRelu ThresholdedRelu Elu Selu Celu HardSigmoid HardSwish Mish Swish"
)
def _activation(node: Node) -> Output:
    x, (function, defaults) = node.input(0), ACTIVATIONS[node.op_type]
    return cast(function(widened(x), *(node.attr(name, value) for name, value in defaults.items())), x.dtype)


@translates("Gelu")
def _gelu(node: Node) -> Output:
    x = node.input(0)
    return cast(ops.gelu(widened(x), chosen(node, "approximate", "none", "tanh") == "tanh"), x.dtype)


@translates("PRelu")
def _prelu(node: Node) -> Output:
    x, slope = node.operands
    return _rectified(x, lambda low: low * slope)


@translates("Shrink")
def _shrink(node: Node) -> Output:
    x, bound, bias = node.input(0), node.attr("lambd"), node.attr("bias")
    wide = widened(x) if x.dtype.is_floating else ops.cast(x, "float64")
    return cast(ops.where(wide < -bound, wide + bias, ops.where(wide > bound, wide - bias, 0)), x.dtype)


@translates("Softmax LogSoftmax Hardmax")
def _softmax(node: Node) -> Output:
    x, axis = node.input(0), node.attr("axis")

    def along_axis(x: Output, axis: int) -> Output:
        if node.op_type != "Hardmax":
            return (ops.softmax if node.op_type == "Softmax" else ops.log_softmax)(x, axis)
        rank = 0 if axis < 0 else node.rank(x)
        first = ops.expand_dims(ops.argmax(x, axis), axis)
        return ops.cast(ops.equal(first, along(positions(node, size_of(x, axis)), axis, rank)), x.dtype)

    if axis == -1 or (x.shape is not None and node.axis(axis, len(x.shape)) == len(x.shape) - 1):
        return along_axis(x, -1)
    if node.opset >= 13:
        return along_axis(x, axis)
    # Before opset 13, the axis and all those after it count as one.
    sizes = sizes_of(x, node.rank(x))
    return reshaped(along_axis(reshaped(x, product(sizes[:axis]), product(sizes[axis:])), -1), *sizes)


@translates("Dropout")
def _dropout(node: Node) -> list[Output | None]:
    x, ratio, training = node.input(0), node.optional(1), node.optional(2)
    if training is None or ((known := node.constant(2)) is not None and not known.any()):
        return [x, ops.ones_like(x, "bool" if node.opset >= 10 else x.dtype) if node.wants(1) else None]
    rate = ops.where(
        reshaped(training), node.const(0.5, "float32") if ratio is None else reshaped(cast(ratio, "float32")), 0
    )
    kept = ops.random_uniform(node.shape(x), seed=node.attr("seed")) >= rate
    return [x * ops.cast(kept, x.dtype) * cast(1 / (1 - rate), x.dtype), kept]
