"""Primitives on lists of values. An element shape is a vector with -1 for any size, or the scalar -1."""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import budget, dtypes, shapes
from jgraph.program.dtypes import Array, DType
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import require, require_rank
from jgraph.program.shapes import Shape, show
from jgraph.program.tensor_list import TensorList
from jgraph.program.values import NOTHING, Value, ValueType, constant, join, join_elements

_ITEM_SHAPES = "A list's item shapes"
_SELF_CHECKING: dict[str, Any] = {"self_checking": True, "traits": Trait.BOOKKEEPING}


def _list_of(element: ValueType | None) -> ValueType:
    return ValueType(dtypes.variant, (), element)


def _element(items: Value) -> ValueType | None:
    require(items.dtype is dtypes.variant, f"Expected a list, but got {items.type}.")
    return items.type.element


def _described(element_shape: Value) -> Shape:
    sizes = element_shape.ints() if element_shape.rank == 1 else None
    return None if sizes is None else tuple(None if size is None or size < 0 else size for size in sizes)


def _pattern(element_shape: Array) -> Shape:
    sizes = element_shape.tolist() if element_shape.ndim < 2 else []
    if sizes == -1:
        return None
    if element_shape.ndim != 1 or min(sizes, default=0) < -1:
        raise InvalidArgumentError("An item shape must be a vector of sizes, with -1 for any, or the scalar -1.")
    return tuple([None if size < 0 else size for size in sizes])


def _with_holes(element: ValueType | None) -> ValueType | None:
    """An item that was never set takes its shape from whoever reads it."""
    return None if element is None or element is NOTHING else element._replace(shape=None, element=None)


def _new_type(element_shape: Value, length: Value, limit: Value | None = None) -> ValueType:
    count = length.scalar()
    require(count is None or count >= 0, f"A list cannot have {count} items.")
    return _list_of(NOTHING if count == 0 else None)


@primitive(_new_type, traits=Trait.BOOKKEEPING)
def list_new(element_shape: Array, length: Array, limit: Array | None = None) -> TensorList:
    """A list of items that are not set. Pushing cannot take it past `limit`, unless that is negative."""
    return TensorList(length.item(), _pattern(element_shape), -1 if limit is None else limit.item())


@primitive(lambda items: ValueType(dtypes.int64, ()), **_SELF_CHECKING)
def list_length(items: TensorList) -> Array:
    return np.array(items.length, np.int64)


@primitive(lambda items: ValueType(dtypes.int64, None), **_SELF_CHECKING)
def list_element_shape(items: TensorList) -> Array:
    shape = items.element_shape
    return np.array(-1 if shape is None else [-1 if size is None else size for size in shape], np.int64)


def _item_type(items: Value, element_shape: Value, dtype: DType) -> ValueType:
    element = _element(items)
    if element is None or element is NOTHING:
        element = ValueType(dtype, () if dtype in (dtypes.variant, dtypes.resource) else None)
    # The handle of an old tensor array or table is declared a string.
    require(element.dtype in (dtype, dtypes.resource), f"The list holds {element.dtype}, not {dtype}.")
    if element.dtype not in dtypes.STORED:
        return element
    return element._replace(shape=shapes.merge(element.shape, _described(element_shape), _ITEM_SHAPES))


def _check_index(items: TensorList, index: int) -> None:
    if not 0 <= index < items.length:
        raise InvalidArgumentError(f"Index {index} is out of range for a list of {items.length} items.")


def _hole_shape(items: TensorList, wanted: Shape) -> tuple[int, ...]:
    shape = shapes.merge(items.element_shape, wanted, _ITEM_SHAPES)
    if shapes.known(shape) is None:
        for item in items.stored().values():
            shape = shapes.merge(shape, _tensor(item).shape, _ITEM_SHAPES)
    known = shapes.known(shape)
    if known is None:
        raise InvalidArgumentError(
            f"The list has no item here, and its item shape {show(shape)} is not fully known. Declare that shape."
        )
    return known


def _tensor(item: Any) -> Array:
    if not isinstance(item, np.ndarray):
        raise InvalidArgumentError("An item of the list is not a tensor.")
    return item


def _item_if_set(items: TensorList, index: int, wanted: Shape, dtype: DType) -> Any:
    _check_index(items, index)
    item = items.get(index)
    if isinstance(item, np.ndarray):
        if not (dtypes.dtype_of(item) is dtype and shapes.compatible(item.shape, wanted)):
            raise InvalidArgumentError(f"Item {index} of the list is {constant(item).type}, not {dtype}{show(wanted)}.")
    elif item is not None:
        fitting = (dtypes.variant,) if isinstance(item, TensorList) else (dtypes.resource, dtypes.string)
        require(dtype in fitting, f"Item {index} of the list is not {dtype}.")
    return item


def _hole(items: TensorList, wanted: Shape, dtype: DType) -> Array:
    require(dtype in dtypes.STORED, "The item of the list was never set.")
    shape = _hole_shape(items, wanted)
    budget.admit(shape, dtype.dtype)
    return dtypes.zeros(shape, dtype)


def _item(items: TensorList, index: int, wanted: Shape, dtype: DType) -> Any:
    item = _item_if_set(items, index, wanted, dtype)
    return _hole(items, wanted, dtype) if item is None else item


@primitive(lambda items, index, shape, dtype: _item_type(items, shape, dtype), **_SELF_CHECKING)
def list_get(items: TensorList, index: Array, element_shape: Array, *, dtype: DType) -> Any:
    return _item(items, index.item(), _pattern(element_shape), dtype)


def _check_fit(items: TensorList, shape: Shape) -> None:
    if not shapes.compatible(items.element_shape, shape):
        raise InvalidArgumentError(f"A list of {show(items.element_shape)} cannot hold shape {show(shape)}.")


def _checked(items: TensorList, item: Any) -> Any:
    if isinstance(item, np.ndarray):
        _check_fit(items, item.shape)
    return item


def _set_type(items: Value, index: Value, item: Value, *, grow: bool) -> ValueType:
    element = join_elements(_element(items), item.type)
    return _list_of(_with_holes(element) if grow else element)


@primitive(_set_type, **_SELF_CHECKING)
def list_set(items: TensorList, index: Array, item: Any, *, grow: bool) -> TensorList:
    if not grow or index < 0:
        _check_index(items, index.item())
    return items.with_item(index.item(), _checked(items, item))


@primitive(lambda items, item: _list_of(join_elements(_element(items), item.type)), **_SELF_CHECKING)
def list_push(items: TensorList, item: Any) -> TensorList:
    if 0 <= items.limit <= items.length:
        raise InvalidArgumentError(f"The list is full: it was made to hold at most {items.limit} items.")
    return items.with_item(items.length, _checked(items, item))


@primitive(lambda items, shape, dtype: [items.type, _item_type(items, shape, dtype)], **_SELF_CHECKING)
def list_pop(items: TensorList, element_shape: Array, *, dtype: DType) -> list[Any]:
    require(items.length > 0, "Cannot take the last item of an empty list.")
    item = _item(items, items.length - 1, _pattern(element_shape), dtype)
    return [items.resized(items.length - 1), item]


@primitive(lambda items, length: _list_of(_with_holes(_element(items))), **_SELF_CHECKING)
def list_resize(items: TensorList, length: Array) -> TensorList:
    require(length >= 0, f"A list cannot have {length} items.")
    return items.resized(length.item())


def _gather_type(items: Value, indices: Value, element_shape: Value, *, dtype: DType) -> ValueType:
    require_rank(indices, "the indices", 1, 1)
    # With no indices the items say nothing, so only the given shape is certain.
    shape = _described(element_shape)
    return ValueType(dtype, None if shape is None else (indices.shape[0] if indices.shape else None, *shape))


@primitive(_gather_type, **_SELF_CHECKING)
def list_gather(items: TensorList, indices: Array, element_shape: Array, *, dtype: DType) -> Array:
    """The chosen items, stacked."""
    wanted = _pattern(element_shape)
    _check_vector(indices, "the indices")
    rows = [_item_if_set(items, index, wanted, dtype) for index in indices.tolist()]
    present = [_tensor(row) for row in rows if row is not None]
    if present:
        budget.admit((len(rows), *present[0].shape), dtype.dtype)
    if present and len(present) == len(rows):
        return np.stack(present)
    hole = _hole(items, present[0].shape if present else wanted, dtype)
    budget.admit((len(rows), *hole.shape), dtype.dtype)
    return np.stack([hole if row is None else row for row in rows]) if rows else hole[None][:0]


def _check_vector(x: Array, what: str) -> None:
    require_rank(constant(x), what, 1, 1)


def _row_type(x: Value) -> ValueType:
    require_rank(x, "the tensor to take items from", 1)
    return ValueType(x.dtype, None if x.shape is None else x.shape[1:])


@primitive(lambda x, element_shape: _list_of(_row_type(x)), traits=Trait.BOOKKEEPING)
def list_unstack(x: Array, element_shape: Array) -> TensorList:
    """The list of the rows of `x`."""
    items = TensorList(0, _pattern(element_shape))
    _check_fit(items, x.shape[1:])
    budget.admit_bytes(len(x) * budget.ITEM_BYTES)
    for index in range(len(x)):
        items = items.with_item(index, x[index, ...])
    return items


def _concat_type(items: Value, element_shape: Value, lengths: Value, *, dtype: DType) -> list[ValueType]:
    shape = _described(element_shape)
    return [ValueType(dtype, (None, *shape[1:]) if shape else None), ValueType(dtypes.int64, (None,))]


@primitive(_concat_type, **_SELF_CHECKING)
def list_concat(items: TensorList, element_shape: Array, lengths: Array, *, dtype: DType) -> list[Array]:
    """The items joined along their first axis, and the length of each. `lengths` may tell those of unset items."""
    given = _pattern(element_shape)
    _check_vector(lengths, "the lengths")
    wanted = shapes.merge(_any_length(given), _any_length(items.element_shape), _ITEM_SHAPES)
    budget.admit_bytes(items.length * budget.ITEM_BYTES)
    parts = [_item_if_set(items, index, wanted, dtype) for index in range(items.length)]
    for part in parts:
        if part is not None:
            wanted = shapes.merge(wanted, _any_length(_tensor(part).shape), _ITEM_SHAPES)
    rest = shapes.known(wanted and wanted[1:])
    if rest is None:
        raise InvalidArgumentError("The list has no item set, and its item shape is not fully known.")
    rows = 0
    for index, part in enumerate(parts):
        if part is None:
            length = int(lengths[index]) if index < len(lengths) else given[0] if given else None
            require(length is None or length >= 0, f"An item cannot have the length {length}.")
            parts[index] = _hole(items, (length, *rest), dtype)
        rows += len(parts[index])
        budget.admit((rows, *rest), dtype.dtype)
    joined = np.concatenate(parts) if parts else dtypes.zeros((0, *rest), dtype)
    return [joined, np.array([len(part) for part in parts], np.int64)]


def _any_length(shape: Shape) -> Shape:
    require(shape != (), "Scalars cannot be concatenated. Stack them.")
    return shape and (None, *shape[1:])


@primitive(lambda items: items.type, **_SELF_CHECKING)
def list_zeros(items: TensorList) -> TensorList:
    """A list of zeros shaped like each item, made in constant time."""
    return items.zeros()


@primitive(lambda a, b: join(a.type, b.type), **_SELF_CHECKING)
def list_add(a: TensorList, b: TensorList) -> TensorList:
    """Sums item by item. The result's item shape is what the two lists say of it together."""
    require(a.length == b.length, f"Cannot add lists of {a.length} and {b.length} items.")
    return a.plus(b, shapes.merge(a.element_shape, b.element_shape, _ITEM_SHAPES), _item_sum)


def _item_sum(a: Any, b: Any) -> Any:
    if isinstance(a, TensorList) and isinstance(b, TensorList):
        return list_add.compute(a, b)
    x, y = _tensor(a), _tensor(b)
    if x.dtype != y.dtype or x.shape != y.shape or dtypes.dtype_of(x) not in dtypes.NUMBERS:
        raise InvalidArgumentError(f"Cannot add the list items {constant(x).type} and {constant(y).type}.")
    total = np.asarray(x + y)
    budget.note([total])
    return total
