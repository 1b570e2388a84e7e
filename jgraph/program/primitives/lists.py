"""Primitives on lists of values. An element shape is a vector with -1 for any size, or the scalar -1."""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array, DType
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import require, require_rank
from jgraph.program.shapes import Shape, show
from jgraph.program.tensor_list import TensorList
from jgraph.program.values import NOTHING, Value, ValueType, constant, join, join_elements


def _list_of(element: ValueType | None) -> ValueType:
    return ValueType(dtypes.variant, (), element)


def _element(items: Value) -> ValueType | None:
    require(items.dtype is dtypes.variant, f"Expected a list, but got {items.type}.")
    return items.type.element


def _described(element_shape: Value) -> Shape:
    sizes = element_shape.ints() if element_shape.rank == 1 else None
    return None if sizes is None else tuple(None if size is None or size < 0 else size for size in sizes)


def _with_holes(element: ValueType | None) -> ValueType | None:
    """An item that was never set takes its shape from whoever reads it."""
    return None if element is None or element is NOTHING else element._replace(shape=None, element=None)


def _new_type(element_shape: Value, length: Value) -> ValueType:
    count = length.scalar()
    require(count is None or count >= 0, f"A list cannot have {count} items.")
    return _list_of(NOTHING if count == 0 else None)


@primitive(_new_type)
def list_new(element_shape: Array, length: Array) -> TensorList:
    return TensorList(length.item(), _described(constant(element_shape)))


@primitive(lambda items: ValueType(dtypes.int64, ()), self_checking=True)
def list_length(items: TensorList) -> Array:
    return np.array(items.length, np.int64)


@primitive(lambda items: ValueType(dtypes.int64, None), self_checking=True)
def list_element_shape(items: TensorList) -> Array:
    shape = items.element_shape
    return np.array(-1 if shape is None else [-1 if size is None else size for size in shape], np.int64)


def _item_type(items: Value, element_shape: Value, dtype: DType) -> ValueType:
    element = _element(items)
    if element is None or element is NOTHING:
        element = ValueType(dtype, () if dtype in (dtypes.variant, dtypes.resource) else None)
    # The handle of an old tensor array or table is declared a string.
    require(element.dtype in (dtype, dtypes.resource), f"The list holds {element.dtype}, not {dtype}.")
    return element._replace(shape=shapes.merge(element.shape, _described(element_shape), "A list's item shapes"))


def _check_index(items: TensorList, index: int) -> None:
    if not 0 <= index < items.length:
        raise InvalidArgumentError(f"Index {index} is out of range for a list of {items.length} items.")


def _hole_shape(items: TensorList, wanted: Shape) -> tuple[int, ...]:
    shape = shapes.merge(items.element_shape, wanted, "A list's item shapes")
    if shapes.known(shape) is None:
        for item in items.stored().values():
            shape = shapes.merge(shape, item.shape, "A list's item shapes")
    known = shapes.known(shape)
    if known is None:
        raise InvalidArgumentError(f"The list has no item here, and its item shape {show(shape)} is not fully known.")
    return known


def _item(items: TensorList, index: int, wanted: Shape, dtype: DType) -> Any:
    _check_index(items, index)
    item = items.get(index)
    if item is None:
        require(dtype in dtypes.STORED, f"Item {index} of the list was never set.")
        return dtypes.zeros(_hole_shape(items, wanted), dtype)
    if isinstance(item, np.ndarray) and not (dtypes.dtype_of(item) is dtype and shapes.compatible(item.shape, wanted)):
        raise InvalidArgumentError(f"Item {index} of the list is {constant(item).type}, not {dtype}{show(wanted)}.")
    return item


@primitive(lambda items, index, shape, dtype: _item_type(items, shape, dtype), self_checking=True)
def list_get(items: TensorList, index: Array, element_shape: Array, *, dtype: DType) -> Any:
    return _item(items, index.item(), _described(constant(element_shape)), dtype)


def _checked(items: TensorList, item: Any) -> Any:
    if isinstance(item, np.ndarray) and not shapes.compatible(items.element_shape, item.shape):
        raise InvalidArgumentError(f"A list of {show(items.element_shape)} cannot hold shape {show(item.shape)}.")
    return item


def _set_type(items: Value, index: Value, item: Value, *, grow: bool) -> ValueType:
    element = join_elements(_element(items), item.type)
    return _list_of(_with_holes(element) if grow else element)


@primitive(_set_type, self_checking=True)
def list_set(items: TensorList, index: Array, item: Any, *, grow: bool) -> TensorList:
    if not grow or index < 0:
        _check_index(items, index.item())
    return items.with_item(index.item(), _checked(items, item))


@primitive(lambda items, item: _list_of(join_elements(_element(items), item.type)), self_checking=True)
def list_push(items: TensorList, item: Any) -> TensorList:
    return items.with_item(items.length, _checked(items, item))


@primitive(lambda items, shape, dtype: [items.type, _item_type(items, shape, dtype)], self_checking=True)
def list_pop(items: TensorList, element_shape: Array, *, dtype: DType) -> list[Any]:
    require(items.length > 0, "Cannot take the last item of an empty list.")
    item = _item(items, items.length - 1, _described(constant(element_shape)), dtype)
    return [items.resized(items.length - 1), item]


@primitive(lambda items, length: _list_of(_with_holes(_element(items))), self_checking=True)
def list_resize(items: TensorList, length: Array) -> TensorList:
    require(length >= 0, f"A list cannot have {length} items.")
    return items.resized(length.item())


def _gather_type(items: Value, indices: Value, element_shape: Value, *, dtype: DType) -> ValueType:
    require_rank(indices, "the indices", 1, 1)
    # With no indices the items say nothing, so only the given shape is certain.
    shape = _described(element_shape)
    return ValueType(dtype, None if shape is None else (indices.shape[0] if indices.shape else None, *shape))


@primitive(_gather_type, self_checking=True)
def list_gather(items: TensorList, indices: Array, element_shape: Array, *, dtype: DType) -> Array:
    """The chosen items, stacked."""
    wanted = _described(constant(element_shape))
    if indices.size == 0:
        return dtypes.zeros((0, *_hole_shape(items, wanted)), dtype)
    return np.stack([_item(items, index, wanted, dtype) for index in indices.tolist()])


def _row_type(x: Value) -> ValueType:
    require_rank(x, "the tensor to take items from", 1)
    return ValueType(x.dtype, None if x.shape is None else x.shape[1:])


@primitive(lambda x, element_shape: _list_of(_row_type(x)))
def list_unstack(x: Array, element_shape: Array) -> TensorList:
    """The list of the rows of `x`."""
    items = TensorList(0, _described(constant(element_shape)))
    for index in range(len(x)):
        items = items.with_item(index, _checked(items, x[index, ...]))
    return items


def _concat_type(items: Value, element_shape: Value, *, dtype: DType) -> list[ValueType]:
    shape = _described(element_shape)
    return [ValueType(dtype, (None, *shape[1:]) if shape else None), ValueType(dtypes.int64, (None,))]


@primitive(_concat_type, self_checking=True)
def list_concat(items: TensorList, element_shape: Array, *, dtype: DType) -> list[Array]:
    """The items joined along their first axis, and the length of each."""
    wanted = _described(constant(element_shape))
    parts = [_item(items, index, wanted, dtype) for index in range(items.length)]
    if not parts:
        rest = shapes.known((shapes.merge(items.element_shape, wanted) or (None, None))[1:])
        require(rest is not None, "The list is empty, and the shape of its items is not fully known.")
        return [dtypes.zeros((0, *(rest or ())), dtype), np.zeros(0, np.int64)]
    return [np.concatenate(parts), np.array([len(part) for part in parts], np.int64)]


@primitive(lambda items: items.type, self_checking=True)
def list_zeros(items: TensorList) -> TensorList:
    """A list of zeros shaped like each item, made in constant time."""
    return items.zeros()


@primitive(lambda a, b: join(a.type, b.type), self_checking=True)
def list_add(a: TensorList, b: TensorList) -> TensorList:
    require(a.length == b.length, f"Cannot add lists of {a.length} and {b.length} items.")
    return a.plus(b)
