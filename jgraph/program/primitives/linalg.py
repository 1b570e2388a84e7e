"""Decompositions and solvers, of the matrices in the last two axes, in double precision."""

import math

import numpy as np

from jgraph.program import shapes
from jgraph.program.dtypes import Array, complex128, float64, int64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.shapes import Shape, show
from jgraph.program.values import Value, ValueType

_DOUBLES = (float64, complex128)


def square_shape(matrix: Value) -> Shape:
    require_rank(matrix, "the matrix", 2)
    if matrix.shape is None:
        return None
    *batch, rows, columns = matrix.shape
    require(
        shapes.compatible((rows,), (columns,)), f"The matrix must be square, but its shape is {show(matrix.shape)}."
    )
    order = columns if rows is None else rows
    return (*batch, order, order)


def _stacked(matrices: Array) -> Array:
    """A copy with exactly one batch axis."""
    return matrices.reshape(math.prod(matrices.shape[:-2]), *matrices.shape[-2:]).copy()


def _lu_type(matrix: Value) -> list[ValueType]:
    shape = square_shape(matrix)
    return [ValueType(common_dtype(matrix, among=_DOUBLES), shape), ValueType(int64, shape and shape[:-1])]


@primitive(_lu_type)
def lu(matrix: Array) -> list[Array]:
    """L without its unit diagonal and U in one matrix, and the order of the rows whose product they are.

    Each pivot is the first largest element of its column. A singular matrix leaves a zero on the diagonal.
    """
    factors = _stacked(matrix)
    count, order, _ = factors.shape
    each, rows = np.arange(count), np.tile(np.arange(order, dtype=np.int64), (count, 1))
    for k in range(order):
        best = k + np.argmax(np.abs(factors[:, k:, k]), 1)
        for array in (factors, rows):
            array[each, k], array[each, best] = array[each, best], array[each, k]
        pivots = factors[:, k, k, None]
        factors[:, k + 1 :, k] /= np.where(pivots == 0, 1, pivots)
        factors[:, k + 1 :, k + 1 :] -= factors[:, k + 1 :, k, None] * factors[:, None, k, k + 1 :]
    return [factors.reshape(matrix.shape), rows.reshape(matrix.shape[:-1])]


@primitive(lambda matrix: ValueType(common_dtype(matrix, among=_DOUBLES), square_shape(matrix)))
def cholesky(matrix: Array) -> Array:
    """The lower factor, from the lower triangle alone. That is all NaN unless the matrix is positive definite."""
    factor = np.tril(_stacked(matrix))
    failed = np.zeros(len(factor), bool)
    for k in range(matrix.shape[-1]):
        column = factor[:, k:, k] - (factor[:, k:, :k] @ factor[:, k, :k, None].conj())[..., 0]
        failed |= column[:, 0].real <= 0
        root = np.sqrt(column[:, :1].real)
        factor[:, k:, k] = np.concatenate([root, column[:, 1:] / root], 1)
    factor[failed] = np.tril(np.full(matrix.shape[-2:], np.nan))
    return factor.reshape(matrix.shape)


def _solution_type(matrix: Value, shape: Shape, rhs: Value) -> ValueType:
    dtype = common_dtype(matrix, rhs, among=_DOUBLES)
    require_rank(rhs, "the right-hand side", 2)
    if shape is None or rhs.shape is None:
        return ValueType(dtype, None)
    require(
        shapes.compatible(shape[-1:], rhs.shape[-2:-1]),
        f"A system of shape {show(matrix.shape)} does not fit a right-hand side of {show(rhs.shape)}.",
    )
    rows = shape[-1] if rhs.shape[-2] is None else rhs.shape[-2]
    return ValueType(dtype, (*(shapes.broadcast(shape[:-2], rhs.shape[:-2]) or ()), rows, rhs.shape[-1]))


def _for_each_system(matrix: Array, rhs: Array) -> Array:
    """A copy of the right-hand sides, broadcast against the systems."""
    return np.broadcast_to(rhs, np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2]) + rhs.shape[-2:]).copy()


@primitive(lambda matrix, rhs, **_: _solution_type(matrix, square_shape(matrix), rhs))
def solve_triangular(matrix: Array, rhs: Array, *, lower: bool, unit: bool) -> Array:
    """Reads one triangle alone, and if `unit`, takes its diagonal for ones. The batch axes broadcast."""
    x, order = _for_each_system(matrix, rhs), matrix.shape[-1]
    for k in range(order) if lower else reversed(range(order)):
        row, solved = slice(k, k + 1), slice(k) if lower else slice(k + 1, None)
        x[..., row, :] -= matrix[..., row, solved] @ x[..., solved, :]
        if not unit:
            x[..., row, :] /= matrix[..., row, row]
    return x


def _tridiagonal_type(diagonals: Value, rhs: Value, *, pivoting: bool) -> ValueType:
    require_rank(diagonals, "the diagonals", 2)
    shape = diagonals.shape
    require(shape is None or shape[-2] in (3, None), f"There must be 3 diagonals, but their shape is {show(shape)}.")
    return _solution_type(diagonals, shape, rhs)


@primitive(_tridiagonal_type)
def solve_tridiagonal(diagonals: Array, rhs: Array, *, pivoting: bool) -> Array:
    """Column k of `diagonals` is what row k has right of, on and left of the diagonal. The batch axes broadcast.

    A zero pivot makes the whole solution NaN.
    """
    x = _for_each_system(diagonals, rhs)
    order = x.shape[-2]
    right, middle, left = np.moveaxis(np.broadcast_to(diagonals, (*x.shape[:-2], 3, order)), -2, 0)
    # Each row is its three elements from the first that is not yet eliminated, then its right-hand side.
    rows = np.concatenate([np.stack([left, middle, right], -1), x], -1)
    rows[..., -1:, 2] = 0

    def shift(k: slice | int) -> None:
        rows[..., k, :2], rows[..., k, 2] = rows[..., k, 1:3].copy(), 0

    shift(slice(1))
    for k in range(order - 1):
        pair = rows[..., k : k + 2, :]
        if pivoting:
            pair[...] = np.where(np.abs(pair[..., 1:, :1]) > np.abs(pair[..., :1, :1]), pair[..., ::-1, :], pair)
        pair[..., 1, :] -= pair[..., 1, :1] / pair[..., 0, :1] * pair[..., 0, :]
        shift(k + 1)
    for k in reversed(range(order)):
        later = x[..., k + 1 : k + 3, :]
        known = (rows[..., k, 1 : 1 + later.shape[-2], None] * later).sum(-2)
        x[..., k, :] = (rows[..., k, 3:] - known) / rows[..., k, :1]
    return np.where((rows[..., :1] == 0).any(-2, keepdims=True), np.nan, x)
