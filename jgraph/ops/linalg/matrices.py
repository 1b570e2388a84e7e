"""Helpers for batches of matrices. Those on Values are for lowerings, and those on Outputs are for gradients."""

from jgraph.graph import Output, apply
from jgraph.ops.math import real_math
from jgraph.program import Value, dtypes, prims as p


def batch_sizes(x: Value, axes: int = 2, what: str = "the matrix") -> Value:
    """The sizes before the last `axes` axes, which `x` is checked to have."""
    p.expect_least_rank(x, axes, what)
    return p.cut(p.shape(x), None, -axes or None)


def in_double(x: Value) -> Value:
    return p.cast(x, dtypes.complex128 if x.dtype.is_complex else dtypes.float64)


def magnitudes(x: Value) -> Value:
    return real_math.hypot(p.real(x), p.imag(x)) if x.dtype.is_complex else p.absolute(x)


def adjoint_of(matrix: Value) -> Value:
    count = p.size(batch_sizes(matrix))
    return p.conjugate(p.transpose(matrix, p.vector(p.iota(count), count + 1, count)))


def distances(rows: Value, columns: Value) -> Value:
    """For each element of a matrix, how far it is to the right of the diagonal."""
    return p.iota(columns) - p.expand_dims(p.iota(rows), 1)


def is_diagonal(order: Value) -> Value:
    return p.equal(distances(order, order), 0)


def identity_like(square: Value) -> Value:
    return p.broadcast_to(p.cast(is_diagonal(p.dim(square, -1)), square.dtype), p.shape(square))


def flat_matrices(x: Value) -> Value:
    """`x` with its last two axes as one."""
    return p.reshape(x, p.vector(p.cut(p.shape(x), None, -2), p.dim(x, -2) * p.dim(x, -1)))


def diagonal_of(square: Value) -> Value:
    order = p.dim(square, -1)
    return p.gather(flat_matrices(square), p.iota(order) * (order + 1), -1)


def diagonal_matrices(x: Value) -> Value:
    """Square matrices with the last axis of `x` on their diagonals."""
    return p.select(is_diagonal(p.dim(x, -1)), p.expand_dims(x, -1), p.zeros([], x.dtype))


def nan_where(fails: Value, matrices: Value) -> Value:
    """The matrices, with NaN throughout each one that fails."""
    return p.select(p.expand_dims(p.expand_dims(fails, -1), -1), float("nan"), matrices)


def batch_product(x: Output, y: Output, adjoint_x: bool = False, adjoint_y: bool = False) -> Output:
    return apply("BatchMatMulV2", x, y, adj_x=adjoint_x, adj_y=adjoint_y)


def adjoint(x: Output) -> Output:
    rank = apply("Rank", x)
    order = apply("ConcatV2", [apply("Range", 0, rank - 2, 1), rank - [1, 2]], 0)
    return apply("ConjugateTranspose" if x.dtype.is_complex else "Transpose", x, order)


def triangle(x: Output, *, lower: bool) -> Output:
    """One triangle, with the diagonal."""
    return apply("MatrixBandPart", x, *((-1, 0) if lower else (0, -1)))
