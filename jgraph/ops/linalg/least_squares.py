"""Least squares and the pseudo-inverse."""

import numpy as np

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, as_output, define, gradient
from jgraph.ops.gradient_rules import Lazy, cast_to, shape_of, with_gradient
from jgraph.ops.linalg.matrices import (
    adjoint,
    adjoint_of,
    batch_product,
    batch_sizes,
    diagonal_of,
    in_double,
    is_diagonal,
    magnitudes,
)
from jgraph.ops.linalg.orthogonal import svd
from jgraph.program import INEXACT, DType, Value, prims as p
from jgraph.program.dtypes import float64
from jgraph.program.primitives import linalg, orthogonal

__all__ = ["lstsq", "pinv"]

_RANK_DEFICIENT = (
    "The matrix is rank deficient, at least to within rounding. Set fast=False, or a larger l2_regularizer."
)


def _epsilon(dtype: DType) -> float:
    return float(dtype.limits.eps)


def _noise(matrix: Value) -> Value:
    """The relative error that a decomposition in double precision may add."""
    return p.cast(p.dim(matrix, -2) + p.dim(matrix, -1), float64) * _epsilon(float64)


def _regularized_qr(tall: Value, l2: Value, dtype: DType, is_unused: Value) -> tuple[Value, Value]:
    """QR of the matrix on top of sqrt(l2) times the identity, without Q's rows for the latter.

    The normal equations would square the condition number. Like them, this does not depend on a column's scale.
    """
    rows, columns = p.dim(tall, -2), p.dim(tall, -1)
    penalty = p.select(is_diagonal(columns), p.cast(p.sqrt(l2), tall.dtype), 0)
    penalties = p.broadcast_to(penalty, p.vector(batch_sizes(tall), columns, columns))
    q, r = orthogonal.qr(p.concat([tall, penalties], -2), full=False)
    least = p.reduce_max(magnitudes(r), -2) * (_epsilon(dtype) + _noise(tall))
    p.require(~(magnitudes(diagonal_of(r)) <= least) | is_unused, _RANK_DEFICIENT)
    return p.cut(q, None, rows, axis=-2), r


def _of_full_rank(matrix: Value, rhs: Value, l2: Value, dtype: DType) -> Value:
    is_unused = p.equal(p.size(rhs), 0)

    def tall() -> list[Value]:
        q, r = _regularized_qr(matrix, l2, dtype, is_unused)
        return [linalg.solve_triangular(r, p.matmul(adjoint_of(q), rhs), lower=False, unit=False)]

    def wide() -> list[Value]:
        q, r = _regularized_qr(adjoint_of(matrix), l2, dtype, is_unused)
        return [p.matmul(q, linalg.solve_triangular(adjoint_of(r), rhs, lower=True, unit=False))]

    return p.cond(p.dim(matrix, -2) >= p.dim(matrix, -1), tall, wide)[0]


def _of_any_rank(matrix: Value, rhs: Value, dtype: DType) -> Value:
    values, left, right = orthogonal.svd(matrix, vectors=True)
    cutoff = p.maximum(p.cast(p.dim(values, -1), float64) * _epsilon(dtype), _noise(matrix))
    is_negligible = values <= p.reduce_max(values, -1, keep=True) * cutoff
    scaled = right * p.cast(p.select(is_negligible, 0, 1 / values), right.dtype)
    return p.matmul(scaled, p.matmul(adjoint_of(left), rhs))


@define("MatrixSolveLs", "matrix: T, rhs: T, l2_regularizer: float64 -> output: T", fast=True, T=INEXACT)
def _least_squares(matrix: Value, rhs: Value, l2: Value, *, fast: bool) -> Value:
    batch, dtype, l2 = batch_sizes(matrix), matrix.dtype, p.expect_rank(l2, 0, "l2_regularizer")
    p.require(l2 >= 0, "l2_regularizer cannot be negative, but is {}.", l2)
    matrix, rhs = (
        in_double(matrix),
        in_double(p.expect_shape(rhs, [batch, p.dim(matrix, -2), None], "the right-hand side")),
    )
    x = _of_full_rank(matrix, rhs, l2, dtype) if fast else _of_any_rank(matrix, rhs, dtype)
    return p.expect_shape(p.cast(x, dtype), [batch, p.dim(matrix, -1), p.dim(rhs, -1)], "the solution")


def _solve_normal(matrix: Output, rhs: Output, l2: Output, is_wanted: Output) -> Output:
    """Solves `(adjoint(matrix) @ matrix + l2 * I) @ x = rhs`. Unless it is wanted, no column takes part, and x is 0."""
    count = shape_of(matrix)[-1] * apply("Cast", is_wanted, DstT="int32")
    sizes = apply("ConcatV2", [shape_of(matrix)[:-2], count[None]], 0)
    penalties = apply("MatrixDiag", apply("Fill", sizes, cast_to(apply("Sqrt", l2), matrix.dtype)))
    stacked = apply("ConcatV2", [matrix[..., :count], penalties], -2)
    x = lstsq(stacked, lstsq(adjoint(stacked), rhs[..., :count, :]))
    return apply("ConcatV2", [x, apply("ZerosLike", rhs[..., count:, :])], -2)


@gradient("MatrixSolveLs")
def _least_squares_gradient(op: Operation, grad: Output) -> list[Lazy | Output]:
    """Without `fast`, it holds for changes that keep the matrix's rank."""
    (matrix, rhs, l2), x, fast = op.inputs, op.output(), op.get_attr("fast")
    flipped = adjoint(matrix)
    for_rhs = lstsq(flipped, grad, l2, fast=fast)

    def for_matrix() -> Output:
        if fast:
            rows, columns = shape_of(matrix)[-2], shape_of(matrix)[-1]
            z, y = _solve_normal(matrix, grad, l2, rows >= columns), _solve_normal(flipped, rhs, l2, rows < columns)
        else:
            z, y = lstsq(matrix, for_rhs, fast=False), lstsq(flipped, x, fast=False)
        of_residual = batch_product(rhs - batch_product(matrix, x), z, False, True)
        of_null_space = batch_product(y, grad - batch_product(flipped, for_rhs), False, True)
        return of_residual + of_null_space - batch_product(for_rhs, x, False, True)

    return [for_matrix, for_rhs]


def lstsq(
    matrix: Operand, rhs: Operand, l2_regularizer: Operand = 0.0, fast: bool = True, *, name: str | None = None
) -> Output:
    """The shortest x that minimizes `|matrix @ x - rhs|² + l2_regularizer * |x|²`.

    A run fails if the matrix is rank deficient and not regularized. With `fast=False` any rank will do, and
    `l2_regularizer` is ignored.
    """
    return apply("MatrixSolveLs", matrix, rhs, l2_regularizer, name=name, fast=fast)


def pinv(a: Operand, rcond: Operand | None = None, *, name: str | None = None) -> Output:
    """The pseudo-inverse of each matrix. Singular values up to `rcond` times the largest count as zero.

    By default, `rcond` is ten times the longer side times the type's epsilon.
    """
    with adding_ops(a, rcond) as graph:
        a = graph.store.capture(as_output(a, graph))
        s, u, v = svd(a)
        if rcond is None:
            rcond = cast_to(apply("Max", shape_of(a)[-2:], 0), s.dtype) * (10 * _epsilon(a.dtype))
        is_kept = apply("LogicalNot", s <= (apply("Max", s, -1) * rcond)[..., None])
        inverses = 1 / apply("SelectV2", is_kept, s, np.array(np.inf, s.dtype.dtype))
        result = batch_product(v * cast_to(inverses, a.dtype)[..., None, :], u, False, True)
        (result,) = with_gradient([result], [a], lambda grads: [_pinv_gradient(grads[0], a, is_kept, result, s, u, v)])
        return apply("Identity", result, name=name)


def _pinv_gradient(grad: Output, a: Output, is_kept: Output, result: Output, s: Output, u: Output, v: Output) -> Output:
    """Golub and Pereyra's formula, and a term for the singular values that were cut off.

    The gradient of `svd` would not do, because it has no term between equal singular values.
    """
    flipped, back = adjoint(result), adjoint(grad)
    of_columns = batch_product(batch_product(back, result), flipped)
    of_rows = batch_product(batch_product(flipped, result), back)
    of_columns -= batch_product(a, batch_product(result, of_columns))
    of_rows -= batch_product(batch_product(of_rows, result), a)
    whole = of_columns + of_rows - batch_product(batch_product(flipped, grad), flipped)

    # Between a kept value k and a cut one c, the formula has 1 / k², which holds only if c is zero.
    straddles = apply("LogicalAnd", is_kept[..., None], apply("LogicalNot", is_kept)[..., None, :])
    kept, cut = (
        apply("SelectV2", straddles, x, np.array(n, s.dtype.dtype))
        for x, n in ((s[..., None], 1), (s[..., None, :], 0))
    )
    share = cut / kept / ((kept - cut) * (kept + cut))
    same, crossed = (cast_to(x + adjoint(x), a.dtype) for x in (share * cut / kept, share))
    within = batch_product(u, batch_product(back, v), True)
    rest = same * within + crossed * adjoint(within)
    return whole + batch_product(batch_product(u, rest), v, False, True)
