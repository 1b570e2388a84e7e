"""At a repeated eigenvalue or singular value, a gradient through the vectors is right or is refused."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, sample

import jgraph as jg
from jgraph import ops

TURN = np.linalg.qr(sample((3, 3), "float64"))[0]
WEIGHTS = sample((3, 3), "float64", seed=1)
REPEATED = TURN * [1, 1, 3] @ TURN.T


def nearest_rotation(x):
    _, u, v = ops.svd(x)
    return u @ v.T


def projection(x):
    plane = ops.eigh(x)[1][:, :2]
    return plane @ plane.T


def largest_part(x):
    s, u, v = ops.svd(x)
    return s[0] * u[:, :1] @ v[:, :1].T


def logarithm(x):
    e, v = ops.eigh(x)
    return v * ops.log(e) @ v.T


def whitened(x):
    e, v = ops.eigh(x.T @ x)
    return x @ (v * ops.rsqrt(e + 0.1)) @ v.T


def product(x):
    s, u, v = ops.svd(x)
    return u * s @ v.T


def differentiated(function, dtype, weights=WEIGHTS):
    graph = jg.Graph()
    x = graph.placeholder(dtype, [3, 3])
    y = ops.reduce_sum(function(x) * weights.astype(dtype))
    return x, y, graph.add_gradients([y], [x])[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "point"),
    [
        (nearest_rotation, TURN),
        (projection, REPEATED),
        (largest_part, TURN * [1, 2, 3] @ TURN.T),
        (whitened, TURN * [0, 2, 1]),
        (logarithm, REPEATED + np.eye(3) * [0, 1e-3, 0]),
    ],
)
def test_a_gradient_agrees_with_differences(function, point):
    x, y, _ = differentiated(function, "float64")
    session = jg.Session(x.graph, engine="numpy")
    steps = np.eye(9).reshape(9, 3, 3) * 1e-6
    expected = [(session.run(y, {x: point + step}) - session.run(y, {x: point - step})) / 2e-6 for step in steps]
    for dtype, tolerance in (("float64", 1e-6), ("float32", 1e-3)):
        x, _, gradient = differentiated(function, dtype)
        for engine in ENGINES:
            got = jg.Session(x.graph, engine=engine).run(gradient, {x: point})
            assert_same(got, np.reshape(expected, (3, 3)).astype(dtype), tolerance)


@pytest.mark.parametrize(
    ("function", "point", "weights"),
    [
        (logarithm, np.eye(3), np.ones((3, 3))),
        (logarithm, np.eye(3), np.eye(3, k=1)),
        (logarithm, np.diag([1, 1, 3]), np.array([[0, 1, 0], [0, 0, 0], [0, 0, 1]])),
        (largest_part, REPEATED, WEIGHTS),
        (whitened, TURN * [0, 0, 1], WEIGHTS),
        (product, TURN, WEIGHTS),
        (product, np.eye(3), np.eye(3, k=1)),
    ],
)
def test_a_gradient_that_depends_on_the_choice_of_vectors_is_refused(function, point, weights):
    x, _, gradient = differentiated(function, "float32", weights)
    for engine in ENGINES:
        with pytest.raises(jg.InvalidArgumentError, match="repeated eigenvalue or singular value"):
            jg.Session(x.graph, engine=engine).run(gradient, {x: point})
