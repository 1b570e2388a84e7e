import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply

raw, linalg = tf.raw_ops, tf.linalg
NOTHING = ("nothing",)
SYSTEMS = [((2, 4, 4), "float32"), ((5, 5), "float64"), ((2, 1, 3, 3), "complex128"), ((2, 0, 0), "float32")]
SINGULAR = np.float32([[1, 2], [2, 4]])


def well_conditioned(shape, dtype):
    """Large on the antidiagonal, so that rows must be exchanged."""
    return sample(shape, dtype, -1, 1) + 4 * np.eye(shape[-1], dtype=dtype)[::-1]


def known_for(shape):
    return ("nothing", "shapes") if shape == SYSTEMS[0][0] else NOTHING


@pytest.mark.parametrize(("shape", "dtype"), SYSTEMS)
def test_solve_and_inverse(shape, dtype):
    def build(a, b):
        return [[linalg.solve(a, b, adjoint), linalg.inv(a, adjoint)] for adjoint in (False, True)]

    check(build, well_conditioned(shape, dtype), sample((*shape[:-1], 2), dtype), known=known_for(shape))


@pytest.mark.parametrize(("shape", "dtype"), SYSTEMS)
def test_determinants_and_lu(shape, dtype):
    a = well_conditioned(shape, dtype)
    check(lambda a: [linalg.det(a), *linalg.slogdet(a)], a, known=known_for(shape), gradient=dtype != "complex128")
    check(lambda a: list(linalg.lu(a, tf.int64)), a, known=known_for(shape), gradient=False)


@pytest.mark.parametrize(("shape", "dtype"), SYSTEMS)
def test_cholesky(shape, dtype):
    root = well_conditioned(shape, dtype)
    unread = np.triu(sample(shape, dtype), 1)
    check(linalg.cholesky, root @ root.conj().swapaxes(-1, -2) + unread, known=known_for(shape))


@pytest.mark.parametrize(("shape", "dtype"), SYSTEMS)
def test_triangular_solve(shape, dtype):
    def build(a, b):
        return [linalg.triangular_solve(a, b, lower, adjoint) for lower in (False, True) for adjoint in (False, True)]

    a = well_conditioned(shape, dtype)[..., ::-1].copy()
    check(build, a, sample((3, 1, 1, shape[-1], 2), dtype), known=known_for(shape))


@pytest.mark.parametrize(("order", "dtype"), [(6, "float64"), (2, "float32"), (1, "float32"), (4, "complex128")])
def test_tridiagonal_solve(order, dtype):
    def build(diagonals, rhs):
        return [raw.TridiagonalSolve(diagonals=diagonals, rhs=rhs, partial_pivoting=flag) for flag in (True, False)]

    inputs = sample((2, 3, order), dtype), sample((2, order, 2), dtype)
    check(build, *inputs, known=("shapes",), gradient=dtype != "complex128")


def test_singular_matrices_that_are_not_errors():
    def build(a, diagonals, rhs):
        return [
            [linalg.det(a), *linalg.slogdet(a), linalg.solve(a[0], rhs[:, :0])],
            linalg.band_part(linalg.cholesky(a), -1, 0),  # When it fails, TensorFlow leaves the rest unset.
            linalg.triangular_solve(a[0] * [[1], [0]], rhs),
            [raw.TridiagonalSolve(diagonals=diagonals, rhs=rhs, partial_pivoting=flag) for flag in (True, False)],
            raw.TridiagonalSolve(diagonals=tf.ones([3, 2]), rhs=rhs),
        ]

    a = np.float32([SINGULAR, [[4, 9], [2, 5]], [[1, 0], [0, np.nan]], [[0, 0], [0, 1]]])
    check(build, a, np.float32([[1, np.nan], [0, 1], [np.nan, 1]]), sample((2, 1)), known=NOTHING, gradient=False)


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        (linalg.inv, [SINGULAR], "not invertible"),
        (linalg.lu, [SINGULAR], "not invertible"),
        (linalg.solve, [SINGULAR, sample((2, 1))], "not invertible"),
        (linalg.solve, [sample((2, 2)), sample((3, 1))], "right-hand side"),
        (linalg.solve, [sample((1, 2, 2)), sample((2, 1))], "right-hand side"),
        (linalg.triangular_solve, [sample((2, 2)), sample((3, 1))], "right-hand side"),
        (linalg.det, [sample((2, 3))], "square"),
        (linalg.cholesky, [sample((2,))], "rank"),
        (lambda a, b: raw.TridiagonalSolve(diagonals=a, rhs=b), [sample((2, 2)), sample((2, 1))], "3 diagonals"),
    ],
)
def test_bad_inputs(op, inputs, message):
    check_fails(op, *inputs, match=message)


def test_perturbing_is_refused():
    diagonals = jg.Graph().constant(sample((3, 2)))
    with pytest.raises(jg.UnimplementedError, match="perturb_singular"):
        apply("TridiagonalSolve", diagonals, sample((2, 1)), perturb_singular=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: ops.lu(a)[0],
        ops.det,
        lambda a: ops.add_n(ops.slogdet(a)),
        lambda a: ops.tridiagonal_solve(a, a),
    ],
)
def test_gradients_that_tensorflow_lacks_for_complex_matrices(function):
    graph, a = jg.Graph(), well_conditioned((2, 3, 3), "complex128")
    x = graph.placeholder(a.dtype, a.shape)
    y, step = function(x), 1e-6 * sample(a.shape, a.dtype, seed=3)
    weights = sample(y.shape, a.dtype, seed=4)
    (slope,) = graph.add_gradients([y], [x], [weights])
    session = jg.Session(graph, engine="numpy")
    change = (session.run(y, {x: a + step}) - session.run(y, {x: a - step})) / 2
    assert_same(np.vdot(session.run(slope, {x: a}), step).real, np.vdot(weights, change).real, 1e-6)


def test_functions():
    def build(m, a, b):
        return [
            [m.inv(a, adjoint=True), m.solve(a, b), m.triangular_solve(a, b, lower=False), m.tridiagonal_solve(a, b)],
            [m.cholesky(a), m.det(a), *m.slogdet(a), *m.lu(a)],
        ]

    a = well_conditioned((3, 3), "float64")[::-1].copy()
    check_function(lambda *x: build(ops, *x), lambda *x: build(linalg, *x), a, sample((3, 2), "float64"))


def test_static_shapes():
    graph = jg.Graph()
    a, b = graph.placeholder("float32", [None, 3, 3]), graph.placeholder("float32", [None, None, 2])
    assert {y.shape for y in (ops.inv(a), ops.cholesky(a), ops.lu(a)[0])} == {(None, 3, 3)}
    assert {f(a, b).shape for f in (ops.solve, ops.triangular_solve, ops.tridiagonal_solve)} == {(None, 3, 2)}
    assert ops.det(a).shape == (None,)
