"""Optionals. One is the list of its components, or an empty list, so that it is summed and zeroed as lists are."""

from collections.abc import Sequence

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Attr, Operation, Output, apply, apply_all, define, gradient
from jgraph.ops.gradient_rules import or_zeros
from jgraph.ops.lists.elements import ANY_SHAPE, item_dtype, shape_operand
from jgraph.program import DType, Shape, Value, dtypes, prims as p
from jgraph.program.primitives import lists

_TYPES = Attr("list(type)")


@define("OptionalNone", "-> optional: variant")
def _none() -> Value:
    return lists.list_new(ANY_SHAPE, 0)


@define("OptionalFromValue", "components: Toutput_types -> optional: variant", Toutput_types=_TYPES)
def _from_value(components: list[Value]) -> Value:
    if not components:
        raise InvalidArgumentError("It needs at least one component.")
    optional = _none()
    for component in components:
        optional = lists.list_push(optional, component)
    return optional


@gradient("OptionalFromValue")
def _from_value_gradient(op: Operation, grad: Output) -> list[Output]:
    types = [item_dtype(component) for component in op.inputs]
    return apply_all("OptionalGetValue", grad, output_types=types, output_shapes=[None] * len(types))


@define("OptionalHasValue", "optional: variant -> has_value: bool")
def _has_value(optional: Value) -> Value:
    return lists.list_length(optional) > 0


@define(
    "OptionalGetValue", "optional: variant -> components: output_types", output_types=_TYPES,
    output_shapes=Attr("list(shape)"),
)  # fmt: skip
def _get_value(optional: Value, *, output_types: Sequence[DType], output_shapes: Sequence[Shape]) -> list[Value]:
    count, length = len(output_types), lists.list_length(optional)
    if len(output_shapes) != count:
        raise InvalidArgumentError(f"It has {count} output types, but {len(output_shapes)} output shapes.")
    p.require(length > 0, "The optional has no value.")
    p.require(p.equal(length, count), f"The optional has {{}} components, not {count}.", length)
    return [
        lists.list_get(optional, k, shape_operand(shape), dtype=dtypes.plain(dtype))
        for k, (dtype, shape) in enumerate(zip(output_types, output_shapes, strict=True))
    ]


@gradient("OptionalGetValue")
def _get_value_gradient(op: Operation, *grads: Output | None) -> list[Output]:
    types = [item_dtype(component) for component in op.outputs]
    return [apply("OptionalFromValue", list(map(or_zeros, grads, op.outputs)), Toutput_types=types)]
