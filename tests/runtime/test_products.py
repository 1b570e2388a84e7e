"""The JVM's tiled products and the compiler's epilogues, at sizes that leave every kind of remainder."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.graph import apply

rng = np.random.default_rng(0)


def normal(*shape):
    return rng.normal(size=shape).astype("float32")


def assert_folds_and_agrees(graph, x, value, product, finish, instructions):
    y = finish(product)
    unfolded = jg.Session(graph, engine="numpy").run([y, product], {x: value})[0]
    assert len(jg.compile(graph, feeds=[x], fetches=[y]).program.entries[0].body.instructions) == instructions
    for options in ({"engine": "numpy"}, {"engine": "jvm", "threads": 1}, {"engine": "jvm"}):
        np.testing.assert_allclose(jg.Session(graph, **options).run(y, {x: value}), unfolded, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 1, 1), (5, 7, 3), (13, 0, 17), (6, 33, 32), (401, 130, 70), (2, 300, 2100)]
)
@pytest.mark.parametrize("transposed", [False, True])
def test_matmul(rows, depth, columns, transposed):
    g = jg.Graph()
    x, weights = g.placeholder("float32", [None, depth]), normal(depth, columns)
    product = ops.matmul(x, weights.T if transposed else weights, transpose_b=transposed)
    value = normal(rows, depth)
    value[-1, :1] = np.nan
    assert_folds_and_agrees(
        g, x, value, product, lambda y: ops.relu6((y - normal(columns)) * normal(1, columns) + 1.0), 1
    )


@pytest.mark.parametrize(("channels", "outputs"), [(1, 1), (3, 2), (8, 1), (37, 3)])
@pytest.mark.parametrize("convolve", [ops.conv2d, ops.depthwise_conv2d])
def test_convolutions(channels, outputs, convolve):
    g = jg.Graph()
    x = g.placeholder("float32", [None, 31, 18, channels])
    product = convolve(x, normal(3, 2, channels, outputs), [1, 2, 2, 1], "SAME")
    finish = lambda y: ops.relu(y * normal(y.shape[-1]) + normal(y.shape[-1]))  # noqa: E731
    assert_folds_and_agrees(g, x, normal(9, 31, 18, channels), product, finish, 1)


@pytest.mark.parametrize(
    "finish",
    [
        lambda y: 1.0 - y,
        lambda y: y * float("inf"),
        lambda y: ops.relu(y) + 1.0,
        lambda y: y + normal(4, 1),
        lambda y: y * y,
        lambda y: ops.maximum(y, float("nan")),
    ],
)
def test_what_would_change_the_result_is_not_folded(finish):
    g = jg.Graph()
    x = g.placeholder("float32", [4, 4])
    assert_folds_and_agrees(g, x, normal(4, 4), x @ normal(4, 4), finish, 2)


@pytest.mark.parametrize(
    ("size", "channels", "outputs", "padding"),
    [((12, 12), 32, 32, "SAME"), ((15, 29), 48, 80, "VALID"), ((3, 75), 144, 128, "SAME"), ((27, 14), 64, 208, "SAME")],
)
def test_winograd_convolutions(size, channels, outputs, padding):
    g = jg.Graph()
    x = g.placeholder("float32", [None, *size, channels])
    product = ops.conv2d(x, normal(3, 3, channels, outputs) / 20, [1, 1, 1, 1], padding)
    value = normal(5, *size, channels)
    value[1, 2, 3, 4], value[2, -1, -1, 0] = np.inf, np.nan
    assert_folds_and_agrees(g, x, value, product, lambda y: ops.relu6(y + normal(outputs)), 1)
    with jg.Session(g, engine="jvm") as session:
        together = session.run(product, {x: value})
        np.testing.assert_array_equal(together, [session.run(product, {x: image[None]})[0] for image in value])
    exact = jg.Session(g, engine="numpy").run(product, {x: value})
    np.testing.assert_allclose(together, exact, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("masked", [[(2, 2)], [(1, 2), (2, 0), (2, 1), (2, 2)]])
def test_a_masked_filter_lets_nothing_through_its_zeros(masked):
    g = jg.Graph()
    x, weights, value = g.placeholder("float32", [1, 14, 14, 32]), normal(3, 3, 32, 32), normal(1, 14, 14, 32)
    for tap in masked:
        weights[tap] = 0
    y, session = ops.conv2d(x, weights, [1] * 4, "VALID")[:, 4, 4], jg.Session(g, engine="jvm")
    before = session.run(y, {x: value})
    value[0, 6, 6] = 1e9
    np.testing.assert_array_equal(session.run(y, {x: value}), before)


def test_winograds_own_sums_may_not_overflow():
    g = jg.Graph()
    x, weights = g.placeholder("float32", [1, 14, 14, 32]), np.full((3, 3, 32, 32), 2**-10, "float32")
    result = jg.Session(g, engine="jvm").run(ops.conv2d(x, weights, [1] * 4, "VALID"), {x: np.full(x.shape, 2.0**127)})
    np.testing.assert_array_equal(result, np.full((1, 12, 12, 32), 288 * 2.0**117))


def small_integers(shape, dtype):
    """Their products and sums are exact in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


SHAPES = [
    ((), (), 1, 1, 1),
    ((), (), 3, 3, 3),
    ((), (), 7, 0, 600),
    ((), (), 0, 5, 3),
    ((), (), 1, 70, 131),
    ((), (), 67, 77, 1),
    ((), (), 3, 1100, 5),
    ((), (), 11, 40, 23),
    ((), (), 53, 530, 150),
    ((), (), 600, 9, 10),
    ((40,), (40,), 27, 16, 27),
    ((9,), (9,), 8, 8, 8),
    ((5,), (5,), 33, 40, 1),
    ((4,), (), 5, 33, 17),
    ((2, 1), (3,), 4, 6, 9),
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_fed_matrices_of_any_layout(dtype, transpose_a, transpose_b):
    g = jg.Graph()
    x, y = g.placeholder(dtype, None), g.placeholder(dtype, None)
    product = apply("BatchMatMulV2", x, y, adj_x=transpose_a, adj_y=transpose_b)
    with jg.Session(g, engine="jvm") as session:
        for left_batch, right_batch, rows, depth, columns in SHAPES:
            a, b = (
                small_integers((*left_batch, rows, depth), dtype),
                small_integers((*right_batch, depth, columns), dtype),
            )
            feeds = {x: a.swapaxes(-1, -2) if transpose_a else a, y: b.swapaxes(-1, -2) if transpose_b else b}
            np.testing.assert_array_equal(session.run(product, feeds), a @ b, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_weights_give_the_same_bits_however_they_come(dtype):
    g, weights, value = jg.Graph(), normal(300, 70).astype(dtype), normal(29, 300).astype(dtype)
    x, fed = g.placeholder(dtype, [None, 300]), g.placeholder(dtype, weights.shape)
    products = [x @ weights, x @ fed, ops.matmul(x, weights.T, transpose_b=True)]
    with jg.Session(g, engine="jvm") as session:
        results = [each for _ in range(3) for each in session.run(products, {x: value, fed: weights})]
        results.append(np.concatenate([session.run(products[0], {x: row[None]}) for row in value]))
    np.testing.assert_allclose(results[0], value @ weights, atol=1e-3)
    for result in results:
        np.testing.assert_array_equal(result, results[0])
