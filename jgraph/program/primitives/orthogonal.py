"""Decompositions with orthonormal factors, of the matrices in the last two axes, in double precision.

A matrix that is not finite gives NaN throughout its results.
"""

import numpy as np

from jgraph.program.dtypes import Array, complex128, float64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require_rank
from jgraph.program.primitives.linalg import square_shape
from jgraph.program.shapes import Shape
from jgraph.program.values import Value, ValueType

_Size = int | None


def _sizes(matrix: Value) -> tuple[_Size, _Size, _Size]:
    """The rows, the columns, and the lesser of the two."""
    common_dtype(matrix, among=(float64, complex128))
    require_rank(matrix, "the matrix", 2)
    rows, columns = matrix.shape[-2:] if matrix.shape else (None, None)
    return rows, columns, None if rows is None or columns is None else min(rows, columns)


def _batched(matrix: Value, rows: _Size, columns: _Size) -> Shape:
    return matrix.shape and (*matrix.shape[:-2], rows, columns)


def _cleaned(matrix: Array) -> tuple[Array, Array]:
    """Which matrices are finite, and the matrices with zeros for the others, on which LAPACK may never end."""
    is_finite = np.asarray(np.isfinite(matrix).all((-2, -1), keepdims=True))
    return is_finite, np.where(is_finite, matrix, 0)


def _nan_unless(is_finite: Array, *results: Array) -> list[Array]:
    return [np.where(is_finite, result, np.nan) for result in results]


def _qr_type(matrix: Value, *, full: bool) -> list[ValueType]:
    rows, columns, least = _sizes(matrix)
    inner = rows if full else least
    return [ValueType(matrix.dtype, _batched(matrix, *sizes)) for sizes in ((rows, inner), (inner, columns))]


@primitive(_qr_type)
def qr(matrix: Array, *, full: bool) -> list[Array]:
    """Q and R, by Householder reflections with LAPACK's signs. If `full`, Q is square."""
    is_finite, matrix = _cleaned(matrix)
    # Adding zero clears the sign of -0.0, which would choose the sign of a reflection.
    return _nan_unless(is_finite, *np.linalg.qr(matrix + 0.0, "complete" if full else "reduced"))


def _svd_type(matrix: Value, *, vectors: bool) -> list[ValueType]:
    rows, columns, least = _sizes(matrix)
    sides = [ValueType(matrix.dtype, _batched(matrix, size, least if vectors else 0)) for size in (rows, columns)]
    return [ValueType(float64, _batched(matrix, 1, least)), *sides]


@primitive(_svd_type)
def svd(matrix: Array, *, vectors: bool) -> list[Array]:
    """The singular values as a descending row, and the left and the right vectors as columns, or none of them.

    An engine chooses the sign of each pair of vectors, and the basis for a repeated value.
    """
    is_finite, matrix = _cleaned(matrix)
    if vectors:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
    else:
        left, values, right = matrix[..., :0], np.linalg.svdvals(matrix), matrix[..., :0, :]
    return _nan_unless(is_finite, np.abs(values[..., None, :]), left, right.conj().swapaxes(-2, -1))


def _eigh_type(matrix: Value, *, vectors: bool) -> list[ValueType]:
    return _svd_type(Value(ValueType(matrix.dtype, square_shape(matrix))), vectors=vectors)[:2]


@primitive(_eigh_type)
def eigh(matrix: Array, *, vectors: bool) -> list[Array]:
    """The eigenvalues of a Hermitian matrix as an ascending row, and its eigenvectors as columns, or none of them.

    It reads the lower triangle alone. An engine chooses the sign of each vector, and the basis for a repeated value.
    """
    is_finite, matrix = _cleaned(np.tril(matrix))
    values, columns = np.linalg.eigh(matrix) if vectors else (np.linalg.eigvalsh(matrix), matrix[..., :0])
    return _nan_unless(is_finite, values[..., None, :], columns)
