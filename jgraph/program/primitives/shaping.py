"""Primitives that read or change a tensor's shape, join tensors and cut them apart."""

import math
from typing import Any

import numpy as np

from jgraph import limits
from jgraph.errors import InvalidArgumentError
from jgraph.program import shapes
from jgraph.program.dtypes import INTEGERS, Array, int64
from jgraph.program.primitive import Trait, primitive, with_hint
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.shapes import Shape, show
from jgraph.program.values import UNKNOWN, Value, ValueType, constant


def _shape_type(x: Value) -> ValueType:
    return ValueType(int64, (x.rank,))


def _static_shape(x: Value) -> Value | None:
    if x.shape is None:
        return None
    hint = np.array([UNKNOWN if size is None else size for size in x.shape], np.int64)
    return with_hint(shape.emit([x], {}, [_shape_type(x)])[0], hint) if None in x.shape else constant(hint)


@primitive(_shape_type, simplify=_static_shape, self_checking=True, traits=Trait.BOOKKEEPING | Trait.CANNOT_FAIL)
def shape(x: Any) -> Array:
    return np.array(x.shape if isinstance(x, np.ndarray) else (), np.int64)


def described(sizes: Value) -> Shape:
    """The static shape that a vector of sizes describes."""
    common_dtype(sizes, among=INTEGERS)
    require_rank(sizes, "a shape", 0, 1)
    dims = sizes.ints()
    if dims is not None and any(size is not None and size < 0 for size in dims):
        raise InvalidArgumentError(f"Sizes cannot be negative, but the shape is {show(dims)}.")
    return None if dims is None else tuple(dims)


def _reshape_type(x: Value, sizes: Value) -> ValueType:
    require_rank(sizes, "a shape", 0, 1)
    dims, count = sizes.ints(), shapes.size(x.shape)
    if dims is None:
        return ValueType(x.dtype, None)
    given = [size for size in dims if size != -1]
    fits = len(given) >= len(dims) - 1 and all(size is None or size >= 0 for size in given)
    missing = None
    if fits and count is not None and None not in given:
        product = shapes.size(tuple(given)) or 0
        if -1 in dims:
            # With a zero among the sizes, the other sizes decide the missing one.
            nonzero = math.prod(size for size in given if size)
            missing = (count if product else math.prod(size for size in x.shape or () if size)) // nonzero
            product *= missing
        fits = product == count
    if not fits:
        raise InvalidArgumentError(f"Cannot reshape a tensor of shape {show(x.shape)} to {show(dims)}.")
    return ValueType(x.dtype, tuple(missing if size == -1 else size for size in dims))


def _if_same_shape(x: Value, result: ValueType) -> Value | None:
    return x if shapes.known(x.shape) is not None and x.shape == result.shape else None


@primitive(
    _reshape_type,
    simplify=lambda x, sizes: _if_same_shape(x, _reshape_type(x, sizes)),
    moves=slice(1),
    traits=Trait.VIEW | Trait.CANNOT_FAIL,
)
def reshape(x: Array, sizes: Array) -> Array:
    """One size may be -1."""
    return x.reshape(shapes.known(_reshape_type(constant(x), constant(sizes)).shape) or () if x.size == 0 else sizes)


def _expand_type(x: Value, axis: Value) -> ValueType:
    position = axis.scalar()
    if x.shape is None or position is None:
        return ValueType(x.dtype, None if x.shape is None else (None,) * (len(x.shape) + 1))
    position = shapes.axis(position, len(x.shape) + 1)
    return ValueType(x.dtype, (*x.shape[:position], 1, *x.shape[position:]))


@primitive(_expand_type, moves=slice(1), traits=Trait.VIEW | Trait.CANNOT_FAIL)
def expand_dims(x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis.item())


def _squeeze_type(x: Value, *, axes: tuple[int, ...]) -> ValueType:
    if x.shape is None or (not axes and None in x.shape):
        return ValueType(x.dtype, None)
    dropped = {shapes.axis(k, len(x.shape)) for k in axes} or {k for k, size in enumerate(x.shape) if size == 1}
    if any(x.shape[k] not in (1, None) for k in dropped):
        raise InvalidArgumentError(f"Cannot squeeze axes {list(axes)} of shape {show(x.shape)}: their size must be 1.")
    return ValueType(x.dtype, tuple(size for k, size in enumerate(x.shape) if k not in dropped))


@primitive(_squeeze_type, moves=slice(1), traits=Trait.VIEW | Trait.CANNOT_FAIL)
def squeeze(x: Array, *, axes: tuple[int, ...]) -> Array:
    """Without axes, every axis of size 1 goes."""
    return np.squeeze(x, tuple({k % x.ndim for k in axes}) or None)


def _broadcast_type(x: Value, sizes: Value) -> ValueType:
    target = described(sizes)
    if target is not None and x.shape is not None:
        aligned = zip(reversed(x.shape), reversed(target), strict=False)
        if len(x.shape) > len(target) or any(a not in (1, None, b) and b is not None for a, b in aligned):
            raise InvalidArgumentError(f"Cannot broadcast shape {show(x.shape)} to {show(target)}.")
    return ValueType(x.dtype, target)


@primitive(
    _broadcast_type,
    simplify=lambda x, sizes: _if_same_shape(x, _broadcast_type(x, sizes)),
    moves=slice(1),
    traits=Trait.CANNOT_FAIL,
)
def broadcast_to(x: Array, sizes: Array) -> Array:
    return np.broadcast_to(x, sizes.reshape(-1).tolist())


def _transpose_type(x: Value, permutation: Value) -> ValueType:
    require_rank(permutation, "a permutation", 1, 1)
    order = permutation.ints()
    if order is None:
        return ValueType(x.dtype, None if x.shape is None else (None,) * len(x.shape))
    dims = (None,) * len(order) if x.shape is None else x.shape
    axes = [shapes.axis(k, len(dims)) for k in order if k is not None]
    if len(order) != len(dims) or len(set(axes)) != len(axes):
        raise InvalidArgumentError(f"{show(order)} is not a permutation of the axes of shape {show(x.shape)}.")
    return ValueType(x.dtype, tuple(None if k is None else dims[k] for k in order))


def _if_in_order(x: Value, permutation: Value) -> Value | None:
    return x if x.rank is not None and permutation.ints() == list(range(x.rank)) else None


@primitive(_transpose_type, simplify=_if_in_order, moves=slice(1), traits=Trait.CANNOT_FAIL)
def transpose(x: Array, permutation: Array) -> Array:
    return x.transpose(permutation.tolist())


def _concat_type(axis: Value, *parts: Value) -> ValueType:
    dtype, position = common_dtype(*parts), axis.scalar()
    ranked = [part.shape for part in parts if part.shape is not None]
    if not ranked:
        return ValueType(dtype, None)
    rank = len(ranked[0])
    if position is None:
        return ValueType(dtype, (None,) * rank)
    position = shapes.axis(position, rank)
    rest: Shape = (None,) * rank
    for dims in ranked:
        others = (*dims[:position], None, *dims[position + 1 :])
        if len(dims) != rank or not shapes.compatible(rest, others):
            raise InvalidArgumentError(f"Cannot join shapes {', '.join(map(show, ranked))} along axis {position}.")
        rest = shapes.merge(rest, others)
    lengths = shapes.known(tuple(None if part.shape is None else part.shape[position] for part in parts))
    assert rest is not None
    return ValueType(dtype, (*rest[:position], None if lengths is None else sum(lengths), *rest[position + 1 :]))


@primitive(
    _concat_type,
    simplify=lambda axis, *parts: parts[0] if len(parts) == 1 else None,
    moves=slice(1, None),
    same_type=slice(1, None),
    traits=Trait.CANNOT_FAIL,
)
def concat(axis: Array, *parts: Array) -> Array:
    return np.concatenate(parts, axis.item())


def _split_type(x: Value, axis: Value, sizes: Value, *, count: int) -> list[ValueType]:
    limits.require("nodes", count, "The parts of a split")
    position, lengths = axis.scalar(), [None] * count if (listed := sizes.ints()) is None else listed
    require(len(lengths) == count, f"Expected {count} sizes to split by, but got {len(lengths)}.")
    if x.shape is None or position is None:
        return [ValueType(x.dtype, None if x.shape is None else (None,) * len(x.shape))] * count
    position = shapes.axis(position, len(x.shape))
    given = shapes.known(tuple(lengths))
    if min(filter(None, lengths), default=0) < 0 or (given is not None and x.shape[position] not in (None, sum(given))):
        raise InvalidArgumentError(f"Cannot split axis {position} of shape {show(x.shape)} into sizes {show(lengths)}.")
    return [ValueType(x.dtype, (*x.shape[:position], length, *x.shape[position + 1 :])) for length in lengths]


@primitive(_split_type, moves=slice(1))
def split(x: Array, axis: Array, sizes: Array, *, count: int) -> list[Array]:
    return np.split(x, np.cumsum(sizes, dtype=np.int64)[: count - 1], axis.item())


def _pad_type(x: Value, paddings: Value, fill: Value) -> ValueType:
    require_rank(fill, "the padding value", 0, 0)
    merged = shapes.merge(paddings.shape, (x.rank, 2), "The shape of the paddings and [rank, 2]")
    dtype, rank = common_dtype(x, fill), merged[0] if merged else None
    if rank is None:
        return ValueType(dtype, None)
    amounts = paddings.ints() or [None] * (2 * rank)
    require(all(amount is None or amount >= 0 for amount in amounts), f"Paddings cannot be negative: {show(amounts)}.")
    parts = zip(x.shape or (None,) * rank, amounts[::2], amounts[1::2], strict=True)
    return ValueType(dtype, tuple(None if (known := shapes.known(part)) is None else sum(known) for part in parts))


@primitive(_pad_type, moves=slice(1), same_type=slice(0, 3, 2))
def pad(x: Array, paddings: Array, fill: Array) -> Array:
    result = np.empty([size + sum(pair) for size, pair in zip(x.shape, paddings.tolist(), strict=True)], x.dtype)
    result[...] = fill
    inside: list[Any] = [slice(at, at + size) for at, size in zip(paddings[:, 0].tolist(), x.shape, strict=True)]
    result[(*inside, ...)] = x
    return result


def _iota_type(count: Value) -> ValueType:
    described(count)
    return ValueType(int64, (count.scalar(),))


@primitive(_iota_type)
def iota(count: Array) -> Array:
    """0, 1, ... count - 1."""
    return np.arange(count.item(), dtype=np.int64)


def _expected_type(x: Value, sizes: Value, *, what: str) -> ValueType:
    dims = sizes.ints()
    expected = None if dims is None else tuple(None if size == -1 else size for size in dims)
    if not shapes.compatible(x.shape, expected) or min(filter(None, expected or ()), default=0) < 0:
        raise InvalidArgumentError(f"The shape of {what} must be {show(expected)}, but is {show(x.shape)}.")
    return x.type._replace(shape=shapes.merge(x.shape, expected))


def _if_certain(x: Value, sizes: Value, *, what: str) -> Value | None:
    certain = sizes.constant is not None and _expected_type(x, sizes, what=what).shape == x.shape
    return x if certain else None


@primitive(_expected_type, simplify=_if_certain, moves=slice(1), traits=Trait.VIEW)
def expect_shape(x: Any, sizes: Array, *, what: str) -> Any:
    """`x`, once its shape is seen to be `sizes`, in which -1 is any size."""
    return x
