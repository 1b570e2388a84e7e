"""Points of the Sobol sequence, which fill the unit cube more evenly than random ones.

The direction numbers are those of S. Joe and F. Y. Kuo, "Constructing Sobol sequences with better two-dimensional
projections" (2008), as in TensorFlow. SciPy supplies them, and a program holds those that it needs as a constant.
"""

import numpy as np

from jgraph.graph import BaseGraph, Operand, Output, apply, define, types
from jgraph.program import Array, DType, DTypeLike, Value, ValueType, prims as p, tracing
from jgraph.program.dtypes import float32, float64, int32
from jgraph.program.primitives.checks import require

__all__ = ["sobol_sample"]

_MOST_DIMENSIONS = 21_200
_BITS = 31


def _direction_numbers(dimensions: int) -> Array:
    """As [bits, dimensions], in units of 2**-31."""
    from scipy.stats import qmc  # It takes a second to import.

    table = qmc.Sobol(dimensions, scramble=False, bits=_BITS)._sv  # noqa: SLF001 (SciPy has no public name for it)
    return np.ascontiguousarray(table.T, np.int32)


@define(
    "SobolSample", "dim: int32, num_results: int32, skip: int32 -> samples: dtype",
    dtype=types((float32, float64), float32),
)  # fmt: skip
def _sobol(dimensions: Value, count: Value, skip: Value, *, dtype: DType) -> Value:
    named = {"dim": dimensions, "num_results": count, "skip": skip}
    dimensions, count, skip = (p.long(p.expect_rank(x, 0, what)) for what, x in named.items())
    message, known = f"dim must be from 1 to {_MOST_DIMENSIONS}, but is {{}}.", dimensions.scalar()
    require(known is None or 1 <= known <= _MOST_DIMENSIONS, message.format(known))
    p.require((dimensions >= 1) & (dimensions <= _MOST_DIMENSIONS), message, dimensions)
    p.require(
        (count >= 1) & (skip >= 0) & (count + skip < 2**_BITS - 1),
        "num_results must be positive, skip not negative, and their sum below 2**31 - 1, but they are {} and {}.",
        count, skip,
    )  # fmt: skip
    if tracing.compiling():
        directions = p.cut(p.constant(_direction_numbers(known or _MOST_DIMENSIONS)), None, dimensions, axis=1)
    else:
        directions = Value(ValueType(int32, (_BITS, known)))

    # A point is the exclusive or of the direction numbers that the Gray code of its number selects.
    numbers = p.expand_dims(p.iota(count) + (skip + 1), 1)
    codes = numbers ^ p.shift_right(numbers, 1)

    def include(bit: Value, points: Value) -> list[Value]:
        return [bit + 1, points ^ p.cast(p.shift_right(codes, bit) & 1, int32) * p.gather(directions, bit)]

    start = [p.long(0), p.zeros(p.vector(count, dimensions), int32)]
    _, points = p.while_loop(lambda bit, _: p.shift_right(count + skip, bit) > 0, include, start)
    return p.cast(points, dtype) * 2.0**-_BITS


def sobol_sample(
    dim: Operand,
    num_results: Operand,
    skip: Operand = 0,
    dtype: DTypeLike = "float32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """A matrix of `num_results` points of the Sobol sequence in `dim` dimensions, after the origin and `skip` more."""
    return apply("SobolSample", dim, num_results, skip, graph=graph, name=name, dtype=dtype)
