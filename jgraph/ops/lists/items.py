"""Ops that make a list, or read or change one item of it.

The gradient of a list is a list of the same length, whose unset items are zeros. It declares no item
shape, so each op that reads it says what shape it expects.
"""

from jgraph.graph import INDEX, Operation, Output, apply, apply_all, define, gradient
from jgraph.ops.gradient_rules import Lazy, or_zeros, shape_of
from jgraph.ops.lists.elements import ANY_SHAPE, item_dtype, length_of, unset_like
from jgraph.program import INDICES, DType, Value, dtypes, prims as p
from jgraph.program.primitives import lists


def _expected_shape(item: Output) -> Output | int:
    return ANY_SHAPE if item.dtype is dtypes.variant else shape_of(item)


@define(
    "EmptyTensorList", "element_shape: shape_type, max_num_elements: int32 -> handle: variant", element_dtype=DType,
    shape_type=INDICES,
)  # fmt: skip
def _empty(element_shape: Value, limit: Value) -> Value:
    return lists.list_new(element_shape, 0, limit)


define(
    "TensorListReserve", "element_shape: shape_type, num_elements: int32 -> handle: variant", element_dtype=DType,
    shape_type=INDICES,
)(lists.list_new)  # fmt: skip


@define("TensorListLength", "input_handle: variant -> length: int32")
def _length(items: Value) -> Value:
    return p.cast(lists.list_length(items), dtypes.int32)


@define("TensorListElementShape", "input_handle: variant -> element_shape: shape_type", shape_type=INDICES)
def _element_shape(items: Value, *, shape_type: DType) -> Value:
    return p.cast(lists.list_element_shape(items), shape_type)


define("TensorListPushBack", "input_handle: variant, tensor: element_dtype -> output_handle: variant")(lists.list_push)


@gradient("TensorListPushBack")
def _push_gradient(op: Operation, grad: Output) -> list[Output]:
    item = op.inputs[1]
    return apply_all("TensorListPopBack", grad, _expected_shape(item), element_dtype=item_dtype(item))


@define(
    "TensorListPopBack", "input_handle: variant, element_shape: int32 -> output_handle: variant, tensor: element_dtype"
)
def _pop(items: Value, element_shape: Value, *, element_dtype: DType) -> list[Value]:
    return lists.list_pop(items, element_shape, dtype=dtypes.plain(element_dtype))


@gradient("TensorListPopBack")
def _pop_gradient(op: Operation, for_rest: Output | None, for_item: Output | None) -> list[Output]:
    rest, item = op.outputs
    dtype = item_dtype(item)
    for_rest = unset_like(rest, dtype) if for_rest is None else for_rest
    return [apply("TensorListPushBack", for_rest, or_zeros(for_item, item))]


@define(
    "TensorListGetItem", "input_handle: variant, index: int32, element_shape: Tshape -> item: element_dtype",
    Tshape=INDEX,
)  # fmt: skip
def _get(items: Value, index: Value, element_shape: Value, *, element_dtype: DType) -> Value:
    return lists.list_get(items, index, element_shape, dtype=dtypes.plain(element_dtype))


@gradient("TensorListGetItem")
def _get_gradient(op: Operation, grad: Output) -> list[Output]:
    items, index, _ = op.inputs
    return [apply("TensorListSetItem", unset_like(items, item_dtype(op.output())), index, grad)]


@define(
    "TensorListSetItem", "input_handle: variant, index: int32, item: element_dtype -> output_handle: variant",
    resize_if_index_out_of_bounds=False,
)  # fmt: skip
def _set(items: Value, index: Value, item: Value, *, resize_if_index_out_of_bounds: bool) -> Value:
    return lists.list_set(items, index, item, grow=resize_if_index_out_of_bounds)


@gradient("TensorListSetItem")
def _set_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    items, index, item = op.inputs
    dtype = item_dtype(item)

    def for_list() -> Output:
        cleared = apply("TensorListSetItem", grad, index, apply("ZerosLike", item))
        may_grow = op.get_attr("resize_if_index_out_of_bounds")
        return apply("TensorListResize", cleared, length_of(items)) if may_grow else cleared

    return [for_list, None, lambda: apply("TensorListGetItem", grad, index, _expected_shape(item), element_dtype=dtype)]


define("TensorListResize", "input_handle: variant, size: int32 -> output_handle: variant")(lists.list_resize)
gradient("TensorListResize")(lambda op, grad: [apply("TensorListResize", grad, length_of(op.inputs[0]))])
