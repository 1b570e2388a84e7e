"""Primitives that pick elements by position, or put them there."""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import budget, shapes
from jgraph.program.dtypes import INTEGERS, NUMBERS, REALS, STORED, Array, bool_, int64
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank, widened
from jgraph.program.primitives.combining import combined
from jgraph.program.shapes import show
from jgraph.program.values import Value, ValueType, constant

_UNKNOWN_INDEX, _UNKNOWN_RANGE = object(), object()


def subscript_of(begin: list[Any], end: list[Any], strides: list[Any], masks: tuple[int, ...]) -> list[Any]:
    """The Python subscript that a StridedSlice's operands and masks spell."""
    open_begin, open_end, ellipsis, new_axis, shrink = masks
    require(len(begin) == len(end) == len(strides), "A slice's begin, end and strides must have the same length.")
    require(ellipsis & (ellipsis - 1) == 0, "A slice can have only one ellipsis.")
    items: list[Any] = []
    for k, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        if ellipsis >> k & 1:
            items.append(...)
        elif new_axis >> k & 1:
            items.append(None)
        elif step == 0:
            raise InvalidArgumentError("A slice's stride cannot be zero.")
        elif shrink >> k & 1:
            require(step is None or step > 0, "A single index cannot have a negative stride.")
            items.append(_UNKNOWN_INDEX if start is None else start)
        else:
            open_start, open_stop = open_begin >> k & 1, open_end >> k & 1
            unknown = step is None or (start is None and not open_start) or (stop is None and not open_stop)
            cut = slice(None if open_start else start, None if open_stop else stop, step)
            items.append(_UNKNOWN_RANGE if unknown else cut)
    return items if ... in items else [*items, ...]


def _slice_type(x: Value, begin: Value, end: Value, strides: Value, *, masks: tuple[int, ...]) -> ValueType:
    require(len(masks) == 5, "A slice has five masks.")
    for bound in (begin, end, strides):
        require_rank(bound, "a slice's begin, end and strides", 1, 1)
    starts, stops, steps = begin.ints(), end.ints(), strides.ints()
    if x.shape is None or starts is None or stops is None or steps is None:
        return ValueType(x.dtype, None)
    items = subscript_of(starts, stops, steps, masks)
    spare = len(x.shape) - sum(item is not None and item is not ... for item in items)
    require(spare >= 0, f"There are too many indices for shape {show(x.shape)}.")
    sizes = iter(x.shape)
    dims: list[int | None] = []
    for item in items:
        if item is ...:
            dims += [next(sizes) for _ in range(spare)]
        elif item is None:
            dims.append(1)
        elif isinstance(item, slice):
            size = next(sizes)
            dims.append(None if size is None else len(range(size)[item]))
        else:
            size = next(sizes)
            if item is _UNKNOWN_RANGE:
                dims.append(None)
            elif item is not _UNKNOWN_INDEX and size is not None and not -size <= item < size:
                raise InvalidArgumentError(f"Index {item} is out of range for an axis of size {size}.")
    return ValueType(x.dtype, tuple(dims))


@primitive(_slice_type, moves=slice(1), traits=Trait.CANNOT_FAIL)
def strided_slice(x: Array, begin: Array, end: Array, strides: Array, *, masks: tuple[int, ...]) -> Any:
    """TensorFlow's StridedSlice. The masks are those of begin, end, ellipsis, new axis and shrink."""
    return x[tuple(subscript_of(begin.tolist(), end.tolist(), strides.tolist(), masks))]


def _update_type(x: Value, begin: Value, end: Value, strides: Value, part: Value, **attrs: Any) -> ValueType:
    shapes.merge(_slice_type(x, begin, end, strides, **attrs).shape, part.shape, "The shapes of a slice and its value")
    return ValueType(common_dtype(x, part), x.shape)


@primitive(_update_type)
def strided_update(x: Array, begin: Array, end: Array, strides: Array, part: Array, *, masks: tuple[int, ...]) -> Array:
    """`x` with that slice replaced by `part`."""
    result = x.copy()
    result[tuple(subscript_of(begin.tolist(), end.tolist(), strides.tolist(), masks))] = part
    return result


def _gather_type(x: Value, indices: Value, axis: Value, *, batch_dims: int) -> ValueType:
    common_dtype(indices, among=INTEGERS)
    position = axis.scalar()
    if x.shape is None or indices.shape is None:
        return ValueType(x.dtype, None)
    batch = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
    require(0 <= batch <= len(indices.shape), f"batch_dims is {batch_dims}, with indices of {show(indices.shape)}.")
    if position is None:
        return ValueType(x.dtype, (None,) * (len(x.shape) + len(indices.shape) - 1 - batch))
    position = shapes.axis(position, len(x.shape))
    require(batch <= position, f"batch_dims ({batch}) cannot exceed the axis ({position}).")
    shared = shapes.merge(x.shape[:batch], indices.shape[:batch], "The batch sizes of a tensor and its indices") or ()
    return ValueType(x.dtype, (*shared, *x.shape[batch:position], *indices.shape[batch:], *x.shape[position + 1 :]))


def _require_in_range(indices: Array, size: int) -> None:
    outside = (indices < 0) | (indices >= size)
    if outside.any():
        raise InvalidArgumentError(f"Index {indices[outside].flat[0]} is out of range for an axis of size {size}.")


@primitive(_gather_type, moves=slice(1))
def gather(x: Array, indices: Array, axis: Array, *, batch_dims: int) -> Any:
    """TensorFlow's GatherV2. A negative index is out of range."""
    position = axis.item() % x.ndim
    _require_in_range(indices, x.shape[position])
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    if batch == 0:
        return np.take(x, indices.astype(np.intp), position)
    result_type = _gather_type(constant(x), constant(indices), constant(axis), batch_dims=batch)
    batches, between = int(np.prod(x.shape[:batch])), int(np.prod(x.shape[batch:position]))
    source = x.reshape(batches, between, x.shape[position], int(np.prod(x.shape[position + 1 :])))
    picks = indices.reshape(batches, 1, int(np.prod(indices.shape[batch:])), 1).astype(np.intp)
    return np.take_along_axis(source, picks, 2).reshape(shapes.known(result_type.shape) or ())


_COMBINED_TYPES = {"replace": STORED, "add": NUMBERS, "multiply": NUMBERS, "maximum": REALS, "minimum": REALS}


def _scatter_type(x: Value, indices: Value, updates: Value, *, combine: str) -> ValueType:
    common_dtype(indices, among=INTEGERS)
    require(combine in _COMBINED_TYPES, f"There is no way {combine!r} to combine updates.")
    require_rank(x, "the tensor to update", 1)
    if x.shape is not None and indices.shape is not None:
        shapes.merge(updates.shape, (*indices.shape, *x.shape[1:]), "The shapes of the updates and the rows they go to")
    return ValueType(common_dtype(x, updates, among=_COMBINED_TYPES[combine]), x.shape)


@primitive(_scatter_type)
def scatter(x: Array, indices: Array, updates: Array, *, combine: str) -> Array:
    """`x` with each update combined into the row that its index names, in order."""
    _require_in_range(indices, len(x))
    rows, values = indices.reshape(-1).astype(np.intp), widened(updates).reshape(indices.size, *x.shape[1:])

    def updated(ufunc: np.ufunc | None, start: Array, changes: Array) -> Array:
        copy = start.copy()
        if ufunc is None:
            copy[rows] = changes
        else:
            ufunc.at(copy, rows, changes)
        return copy

    wide = widened(x)
    result = updated(None, wide, values) if combine == "replace" else combined(combine, updated, wide, values)
    return result.astype(x.dtype, copy=False)


def _nonzero_type(x: Value) -> ValueType:
    common_dtype(x, among=[bool_])
    return ValueType(int64, (None, x.rank))


@primitive(_nonzero_type)
def nonzero(x: Array) -> Array:
    """The coordinates of the true elements, one row each."""
    budget.admit((int(np.count_nonzero(x)), x.ndim), int64.dtype)
    return np.argwhere(x).astype(np.int64)
