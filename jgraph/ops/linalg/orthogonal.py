"""QR, the singular value decomposition and eigenvectors. They compute in double precision, and round once."""

from typing import Any

import numpy as np

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, apply_all, define, gradient
from jgraph.ops.basic import assert_
from jgraph.ops.gradient_rules import cast_to, or_zeros, shape_of, sum_all
from jgraph.ops.linalg.matrices import adjoint, batch_product, in_double, magnitudes, triangle
from jgraph.ops.linalg.repeated_values import gaps
from jgraph.ops.linalg.solvers import triangular_solve
from jgraph.program import INEXACT, Value, prims as p
from jgraph.program.primitives import orthogonal

__all__ = ["eigh", "eigvalsh", "qr", "svd"]

# Elements within this ratio count as equally large, so that rounding does not choose among them.
_TIE = 1 - 1e-6


@define("Qr", "input: T -> q: T, r: T", full_matrices=False, T=INEXACT)
def _qr(matrix: Value, *, full_matrices: bool) -> list[Value]:
    return [p.cast(factor, matrix.dtype) for factor in orthogonal.qr(in_double(matrix), full=full_matrices)]


def _turns(vectors: Value) -> Value:
    """For each column, the factor of size 1 that makes the first of its largest elements real and positive."""
    sizes = magnitudes(vectors)
    rows = p.expand_dims(p.iota(p.dim(vectors, -2)), 1)
    is_largest = sizes >= p.reduce_max(sizes, -2, keep=True) * _TIE
    first = p.reduce_min(p.select(is_largest, rows, p.dim(vectors, -2)), -2, keep=True)
    chosen = p.reduce_sum(p.select(p.equal(rows, first), vectors, 0), -2, keep=True)
    return p.conjugate(chosen) / p.cast(magnitudes(chosen), chosen.dtype)


def _completed(vectors: Value) -> Value:
    """Orthonormal columns, followed by as many more as make a square."""
    basis, _ = orthogonal.qr(vectors, full=True)
    square = p.concat([vectors, p.cut(basis, p.dim(vectors, -1), None, axis=-1)], -1)
    return p.same_shape(square, basis, "the vectors")


@define("Svd", "input: T -> s: T, u: T, v: T", compute_uv=True, full_matrices=False, T=INEXACT)
def _svd(matrix: Value, *, compute_uv: bool, full_matrices: bool) -> list[Value]:
    values, left, right = orthogonal.svd(in_double(matrix), vectors=compute_uv)
    if compute_uv:
        turns = _turns(right)
        sides = [_completed(side * turns) if full_matrices else side * turns for side in (left, right)]
    else:
        sides = [p.zeros([0], matrix.dtype)] * 2
    return [p.cast(result, matrix.dtype) for result in (p.squeeze(values, -2), *sides)]


@define("SelfAdjointEigV2", "input: T -> e: T, v: T", compute_v=True, T=INEXACT)
def _eigh(matrix: Value, *, compute_v: bool) -> list[Value]:
    values, vectors = orthogonal.eigh(in_double(matrix), vectors=compute_v)
    p.require(p.absolute(values) <= np.inf, "The matrix has no eigenvalues, because it holds a NaN or an infinity.")
    vectors = vectors * _turns(vectors) if compute_v else p.zeros([0], matrix.dtype)
    return [p.cast(p.squeeze(values, -2), matrix.dtype), p.cast(vectors, matrix.dtype)]


def _leading(op: Operation, vectors: Output, grad: Output | None, count: Output) -> tuple[Output, Output]:
    """The first `count` columns and their gradient, with what the others add by staying at right angles to them."""
    if grad is None or not op.get_attr("full_matrices"):
        return vectors[..., :count], or_zeros(grad, vectors)[..., :count]
    first, rest, for_rest = vectors[..., :count], vectors[..., count:], grad[..., count:]
    used = sum_all(apply("Cast", apply("NotEqual", for_rest, apply("ZerosLike", for_rest)), DstT="int64"))
    is_defined = apply("LogicalOr", shape_of(rest)[-1] <= 1, used < 1)
    check = assert_(is_defined, ["The columns that full_matrices adds have no gradient. Set full_matrices=False."])
    with op.graph.control_dependencies([check]):
        return first, grad[..., :count] - batch_product(rest, batch_product(for_rest, first, True))


def _diagonal(x: Output) -> Output:
    return apply("MatrixBandPart", x, 0, 0)


@gradient("Qr")
def _qr_gradient(op: Operation, for_q: Output | None, for_r: Output | None) -> list[Output]:
    """The first columns of a wide matrix decide Q. The others only pass through it."""
    (matrix,), (q, r) = op.inputs, op.outputs
    count = apply("Min", shape_of(matrix)[-2:], 0)
    q, for_q = _leading(op, q, for_q, count)
    for_r = or_zeros(for_r, r)
    r, for_r, for_rest = r[..., :count, :count], for_r[..., :count, :count], for_r[..., :count, count:]
    for_q += batch_product(matrix[..., count:], for_rest, False, True)
    lower = triangle(batch_product(r, for_r, False, True) - batch_product(for_q, q, True), lower=True)
    half = lower - 0.5 * _diagonal(lower)
    for_first = triangular_solve(r, adjoint(for_q + batch_product(q, half + adjoint(half))), lower=False)
    return [apply("ConcatV2", [adjoint(for_first), batch_product(q, for_rest)], -1)]


def _over(x: Output, divisor: Output) -> Output:
    """Zero where the divisor is zero, as it is between equal values, whose vectors have no derivative.

    DivNoNan would square a complex divisor, which may underflow.
    """
    zero = apply("ZerosLike", divisor)
    is_zero = apply("Equal", divisor, zero)
    return apply("SelectV2", is_zero, zero, x / apply("SelectV2", is_zero, zero + 1, divisor))


def _real_part(x: Output) -> Output:
    return (x + apply("Conj", x)) * 0.5 if x.dtype.is_complex else x


@gradient("Svd")
def _svd_gradient(op: Operation, for_s: Output | None, for_u: Output | None, for_v: Output | None) -> list[Output]:
    """Of complex vectors, it holds for a function that does not depend on the phase of a pair."""
    has_vectors = op.get_attr("compute_uv")
    s, u, v = op.outputs if has_vectors else apply_all("Svd", op.inputs[0])
    count, weights = shape_of(s)[-1], _real_part(or_zeros(for_s, s))
    if not has_vectors or (for_u is None and for_v is None):
        return [batch_product(u[..., :count] * weights[..., None, :], v[..., :count], False, True)]
    (u, for_u), (v, for_v) = _leading(op, u, for_u, count), _leading(op, v, for_v, count)
    row, column = s[..., None, :], s[..., None]

    def parts(vectors: Output, grad: Output) -> tuple[Output, Output]:
        """How the gradient turns the vectors among themselves, and how it moves them out of their span."""
        within = batch_product(vectors, grad, True)
        has_room = cast_to(shape_of(vectors)[-2] > count, s.dtype)
        return within, _over((grad - batch_product(vectors, within)) * has_room, row)

    (within_u, out_u), (within_v, out_v) = parts(u, for_u), parts(v, for_v)
    turn_u, turn_v = (within - adjoint(within) for within in (within_u, within_v))
    differences = gaps(s, for_s, within_u + within_v, [for_u, for_v])
    inner = (_over(turn_u + turn_v, differences) + _over(turn_u - turn_v, row + column)) * 0.5
    left = batch_product(u, inner + apply("MatrixDiag", weights)) + out_u
    return [batch_product(left, v, False, True) + batch_product(u, out_v, False, True)]


@gradient("SelfAdjointEigV2")
def _eigh_gradient(op: Operation, for_e: Output | None, for_v: Output | None) -> list[Output]:
    """Only the lower triangle has one, since the op reads nothing else."""
    has_vectors = op.get_attr("compute_v")
    e, v = op.outputs if has_vectors else apply_all(op.type, op.inputs[0])
    inner = apply("MatrixDiag", or_zeros(for_e, e))
    if has_vectors and for_v is not None:
        within = batch_product(v, for_v, True)
        inner += _over(within - adjoint(within), gaps(e, for_e, within, [for_v])) * 0.5
    whole = batch_product(v, batch_product(inner, v, False, True))
    lower = triangle(whole + adjoint(whole), lower=True)
    return [lower - 0.5 * _diagonal(lower)]


def qr(input: Operand, full_matrices: bool = False, *, name: str | None = None) -> tuple[Output, Output]:
    """Q, with orthonormal columns, and the upper triangular R, whose product is each matrix."""
    q, r = apply_all("Qr", input, name=name, full_matrices=full_matrices)
    return q, r


def svd(tensor: Operand, full_matrices: bool = False, compute_uv: bool = True, *, name: str | None = None) -> Any:
    """The singular values s, descending, and the vectors u and v, so that each matrix is `u @ diag(s) @ adjoint(v)`.

    Without `compute_uv` it gives s alone. The largest element of each column of v is real and positive.
    """
    with adding_ops(tensor):
        s, u, v = apply_all("Svd", tensor, name=name, compute_uv=compute_uv, full_matrices=full_matrices)
        if s.dtype.is_complex:
            s = apply("Real", s, Tout=np.finfo(s.dtype.dtype).dtype)
    return (s, u, v) if compute_uv else s


def eigh(tensor: Operand, *, name: str | None = None) -> tuple[Output, Output]:
    """The eigenvalues, ascending, and the eigenvectors, as columns, of each Hermitian matrix.

    It reads only the lower triangle. The largest element of each vector is real and positive.
    """
    values, vectors = apply_all("SelfAdjointEigV2", tensor, name=name)
    return values, vectors


def eigvalsh(tensor: Operand, *, name: str | None = None) -> Output:
    """The eigenvalues of `eigh` alone."""
    return apply_all("SelfAdjointEigV2", tensor, name=name, compute_v=False)[0]
