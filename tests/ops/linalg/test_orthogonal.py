"""QR, SVD, eigenvectors and least squares."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

SHAPES = [((2, 5, 3), "float32"), ((3, 4), "complex128"), ((4, 4), "float64")]
RANKS = {"known": ("nothing",)}


def adjoint(x):
    return x.conj().swapaxes(-2, -1)


def weighted(values, left, right):
    """It depends on every vector, but not on the sign or the phase of a pair."""
    weights = tf.cast(tf.range(tf.shape(values)[-1]) + 1, left.dtype)
    count = tf.size(weights)
    return tf.matmul(left[..., :count] * weights, right[..., :count], adjoint_b=True)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "dtype"), SHAPES)
def test_against_tensorflow(shape, dtype):
    def decompositions(x):
        s, u, v = tf.linalg.svd(x)
        e, vectors = tf.linalg.eigh(x[..., :3, :3])
        alone = tf.linalg.svd(x, compute_uv=False), tf.linalg.eigvalsh(x[..., :3, :3])
        return *tf.linalg.qr(x), s, weighted(s, u, v), e, weighted(e, vectors, vectors), alone

    check(decompositions, sample(shape, dtype), tolerance=1e-4 if dtype == "float32" else None, **RANKS)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(4, 3), (2, 3)])
def test_full_matrices(shape):
    def decomposition(x):
        _, u, v = tf.linalg.svd(x, full_matrices=True)
        return u * u, v * v

    check(decomposition, sample(shape, "float64"), known=("ranks", "shapes"))


@pytest.mark.parametrize(
    "x",
    [sample((5, 2), "complex64"), np.float32([[-0.0, 1], [2, 3], [0, 1]]), np.triu(sample((3, 3))), sample((2, 0, 3))],
)
def test_qr_has_the_signs_of_tensorflow(x):
    check(lambda x: tf.linalg.qr(x, full_matrices=True), x, gradient=False, known=("ranks", "values"))


def test_added_columns_have_no_gradient():
    graph = jg.Graph()
    x = graph.placeholder("float64", [5, 2])
    q, _ = ops.qr(x, full_matrices=True)
    thin, leading, whole = (graph.add_gradients([y], [x])[0] for y in (ops.qr(x)[0], q[:, :2], q))
    session, feeds = jg.Session(graph), {x: sample((5, 2), "float64")}
    assert_same(*session.run([leading, thin], feeds))
    with pytest.raises(jg.InvalidArgumentError, match="full_matrices=False"):
        session.run(whole, feeds)


@pytest.fixture(scope="module", params=["float64", "complex128"])
def decompose(request):
    """A type, and a function that gives each engine's decompositions of a matrix."""
    graph = jg.Graph()
    x, hermitian = (graph.placeholder(request.param, None) for _ in range(2))
    fetches = [*ops.qr(x, True), *ops.svd(x, True), ops.svd(x, compute_uv=False), *ops.eigh(hermitian)]
    sessions = [jg.Session(graph, engine=engine) for engine in ENGINES]
    return request.param, lambda a, h: [session.run(fetches, {x: a, hermitian: h}) for session in sessions]


def hard_matrices(dtype):
    a, grades = sample((9, 9), dtype), np.logspace(-140, 140, 9)
    rotation = np.linalg.qr(a)[0]
    yield from (a * 1e300, a * 1e-300, a * grades, a * grades[::-1, None], a * grades * grades[:, None])
    yield from (a[:, :2] @ a[:2], np.ones((40, 33)), np.zeros((3, 4)), np.eye(6, k=1), np.eye(5)[::-1], a[:1], a[:, :1])
    yield rotation * [3, 3, 3, 1, 1, 1 + 1e-13, 0, 0, -3] @ adjoint(rotation)
    yield np.diag(np.abs(np.arange(-10.0, 11))) + np.eye(21, k=1) + np.eye(21, k=-1)  # Wilkinson's close pairs
    yield 1 / (np.arange(14) + np.arange(1, 15)[:, None])  # Hilbert's
    yield from (sample(shape, dtype) for shape in [(70, 45), (2, 3, 20, 31), (0, 3), (3, 0), (0, 2, 2), (2, 0, 0)])


@pytest.mark.slow
def test_hard_matrices(decompose):
    dtype, run = decompose
    for number, a in enumerate(hard_matrices(dtype)):
        count, scale = min(a.shape[-2:]), np.abs(a).max(initial=0) or 1
        h = a[..., :count, :count] + adjoint(a[..., :count, :count])
        for q, r, s, u, v, alone, e, w in run(a, np.tril(h)):
            errors = [adjoint(x) @ x - np.eye(x.shape[-2]) for x in (q, u, v, w)]
            errors += [(q @ r - a) / scale, (w * e[..., None, :] @ adjoint(w) - h) / scale, (s - alone) / scale]
            errors.append((u[..., :count] * s[..., None, :] @ adjoint(v[..., :count]) - a) / scale)
            assert all(np.abs(error).max(initial=0) < 1e-13 for error in errors), number
            assert (np.diff(s) <= 0).all() and (s >= 0).all() and (np.diff(e.real) >= 0).all(), number
            assert not np.tril(r, -1).any(), number


def test_engines_agree_on_signs(decompose):
    dtype, run = decompose
    for a in (sample((20, 7, 4), dtype), sample((20, 4, 7), dtype), np.array([[2, 1], [1, 2]], dtype)):
        count = min(a.shape[-2:])
        for ours, theirs in zip(*run(a, a[..., :count, :count]), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_small_values_keep_their_digits(decompose):
    a = np.diag([1e-100, 1e100, 1])
    for _, _, s, _, _, _, e, _ in decompose[1](a, a):
        np.testing.assert_allclose([s[::-1], e], [[1e-100, 1, 1e100]] * 2, rtol=1e-14)


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_only_the_matrix_that_is_not_finite_gives_nan(decompose, fault):
    dtype, run = decompose
    a = sample((2, 3, 3), dtype)
    a[0, 1, 2] = fault
    for *factors, e, w in run(a, a):
        assert all(np.isnan(x[0]).all() and np.isfinite(x[1]).all() for x in factors)
        assert np.isfinite(e).all() and np.isfinite(w).all()  # The upper triangle is not read.
    check_fails(tf.linalg.eigh, adjoint(a), match="NaN or an infinity")


def least_squares(l2=0.0, fast=True):
    return lambda a, b: tf.raw_ops.MatrixSolveLs(matrix=a, rhs=b, l2_regularizer=l2, fast=fast)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "l2"), [((2, 5, 3), 0.0), ((2, 4), 0.5)])
def test_least_squares(shape, l2):
    check(least_squares(l2), sample(shape, "float64"), sample((*shape[:-1], 2), "float64"), **RANKS)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_least_squares_of_deficient_rank(dtype):
    a, b = np.array([[1, 2, 3], [2, 4, 6], [1, 0, 1], [0, 2, 2]], dtype), sample((4, 2), dtype)
    check(lambda a, b: [least_squares(9.0, False)(a, b), least_squares(9.0)(a, b)], a, b, gradient=False, **RANKS)
    check_fails(least_squares(), a * np.array([1, 0, 1], dtype), b, match="rank deficient")
    with pytest.raises(jg.InvalidArgumentError, match="rank deficient"):
        graph = jg.Graph()
        jg.Session(graph).run(ops.lstsq(graph.constant(a), b))


def test_least_squares_does_not_depend_on_the_scale_of_a_column():
    a, x, scales = sample((6, 3), "float64"), sample((3, 1), "float64"), np.array([1e-100, 1, 1e100])
    graph = jg.Graph()
    matrix = graph.placeholder("float64", [None, None])
    solution = ops.lstsq(matrix, a @ x)
    for engine in ENGINES:
        assert_same(jg.Session(graph, engine=engine).run(solution, {matrix: a * scales}) * scales[:, None], x, 1e-13)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ops.lstsq(x, x[:, :1] * x[:, 1:2] + 1, 0.3),
        lambda x: ops.lstsq(x[:2], x[2:]),
        lambda x: ops.lstsq(ops.matmul(x[:, :2], x[:2]), x * x, fast=False),
        lambda x: ops.pinv(ops.matmul(x[:, :2], x[:2])),
        lambda x: ops.pinv(x, 0.6),
        lambda x: ops.pinv(ops.transpose(x), 0.6),
        lambda x: ops.pinv(x - sample((4, 3), "complex128") + np.eye(4, 3, dtype=complex)),
        lambda x: ops.pinv(x - sample((4, 3), "complex128") + np.eye(4, 3, dtype=complex) * [2, 2, 0.5], 0.5),
        lambda x: ops.pinv(x - sample((4, 3), "complex128") + np.linalg.qr(sample((4, 3), "complex128"))[0]),
    ],
)
def test_complex_gradients_agree_with_differences(function):
    graph, point, direction = jg.Graph(), sample((4, 3), "complex128"), sample((4, 3), "complex128", seed=1)
    x = graph.placeholder("complex128", [4, 3])
    y, session = function(x), jg.Session(graph, engine="numpy")
    high, low = (session.run(y, {x: point + step * direction}) for step in (1e-6, -1e-6))
    weights = sample(high.shape, "complex128", seed=2)
    grad = session.run(graph.add_gradients([y], [x], [weights])[0], {x: point})
    assert_same(np.vdot(grad, direction).real, np.vdot(weights, high - low).real / 2e-6, 1e-6)


def test_functions():
    def functions(module):
        return lambda a, b: [
            module.lstsq(a, b, 0.25),
            module.pinv(a),
            module.pinv(a, 0.6),
            module.pinv(b * b[:, :1]),
            module.qr(a),
            module.svd(a, compute_uv=False),
            module.eigvalsh(a[:, :3]),
        ]

    check_function(functions(ops), functions(tf.linalg), sample((2, 4, 3), "float64"), sample((2, 4, 2), "float64"))


def test_static_shapes():
    x = jg.Graph().placeholder("complex64", [None, 5, 3])
    assert [y.shape for y in ops.svd(x, full_matrices=True)] == [(None, 3), (None, 5, 5), (None, 3, 3)]
    assert (ops.svd(x)[0].dtype.name, ops.pinv(x).shape, ops.lstsq(x, x).shape) == (
        "float32",
        (None, 3, 5),
        (None, 3, 3),
    )
    with pytest.raises(jg.InvalidArgumentError, match="square"):
        ops.eigh(x)
