"""Adding a vector along the channels."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy
from jgraph.ops.nn.arguments import format_among
from jgraph.ops.nn.geometry import FORMAT_2D
from jgraph.program import NUMBERS, Value, prims as p

__all__ = ["bias_add"]

_SIGNATURE = "value: T, bias: T -> output: T"


@define("BiasAdd", _SIGNATURE, T=NUMBERS, data_format=FORMAT_2D, traits=Trait.CANNOT_FAIL)
def _bias_add(value: Value, bias: Value, *, data_format: str) -> Value:
    p.expect_least_rank(value, 2, "the value")
    axis = 1 if data_format == "NCHW" else -1
    bias = p.expect_shape(bias, [p.dim(value, axis)], "the bias, which has an item for each channel,")
    if data_format == "NCHW":
        bias = p.reshape(bias, p.vector(p.shape(bias), p.filled(p.rank(value) - 2, 1)))
    return value + bias


@gradient("BiasAdd")
def _bias_add_gradient(op: Operation, grad: Output) -> list[Output | Lazy]:
    return [grad, lambda: apply("BiasAddGrad", grad, data_format=op.get_attr("data_format"))]


def bias_add(value: Operand, bias: Operand, *, data_format: str | None = None, name: str | None = None) -> Output:
    """Add a vector along the last axis, or along axis 1 for a format such as "NCHW"."""
    data_format = format_among(data_format, ("NHWC", "NCHW", "NWC", "NCW", "NDHWC", "NCDHW", "N...C", "NC..."))
    return apply("BiasAdd", value, bias, data_format="NCHW" if data_format[1] == "C" else "NHWC", name=name)


define("BiasAddV1", _SIGNATURE, T=NUMBERS)(lambda value, bias: _bias_add(value, bias, data_format="NHWC"))
gradient("BiasAddV1")(lambda op, grad: [grad, lambda: apply("BiasAddGrad", grad)])


@define("BiasAddGrad", "out_backprop: T -> output: T", T=NUMBERS, data_format=FORMAT_2D)
def _bias_add_grad(out_backprop: Value, *, data_format: str) -> Value:
    p.expect_least_rank(out_backprop, 2, "the gradient")
    axes = p.iota(p.rank(out_backprop) - 1)
    if data_format == "NCHW":
        axes = p.select(axes > 0, axes + 1, axes)
    return p.expect_rank(p.reduce_sum(out_backprop, axes), 1, "the bias")


@gradient("BiasAddGrad")
def _bias_add_grad_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("BiasAdd", apply("ZerosLike", op.inputs[0]), grad, data_format=op.get_attr("data_format"))]
