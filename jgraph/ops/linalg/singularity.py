"""Tells singular matrices from regular ones, although rounding seldom leaves a pivot of exactly zero.

A matrix counts as singular if changing the last digit of its elements, in their own type, could make it so. No test
here depends on the scale of a row or a column, so diag(1e-20, 1e20) is as regular as the identity.
"""

import numpy as np

from jgraph.ops.linalg.matrices import adjoint_of
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import complex128, float64
from jgraph.program.primitives import linalg

_PROBES = np.array([1.0, 2.3, 3.7, 5.9])


def is_singular(matrix: Value, inverse: Value, dtype: DType) -> Value:
    """Whether each matrix of this type is singular, given it and its computed inverse in double precision.

    The relative gain array holds the relative change of the determinant for a relative change of each element. The
    sizes in one of its rows add up to no more than the condition number.
    """
    gains = matrix * p.conjugate(adjoint_of(inverse))
    sensitivity = p.maximum(p.reduce_max(p.reduce_sum(_sizes(gains), -1), -1), 0)
    # Each row of gains adds up to 1, unless the inverse is made of rounding errors. This finds what the zeros of a
    # sparse matrix hide from the sensitivity.
    residual = p.reduce_sum(_sizes(p.reduce_sum(gains, -1) - 1), -1)
    is_regular = (sensitivity <= _most_sensitivity(dtype)) & (residual < 0.02 + sensitivity * 2.0**-51)
    is_finite = p.reduce_max(_sizes(matrix), [-2, -1]) < np.inf
    return is_finite & ~is_regular


def is_singular_tridiagonal(diagonals: Value, dtype: DType) -> Value:
    """The same, given the three diagonals. The inverse would be too large, so this estimates by the power method.

    Solving for a product with the sizes of the elements, under irregular signs, gives the change of a solution for a
    relative change of the elements. The first round turns toward the most sensitive direction, and the second measures.
    """
    order = p.dim(diagonals, -1)
    neighbours = p.iota(order) + p.long([[1], [0], [-1]])
    is_inside = (neighbours >= 0) & (neighbours < order)
    sizes, neighbours = p.select(is_inside, _sizes(diagonals), 0), p.select(is_inside, neighbours, 0)
    rows = p.expand_dims(p.cast(p.iota(order), float64), 1) + 1
    signs = p.sin(rows * rows * p.constant(_PROBES, float64))

    def change(x: Value) -> Value:
        rhs = signs * p.reduce_sum(p.expand_dims(sizes, -1) * p.gather(x, neighbours, -2), -3)
        return _sizes(linalg.solve_tridiagonal(diagonals, p.cast(rhs, diagonals.dtype), pivoting=True))

    # Starting from the reciprocals of the elements keeps the products from overflowing.
    first = change(p.expand_dims(1 / p.reduce_max(sizes, -2), -1) * p.absolute(signs))
    largest = p.maximum(p.reduce_max(first, [-2, -1]), 0)
    return p.reduce_max(change(first), [-2, -1]) / _most_sensitivity(dtype) > largest


def _most_sensitivity(dtype: DType) -> float:
    """Beyond this, a solution has no digit left. Elimination is in double precision, so it adds error only to those."""
    return 2.0**50 if dtype in (float64, complex128) else 1e7


def _sizes(x: Value) -> Value:
    return p.maximum(p.absolute(p.real(x)), p.absolute(p.imag(x))) if x.dtype.is_complex else p.absolute(x)
