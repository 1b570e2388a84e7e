"""The Python functions and subscripts."""

import numpy as np
import pytest
from oracle import assert_same, check_function, sample, tf

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply, apply_all

X = sample((2, 3, 4))
TWO = np.array(2, np.int32)

# Each is called with `ops` and with `tf`.
ALIKE = {
    "shapes": lambda m, x, n: [
        m.shape(x, "int64"),
        m.shape_n([x, x[0]]),
        m.size(x),
        m.rank(x),
        m.reshape(x, [n, -1]),
        m.squeeze(m.expand_dims(x, n), 2),
        m.bitcast(x, "int32"),
        m.broadcast_to(n, [n, 3]),
        m.broadcast_dynamic_shape([n, 1], [3]),
        m.tile(x, [1, n, 1]),
    ],
    "creation": lambda m, x, n: [
        m.zeros([n, 3]),
        m.zeros([n], "string"),
        m.ones([n], "bool"),
        m.fill([n], 7),
        m.zeros_like(x),
        m.zeros_like(x, "int64"),
        m.ones_like(x),
        m.ones_like(x, "float64"),
        m.range(n),
        m.range(9, n, -3, "float64"),
        m.linspace(0.5, 2.0, n + 3),
        m.linspace(0, 1, n - 1),
        m.linspace(x[0], x[1, 0], 4, axis=-2),
        m.linspace(x, 1.0, 3, axis=1),
        m.one_hot([n, 0], 3),
        m.one_hot([1, 0], n, 5, axis=0),
        m.one_hot(n, 3, "yes", "no"),
        m.one_hot(n, 3, dtype="bool", on_value=True, off_value=False),
    ],
    "joining": lambda m, x, n: [
        m.concat([x, x], n),
        m.concat([x], 0),
        m.concat([[n], [1, 2]], 0),
        m.stack([x, x], -1),
        m.unstack(x, axis=1),
        m.split(x, 2, n),
        m.split(x, [n, -1], 1),
    ],
    "moving": lambda m, x, n: [
        m.slice(x, [0, 1, n], [-1, n, 1]),
        m.strided_slice(x, [0, n], [1, 0], shrink_axis_mask=1, end_mask=2),
        m.pad(x, [[0, 0], [n, 1], [0, 1]]),
        m.pad(x, [[0, 0], [n, 1], [0, 1]], constant_values=3),
        m.pad(x, [[0, 0], [n, 1], [0, 1]], "reflect"),
        m.transpose(x),
        m.transpose(x, [n, 0, 1]),
        m.reverse(x, [n]),
        m.reverse_sequence(x, [n, 3], 1),
        m.roll(x, n, -1),
        m.space_to_batch(x, [3], [[0, 0]]),
        m.batch_to_space(x, [n], [[0, 1]]),
    ],
    "indexing": lambda m, x, n: [
        m.gather(x, [n, 0], axis=1),
        m.gather(x, [[n], [0]], batch_dims=1),
        m.gather_nd(x, [[1, n]]),
        m.boolean_mask(x, x[..., 0] > 0),
        m.boolean_mask(x, [True, False, True], 1),
        m.where(x > 0),
        m.where(x > 0, x, 0.5),
        m.scatter_nd([[n], [0]], x, [4, 3, 4]),
        [getattr(m, f"tensor_scatter_nd_{k}")(x, [[1, n, 0]], [0.5]) for k in ("update", "add", "sub", "min", "max")],
        m.dynamic_partition(x, [1, 0], 2),
        m.dynamic_stitch([[1, 0]], [x]),
        m.unique([n, 1, n]),
        m.unique_with_counts([n, 1, n], "int64"),
        m.searchsorted([-1.0, 0.0, 1.0], x[0, 0]),
        m.searchsorted([[[0, n, 3]]], [[[n, 7]]], "right", "int64"),
    ],
}


@pytest.mark.parametrize("group", ALIKE)
def test_functions_are_like_tensorflows(group):
    check_function(lambda *args: ALIKE[group](ops, *args), lambda *args: ALIKE[group](tf, *args), X, TWO)


def test_functions_that_tensorflow_keeps_elsewhere():
    check_function(
        lambda x, n: [ops.bucketize(x, [0, 0.5]), ops.invert_permutation([n, 0, 1])],
        lambda x, n: [tf.raw_ops.Bucketize(input=x, boundaries=[0, 0.5]), tf.math.invert_permutation([n, 0, 1])],
        X,
        TWO,
    )


def test_functions_without_a_tensor_take_a_graph():
    g = jg.Graph()
    made = [ops.zeros(2, graph=g), ops.ones([], "int8", graph=g), ops.range(1, 2, 0.5, graph=g)]
    made += [ops.range(2**32, 2**32 + 1, graph=g), ops.linspace(0.0, 1.0, 3, graph=g), ops.fill([1], "a", graph=g)]
    expected = [np.float32([0, 0]), np.int8(1), np.float32([1, 1.5]), np.int64([2**32]), np.float32([0, 0.5, 1])]
    for got, want in zip(jg.Session(g).run(made), [*expected, np.array([b"a"], object)], strict=True):
        assert_same(got, want)


@pytest.mark.parametrize("function", [ops.depth_to_space, ops.space_to_depth])
def test_channels_first_agrees_with_channels_last(engine, function):
    """TensorFlow has no CPU kernel for NCHW."""
    graph = jg.Graph()
    x = graph.placeholder("float32", None)
    first = ops.transpose(function(ops.transpose(x, [0, 3, 1, 2]), 2, "NCHW"), [0, 2, 3, 1])
    assert_same(*jg.Session(graph, engine=engine).run([first, function(x, 2)], {x: sample((2, 4, 6, 8))}))


def subscripts(x, i):
    return [
        x[1:, None, ..., i],
        x[i],
        x[()],
        x[...],
        x[None],
        x[-1, -1, -1],
        x[::-1, i:, :i],
        x[..., None, ::i],
        x[:, 9:-9:-2],
        x[:, 2:1],
        x[np.int64(1), np.array(0)],
        x[: 2**40, i],
        x[: 10**30, -(10**30) :],
        x[:, :, 2**31 - 1 :],
    ]


@pytest.mark.parametrize("shape", [None, X.shape])
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_subscripts_are_numpys(engine, shape, dtype):
    graph = jg.Graph()
    x, i = graph.placeholder("float32", shape), graph.placeholder(dtype, [])
    results = jg.Session(graph, engine=engine).run([*subscripts(x, i), x[ops.size(i), i]], {x: X, i: -1})
    for got, want in zip(results, [*subscripts(X, -1), X[1, -1]], strict=True):
        assert_same(got, want)


def test_gradients_that_tensorflow_lacks(engine):
    graph = jg.Graph()
    x = graph.constant([3.0, 1.0, 3.0, 2.0])
    rows = [ops.reshape(x * k, [1, 4]) for k in (1, 2)]
    ys = [ops.unique(x)[0], apply_all("ListDiff", x, [1.0])[0], apply("ParallelConcat", rows, shape=[2, 4])]
    ys.append(ops.gather_nd(x, [3]))
    found = jg.Session(graph, engine=engine).run([graph.add_gradients([y], [x], [y])[0] for y in ys])
    np.testing.assert_array_equal(found, [[3, 1, 0, 2], [3, 0, 3, 2], [15, 5, 15, 10], [0, 0, 0, 2]])
