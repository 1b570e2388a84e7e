"""Constants, inputs, and ops that pass a value through unchanged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Attr, ShapeAttr, Trait, add_op, apply, apply_op, define, gradient, graph_of, zero_gradient
from jgraph.graph.core import ARGUMENT, Operand, Operation, Output, control_ops
from jgraph.ops.math.real_math import is_finite
from jgraph.program import Array, DType, Shape, Value, ValueType, dtypes, prims as p, shapes, tracing
from jgraph.program.primitives.control import MISSING

__all__ = ["assert_", "check_numerics", "ensure_shape", "group", "identity", "stop_gradient"]


@define("Const", "-> output: dtype", value=Attr("tensor"))
def _const(*, value: Array, dtype: DType) -> Value:
    if not isinstance(value, np.ndarray):
        raise UnimplementedError(f"Constants of type {dtype} are not supported.")
    return p.constant(value)


@define("Placeholder", "-> output: dtype", shape=ShapeAttr(None), traits=Trait.PLACEHOLDER | Trait.MUST_BE_FED)
@define(
    "PlaceholderV2", "-> output: dtype", shape=ShapeAttr, removed_in=23, traits=Trait.PLACEHOLDER | Trait.MUST_BE_FED
)
def _placeholder(*, dtype: DType, shape: Shape) -> Value:
    return MISSING.emit([], {"unfed": True}, [ValueType(dtypes.plain(dtype), shape)])[0]


def with_shape(x: Value, shape: Shape, what: str) -> Value:
    """`x`, checked against a static shape."""
    return x if shape is None else p.expect_shape(x, shape, what)


@define(
    "PlaceholderWithDefault", "input: dtype -> output: dtype", shape=ShapeAttr, traits=Trait.VIEW | Trait.PLACEHOLDER
)
def _placeholder_with_default(default: Value, *, shape: Shape) -> Value:
    shapes.merge(default.shape, shape, "The shapes of the placeholder and its default")
    return default if tracing.compiling() else Value(ValueType(default.dtype, shape))


define(ARGUMENT, "-> output: T")(None)  # type: ignore[type-var]


@define("Identity", "input: T -> output: T", traits=Trait.VIEW)
@define("Snapshot", "input: T -> output: T")
@define("DeepCopy", "x: T -> y: T", stateful=True)
@define("GuaranteeConst", "input: T -> output: T", stateful=True)
@define("RefIdentity", "input: &T -> output: &T", traits=Trait.VIEW)
@define("StopGradient", "input: T -> output: T", traits=Trait.VIEW)
@define("PreventGradient", "input: T -> output: T", message="")
@define("IdentityN", "input: T -> output: T", T=Attr("list(type)"))
def _identity(value: Any) -> Any:
    return value


@gradient("Identity Snapshot DeepCopy GuaranteeConst RefIdentity IdentityN PlaceholderWithDefault")
def _identity_gradient(op: Operation, *grads: Output | None) -> Sequence[Output | None]:
    return grads


zero_gradient("StopGradient")


@gradient("PreventGradient")
def _prevented_gradient(op: Operation, grad: Output) -> list[Output]:
    raise InvalidArgumentError(f"The model forbids a gradient here: {op.get_attr('message')}")


def identity(input: Operand, *, name: str | None = None) -> Output:
    """The same value, as the output of a new node."""
    return apply("Identity", input, name=name)


def stop_gradient(input: Operand, *, name: str | None = None) -> Output:
    """The same value, which gradients take for a constant."""
    return apply("StopGradient", input, name=name)


@define("NoOp", "->")
def _no_op() -> None:
    pass


def group(*inputs: Operation | Output, name: str | None = None) -> Operation:
    """An op that does nothing but run the given ones."""
    controls = [op for item in inputs for op in control_ops(item)]
    graph = graph_of(*(Output(op, 0) for op in controls))
    return add_op("NoOp", [], {}, name=name, graph=graph, controls=controls)


@define("EnsureShape", "input: T -> output: T", shape=ShapeAttr)
def _ensure_shape(x: Value, *, shape: Shape) -> Value:
    return with_shape(x, shape, "the input")


def ensure_shape(x: Operand, shape: shapes.ShapeLike, *, name: str | None = None) -> Output:
    """`x`, with this static shape, which every run checks."""
    return apply("EnsureShape", x, name=name, shape=ShapeAttr(shapes.as_shape(shape)))


@define("Assert", "condition: bool, data: T ->", T=Attr("list(type)"), summarize=3, stateful=True)
def _assert(condition: Value, data: list[Value]) -> None:
    details = [value for value in data if value.dtype in dtypes.STORED]
    p.require(p.scalar(condition), "Assertion failed:" + " {}" * len(details), *details)


def assert_(condition: Operand, data: Sequence[Operand], *, name: str | None = None) -> Operation:
    """An op that fails, showing `data`, when the condition is false. Use it as a control dependency."""
    return apply_op("Assert", condition, list(data), name=name)


@define("CheckNumerics", "tensor: T -> output: T", T=dtypes.FLOATS, message=str, stateful=True)
def _check_numerics(x: Value, *, message: str) -> Value:
    p.require(is_finite(x), "{}: the tensor has NaN or infinite values.", message)
    return x


gradient("EnsureShape")(_identity_gradient)


@gradient("CheckNumerics")
def _check_numerics_gradient(op: Operation, grad: Output) -> list[Output]:
    return [check_numerics(grad, f"The gradient of {op.get_attr('message')}")]


def check_numerics(tensor: Operand, message: str, *, name: str | None = None) -> Output:
    """The same value; a run fails if it holds a NaN or an infinity."""
    return apply("CheckNumerics", tensor, name=name, message=message)
