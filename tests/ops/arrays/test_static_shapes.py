"""What is known of a shape survives array ops, and arithmetic on the shape itself."""

import pytest

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply, apply_all

s = ops.shape

# For x of shape [None, 4, 6] and a fed integer n.
EXPECTED = [
    ((None, 24), lambda x, n: ops.reshape(x, [s(x)[0], s(x)[1] * s(x)[2]])),
    ((6, 4, None), lambda x, n: ops.zeros(ops.unstack(s(x))[::-1])),
    ((6, None), lambda x, n: ops.zeros(ops.gather(s(x, "int64"), [2, 0]))),
    ((None, 4, 2, 3), lambda x, n: ops.reshape(x, ops.concat([s(x)[:-1], [2, 3]], 0))),
    ((None, 4), lambda x, n: ops.zeros(ops.slice(s(x), [0], [2]))),
    ((None, 1, 6), lambda x, n: ops.zeros(ops.dynamic_stitch([[0, 1, 2], [1]], [s(x), [1]]))),
    ((None, 4, 6), lambda x, n: ops.zeros(ops.broadcast_dynamic_shape(s(x), [4, 1]))),
    ((None, 16, None), lambda x, n: ops.tile(x, [1, s(x)[1], n])),
    ((None, 2, 4, 6), lambda x, n: ops.stack([x, x.graph.placeholder("float32", None)], 1)),
    ((None, 4, 3), lambda x, n: ops.split(x, 2, -1)[0]),
    ((None, 3, 6), lambda x, n: ops.split(x, [1, -1], 1)[1]),
    ((1, 4, 6), lambda x, n: ops.split(x, [1, -1])[0]),
    ((2, 3, 1), lambda x, n: ops.slice(x, [0, 1, n], [2, -1, 1])),
    ((None, 1, 4), lambda x, n: x[1:, None, ..., n]),
    ((None, 7, 6), lambda x, n: ops.pad(x, [[0, 0], [1, 2], [0, 0]], "REFLECT")),
    ((6, 4, None), lambda x, n: ops.transpose(x)),
    ((None, 4, 6), lambda x, n: ops.reverse(x, [n])),
    ((None, 4, 6), lambda x, n: ops.roll(x, 1, n)),
    ((None, 4, 6), lambda x, n: ops.reverse_sequence(x, ops.range(n), 2)),
    ((1, None, 2, 24), lambda x, n: ops.space_to_depth(x[None], 2)),
    ((None, 3, 6), lambda x, n: ops.space_to_batch(x, [2], [[1, 1]])),
    ((None, 7, 6), lambda x, n: ops.batch_to_space(x, [2], [[1, 0]])),
    ((1, 6), lambda x, n: ops.gather_nd(x, [[n, 1]])),
    ((None, 4, 6), lambda x, n: ops.tensor_scatter_nd_add(x, [[n, 1, 0]], [1.0])),
    ((None, 6), lambda x, n: ops.boolean_mask(x, x[..., 0] > 0)),
    ((None, 4, 6), lambda x, n: ops.dynamic_partition(x, ops.range(n), 2)[0]),
    ((None, 3), lambda x, n: ops.where(x)),
    ((5, None), lambda x, n: ops.one_hot(ops.range(n), 5, axis=0)),
    ((None, 4, 2), lambda x, n: ops.searchsorted(x, x[..., :2])),
    ((5, None, 4, 6), lambda x, n: ops.linspace(x, 1.0, 5)),
    ((None, 4, 6), lambda x, n: x.graph.add_gradients([ops.concat([x, x * x], 1)[:, 1:]], [x])[0]),
]


@pytest.mark.parametrize(("expected", "build"), EXPECTED)
def test_static_shape(expected, build):
    graph = jg.Graph()
    assert build(graph.placeholder("float32", [None, 4, 6]), graph.placeholder("int32", [])).shape == expected


@pytest.mark.parametrize(
    ("first", "second", "counts"),
    [
        ([None, 4], [4], [None, 1]),
        ([None, 4], [1, 4], [None, None]),
        ([None, 4], [3, 1], [None, 1]),
        ([None], [4], [None, 0]),
    ],
)
def test_broadcast_axes_fold_only_when_decided(first, second, counts):
    graph = jg.Graph()
    sizes = [apply("Shape", graph.placeholder("float32", shape)) for shape in (first, second)]
    assert [axes.shape[0] for axes in apply_all("BroadcastGradientArgs", *sizes)] == counts
