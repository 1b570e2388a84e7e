"""Sums, differences, products and quotients."""

from collections.abc import Sequence
from functools import reduce

from jgraph.graph.building import apply
from jgraph.graph.definition import define, gradient
from jgraph.graph.operation import Operand, Operation, Output
from jgraph.ops.gradient_parts import Lazy, conj, unbroadcast
from jgraph.program import dtypes
from jgraph.program import prims as p
from jgraph.program.dtypes import NUMBERS
from jgraph.program.primitives.lists import list_add
from jgraph.program.values import Value

__all__ = ["add_n", "multiply", "negative", "subtract"]

UNARY, BINARY = "x: T -> y: T", "x: T, y: T -> z: T"

define("Add", BINARY, T=(*NUMBERS, dtypes.string))(p.add)
define("AddV2", BINARY, T=NUMBERS)(p.add)


@gradient("Add AddV2")
def _add_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs
    return unbroadcast(x, y, lambda: grad, lambda: grad)


define("Sub", BINARY, T=NUMBERS)(p.subtract)


@gradient("Sub")
def _subtract_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs
    return unbroadcast(x, y, lambda: grad, lambda: -grad)


def subtract(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    return apply("Sub", x, y, name=name)


define("Mul", BINARY, T=NUMBERS)(p.multiply)


@gradient("Mul")
def _multiply_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs
    return unbroadcast(x, y, lambda: grad * conj(y), lambda: grad * conj(x))


def multiply(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    return apply("Mul", x, y, name=name)


define("RealDiv", BINARY, T=NUMBERS)(p.divide)


@gradient("RealDiv")
def _divide_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs
    return unbroadcast(x, y, lambda: grad / conj(y), lambda: -grad * conj(op.output() / y))


define("Neg", UNARY, T=NUMBERS)(p.negate)
gradient("Neg")(lambda op, grad: [-grad])


def negative(x: Operand, *, name: str | None = None) -> Output:
    return apply("Neg", x, name=name)


@define("AddN", "inputs: N*T -> sum: T", T=(*NUMBERS, dtypes.variant))
def _add_n(inputs: list[Value]) -> Value:
    if inputs[0].dtype is dtypes.variant:
        return reduce(list_add, inputs)
    return reduce(lambda total, x: total + p.same_shape(x, total, "every input"), inputs)


gradient("AddN")(lambda op, grad: [grad] * len(op.inputs))


def add_n(inputs: Sequence[Operand], *, name: str | None = None) -> Output:
    """The sum of tensors of one shape."""
    return apply("AddN", list(inputs), name=name)
