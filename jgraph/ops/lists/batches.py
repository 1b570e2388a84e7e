"""Ops that move many items between a list and a tensor."""

from jgraph.graph import Operation, Output, ShapeAttr, apply, apply_all, define, gradient
from jgraph.ops import variant_vectors
from jgraph.ops.gradient_rules import Lazy
from jgraph.ops.lists.elements import (
    ANY_SHAPE,
    for_each_piece,
    for_each_row,
    gathered,
    length_of,
    row_shape_of,
    shape_operand,
    tensor_dtype,
    unset_like,
)
from jgraph.program import INDICES, DType, Shape, Value, dtypes, prims as p, tracing
from jgraph.program.primitives import lists
from jgraph.program.primitives.checks import require


@define(
    "TensorListFromTensor", "tensor: element_dtype, element_shape: shape_type -> output_handle: variant",
    shape_type=INDICES,
)  # fmt: skip
def _unstack(x: Value, element_shape: Value) -> Value:
    if x.dtype is not dtypes.variant:
        return lists.list_unstack(x, element_shape)
    require(x.rank or not tracing.compiling(), "The tensor must have rows, but is a scalar.")
    return variant_vectors.as_list(x, element_shape)


@gradient("TensorListFromTensor")
def _unstack_gradient(op: Operation, grad: Output) -> list[Output]:
    x = op.inputs[0]
    element_shape = ANY_SHAPE if x.dtype is dtypes.variant else row_shape_of(x)
    return [apply("TensorListStack", grad, element_shape, element_dtype=x.dtype)]


@define("TensorListStack", "input_handle: variant, element_shape: int32 -> tensor: element_dtype", num_elements=-1)
def _stack(items: Value, element_shape: Value, *, element_dtype: DType, num_elements: int) -> Value:
    length = lists.list_length(items)
    if num_elements != -1:
        p.require(p.equal(length, num_elements), f"The list must have {num_elements} items, but has {{}}.", length)
        length = p.long(num_elements)
    return gathered(items, p.iota(length), element_shape, element_dtype)


gradient("TensorListStack")(lambda op, grad: [apply("TensorListFromTensor", grad, ANY_SHAPE)])


@define("TensorListGather", "input_handle: variant, indices: int32, element_shape: int32 -> values: element_dtype")
def _gather(items: Value, indices: Value, element_shape: Value, *, element_dtype: DType) -> Value:
    return gathered(items, indices, element_shape, element_dtype)


@gradient("TensorListGather")
def _gather_gradient(op: Operation, grad: Output) -> list[Output]:
    items, indices, _ = op.inputs
    distinct, places = apply_all("Unique", indices)
    sums = apply("UnsortedSegmentSum", grad, places, apply("Size", distinct))
    return [apply("TensorListScatterIntoExistingList", unset_like(items, grad.dtype), sums, distinct)]


def _with_rows(items: Value, x: Value, indices: Value, *, grow: bool) -> Value:
    return for_each_row(x, indices, lambda k, row, held: [lists.list_set(held, k, row, grow=grow)], [items])[0]


@define(
    "TensorListScatterIntoExistingList",
    "input_handle: variant, tensor: element_dtype, indices: int32 -> output_handle: variant",
)
def _scatter_into(items: Value, x: Value, indices: Value) -> Value:
    return _with_rows(items, x, indices, grow=True)


_SCATTER = "tensor: element_dtype, indices: int32, element_shape: shape_type{} -> output_handle: variant"


@define("TensorListScatter", _SCATTER.format(""), shape_type=INDICES)
def _scatter(x: Value, indices: Value, element_shape: Value) -> Value:
    return _with_rows(lists.list_new(element_shape, 0), x, indices, grow=True)


@define("TensorListScatterV2", _SCATTER.format(", num_elements: int32"), shape_type=INDICES)
def _scatter_with_length(x: Value, indices: Value, element_shape: Value, length: Value) -> Value:
    p.require(length >= -1, "A list cannot have {} items.", length)
    p.require((length < 0) | (indices < length), "The indices {} do not fit a list of {} items.", indices, length)
    return _with_rows(lists.list_new(element_shape, p.maximum(length, 0)), x, indices, grow=True)


def _rows_gradient(x: Output, indices: Output, grad: Output) -> Output:
    """Of the rows that go to one index, only the last stays in the list."""
    rows = apply("TensorListGather", grad, indices, row_shape_of(x), element_dtype=x.dtype)
    positions = apply("Range", 0, apply("Size", indices), 1)
    last_at = apply("TensorListScatter", positions, indices, ANY_SHAPE)
    stays = apply("Equal", apply("TensorListGather", last_at, indices, [], element_dtype=dtypes.int32), positions)
    return apply("Select", stays, rows, apply("ZerosLike", rows))


gradient("TensorListScatter TensorListScatterV2")(lambda op, grad: [_rows_gradient(op.inputs[0], op.inputs[1], grad)])


@gradient("TensorListScatterIntoExistingList")
def _scatter_into_gradient(op: Operation, grad: Output) -> list[Lazy]:
    items, x, indices = op.inputs

    def for_list() -> Output:
        cleared = apply("TensorListScatterIntoExistingList", grad, apply("ZerosLike", x), indices)
        return apply("TensorListResize", cleared, length_of(items))

    return [for_list, lambda: _rows_gradient(x, indices, grad)]


@define(
    "TensorListConcatV2",
    "input_handle: variant, element_shape: shape_type, leading_dims: int64 -> tensor: element_dtype, lengths: int64",
    shape_type=INDICES,
)
def _concat(items: Value, element_shape: Value, lengths: Value, *, element_dtype: DType) -> list[Value]:
    return lists.list_concat(items, element_shape, lengths, dtype=tensor_dtype(element_dtype))


@define(
    "TensorListConcat", "input_handle: variant -> tensor: element_dtype, lengths: int64", element_shape=ShapeAttr(None)
)
def _first_concat(items: Value, *, element_dtype: DType, element_shape: Shape) -> list[Value]:
    return _concat(items, p.long(shape_operand(element_shape)), p.vector(), element_dtype=element_dtype)


@gradient("TensorListConcat TensorListConcatV2")
def _concat_gradient(op: Operation, grad: Output, for_lengths: None) -> list[Output]:
    return [apply("TensorListSplit", grad, ANY_SHAPE, op.output(1))]


@define(
    "TensorListSplit", "tensor: element_dtype, element_shape: shape_type, lengths: int64 -> output_handle: variant",
    shape_type=INDICES,
)  # fmt: skip
def _split(x: Value, element_shape: Value, lengths: Value) -> Value:
    empty = lists.list_new(element_shape, 0)
    return for_each_piece(x, lengths, lambda _, piece, items: [lists.list_push(items, piece)], [empty])[0]


@gradient("TensorListSplit")
def _split_gradient(op: Operation, grad: Output) -> list[Output]:
    x, _, lengths = op.inputs
    element_shape = apply("ConcatV2", [[-1], row_shape_of(x)], 0)
    return [apply("TensorListConcatV2", grad, element_shape, lengths, element_dtype=x.dtype)]
