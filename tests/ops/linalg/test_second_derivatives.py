"""Gradients are themselves differentiable: their derivatives agree with finite differences."""

import numpy as np
import pytest
from oracle import assert_same, sample

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply

FUNCTIONS = {
    "products": lambda x: ops.cross(ops.matmul(x[None], x)[0], x * x),
    "einsum": lambda x: ops.einsum("...i,ij->...j", x, x) * ops.einsum("ii,...j->...", x, x),
    "diagonals": lambda x: ops.set_diag(x, ops.diag_part(x * x)) * ops.diag(x[0]),
    "bands of V2": lambda x: apply("MatrixDiagPartV2", x, [-1, 1], 0) ** 3 * POINT,
    "solvers": lambda x: ops.solve(x, ops.inv(x)) + ops.triangular_solve(x, x * x) + ops.tridiagonal_solve(x + 1, x),
    "decompositions": lambda x: ops.cholesky(ops.matmul(x, x, transpose_a=True)) + ops.lu(x)[0] * ops.det(x),
    "reductions": lambda x: ops.reduce_prod(x, 0) * ops.reduce_max(x, 1) * ops.reduce_mean(x) + ops.norm(x, axis=0),
    "running": lambda x: ops.cumprod(ops.cumsum(x), 1),
    "segments": lambda x: ops.segment_mean(x, [0, 0, 1]) * ops.unsorted_segment_max(x, [1, -1, 0], 2),
    "a product with a zero": lambda x: ops.segment_prod(x - POINT * np.eye(3), [0, 0, 0]),
}
POINT = sample((3, 3), "float64", 0.1, 1) + 3 * np.eye(3)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_second_derivative(name):
    graph, direction = jg.Graph(), sample((3, 3), "float64", seed=1)
    x = graph.placeholder("float64", [3, 3])
    y = FUNCTIONS[name](x)
    (first,) = graph.add_gradients([y], [x])
    (second,) = graph.add_gradients([first], [x], [direction])
    session = jg.Session(graph, engine="numpy")
    after, before = (session.run(first, {x: POINT + step * direction}) for step in (1e-4, -1e-4))
    high, low = (session.run(y, {x: POINT + step * direction}).sum() for step in (1e-4, -1e-4))
    assert_same(np.vdot(session.run(first, {x: POINT}), direction), (high - low) / 2e-4, 1e-5)
    assert_same(session.run(second, {x: POINT}), (after - before) / 2e-4, 1e-5)
