"""Checks of sizes and axes, and arithmetic on them that keeps as much of a static shape as is known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.ops.row_partitions import row_shape
from jgraph.program import prims as p, shapes
from jgraph.program.primitive import with_hint
from jgraph.program.primitives.control import check
from jgraph.program.values import UNKNOWN, Value


def require_early(condition: Value, message: str, *details: Value) -> None:
    """The same as `p.require`, but if the condition is a constant, it fails at once, while the op is being built."""
    arrays = [value.constant for value in (condition, *details)]
    if all(array is not None for array in arrays):
        check.compute(*arrays, message=message, code=InvalidArgumentError.code)
    p.require(condition, message, *details)


def with_static_sizes(sizes: Value, known: shapes.Shape) -> Value:
    """Attach the statically known elements to a newly computed vector of sizes."""
    if known is None or sizes.constant is not None:
        return sizes
    return with_hint(sizes, np.array([UNKNOWN if size is None else size for size in known], sizes.dtype.dtype))


def combine_sizes(combine: Callable[..., Value], *vectors: Value) -> Value:
    """Combine int64 vectors element by element. An element of the result is static if it is static in all of them."""
    result = combine(*vectors)
    columns = [known for vector in vectors if (known := vector.ints()) is not None]
    if result.constant is not None or len(columns) < len(vectors):
        return result
    rows = zip(*columns, strict=True)
    return with_static_sizes(
        result, tuple(None if None in row else combine(*map(p.long, row)).scalar() for row in rows)
    )


def one_per_axis(x: Value, values: Value, what: str, *row: int) -> tuple[Value, Value]:
    """`x` and the values as int64, checked to have an item of shape `row` for each axis of `x`."""
    values = p.expect_shape(p.long(values), [p.rank(x), *row], f"{what}, with an item for each axis,")
    rank = values.shape[0] if values.shape else None
    return (x if rank is None else p.expect_rank(x, rank, "the input")), values


def checked_axes(axes: Value, x: Value) -> Value:
    """Axes of `x`, counted from the front."""
    axes, rank = p.long(axes), p.rank(x)
    require_early((axes >= -rank) & (axes < rank), "Axis {} is out of range for rank {}.", axes, rank)
    return p.front_axis(axes, rank)


def interleaved(even: Value, odd: Value) -> Value:
    return p.vector(p.stack([even, odd], 1))


def exact_quotient(size: Value, divisor: Any, what: str) -> Value:
    divisor = p.long(divisor)
    require_early(p.equal(p.remainder(size, divisor), 0), what + " must be a multiple of {}, but is {}.", divisor, size)
    return p.divide(size, divisor)


def as_rows(x: Value, leading: Value, row: Value, what: str) -> Value:
    """`x`, checked to have the shape `leading + row`, with its leading axes merged into one."""
    x = p.expect_shape(x, p.vector(leading, row), what)
    return x if leading.shape == (1,) else p.reshape(x, p.vector(p.reduce_prod(leading), row))


def with_zero_row(parts: list[Value]) -> Value:
    """The rows of all the parts, and then a row of zeros."""
    return p.concat([*parts, p.zeros(p.vector(1, row_shape(parts[0])), parts[0].dtype)], 0)


def unrolled_loop(count: Value, step: Callable[[Value, Value], Value], x: Value) -> Value:
    """`x` after `step(i, x)` for each i below a small count. It is unrolled if it can be, to keep static shapes."""
    if count.constant is None:
        return p.repeat(count, lambda i, y: [step(i, y)], [x])[0]
    for i in range(count.scalar()):
        x = step(p.long(i), x)
    return x
