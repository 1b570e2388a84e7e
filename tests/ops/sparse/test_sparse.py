"""Ops on sparse and ragged tensors."""

from functools import partial

import numpy as np
import pytest
from oracle import ENGINES, check, check_fails, check_function, imported, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
TWO_LEVELS = ("nothing", "shapes")


def longs(*items):
    return np.array(items, np.int64)


SORTED, SHUFFLED = longs([0, 1], [0, 3], [2, 0], [3, 2]), longs([3, 2], [0, 3], [2, 0], [0, 1])
NONE, SHAPE, VALUES = np.zeros((0, 2), np.int64), longs(5, 4), sample((4,))
WORDS = np.array([b"a", b"bb", b"", b"d"], object)


def to_dense(indices, shape, values, default, validate=True):
    return raw.SparseToDense(
        sparse_indices=indices,
        output_shape=shape,
        sparse_values=values,
        default_value=default,
        validate_indices=validate,
    )


def reshaped(indices, shape, new_shape):
    return raw.SparseReshape(input_indices=indices, input_shape=shape, new_shape=new_shape)


def reordered(indices, values, shape):
    return raw.SparseReorder(input_indices=indices, input_values=values, input_shape=shape)


def filled(indices, values, shape, default):
    return raw.SparseFillEmptyRows(indices=indices, values=values, dense_shape=shape, default_value=default)


def product(indices, values, shape, b, **attrs):
    return raw.SparseTensorDenseMatMul(a_indices=indices, a_values=values, a_shape=shape, b=b, **attrs)


def segments(data, indices, ids, count, kinds=("Sum", "Mean", "SqrtN")):
    inputs = {"data": data, "indices": indices, "segment_ids": ids}
    return [
        [getattr(raw, f"SparseSegment{kind}")(**inputs) for kind in kinds],
        [getattr(raw, f"SparseSegment{kind}WithNumSegments")(**inputs, num_segments=count) for kind in kinds],
    ]


def padded(shape, values, default, *partitions, kinds=None):
    return raw.RaggedTensorToTensor(
        shape=shape, values=values, default_value=default, row_partition_tensors=list(partitions),
        row_partition_types=kinds or ["ROW_SPLITS"] * len(partitions),
    )  # fmt: skip


def by_row_ids(*inputs):
    return padded(*inputs, kinds=["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"])


def unragged(values, *splits):
    return raw.RaggedTensorToSparse(rt_nested_splits=list(splits), rt_dense_values=values)


def ranges(starts, limits, deltas):
    return raw.RaggedRange(starts=starts, limits=limits, deltas=deltas, Tsplits=tf.int32)


@pytest.mark.parametrize(
    ("build", "inputs"),
    [
        (to_dense, (SORTED, SHAPE, VALUES, 0.5)),
        (reordered, (SHUFFLED, VALUES, SHAPE)),
        (filled, (SHUFFLED, VALUES, SHAPE, 0.5)),
        (filled, (SORTED[:2], VALUES[:2], longs(1, 4), 0.5)),
        (segments, (sample((4, 2, 3)), [3, 0, 3, 1], longs(1, 1, 1, 3), 6)),
        (segments, (sample((4,), "float64"), longs(3, 0), [0, 0], 1)),
        (partial(padded, -1), (VALUES, 0.5, [0, 3, 3, 4])),
        (padded, ([3, -1, 2, 2], sample((4, 2)), [0.5, 1.5], [0, 1, 3], [0, 3, 3, 4])),
        (by_row_ids, ([2, 3, -1], VALUES, 0.5, 3, [0, 2, 2], [0, 0, 2, 2])),
        (unragged, (sample((4, 2, 3)), [0, 1, 3], [0, 3, 3, 4])),
    ],
)
def test_with_gradients(build, inputs):
    check(build, *inputs, known=("nothing", "shapes", "values"))


@pytest.mark.parametrize(
    ("build", "inputs"),
    [
        (to_dense, ([1, 3], [4], b"x", b"")),
        (to_dense, (2, [4], True, False)),
        (to_dense, (NONE, longs(0, 3), VALUES[:0], 0.5)),
        (lambda *inputs: to_dense(*inputs, validate=False), ([3, 1, 3], [4], [1, 2, 3], 0)),
        (reshaped, (SHUFFLED, SHAPE, longs(2, -1, 5))),
        (reshaped, (NONE, longs(0, 4), longs(-1, 2))),
        (reshaped, (longs([0, 0]), longs(1, 1), longs())),
        (reordered, (SHUFFLED * 2**20, WORDS, SHAPE * 2**20)),
        (reordered, (NONE, WORDS[:0], SHAPE)),
        (filled, (NONE, WORDS[:0], SHAPE, b"?")),
        (filled, (NONE, WORDS[:0], longs(0, 0), b"?")),
        (segments, (sample((4, 2)), longs(), longs(), 2)),
        (segments, (sample((4, 2), "float16"), [3, 0, 3], [0, 0, 2], 3)),
        (lambda *inputs: segments(*inputs, kinds=["Sum"]), (sample((4, 2), "uint8", 0, 255), [3, 0, 3], [0, 0, 2], 3)),
        (product, (NONE, VALUES[:0], SHAPE, sample((4, 3)))),
        (partial(padded, -1), (WORDS[:0], b"?", [0])),
        (padded, ([2, 0], WORDS, b"?", longs(0, 4))),
        (unragged, (WORDS[:0], [0, 0])),
        (ranges, ([0, 5, 2, 2**31 - 1], [7, -3, 2, 5 - 2**31], [3, -2, 1, -(2**30)])),
        (ranges, (0.5, [2.0, -1.0, 0.75], 0.25)),
        (ranges, (1, 4, 1)),
        (ranges, (longs(), longs(), np.array(1))),
    ],
)
def test_types_and_edges(build, inputs):
    check(build, *inputs, gradient=False, known=TWO_LEVELS)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_products(dtype):
    def build(indices, values, shape, b):
        flags = (False, True)
        return [product(indices, values, shape, b, adjoint_a=x, adjoint_b=y) for x in flags for y in flags]

    check(build, SHUFFLED, sample((4,), dtype), longs(4, 4), sample((4, 4), dtype), known=TWO_LEVELS)


@pytest.mark.parametrize(
    ("build", "inputs", "message"),
    [
        (to_dense, (SHUFFLED, SHAPE, VALUES, 0.5), "out of order"),
        (to_dense, ([1, 1], [4], 1, 0), "repeated"),
        (to_dense, (SORTED, longs(5, 3), VALUES, 0.5), "out of range"),
        (to_dense, (SORTED, SHAPE, VALUES[:1], 0.5), "one for each"),
        (reshaped, (SORTED, SHAPE, longs(3, -1)), "Cannot reshape"),
        (reshaped, (SORTED, SHAPE, longs(-1, -1, 20)), "Cannot reshape"),
        (reshaped, (NONE, longs(0, 4), longs(-1, 0)), "Cannot reshape"),
        (filled, (SORTED, VALUES, longs(3, 4), 0.5), "out of range"),
        (segments, (VALUES, [0, 1], [1, 0], 2), "sorted"),
        (segments, (VALUES, [0, 4], [0, 0], 2), "out of range"),
        (segments, (VALUES, [0, 1], [0, 2], 2), "num_segments"),
        (product, (SORTED, VALUES, SHAPE, sample((5, 2))), "dense matrix"),
        (product, (SORTED, VALUES, longs(3, 4), sample((4, 2))), "out of range"),
        (padded, ([-1, -1, 3], sample((4, 2)), 0.5, [0, 4]), "does not fit"),
        (padded, ([2], VALUES, 0.5, [0, 4]), "does not fit"),
        (padded, ([-1, -1], VALUES, [0.5], [0, 4]), "default"),
        (unragged, (VALUES, [0, 3, 2, 4]), "sorted"),
        (unragged, (VALUES, [0, 3]), "cover 3 values"),
        (ranges, (1, 4, 0), "zero"),
        (ranges, ([1], [4, 5], 1), "one length"),
    ],
)
def test_bad_operands(build, inputs, message):
    check_fails(build, *inputs, match=message)


def test_functions():
    def build(*functions):
        return lambda *inputs: [function(*inputs, num_segments=count) for function in functions for count in (None, 4)]

    ours = build(ops.sparse_segment_sum, ops.sparse_segment_mean, ops.sparse_segment_sqrt_n)
    theirs = build(tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)
    check_function(ours, theirs, sample((4, 2)), [3, 0, 3], [0, 0, 2])
    g = jg.Graph()
    ids = g.placeholder("int32", [None])
    assert ops.sparse_segment_mean(g.placeholder("float32", [None, 4]), ids, ids).shape == (None, 4)


def crossed(indices, words, shape, numbers, dense, strong_hash=False):
    inputs = {"indices": [indices] * 2, "values": [words, numbers], "shapes": [shape] * 2}
    inputs["dense_inputs"] = [dense, tf.as_string(dense[:, :1])]
    hashed = {"hashed_output": True, "out_type": tf.int64, "internal_type": tf.int64}
    joined = {"hashed_output": False, "out_type": tf.string, "internal_type": tf.int64}
    return [
        raw.SparseCross(**inputs, num_buckets=0, hash_key=-3, **hashed),
        raw.SparseCross(**inputs, num_buckets=100, hash_key=0xDECAFCAFFE, **hashed),
        raw.SparseCross(**inputs, num_buckets=0, hash_key=0, **joined),
        raw.SparseCrossV2(**inputs, sep="+"),
        raw.SparseCrossHashed(**inputs, num_buckets=1000, strong_hash=strong_hash, salt=[1, 2]),
    ]


def test_crosses():
    numbers, dense = longs(-1, 2**40 + 3, 0, 7), sample((5, 2), "int64", -99, 99)
    check(crossed, SORTED, WORDS, SHAPE, numbers, dense, known=TWO_LEVELS)
    check(crossed, NONE, WORDS[:0], SHAPE, numbers[:0], dense, known=("nothing",))
    check_fails(crossed, SORTED, WORDS, SHAPE, numbers, dense[:4], match="dense feature")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_strong_hash_is_refused(engine):
    with tf.Graph().as_default() as graph:
        values = crossed(SORTED, WORDS, SHAPE, longs(1, 2, 3, 4), np.ones((5, 1), np.int64), strong_hash=True)[-1][1]
    with pytest.raises(jg.UnimplementedError, match="strong_hash"):
        jg.Session(imported(graph), engine=engine).run(values.name)
