"""A singular matrix never gives finite numbers, and a regular one does however it is scaled."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

pytestmark = [
    pytest.mark.parametrize("engine", ["numpy", "jvm"]),
    pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"]),
]
COUNTING = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]


def whole_numbers(rng, dtype, *shape):
    real, imaginary = rng.integers(-9, 10, (2, *shape))
    return real + 1j * imaginary if "complex" in dtype else real


def singular_matrices(dtype):
    """Products of thin matrices of whole numbers, so they are exactly singular. Half are sparse, and all scaled."""
    rng = np.random.default_rng(0)
    yield from (COUNTING, [np.eye(3), COUNTING], np.arange(1, 17).reshape(4, 4) / 10)
    for order in (2, 3, 4, 5, 8, 30) * 4:
        left, right = (whole_numbers(rng, dtype, order, order - 1) for _ in range(2))
        left *= rng.random(left.shape) < rng.choice([0.4, 1])
        yield left @ right.T * 2.0 ** rng.integers(-30, 30, order) * 2.0 ** rng.integers(-30, 30, (order, 1))


def test_singular_matrices_are_errors(engine, dtype):
    g = jg.Graph()
    a, session = g.placeholder(dtype, None), jg.Session(g, engine=engine)
    results = [ops.inv(a), ops.solve(a, a, adjoint=True), ops.lu(a)[0], *g.add_gradients([ops.det(a)], [a])]
    for matrix in singular_matrices(dtype):
        for result in results:
            with pytest.raises(jg.InvalidArgumentError, match="not invertible"):
                session.run(result, {a: np.array(matrix, dtype)})


def test_badly_scaled_matrices_are_inverted(engine, dtype):
    g, rng = jg.Graph(), np.random.default_rng(1)
    a, session = g.placeholder(dtype, None), jg.Session(g, engine=engine)
    inverse = ops.inv(a)
    regular, scales = whole_numbers(rng, dtype, 6, 6) + 20 * np.eye(6), 2.0 ** rng.integers(-50, 50, 6)
    for matrix, expected in [
        (np.diag([1e-20, 1e20]), np.diag([1e20, 1e-20])),
        ([[1, 1e20], [0, 1]], [[1, -1e20], [0, 1]]),
        ([[1, 1], [1, 1 + 2**-22]], np.array([[1 + 2**-22, -1], [-1, 1]]) * 2**22),
        (regular * scales, np.linalg.inv(regular) / scales[:, None]),
        (regular * scales[:, None], np.linalg.inv(regular) / scales),
    ]:
        np.testing.assert_allclose(session.run(inverse, {a: np.array(matrix, dtype)}), expected, rtol=1e-6)


def test_cholesky_of_a_singular_matrix_is_nan_as_in_tensorflow(engine, dtype):
    g, thin = jg.Graph(), whole_numbers(np.random.default_rng(2), dtype, 50, 5, 4)
    matrices = np.array([*(thin @ thin.conj().swapaxes(1, 2)), np.diag([1e-30, 1, 1e30, 4, 9])], dtype)
    a = g.placeholder(dtype, matrices.shape)
    factors = jg.Session(g, engine=engine).run(ops.cholesky(a), {a: matrices})
    assert np.isnan(factors[:-1, :, 0]).all()
    np.testing.assert_allclose(factors[-1], np.diag([1e-15, 1, 1e15, 2, 3]), rtol=1e-6)


def test_a_singular_tridiagonal_system_gives_nan_as_in_tensorflow(engine, dtype):
    g, (right, left) = jg.Graph(), np.random.default_rng(3).integers(1, 30, (2, 50, 6))
    right[:, -1] = left[:, 0] = 0
    scales = np.array([1e-20, 1e20, 1, 2, 3, 4])
    rows_sum_to_zero = np.stack([right, -right - left, left], 1)
    diagonals = np.array([*rows_sum_to_zero, [0 * scales, scales, 0 * scales]], dtype)
    a = g.placeholder(dtype, diagonals.shape)
    x = jg.Session(g, engine=engine).run(ops.tridiagonal_solve(a, np.ones((51, 6, 1), dtype)), {a: diagonals})
    assert np.isnan(x[:-1]).all()
    np.testing.assert_allclose(x[-1, :, 0], 1 / scales, rtol=1e-6)


def test_the_determinant_of_extreme_pivots(engine, dtype):
    g, huge = jg.Graph(), float(np.finfo(dtype).max) / 16
    a = g.placeholder(dtype, [2, 2])
    result = jg.Session(g, engine=engine).run(ops.det(a), {a: np.diag([huge, 3 / huge]).astype(dtype)})
    np.testing.assert_allclose(result, 3, rtol=1e-6)


def test_matrices_that_are_singular_but_for_the_rounding_of_their_type(engine, dtype):
    g, rng = jg.Graph(), np.random.default_rng(4)
    a, session = g.placeholder(dtype, None), jg.Session(g, engine=engine)
    inverse = ops.inv(a)
    for order in (3, 4, 10) * 20:
        rows = rng.integers(1, 100, (order - 1, order)) / 10
        with pytest.raises(jg.InvalidArgumentError, match="not invertible"):
            session.run(inverse, {a: np.array([*rows, rows[0] + rows[1]], dtype)})
    thin = rng.normal(size=(50, 5, 4))
    assert np.isnan(session.run(ops.cholesky(a), {a: (thin @ thin.swapaxes(1, 2)).astype(dtype)})[:, :, 0]).all()
    right, left = rng.integers(1, 30, (2, 50, 4)) / 10
    right[:, -1] = left[:, 0] = 0
    diagonals = np.stack([right, -right - left, left], 1).astype(dtype)
    assert np.isnan(session.run(ops.tridiagonal_solve(a, np.ones((50, 4, 1), dtype)), {a: diagonals})).all()


def test_a_matrix_whose_elements_grow_in_elimination_is_solved(engine, dtype):
    wilkinson = np.eye(60) - np.tril(np.ones((60, 60)), -1)
    wilkinson[:, -1] = 1
    g, rhs = jg.Graph(), np.random.default_rng(5).normal(size=(60, 2)).astype(dtype)
    a = g.placeholder(dtype, [60, 60])
    inverse, x = jg.Session(g, engine=engine).run([ops.inv(a), ops.solve(a, rhs)], {a: wilkinson.astype(dtype)})
    np.testing.assert_allclose(wilkinson @ inverse, np.eye(60), atol=1e-6)
    np.testing.assert_allclose(wilkinson @ x, rhs, atol=1e-5)


def test_covariances_with_a_little_jitter_are_solved(engine, dtype):
    g, points = jg.Graph(), np.linspace(0, 5, 60)
    a, session = g.placeholder(dtype, [60, 60]), jg.Session(g, engine=engine)
    basis = np.linalg.qr(np.random.default_rng(6).normal(size=(60, 60)))[0][:, :30]
    for covariance in (np.exp(-((points - points[:, None]) ** 2)), basis @ basis.T):
        matrix = (covariance + 1e-6 * np.eye(60)).astype(dtype)
        inverse, factor = session.run([ops.inv(a), ops.cholesky(a)], {a: matrix})
        expected = np.linalg.inv(matrix.astype("complex128"))
        np.testing.assert_allclose(inverse, expected, atol=1e-6 * abs(expected).max())
        np.testing.assert_allclose(factor @ factor.T, matrix, atol=1e-6)


def test_matrices_that_are_singular_by_where_their_zeros_lie(engine, dtype):
    g, rng = jg.Graph(), np.random.default_rng(7)
    a, session = g.placeholder(dtype, [6, 6]), jg.Session(g, engine=engine)
    inverse = ops.inv(a)
    for width in (2, 3, 4) * 30:
        matrix = rng.normal(size=(6, 6)).astype(dtype)
        matrix[: width + 1, width:] = 0
        with pytest.raises(jg.InvalidArgumentError, match="not invertible"):
            session.run(inverse, {a: rng.permutation(matrix)})
