"""What a lowering writes with, as `p`: the core primitives, and short compositions of them.

Everything here works for unknown ranks and sizes, and folds away where they are known. Sizes and
indices are int64. Python numbers, lists and arrays serve as operands.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jgraph.errors import Error, InvalidArgumentError
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import DType
from jgraph.program.primitives import checks, control, conversion, indexing, products, reduction, shaping
from jgraph.program.primitives.control import case as case, while_loop as while_loop
from jgraph.program.primitives.conversion import bitcast as bitcast, complex_ as complex_, imag as imag, real as real
from jgraph.program.primitives.elementwise import *  # noqa: F403
from jgraph.program.primitives.elementwise import equal, remainder, select
from jgraph.program.primitives.indexing import (
    nonzero as nonzero,
    scatter as scatter,
    strided_slice as strided_slice,
    strided_update as strided_update,
)
from jgraph.program.primitives.reduction import (
    accumulate as accumulate,
    arg_extreme as arg_extreme,
    argsort as argsort,
    softmax as softmax,
)
from jgraph.program.primitives.shaping import (
    broadcast_to as broadcast_to,
    expand_dims as expand_dims,
    iota as iota,
    pad as pad,
    reshape as reshape,
    shape as shape,
    transpose as transpose,
)
from jgraph.program.values import Value as Value, constant as constant

Index = Value | int


def cast(x: Value, dtype: DType) -> Value:
    return conversion.cast(x, dtype=dtypes.plain(dtype))


def long(x: Any) -> Value:
    """An index, a size or a list of them, as int64."""
    return cast(x, dtypes.int64) if isinstance(x, Value) else constant(x, dtypes.int64)


def widened(x: Value) -> Value:
    """16-bit floats as float32, so that a composition rounds only once."""
    return cast(x, dtypes.float32) if x.dtype in dtypes.HALVES else x


def summable(x: Value) -> Value:
    """`x` in a type that holds the sum on the way to a mean."""
    if x.dtype.is_integer:
        return cast(x, dtypes.uint64 if x.dtype.is_unsigned else dtypes.int64)
    return widened(x)


def require(condition: Any, message: str, *details: Any, error: type[Error] = InvalidArgumentError) -> None:
    """Fail at run time unless every element of the condition is true. Each {} shows a detail."""
    control.check(condition, *details, message=message, code=error.code)


def expect_shape(x: Value, sizes: Value | Sequence[Index | None], what: str) -> Value:
    """`x`, checked as early as can be to have these sizes. None is any size."""
    if not isinstance(sizes, Value):
        sizes = vector(*(-1 if size is None else size for size in sizes))
    return shaping.expect_shape(x, sizes, what=what)


def expect_rank(x: Value, rank: int, what: str) -> Value:
    return expect_shape(x, [None] * rank, what)


def expect_least_rank(x: Value, least: int, what: str) -> None:
    checks.require_rank(x, what, least)
    if x.rank is None:
        require(rank(x) >= least, f"The rank of {what} must be at least {least}, but its shape is {{}}.", shape(x))


def flat(x: Value) -> Value:
    return x if x.rank == 1 else reshape(x, [-1])


def scalar(x: Value) -> Value:
    """A tensor of one element as a scalar."""
    return reshape(x, [])


def vector(*parts: Any) -> Value:
    """An int64 vector of the given scalars and vectors, end to end."""
    if not any(isinstance(part, Value) for part in parts):
        return long(np.concatenate([np.zeros(0, np.int64), *(np.ravel(part).astype(np.int64) for part in parts)]))
    pieces = [flat(long(part)) for part in parts]
    return concat([piece for piece in pieces if piece.shape != (0,)] or pieces[:1], 0)


def rank(x: Value) -> Value:
    return dim(shape(x), 0)


def dim(x: Value, axis: Index) -> Value:
    """The size of an axis, which may count from the end."""
    return item(shape(x), axis)


def size(x: Value) -> Value:
    return reduce_prod(shape(x))


def item(x: Value, index: Index) -> Value:
    """`x[index]`."""
    return strided_slice(x, vector(index), [0], [1], masks=(0, 0, 0, 0, 1))


def cut(x: Value, start: Index | None, stop: Index | None, step: Index = 1, *, axis: int = 0) -> Value:
    """`x[start:stop:step]` along an axis, which may count from the end."""
    count, place = (axis + 1, axis) if axis >= 0 else (1 - axis, 1)

    def spread(value: Index | None, others: int) -> Value:
        return vector(*((0 if value is None else value) if k == place else others for k in range(count)))

    open_begin, open_end = (~0 if bound is None else ~(1 << place) for bound in (start, stop))
    masks = (open_begin, open_end, int(axis < 0), 0, 0)
    return strided_slice(x, spread(start, 0), spread(stop, 0), spread(step, 1), masks=masks)


def column(matrix: Value, index: int) -> Value:
    """`matrix[:, index]`."""
    return squeeze(cut(matrix, index, index + 1, axis=1), 1)


def positions(flags: Value) -> Value:
    """Where a vector is true."""
    return flat(nonzero(flags))


def concat(parts: Sequence[Any], axis: Index) -> Value:
    return shaping.concat(axis, *parts)


def stack(parts: Sequence[Value], axis: Index = 0) -> Value:
    return concat([expand_dims(part, axis) for part in parts], axis)


def split(x: Value, sizes: Any, axis: Index, count: int) -> list[Value]:
    return shaping.split(x, axis, sizes, count=count)


def squeeze(x: Value, *axes: int) -> Value:
    """Without axes, every axis of size 1 goes."""
    return shaping.squeeze(x, axes=axes)


def gather(x: Value, indices: Any, axis: Index = 0, batch_dims: int = 0) -> Value:
    return indexing.gather(x, indices, axis, batch_dims=batch_dims)


def full(sizes: Any, value: Any, dtype: DType) -> Value:
    return broadcast_to(constant(value, dtype), sizes)


def filled(count: Index, value: int) -> Value:
    """An int64 vector of one value."""
    return full(vector(count), value, dtypes.int64)


def zeros(sizes: Any, dtype: DType) -> Value:
    return broadcast_to(dtypes.zeros((), dtypes.plain(dtype)), sizes)


def zeros_like(x: Value) -> Value:
    return zeros(shape(x), x.dtype)


def front_axis(axis: Any, rank: Index) -> Value:
    """Axes counted from the front."""
    axis = long(axis)
    return select(axis < 0, axis + rank, axis)


def _reducer(combine: str) -> Callable[..., Value]:
    def apply(x: Value, axes: Any = None, *, keep: bool = False) -> Value:
        if axes is None and not keep and x.rank is None:
            x = reshape(x, [-1])
        return reduction.reduce(x, iota(rank(x)) if axes is None else axes, combine=combine, keep=keep)

    return apply


# Each takes (x, axes=None, keep=False), and reduces every axis for None. For booleans, max is "any".
reduce_sum, reduce_prod, reduce_max, reduce_min = map(_reducer, ("add", "multiply", "maximum", "minimum"))


def matmul(a: Value, b: Value, *, transpose_a: bool = False, transpose_b: bool = False) -> Value:
    return products.matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


def not_equal(x: Any, y: Any) -> Value:
    return ~equal(x, y)


def floor_mod(x: Value, y: Any) -> Value:
    """The remainder with the sign of the divisor."""
    rest = remainder(x, y)
    y = y if isinstance(y, Value) else constant(y, x.dtype)
    return select(not_equal(rest, 0) & ((rest < 0) ^ (y < 0)), rest + y, rest)


def conjugate(x: Value) -> Value:
    return complex_(real(x), -imag(x)) if x.dtype.is_complex else x


def cond(predicate: Value, if_true: control.Builder, if_false: control.Builder) -> list[Value]:
    return case(predicate, [if_false, if_true])


def repeat(count: Index, step: control.Builder, initial: Sequence[Value]) -> list[Value]:
    """The values after `step(i, *values)` for each i below `count`."""
    return while_loop(lambda i, *_: i < count, lambda i, *values: [i + 1, *step(i, *values)], [long(0), *initial])[1:]


def same_shape(a: Value, b: Value, what: str) -> Value:
    """`a`, checked to have the shape of `b`."""
    shapes.merge(a.shape, b.shape, f"The shapes of {what}")
    return expect_shape(a, shape(b), what)
