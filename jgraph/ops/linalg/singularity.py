"""Tells singular matrices from regular ones, although rounding seldom leaves a pivot of exactly zero.

No test here depends on the scale of a row or a column, so diag(1e-20, 1e20) is as regular as the identity.
"""

from collections.abc import Callable

import numpy as np

from jgraph.ops.linalg.matrices import adjoint_of, diagonal_of, distances, is_diagonal
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import DType, complex128, float64
from jgraph.program.primitives import linalg

_Map = Callable[[Value], Value]

# A solution that is so sensitive has about one digit left in double precision.
_MOST_SENSITIVITY = 2.0**50
_PROBES = np.array([1.0, 2.3, 3.7, 5.9])


def has_singular_lu(factors: Value, dtype: DType) -> Value:
    """For each matrix of this type, given its LU factors in double precision, whether it is singular."""
    sizes, order = _sizes(factors), p.dim(factors, -1)
    lower = p.select(distances(order, order) < 0, sizes, p.cast(is_diagonal(order), float64))
    upper = p.select(distances(order, order) < 0, 0, sizes)

    def solve(rhs: Value) -> Value:
        x = linalg.solve_triangular(factors, p.cast(rhs, factors.dtype), lower=True, unit=True)
        return linalg.solve_triangular(factors, x, lower=False, unit=False)

    terms = p.reduce_sum(lower * adjoint_of(upper), -1)
    is_sensitive = _is_sensitive(solve, lambda x: p.matmul(lower, p.matmul(upper, x)), p.reduce_max(upper, -2))
    return _has_lost_pivot(diagonal_of(sizes), terms, dtype) | is_sensitive


def has_singular_cholesky(factor: Value, dtype: DType) -> Value:
    """The same, given the Cholesky factor."""
    sizes = _sizes(factor)

    def solve(rhs: Value) -> Value:
        x = linalg.solve_triangular(factor, p.cast(rhs, factor.dtype), lower=True, unit=False)
        return linalg.solve_triangular(adjoint_of(factor), x, lower=False, unit=False)

    roots, terms = diagonal_of(sizes), p.reduce_sum(sizes * sizes, -1)
    is_sensitive = _is_sensitive(solve, lambda x: p.matmul(sizes, p.matmul(adjoint_of(sizes), x)), p.sqrt(terms))
    return _has_lost_pivot(roots * roots, terms, dtype) | is_sensitive


def is_singular_tridiagonal(diagonals: Value) -> Value:
    """The same, given the three diagonals."""
    order = p.dim(diagonals, -1)
    neighbours = p.iota(order) + p.long([[1], [0], [-1]])
    is_inside = (neighbours >= 0) & (neighbours < order)
    sizes, neighbours = p.select(is_inside, _sizes(diagonals), 0), p.select(is_inside, neighbours, 0)

    def solve(rhs: Value) -> Value:
        return linalg.solve_tridiagonal(diagonals, p.cast(rhs, diagonals.dtype), pivoting=True)

    def weigh(x: Value) -> Value:
        return p.reduce_sum(p.expand_dims(sizes, -1) * p.gather(x, neighbours, -2), -3)

    return _is_sensitive(solve, weigh, p.reduce_max(sizes, -2))


def _sizes(x: Value) -> Value:
    return p.maximum(p.absolute(p.real(x)), p.absolute(p.imag(x))) if x.dtype.is_complex else p.absolute(x)


def _has_lost_pivot(pivots: Value, terms: Value, dtype: DType) -> Value:
    """Whether a pivot is less than the rounding of the terms that it is the sum of."""
    rounding = 2.0**-53 if dtype in (float64, complex128) else 2.0**-24
    return p.reduce_max(p.cast(p.equal(pivots, 0) | (pivots < terms * rounding), float64), -1) > 0


def _is_sensitive(solve: _Map, weigh: _Map, scales: Value) -> Value:
    """Whether changing the last digits of the matrix could make it singular.

    `weigh` multiplies by the sizes of the elements. Solving for such a product, with irregular signs, gives the change
    of a solution for each relative change of the elements. Repeating that is the power method: the first round turns
    toward the most sensitive direction, and the second measures it. `scales` need only keep them from overflowing.
    """
    rows = p.expand_dims(p.cast(p.iota(p.dim(scales, -1)), float64), 1) + 1
    signs = p.sin(rows * rows * p.constant(_PROBES, float64))
    first = _sizes(solve(signs * weigh(p.expand_dims(1 / scales, -1) * p.absolute(signs))))
    second = _sizes(solve(signs * weigh(first)))
    return p.reduce_max(second, [-2, -1]) / _MOST_SENSITIVITY > p.maximum(p.reduce_max(first, [-2, -1]), 0)
