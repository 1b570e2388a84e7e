"""Sums, differences and products."""

from collections.abc import Sequence
from functools import cache, reduce

from jgraph.graph import Operand, Operation, Output, ShapeAttr, Trait, apply, define, gradient
from jgraph.ops.basic import with_shape
from jgraph.ops.gradient_rules import Lazy, conj, unbroadcast
from jgraph.ops.math.elementwise import BINARY, UNARY, binary_gradient, derivative, rounded_once
from jgraph.program import NUMBERS, Shape, Value, dtypes, prims as p
from jgraph.program.primitives.lists import list_add

__all__ = ["add", "add_n", "multiply", "negative", "square", "squared_difference", "subtract"]

define("Add", BINARY, T=(*NUMBERS, dtypes.string), traits=Trait.ELEMENTWISE | Trait.COMMUTATIVE)(p.add)
define("AddV2", BINARY, T=NUMBERS, traits=Trait.ELEMENTWISE | Trait.COMMUTATIVE)(p.add)
binary_gradient("Add AddV2", lambda x, y, z, dz: dz, lambda x, y, z, dz: dz)


def add(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The sum of numbers, or strings joined."""
    is_text = any(isinstance(operand, Output) and operand.dtype is dtypes.string for operand in (x, y))
    return apply("Add" if is_text else "AddV2", x, y, name=name)


define("Sub", BINARY, T=NUMBERS, traits=Trait.ELEMENTWISE)(p.subtract)
binary_gradient("Sub", lambda x, y, z, dz: dz, lambda x, y, z, dz: -dz)


def subtract(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x - y`, element by element."""
    return apply("Sub", x, y, name=name)


define("Mul", BINARY, T=NUMBERS, traits=Trait.ELEMENTWISE | Trait.COMMUTATIVE)(p.multiply)
binary_gradient("Mul", lambda x, y, z, dz: dz * conj(y), lambda x, y, z, dz: dz * conj(x))


def multiply(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """`x * y`, element by element."""
    return apply("Mul", x, y, name=name)


define("Neg", UNARY, T=NUMBERS, traits=Trait.ELEMENTWISE)(p.negate)
gradient("Neg")(lambda op, grad: [-grad])


def negative(x: Operand, *, name: str | None = None) -> Output:
    """`-x`."""
    return apply("Neg", x, name=name)


define("Square", UNARY, T=NUMBERS, traits=Trait.ELEMENTWISE)(lambda x: x * x)
derivative("Square", lambda x, y: 2 * x)


def square(x: Operand, *, name: str | None = None) -> Output:
    """`x * x`."""
    return apply("Square", x, name=name)


@define("SquaredDifference", BINARY, T=NUMBERS, traits=Trait.ELEMENTWISE)
@rounded_once
def _squared_difference(x: Value, y: Value) -> Value:
    difference = x - y
    return p.conjugate(difference) * difference


@gradient("SquaredDifference")
def _squared_difference_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = op.inputs
    for_x = cache(lambda: 2 * grad * (x - y))
    return unbroadcast(x, y, for_x, lambda: -for_x())


def squared_difference(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The square of `x - y`."""
    return apply("SquaredDifference", x, y, name=name)


@define("AddN", "inputs: N*T -> sum: T", T=(*NUMBERS, dtypes.variant))
def _add_n(inputs: list[Value]) -> Value:
    if inputs[0].dtype is dtypes.variant:
        return reduce(list_add, inputs)
    return reduce(lambda total, x: total + p.same_shape(x, total, "every input"), inputs)


@define("AccumulateNV2", "inputs: N*T -> sum: T", T=NUMBERS, shape=ShapeAttr)
def _accumulate_n(inputs: list[Value], *, shape: Shape) -> Value:
    return with_shape(_add_n(inputs), shape, "every input")


gradient("AddN AccumulateNV2")(lambda op, grad: [grad] * len(op.inputs))


def add_n(inputs: Sequence[Operand], *, name: str | None = None) -> Output:
    """The sum of tensors of one shape."""
    return apply("AddN", list(inputs), name=name)
