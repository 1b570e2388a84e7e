"""Each array op and its gradient, held to TensorFlow's. Every operand listed after a function is also fed."""

import numpy as np
import pytest
from oracle import check, sample, tf

raw = tf.raw_ops
X = sample((2, 3, 4))
EMPTY = sample((2, 0, 4))
IMAGE = sample((4, 4, 6, 4))
SCALAR = np.float32(1.5)[...]
ODD = np.array([1, np.nan, -0.0, 0, np.inf, 1, np.nan, -np.inf, 0], np.float32)
WORDS = np.array([b"b", b"", b"\xff", b"b", b"ab", b""], object)


def longs(values):
    return np.array(values, np.int64)


def ints(*shape):
    return np.zeros(shape, np.int32)


def tensor_scatters(x, indices, updates, **attrs):
    kinds = ("Add", "Sub", "Min", "Max", "Update")
    return [getattr(raw, f"TensorScatter{k}")(tensor=x, indices=indices, updates=updates, **attrs) for k in kinds]


def bounds(rows, values):
    return [
        raw.LowerBound(sorted_inputs=rows, values=values),
        raw.UpperBound(sorted_inputs=rows, values=values, out_type=tf.int64),
    ]


def mirrors(x, paddings):
    return [raw.MirrorPad(input=x, paddings=paddings, mode=mode) for mode in ("REFLECT", "SYMMETRIC")]


DIFFERENTIABLE = {
    "expand and squeeze": (
        lambda x, axis: [tf.expand_dims(x, axis), tf.squeeze(x), tf.squeeze(x, [-1]), tf.reshape(x, [-1])],
        sample((1, 3, 1)),
        longs(-2),
    ),
    "broadcast": (tf.broadcast_to, sample((3, 1)), [2, 3, 4]),
    "tile": (lambda x, m: [tf.tile(x, m), tf.tile(x, [1, 0, 2])], X, [2, 1, 3]),
    "tile a scalar": (tf.tile, SCALAR, ints(0)),
    "fill": (lambda dims, x: [tf.fill(dims, x), tf.fill([0], x), tf.fill([], x)], longs([2, 3]), SCALAR),
    "pack": (lambda x, y: [tf.stack([x, y], -2), tf.stack([x, y, x]), raw.Pack(values=[x], axis=3)], X, -X),
    "unpack": (lambda x: [tf.unstack(x, 3, -2)[1:], tf.unstack(x, 2)], X),
    "concat": (
        lambda x, y, empty, axis: [tf.concat([x, empty, y], axis), raw.Concat(concat_dim=1, values=[y, x])],
        X,
        sample((2, 1, 4)),
        EMPTY,
        -2,
    ),
    "split": (
        lambda x, sizes, axis: [
            tf.split(x, 2, axis)[0],
            tf.split(x, 1),
            raw.SplitV(value=x, size_splits=sizes, axis=axis, num_split=3),
        ],
        X,
        longs([1, -1, 0]),
        -1,
    ),
    "strided slice": (lambda x, i: [x[i], x[::-1, None, ..., i:], x[:, 7:, -9:i:2], x[1, i, 2], x[..., ::i]], X, -2),
    "strided slice grad": (
        lambda dy, sizes: raw.StridedSliceGrad(
            shape=sizes, begin=[1, 0], end=[2, 0], strides=[1, -2], dy=dy, begin_mask=2, end_mask=2, shrink_axis_mask=1
        ),
        sample((2, 4)),
        [2, 3, 4],
    ),
    "strided update": (
        lambda x, begin, part, row: [
            raw.TensorStridedSliceUpdate(input=x, begin=begin, end=[2, 3], strides=[1, 2], value=value)
            for value in (part, row)
        ],
        X,
        [1, 0],
        sample((1, 2, 4)),
        sample((4,)),
    ),
    "slice": (lambda x, b, n: [tf.slice(x, b, n), tf.slice(x, b, [1, 0, 1])], X, [0, 3, 1], [-1, 0, 2]),
    "slice to the end": (tf.slice, X, longs([1, 1, 0]), longs([1, -1, 3])),
    "pad": (lambda x, n: [tf.pad(x, n), tf.pad(x, n, constant_values=2.5)], X, [[1, 0], [0, 0], [2, 3]]),
    "mirror pad": (mirrors, X, [[1, 0], [0, 0], [2, 3]]),
    "mirror pad by all": (lambda x, n: tf.pad(x, n, "SYMMETRIC"), sample((2, 1)), longs([[2, 2], [1, 0]])),
    "mirror pad grad": (
        lambda x, n: [raw.MirrorPadGrad(input=x, paddings=n, mode=mode) for mode in ("REFLECT", "SYMMETRIC")],
        sample((7, 4)),
        [[2, 2], [0, 1]],
    ),
    "transpose": (
        lambda x, perm: [tf.transpose(x, perm), tf.transpose(x, perm, conjugate=True)],
        sample((2, 3, 4), "complex64"),
        longs([2, 0, 1]),
    ),
    "reverse": (
        lambda x, axes, flags: [tf.reverse(x, axes), tf.reverse(x, ints(0)), raw.Reverse(tensor=x, dims=flags)],
        X,
        [-1, 0],
        [False, True, True],
    ),
    "reverse sequence": (
        lambda x, n: [tf.reverse_sequence(x, n, 2, 1), tf.reverse_sequence(x, n, 0, 1)],
        sample((4, 3, 5, 2)),
        [0, 4, 3],
    ),
    "roll": (lambda x, n, axes: [tf.roll(x, n, axes), tf.roll(x, -5, 1)], X, [1, -7, 2], [2, 0, -1]),
    "depth and space": (lambda x: [tf.nn.depth_to_space(x, 2), tf.nn.space_to_depth(x, 2)], IMAGE),
    "batch and space": (
        lambda x, block, n: [f(x, tf.reshape(block, [2]), n) for f in (tf.space_to_batch, tf.batch_to_space)],
        sample((6, 4, 5, 2)),
        [2, 3],
        [[1, 1], [0, 1]],
    ),
    "batch and space of one axis": (
        lambda x, n: [tf.space_to_batch(x, [2], n), tf.batch_to_space(x, [2], n)],
        X,
        longs([[1, 0]]),
    ),
    "old batch and space": (
        lambda x, n: [
            raw.SpaceToBatch(input=x, paddings=n, block_size=2),
            raw.BatchToSpace(input=x, crops=n, block_size=2),
        ],
        IMAGE,
        [[1, 1], [0, 2]],
    ),
    "gather": (
        lambda x, i, axis: [
            raw.GatherV2(params=x, indices=i, axis=axis),
            raw.Gather(params=x, indices=i),
            tf.gather(x, 3, axis=-1),
            tf.gather(x, ints(0), axis=1),
        ],
        X,
        longs([[1, 0, 1], [1, 1, 0]]),
        -2,
    ),
    "gather in batches": (
        lambda x, i: [
            raw.GatherV2(params=x, indices=i, axis=axis, batch_dims=batch) for axis, batch in ((1, 1), (2, 1), (2, -1))
        ],
        X,
        sample((2, 3, 5), "int32", 0, 2),
    ),
    "gather_nd": (
        lambda x, i: [tf.gather_nd(x, indices) for indices in (i, i[..., :1], [[1, 2, 3]], ints(0, 2))],
        X,
        [[[1, 2], [0, 0]], [[1, 2], [0, 1]]],
    ),
    "scatter_nd": (
        lambda i, u, sizes: [tf.scatter_nd(i, u, sizes), tf.scatter_nd(i[:, :1], u, [2, 4])],
        [[1, 2], [0, 0], [1, 2]],
        sample((3, 4)),
        [2, 3, 4],
    ),
    "tensor scatter": (tensor_scatters, X, longs([[1, 2], [0, 0], [1, 2]]), sample((3, 4))),
    "tensor scatter with ties": (tensor_scatters, [1.0, 2.0, 3.0], [[0], [0], [2]], [1.0, 1.0, 3.0]),
    "partition": (lambda x, ids: tf.dynamic_partition(x, ids, 4)[1:], X, [[2, 0, 1], [2, 2, 0]]),
    "stitch": (
        lambda i, j, x, y: [tf.dynamic_stitch([i, j], [x, y]), raw.ParallelDynamicStitch(indices=[i], data=[x])],
        [[3, 0, 1], [5, 2, 4]],
        1,
        X,
        sample((4,)),
    ),
}

OTHERS = {
    "sizes": (lambda x, y: [tf.rank(x), tf.size(x, tf.int64), raw.Size(input=y), raw.ShapeN(input=[x, y])], X, SCALAR),
    "empty tensors": (
        lambda x: [
            tf.tile(x, [2, 2, 1]),
            tf.unstack(x, 0, 1),
            tf.split(x, 3, 1),
            tf.roll(x, 1, 1),
            tf.reverse(x, [1]),
            tf.pad(x, [[0, 0], [1, 0], [0, 0]]),
            tf.pad(x, [[1, 0], [0, 0], [0, 2]], "SYMMETRIC"),
            tf.nn.depth_to_space(x[None], 2),
            tf.space_to_batch(x, [2], [[0, 0]]),
            tf.where(x),
            raw.UniqueWithCounts(x=x[0, :, 0]),
            raw.ListDiff(x=x[0, :, 0], y=x[0, :, 0]),
            tf.dynamic_stitch([ints(2, 0)], [x]),
            tf.dynamic_partition(x, ints(2, 0), 2),
            bounds(x[..., 0], tf.ones([2, 3])),
        ],
        EMPTY,
    ),
    "broadcast shapes": (
        lambda *sizes: [
            [raw.BroadcastArgs(s0=a, s1=b), raw.BroadcastGradientArgs(s0=a, s1=b)] for a in sizes for b in sizes
        ],
        ints(0),
        [1],
        [1, 3],
        [0, 1, 3],
        [1, 1, 1],
    ),
    "negative permutation": (tf.transpose, X, [-1, 0, -2]),
    "invert permutation": (tf.math.invert_permutation, longs([2, 0, 3, 1])),
    "concat offset": (lambda axis, a, b: raw.ConcatOffset(concat_dim=axis, shape=[a, b, a]), -1, [2, 3], [2, 5]),
    "parallel concat": (lambda x: tf.parallel_stack([tf.ensure_shape(y, [3, 4]) + 1 for y in (x[0], x[1])]), X),
    "empty": (lambda sizes: raw.Empty(shape=sizes, dtype=tf.float16, init=True), [2, 3]),
    "integer range": (lambda a, b, d: [tf.range(a, b, d), tf.range(b, a, -d), tf.range(a, a), tf.range(b)], -3, 8, 3),
    "wide range": (tf.range, -(2**31), 2**31 - 1, 2**30),
    "wider range": (tf.range, longs(-(2**62)), longs(2**62 + 5), longs(2**61)),
    "tensor scatter of NaN": (tensor_scatters, np.stack([ODD, ODD]), [[1]], np.roll(ODD, 1)[None]),
    "float range": (lambda a, b, d: [tf.range(a, b, d), tf.range(b, a, -d), tf.range(0.0, 0.3, d)], 0.1, 1.0, 0.1),
    "linspace": (lambda a, b, n: [raw.LinSpace(start=a, stop=b, num=k) for k in (n, 1, 2)], 1.0, -0.3, 7),
    "one hot": (
        lambda i, depth, on: [tf.one_hot(i, depth, on, -on, axis) for axis in (-1, 0, 1, 2)] + [tf.one_hot(i, 0)],
        [[0, -1, 2], [5, 1, 1]],
        3,
        2.0,
    ),
    "bitcast": (lambda x: [tf.bitcast(x, t) for t in (tf.int32, tf.uint8, tf.int64)], sample((3, 2))),
    "gather_nd of one index, or of no coordinates": (
        lambda x, one, none: [tf.gather_nd(x, one), tf.gather_nd(x, none)],
        X,
        [1, 2],
        ints(2, 0),
    ),
    "ignored indices": (
        lambda x, i, u: [
            raw.GatherNd(params=x, indices=i, bad_indices_policy="IGNORE"),
            raw.ScatterNd(indices=i, updates=u, shape=[2, 3, 4], bad_indices_policy="IGNORE"),
            tensor_scatters(x, i, u, bad_indices_policy="IGNORE"),
        ],
        X,
        [[0, 3], [1, 1], [-1, 0]],
        sample((3, 4)),
    ),
    "where": (lambda x, flags: [tf.where(x), tf.where(flags)], ODD, sample((2, 3, 2), "bool")),
    "unique": (lambda x, words: [tf.unique(x, tf.int64), tf.unique_with_counts(words)], ODD, WORDS),
    "list diff": (
        lambda x, words: [raw.ListDiff(x=x, y=x[:3]), raw.ListDiff(x=words, y=words[1:3], out_idx=tf.int64)],
        ODD,
        WORDS,
    ),
    "bounds": (bounds, [[-1.0, 0, 0, 1, np.inf], [3, 0, np.nan, 1, 2]], np.stack([ODD, ODD])),
    "bucketize": (
        lambda x, n: [raw.Bucketize(input=v, boundaries=b) for v in (x, n) for b in ([-0.5, 0, 1, 1, 2**24], [])],
        ODD.reshape(3, 3),
        longs([-1, 0, 1, 2**24 - 1, 2**40]),
    ),
}


@pytest.mark.parametrize("case", DIFFERENTIABLE)
def test_value_and_gradient(case):
    check(*DIFFERENTIABLE[case])


@pytest.mark.parametrize("case", OTHERS)
def test_value(case):
    check(*OTHERS[case], gradient=False)


def moves(x):
    return [
        tf.stack(tf.unstack(x, 2), 1),
        tf.concat(tf.split(x, 3, 1), 0),
        tf.tile(x[::-1, 1:], [1, 2]),
        tf.slice(tf.transpose(x), [1, 0], [-1, 1]),
        tf.fill([2], x[0, 0]),
        tf.gather(x, [2, 2], axis=1),
        tf.gather_nd(x, [[1, 2]]),
        tf.reverse(x, [1]),
        tf.roll(x, 1, 1),
        raw.Pad(input=x, paddings=[[1, 0], [0, 1]]),
        tf.tensor_scatter_nd_update(x, [[0, 1]], x[1, :1]),
        tf.dynamic_stitch([[1, 0]], tf.dynamic_partition(x, [0, 0], 1)),
        tf.one_hot([1, 0], 2, x[0, 0], x[1, 1]),
    ]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex128", "uint8", "uint64", "bool", "string"])
def test_moving_any_type(dtype):
    x = WORDS.reshape(2, 3) if dtype == "string" else sample((2, 3), dtype, high=200)
    check(moves, x, known=("nothing",), gradient=dtype in ("float64", "complex128"))


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint64"])
def test_ordering_any_real_type(dtype):
    x = np.array([[0, 1, 1, 7, -1]]).astype(dtype)
    check(
        lambda x: [bounds(x, x[:, ::-1]), tf.unique_with_counts(x[0]), tensor_scatters(x, [[0, 1]], x[:, 4])],
        x,
        known=("nothing",),
        gradient=False,
    )


def test_scattering_booleans():
    check(lambda flags: tf.scatter_nd([[0], [0], [2], [2]], flags, [4]), [True, True, True, False], known=("nothing",))


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_a_long_range_rounds_as_in_tensorflow(dtype):
    start, limit, delta = (np.array(v, tf.as_dtype(dtype).as_numpy_dtype) for v in (0.1, 300, 0.1))
    check(tf.range, start, limit, delta, known=("nothing",), gradient=False)


@pytest.mark.parametrize("indices", [7, [0, 23, 9]])
def test_unravel_index(indices):
    check(lambda x, sizes: tf.unravel_index(tf.guarantee_const(x), sizes), indices, [2, 3, 4])
