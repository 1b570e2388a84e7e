"""Ops that combine, cut and count sparse and ragged tensors, and the ops of TensorFlow's own sparse gradients."""

import numpy as np
import pytest
from oracle import check, check_fails, sample, tf

INDICES = np.array([[0, 1], [0, 3], [2, 0], [2, 1], [2, 3]], np.int64)
SPLITS = np.array([0, 2, 2, 6, 7], np.int64)
KNOWN = ("nothing", "values")


def sparse(values):
    return tf.SparseTensor(INDICES, values, [3, 4])


def parts(*tensors):
    return tf.nest.flatten(tensors, expand_composites=True)


@pytest.mark.parametrize(
    "build",
    [
        lambda x, y: [tf.sparse.add(x, y), x * y, x * y[0], x / y[:, :1]],
        lambda x, y: [tf.sparse.reduce_sum(x, axis, keep) for axis in (None, -1, [0]) for keep in (False, True)],
        lambda x, y: [tf.sparse.slice(x, start, size) for start, size in (([0, 1], [3, 2]), ([2, 0], [9, 9]))],
    ],
    ids=["arithmetic", "sums", "slice"],
)
def test_sparse_tensors(build):
    check(lambda values, y: parts(build(sparse(values), y)), sample([5]), sample([3, 4], low=1), known=KNOWN)


@pytest.mark.parametrize("axis", [0, -1])
def test_sparse_concat(axis):
    def build(values, y):
        return parts(tf.sparse.concat(axis, [sparse(values), tf.sparse.from_dense(y), sparse(-values)]))

    check(build, sample([5]), sample([3, 4]), gradient=False, known=KNOWN)
    check_fails(build, sample([5]), sample([2, 2]), match="Cannot join")


def test_a_sparse_operand_is_not_broadcast():
    check_fails(lambda values, y: (sparse(values) * y).values, sample([5]), sample([2, 3, 4]), match="broadcast")


def test_ragged_gather():
    def build(values, indices):
        rows = tf.RaggedTensor.from_row_splits(tf.ensure_shape(values, [None, 2]), SPLITS)
        nested = tf.RaggedTensor.from_row_splits(rows, np.array([0, 1, 1, 4], np.int64))
        indices = tf.ensure_shape(indices, [None, None])
        return parts(tf.gather(rows, indices), tf.gather(nested, indices[0]), tf.concat([rows, rows], 1))

    check(build, sample([7, 2]), [[2, 0, 2], [1, 1, 0]], known=KNOWN)
    check_fails(build, sample([7, 2]), [[4]], match="out of range")


@pytest.mark.parametrize(("weights", "binary"), [(sample([7]), False), (sample([0]), False), (sample([0]), True)])
def test_counting_by_rows(weights, binary):
    places = np.array([[0, 0], [0, 1], [2, 0], [2, 1], [2, 2], [2, 3], [3, 0]], np.int64)

    def build(values, weights):
        shared = {"values": values, "size": 4, "weights": weights, "binary_output": binary}
        return [
            tf.raw_ops.RaggedBincount(splits=SPLITS, **shared),
            tf.raw_ops.SparseBincount(indices=places, dense_shape=[5, 4], **shared),
            tf.raw_ops.SparseBincount(indices=np.arange(7)[:, None], dense_shape=[9], **shared),
        ]

    check(build, [1, 1, 0, 5, 3, 0, 2], weights, gradient=False, known=KNOWN)


def test_tensorflows_own_gradients():
    def build(data, values):
        results = [
            reduce(data, [3, 0, 3, 1], [0, 0, 0, 2], sparse_gradient=as_slices)
            for reduce in (tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)
            for as_slices in (False, True)
        ]
        filled, _ = tf.sparse.fill_empty_rows(sparse(values), values[0])
        gradients = [tf.gradients(y * y, data)[0] for y in results] + tf.gradients(filled.values**2, values)
        return [tf.convert_to_tensor(gradient) for gradient in gradients]

    check(build, sample([5, 2]), sample([5]), gradient=False, known=KNOWN)
