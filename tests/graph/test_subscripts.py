"""Indexing by tensors, `.T` and `ops.eye` mean what they do in NumPy."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

X = np.arange(120, dtype="float32").reshape(2, 3, 4, 5)
A, B, GRID = np.array([1, -1, 0]), np.array([0, -2, 1], "int32"), np.array([[1], [0]], "uint8")
at = np.s_
SUBSCRIPTS = [
    at[A], at[GRID], at[:, A], at[..., A], at[None, ::-1, B, 1:], at[..., A, :], at[[1, 0]], at[[]], at[A, B],
    at[:, A, B], at[:, GRID, B, None], at[A, :, B], at[:, A, :, B], at[0, :, A], at[:, -1, A], at[:, A, None, B],
    at[:, A, ..., B], at[:, :, A, ..., B], at[..., GRID, B], at[A, B, A, B], at[X > 60], at[X[:, 0, 0, 0] > 0],
    at[:, X[0, :, :, 0] % 2 == 0], at[..., X[0, 0] > 6], at[..., [True, False, True, True, False]], at[X < 0],
    at[1, np.array([True, False, True]), :, [0, 4]],
]  # fmt: skip


@pytest.mark.parametrize("fed", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_advanced_indexing(engine, fed):
    g = jg.Graph()
    x = g.placeholder("float32", [None] * 4 if fed else X.shape)
    feeds = {x: X}

    def tensor(item):
        if not (fed and isinstance(item, np.ndarray)):
            return item
        placeholder = g.placeholder(item.dtype, [None] * item.ndim)
        feeds[placeholder] = item
        return placeholder

    picked = [x[tuple(map(tensor, items)) if isinstance(items, tuple) else tensor(items)] for items in SUBSCRIPTS]
    for items, got in zip(SUBSCRIPTS, jg.Session(g, engine=engine).run(picked, feeds), strict=True):
        np.testing.assert_array_equal(got, X[items], strict=True, err_msg=str(items))


def test_unknown_ranks_gradients_transposes_and_identities(engine):
    g = jg.Graph()
    x, index, w, n = g.placeholder("float32"), g.placeholder("int32"), g.variable(X[0, 0]), g.placeholder("int64", [])
    cases = [
        (x[..., index], X[..., B]),
        (x.T, X.T),
        (w.T, X[0, 0].T),
        (w[0, 0].T, X[0, 0, 0, 0]),
        (w[[n, 0]], X[0, 0][[2, 0]]),
        (g.add_gradients(w[[1, 1, -1], 0], w)[0][:, 0], np.float32([0, 2, 0, 1])),
        (ops.eye(3, graph=g), np.eye(3, dtype="float32")),
        (ops.eye(0, 2, graph=g), np.eye(0, 2, dtype="float32")),
        (ops.eye(n, 3, [2, n], "int64"), np.broadcast_to(np.eye(2, 3, dtype="int64"), (2, 2, 2, 3))),
    ]
    assert (cases[2][0].shape, cases[6][0].shape) == ((5, 4), (3, 3))
    results = jg.Session(g, engine=engine).run([case for case, _ in cases], {x: X, index: B, n: 2})
    for got, (_, want) in zip(results, cases, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    ("dtype", "index"), [("int32", [2]), ("int32", [-3]), ("uint64", [2**64 - 1]), ("bool", [True])]
)
def test_an_index_out_of_range_fails(engine, dtype, index):
    g = jg.Graph()
    x, fed = g.constant(X[:, :2, 0, 0]), g.placeholder(dtype, [None])
    for picked in (x[fed], x[0, fed]):
        with pytest.raises(jg.InvalidArgumentError):
            jg.Session(g, engine=engine).run(picked, {fed: np.array(index, dtype)})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: x[[0.5]], "cannot be an index"),
        (lambda x: x[A, True], "cannot be an index"),
        (lambda x: x[A:], "cannot be an index"),
        (lambda x: x[[True] * 3], "mask"),
        (lambda x: ops.eye(-1, graph=x.graph), "num_rows"),
        (lambda x: ops.eye(2, x), "num_columns"),
    ],
)
def test_a_refusal_adds_nothing(build, message):
    g = jg.Graph()
    with pytest.raises(jg.InvalidArgumentError, match=message):
        build(g.constant(X))
    assert len(g.operations()) == 1
