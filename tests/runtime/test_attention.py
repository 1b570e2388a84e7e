"""Attention runs as one step on the JVM, and gives what its separate steps give."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

rng = np.random.default_rng(0)
ADJUSTMENTS = {
    "none": lambda scores, mask: scores,
    "scale": lambda scores, mask: 0.3 * scores,
    "add": lambda scores, mask: scores / 3.0 + mask,
    "add first": lambda scores, mask: (mask + scores) * 0.5,
    "keep": lambda scores, mask: ops.where(mask > 0.0, scores * 0.5, -np.inf),
    "drop": lambda scores, mask: ops.where(mask < 0.0, -1e9, scores),
}
AFTER_SOFTMAX = {
    "nothing": lambda weights: weights,
    "zero for NaN": lambda weights: ops.where(ops.not_equal(weights, weights), 0.0, weights),
    "a half for NaN": lambda weights: ops.where(ops.equal(weights, weights), weights, 0.5),
}


def normal(*shape):
    return rng.normal(size=shape).astype("float32")


class Attention:
    def __init__(self, adjust, after=lambda weights: weights):
        self.graph = jg.Graph()
        self.inputs = q, k, v, mask = [self.graph.placeholder("float32", None) for _ in range(4)]
        self.result = ops.matmul(after(ops.softmax(adjust(ops.matmul(q, k, transpose_b=True), mask))), v)
        self.sessions = {engine: jg.Session(self.graph, engine=engine) for engine in ("jvm", "numpy")}

    def run(self, engine, *arrays):
        return self.sessions[engine].run(self.result, dict(zip(self.inputs, arrays, strict=True)))

    def assert_agrees(self, *arrays):
        np.testing.assert_allclose(self.run("jvm", *arrays), self.run("numpy", *arrays), 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize("adjustment", ADJUSTMENTS)
def test_any_shapes(adjustment):
    attention = Attention(ADJUSTMENTS[adjustment])
    for shapes in [
        [(1, 1), (1, 1), (1, 1), ()],
        [(2, 3, 7, 5), (2, 3, 19, 5), (2, 3, 19, 9), (2, 1, 1, 19)],
        [(3, 1, 40), (3, 50, 40), (3, 50, 40), (3, 1, 1)],
        [(2, 61, 16), (1, 1030, 16), (1030, 20), (61, 1030)],
        [(4, 8), (6, 8), (3, 6, 2), (4, 1)],
        [(1, 8), (6, 8), (6, 2), (2, 5, 6)],
        [(2, 0, 8), (2, 6, 8), (2, 6, 3), (6,)],
        [(2, 4, 8), (2, 0, 8), (2, 0, 3), (1,)],
    ]:
        attention.assert_agrees(*(normal(*shape) for shape in shapes))


@pytest.mark.parametrize("adjustment", ADJUSTMENTS)
@pytest.mark.parametrize("after", AFTER_SOFTMAX)
def test_special_values_and_fully_masked_rows(adjustment, after):
    q, k, v, mask = normal(4, 9, 8), normal(4, 21, 8), normal(4, 21, 5), normal(9, 21)
    mask[0], mask[1], mask[2, :-1], mask[3, 4], mask[4, 5], mask[:, 7] = -np.inf, -1e9, -np.inf, np.nan, np.inf, -np.inf
    q[0, 6, 0], k[1, 7, 0], k[2, 3, 1], v[3, 7, 2] = np.nan, np.nan, np.inf, np.inf
    Attention(ADJUSTMENTS[adjustment], AFTER_SOFTMAX[after]).assert_agrees(q, k, v, mask)


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(jg.Error, match="inner sizes are 6 and 7"):
        Attention(ADJUSTMENTS["scale"]).run("jvm", normal(4, 8), normal(6, 8), normal(7, 2), normal())


@pytest.mark.parametrize("adjustment", ADJUSTMENTS)
@pytest.mark.parametrize("after", AFTER_SOFTMAX)
def test_the_scores_are_never_held_whole(adjustment, after):
    x, mask = normal(600, 4), normal(600)
    jg.limits.configure(tensor_bytes=600 * 600)
    try:
        attention = Attention(ADJUSTMENTS[adjustment], AFTER_SOFTMAX[after])
        assert attention.run("jvm", x, x, x, mask).shape == x.shape
        with pytest.raises(jg.Error, match="tensor_bytes"):
            attention.run("numpy", x, x, x, mask)
    finally:
        jg.limits.configure(tensor_bytes=None)
