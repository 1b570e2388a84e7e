"""Primitives that combine or order the elements along axes."""

from collections.abc import Collection
from typing import Any

import numpy as np

from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import FLOATS, NUMBERS, REALS, Array, DType, bool_, int64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank, widened
from jgraph.program.primitives.combining import COMBINERS, combined
from jgraph.program.values import Value, ValueType

_ORDERED = (*REALS, bool_)


def _combined_dtype(x: Value, combine: str, ordered: Collection[DType]) -> DType:
    require(combine in COMBINERS, f"There is no way {combine!r} to combine elements.")
    return common_dtype(x, among=NUMBERS if combine in ("add", "multiply") else ordered)


def _reduce_type(x: Value, axes: Value, *, combine: str, keep: bool) -> ValueType:
    dtype = _combined_dtype(x, combine, _ORDERED)
    require_rank(axes, "the axes to reduce", 0, 1)
    if x.shape is None:
        return ValueType(dtype, None)
    if axes.constant is None:
        return ValueType(dtype, (None,) * len(x.shape) if keep else None)
    reduced = {shapes.axis(k, len(x.shape)) for k in axes.constant.reshape(-1).tolist()}
    require(len(reduced) == axes.constant.size, f"The axes {axes.constant.tolist()} name an axis twice.")
    dims = (1 if k in reduced else size for k, size in enumerate(x.shape) if keep or k not in reduced)
    return ValueType(dtype, tuple(dims))


def _neutral(combine: str, dtype: np.dtype[Any]) -> Any:
    if combine in ("add", "multiply"):
        return int(combine == "multiply")
    low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
    if dtype.kind == "b":
        low, high = False, True
    return low if combine == "maximum" else high


@primitive(_reduce_type, simplify=lambda x, axes, **_: x if axes.shape == (0,) else None)
def reduce(x: Array, axes: Array, *, combine: str, keep: bool) -> Array:
    """Floats accumulate in double precision. Of booleans, the maximum is "any" and the minimum "all"."""
    if axes.size == 0:
        return x
    dtype = dtypes.dtype_of(x)
    wide = np.dtype(np.complex128 if dtype.is_complex else np.float64 if dtype.is_floating else x.dtype)
    along = tuple(axes.reshape(-1).tolist())
    options: dict[str, Any] = {"keepdims": bool(keep), "initial": _neutral(combine, wide)}
    return combined(combine, lambda ufunc, y: ufunc.reduce(y, along, wide, **options), widened(x)).astype(x.dtype)


def _accumulate_type(x: Value, axis: Value, *, combine: str) -> ValueType:
    position = axis.scalar()
    if x.rank is not None and position is not None:
        shapes.axis(position, x.rank)
    return ValueType(_combined_dtype(x, combine, REALS), x.shape)


@primitive(_accumulate_type)
def accumulate(x: Array, axis: Array, *, combine: str) -> Array:
    """The running result along an axis, each element included."""
    return combined(combine, lambda ufunc, y: ufunc.accumulate(y, axis.item(), y.dtype), widened(x)).astype(x.dtype)


def _extreme_type(x: Value, axis: Value, *, largest: bool) -> ValueType:
    common_dtype(x, among=_ORDERED)
    position = axis.scalar()
    if x.shape is None or position is None:
        return ValueType(int64, None if x.shape is None else (None,) * (len(x.shape) - 1))
    position = shapes.axis(position, len(x.shape))
    require(x.shape[position] != 0, f"Axis {position} of shape {shapes.show(x.shape)} is empty.")
    return ValueType(int64, x.shape[:position] + x.shape[position + 1 :])


@primitive(_extreme_type)
def arg_extreme(x: Array, axis: Array, *, largest: bool) -> Array:
    """The position of the first largest or smallest element. A NaN counts as the opposite infinity."""
    x = widened(x)
    if x.dtype.kind == "f":
        x = np.where(np.isnan(x), -np.inf if largest else np.inf, x)
    return np.asarray((np.argmax if largest else np.argmin)(x, axis.item()), np.int64)


def _order_type(x: Value, *, descending: bool) -> ValueType:
    common_dtype(x, among=(*_ORDERED, dtypes.string))
    require_rank(x, "the tensor to sort", 1)
    return ValueType(int64, x.shape)


@primitive(_order_type)
def argsort(x: Array, *, descending: bool) -> Array:
    """The order of the last axis. Ties keep their order, and NaN is above every number."""
    x = widened(x)
    if not descending:
        return np.argsort(x, -1, kind="stable").astype(np.int64)
    return np.asarray(x.shape[-1] - 1 - np.argsort(x[..., ::-1], -1, kind="stable")[..., ::-1], np.int64)


def _softmax_type(x: Value) -> ValueType:
    require_rank(x, "the logits", 1)
    return ValueType(common_dtype(x, among=FLOATS), x.shape)


@primitive(_softmax_type)
def softmax(x: Array) -> Array:
    """Over the last axis."""
    wide = widened(x)
    weights = np.exp(wide - wide.max(-1, keepdims=True, initial=-np.inf))
    return np.asarray(weights / weights.sum(-1, keepdims=True), x.dtype)
