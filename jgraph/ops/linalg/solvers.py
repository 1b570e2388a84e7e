"""Ops that solve linear systems. They compute in double precision, and round once."""

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, shape_of, summed_to
from jgraph.ops.linalg.matrices import (
    adjoint_of,
    batch_product,
    batch_sizes,
    identity_like,
    in_double,
    nan_where,
    triangle,
)
from jgraph.ops.linalg.singularity import is_singular, is_singular_tridiagonal
from jgraph.program import INEXACT, Value, prims as p
from jgraph.program.primitives import linalg

__all__ = ["inv", "solve", "triangular_solve", "tridiagonal_solve"]

SYSTEM = "matrix: T, rhs: T -> output: T"
NOT_INVERTIBLE = "The matrix is not invertible: it is singular, at least to within rounding."


def _solve_factored(factors: Value, rows: Value, rhs: Value) -> Value:
    x = linalg.solve_triangular(factors, p.gather(rhs, rows, -2, batch_dims=-1), lower=True, unit=True)
    return linalg.solve_triangular(factors, x, lower=False, unit=False)


def factor_and_invert(matrix: Value, is_unused: Value | bool = False) -> tuple[Value, Value, Value]:
    """The LU factors, their order of rows, and the inverse. A run fails if a matrix that is used is singular."""
    system = in_double(matrix)
    factors, rows = linalg.lu(system)
    inverse = _solve_factored(factors, rows, identity_like(factors))
    p.require(~is_singular(system, inverse, matrix.dtype) | is_unused, NOT_INVERTIBLE)
    return factors, rows, inverse


@define("MatrixSolve", SYSTEM, adjoint=False, T=INEXACT)
def _solve(matrix: Value, rhs: Value, *, adjoint: bool) -> Value:
    system = adjoint_of(matrix) if adjoint else matrix
    factors, rows, _ = factor_and_invert(system, is_unused=p.equal(p.size(rhs), 0))
    rhs = in_double(p.expect_shape(rhs, [p.shape(rows), None], "the right-hand side"))
    x = _solve_factored(factors, rows, rhs)
    # A step of iterative refinement restores the digits that are lost where elimination makes the elements grow.
    correction = _solve_factored(factors, rows, rhs - p.matmul(in_double(system), x))
    return p.cast(p.select(p.equal(correction * 0, 0), x + correction, x), matrix.dtype)


@define("MatrixInverse", "input: T -> output: T", adjoint=False, T=INEXACT)
def _inverse(matrix: Value, *, adjoint: bool) -> Value:
    _, _, inverse = factor_and_invert(adjoint_of(matrix) if adjoint else matrix)
    return p.cast(inverse, matrix.dtype)


@define("MatrixTriangularSolve", SYSTEM, lower=True, adjoint=False, T=INEXACT)
def _triangular_solve(matrix: Value, rhs: Value, *, lower: bool, adjoint: bool) -> Value:
    system = in_double(adjoint_of(matrix) if adjoint else matrix)
    return p.cast(linalg.solve_triangular(system, in_double(rhs), lower=lower != adjoint, unit=False), matrix.dtype)


@define(
    "TridiagonalSolve", "diagonals: T, rhs: T -> output: T", partial_pivoting=True, perturb_singular=False, T=INEXACT
)
def _tridiagonal_solve(diagonals: Value, rhs: Value, *, partial_pivoting: bool, perturb_singular: bool) -> Value:
    if perturb_singular:
        raise UnimplementedError("perturb_singular=True is not supported. Without it, a singular system gives NaN.")
    rhs = p.expect_shape(rhs, [batch_sizes(diagonals), None, None], "the right-hand side")
    x = linalg.solve_tridiagonal(in_double(diagonals), in_double(rhs), pivoting=partial_pivoting)
    return p.cast(nan_where(is_singular_tridiagonal(in_double(diagonals), rhs.dtype), x), rhs.dtype)


@gradient("MatrixInverse")
def _inverse_gradient(op: Operation, grad: Output) -> list[Output]:
    inverse, adjoint = op.output(), op.get_attr("adjoint")
    return [-batch_product(inverse, batch_product(grad, inverse, adjoint, not adjoint), not adjoint)]


def _for_matrix(op: Operation, for_rhs: Output) -> Output:
    left, right = (op.output(), for_rhs) if op.get_attr("adjoint") else (for_rhs, op.output())
    return -batch_product(left, right, False, True)


@gradient("MatrixSolve")
def _solve_gradient(op: Operation, grad: Output) -> list[Lazy | Output]:
    for_rhs = solve(op.inputs[0], grad, adjoint=not op.get_attr("adjoint"))
    return [lambda: _for_matrix(op, for_rhs), for_rhs]


@gradient("MatrixTriangularSolve")
def _triangular_gradient(op: Operation, grad: Output) -> list[Lazy]:
    (matrix, rhs), lower = op.inputs, op.get_attr("lower")
    for_rhs = triangular_solve(matrix, grad, lower=lower, adjoint=not op.get_attr("adjoint"))
    return [
        lambda: summed_to(shape_of(matrix), triangle(_for_matrix(op, for_rhs), lower=lower)),
        lambda: summed_to(shape_of(rhs), for_rhs),
    ]


def _neighbours(x: Output) -> tuple[Output, Output]:
    """For each row, the next one and the one before, with zeros past the ends."""
    zeros = apply("ZerosLike", x[..., :1, :])
    return apply("ConcatV2", [x[..., 1:, :], zeros], -2), apply("ConcatV2", [zeros, x[..., :-1, :]], -2)


@gradient("TridiagonalSolve")
def _tridiagonal_gradient(op: Operation, grad: Output) -> list[Lazy | Output]:
    right, middle, left = (op.inputs[0][..., k, :, None] for k in range(3))
    transposed = apply("Pack", [_neighbours(left)[0], middle, _neighbours(right)[1]], axis=-3)[..., 0]
    for_rhs = tridiagonal_solve(conj(transposed), grad, partial_pivoting=op.get_attr("partial_pivoting"))

    def for_diagonals() -> Output:
        x = conj(op.output())
        after, before = _neighbours(x)
        return -apply("Pack", [apply("Sum", for_rhs * rows, -1) for rows in (after, x, before)], axis=-2)

    return [for_diagonals, for_rhs]


def inv(input: Operand, *, adjoint: bool = False, name: str | None = None) -> Output:
    """The inverse of each matrix. A run fails if one is singular."""
    return apply("MatrixInverse", input, name=name, adjoint=adjoint)


def solve(matrix: Operand, rhs: Operand, *, adjoint: bool = False, name: str | None = None) -> Output:
    """The x for which `matrix @ x` is `rhs`. A run fails if a matrix is singular."""
    return apply("MatrixSolve", matrix, rhs, name=name, adjoint=adjoint)


def triangular_solve(
    matrix: Operand, rhs: Operand, *, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Output:
    """Like `solve`, with only one triangle of the matrix. The batch axes broadcast."""
    return apply("MatrixTriangularSolve", matrix, rhs, name=name, lower=lower, adjoint=adjoint)


def tridiagonal_solve(
    diagonals: Operand, rhs: Operand, *, partial_pivoting: bool = True, name: str | None = None
) -> Output:
    """Solve systems given as [..., 3, n], for right-hand sides of [..., n, k]. A singular one gives NaN.

    The diagonals are the upper, whose last element is ignored, the main, and the lower, whose first is.
    """
    return apply("TridiagonalSolve", diagonals, rhs, name=name, partial_pivoting=partial_pivoting)
