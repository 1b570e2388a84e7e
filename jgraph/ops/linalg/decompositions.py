"""Decompositions, and the determinants that follow from them. They compute in double precision, and round once."""

from jgraph.graph import INDEX, Operand, Operation, Output, apply, apply_all, define, gradient
from jgraph.ops.gradient_rules import conj, or_zeros, shape_of
from jgraph.ops.linalg.matrices import (
    adjoint_of,
    batch_product,
    diagonal_of,
    distances,
    identity_like,
    in_double,
    nan_where,
    triangle,
)
from jgraph.ops.linalg.singularity import is_singular
from jgraph.ops.linalg.solvers import factor_and_invert, inv, triangular_solve
from jgraph.ops.math import real_math
from jgraph.program import INEXACT, DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives import linalg

__all__ = ["cholesky", "det", "lu", "slogdet"]


@define("Cholesky", "input: T -> output: T", T=INEXACT)
def _cholesky(matrix: Value) -> Value:
    factor, order = linalg.cholesky(in_double(matrix)), p.dim(matrix, -1)
    undone = linalg.solve_triangular(factor, identity_like(factor), lower=True, unit=False)
    whole, inverse = p.matmul(factor, adjoint_of(factor)), p.matmul(adjoint_of(undone), undone)
    checked = nan_where(is_singular(whole, inverse, matrix.dtype), factor)
    return p.cast(p.select(distances(order, order) > 0, 0, checked), matrix.dtype)


def _ones_on_diagonal(matrix: Output) -> Output:
    return apply("MatrixBandPart", apply("OnesLike", matrix), 0, 0)


@gradient("Cholesky")
def _cholesky_gradient(op: Operation, grad: Output) -> list[Output]:
    """It is symmetric, as the input is taken to be."""
    factor = op.output()
    identity = _ones_on_diagonal(factor)
    inverse = triangular_solve(factor, identity)
    half = triangle(batch_product(factor, grad, True), lower=True) * (0.5 - 0.25 * identity)
    return [batch_product(inverse, batch_product(half, inverse) + batch_product(half, inverse, True), True)]


def cholesky(input: Operand, *, name: str | None = None) -> Output:
    """The lower factor of each matrix, from its lower triangle. It is NaN unless the matrix is positive definite."""
    return apply("Cholesky", input, name=name)


@define("Lu", "input: T -> lu: T, p: output_idx_type", T=INEXACT, output_idx_type=INDEX)
def _lu(matrix: Value, *, output_idx_type: DType) -> list[Value]:
    factors, rows, _ = factor_and_invert(matrix)
    return [p.cast(factors, matrix.dtype), p.cast(rows, output_idx_type)]


@gradient("Lu")
def _lu_gradient(op: Operation, grad: Output | None, _: Output | None) -> list[Output]:
    factors, rows = op.outputs
    grad, identity = or_zeros(grad, factors), _ones_on_diagonal(factors)

    def under_diagonal(x: Output) -> Output:
        return x - triangle(x, lower=False)

    lower, upper = under_diagonal(factors) + identity, triangle(factors, lower=False)
    inner = under_diagonal(batch_product(lower, grad, True))
    inner += triangle(batch_product(grad, upper, False, True), lower=False)
    inner = batch_product(inner, triangular_solve(upper, identity, lower=False), False, True)
    positions = apply("Cast", apply("Range", 0, shape_of(rows)[-1], 1), DstT=rows.dtype)
    permutation = apply("Cast", apply("Equal", rows[..., None], positions), DstT=factors.dtype)
    return [batch_product(permutation, triangular_solve(lower, inner, adjoint=True), True)]


def lu(input: Operand, *, output_idx_type: DTypeLike = "int32", name: str | None = None) -> tuple[Output, Output]:
    """L, without its unit diagonal, and U in one matrix, and the order of the input's rows that gives `L @ U`."""
    factors, rows = apply_all("Lu", input, name=name, output_idx_type=output_idx_type)
    return factors, rows


def _sign_and_log(matrix: Value) -> tuple[Value, Value]:
    """The determinant's direction and the logarithm of its size, which cannot overflow as a product may."""
    factors, rows = linalg.lu(in_double(matrix))
    pivots, order = diagonal_of(factors), p.dim(factors, -1)
    inversions = (p.expand_dims(rows, -1) > p.expand_dims(rows, -2)) & (distances(order, order) > 0)
    parity = p.reduce_sum(p.cast(inversions, dtypes.int32), [-2, -1]) & 1
    if pivots.dtype.is_complex:
        sizes = real_math.hypot(p.real(pivots), p.imag(pivots))
        directions = p.select(p.equal(sizes, 0), 0, pivots / p.cast(sizes, pivots.dtype))
    else:
        sizes = p.absolute(pivots)
        directions = p.select(sizes > 0, p.select(pivots > 0, p.constant(1, pivots.dtype), -1), sizes)
    return p.reduce_prod(directions, -1) * p.cast(1 - 2 * parity, pivots.dtype), p.reduce_sum(p.log(sizes), -1)


@define("LogMatrixDeterminant", "input: T -> sign: T, log_abs_determinant: T", T=INEXACT)
def _log_determinant(matrix: Value) -> list[Value]:
    return [p.cast(result, matrix.dtype) for result in _sign_and_log(matrix)]


@define("MatrixDeterminant", "input: T -> output: T", T=INEXACT)
def _determinant(matrix: Value) -> Value:
    sign, logarithm = _sign_and_log(matrix)
    return p.cast(sign * p.cast(p.exp(logarithm), sign.dtype), matrix.dtype)


def _through_logarithm(op: Operation, grad: Output) -> list[Output]:
    """The matrix's gradient, from that of the logarithm of its determinant."""
    return [grad[..., None, None] * inv(op.inputs[0], adjoint=True)]


gradient("MatrixDeterminant")(lambda op, grad: _through_logarithm(op, grad * conj(op.output())))


@gradient("LogMatrixDeterminant")
def _log_determinant_gradient(op: Operation, for_sign: Output | None, for_log: Output | None) -> list[Output]:
    sign, logarithm = op.outputs
    if not sign.dtype.is_complex:
        return [] if for_log is None else _through_logarithm(op, for_log)
    # The outputs come from the real and the imaginary part of the complex logarithm.
    size, turn = or_zeros(for_log, logarithm), or_zeros(for_sign, sign) * conj(sign)
    return _through_logarithm(op, (size + conj(size) + turn - conj(turn)) * 0.5)


def det(input: Operand, *, name: str | None = None) -> Output:
    """The determinant of each matrix."""
    return apply("MatrixDeterminant", input, name=name)


def slogdet(input: Operand, *, name: str | None = None) -> tuple[Output, Output]:
    """The sign of each determinant, and the logarithm of its absolute value."""
    sign, logarithm = apply_all("LogMatrixDeterminant", input, name=name)
    return sign, logarithm
