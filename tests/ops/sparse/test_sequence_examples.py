"""Sequence examples parse as in TensorFlow."""

import numpy as np
import pytest
from oracle import check, check_fails, tf
from static_knowledge import each_amount

raw = tf.raw_ops
Steps, Sparse, Ragged = tf.io.FixedLenSequenceFeature, tf.io.VarLenFeature, tf.io.RaggedFeature
KINDS = {"words": "bytes_list", "rows": "bytes_list", "boxes": "float_list", "ids": "int64_list"}


def example(length=None, **lists):
    """A step of None is a feature with no list."""
    message = tf.train.SequenceExample()
    if length is not None:
        message.context.feature["length"].int64_list.value.append(length)
        message.context.feature["all"].int64_list.value.extend(range(length))
        message.context.feature["tags"].float_list.value.extend(range(length))
    for key, steps in lists.items():
        feature_list = message.feature_lists.feature_list[key]
        for items in steps:
            feature = feature_list.feature.add()
            if items is not None:
                getattr(feature, KINDS[key]).SetInParent()
                getattr(feature, KINDS[key]).value.extend(items)
    return message.SerializeToString(deterministic=True)


def strings(*items):
    return np.array(items, object)


WORDS = [[b"a", b"\xff"], [], None, [b""]]
FULL = example(3, words=WORDS, rows=WORDS[::-1], boxes=[[1, 2], [3, 4.5]], ids=[[-(2**62)], [5], [6]])
BATCH = strings(FULL, example(ids=[[1]]), example(1, words=[], ids=[[2], [3]]), FULL + example(9, ids=[[7]]))
CONTEXT = {
    "length": tf.io.FixedLenFeature([], tf.int64, -1),
    "tags": Sparse(tf.float32),
    "all": Ragged(tf.int64),
}
LISTS = {
    "words": Sparse(tf.string),
    "boxes": Steps([1, 2], tf.float32, allow_missing=True),
    "ids": Steps([], tf.int64),
    "never": Steps([2], tf.string, allow_missing=True),
    "rows": Ragged(tf.string, row_splits_dtype=tf.int64),
}


def flat(parsed):
    return tf.nest.flatten(parsed, expand_composites=True)


@each_amount
@pytest.mark.parametrize("batch", [BATCH, pytest.param(strings(), marks=pytest.mark.long)])
def test_batches(batch, known):
    check(lambda x: flat(tf.io.parse_sequence_example(tf.reshape(x, [-1]), CONTEXT, LISTS)), batch, known=known)


@each_amount
def test_a_single_example(known):
    def build(x):
        return flat(tf.io.parse_single_sequence_example(tf.reshape(x, []), CONTEXT, LISTS))

    check(build, np.array(FULL, object), known=known)


@each_amount
def test_the_older_ops(known):
    shared = {
        "context_dense_keys": ["length"], "context_dense_shapes": [[]], "context_dense_defaults": [np.int64(0)],
        "context_sparse_keys": ["tags"], "context_sparse_types": [tf.float32],
        "feature_list_sparse_keys": ["words"], "feature_list_sparse_types": [tf.string],
        "feature_list_dense_keys": ["boxes", "never"], "feature_list_dense_types": [tf.float32, tf.int64],
        "feature_list_dense_shapes": [[2], []], "feature_list_dense_missing_assumed_empty": ["never", "boxes"],
    }  # fmt: skip
    counts = {"Ncontext_sparse": 1, "Ncontext_dense": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 2}

    def build(x):
        return [
            raw.ParseSequenceExample(serialized=x, debug_name=[], **shared, **counts),
            raw.ParseSingleSequenceExample(serialized=x[0], debug_name="", **shared),
        ]

    check(build, BATCH, known=known)


@pytest.mark.parametrize(
    ("serialized", "feature", "match"),
    [
        (example(1), Steps([], tf.int64), "lacks the feature list 'ids'"),
        (example(ids=[[1], []]), Steps([], tf.int64), "1 values in each step"),
        (FULL, Sparse(tf.float32), "must be float32, but is int64"),
        (FULL[:-2], Sparse(tf.int64), "not a serialized tf.train.SequenceExample"),
    ],
    ids=["absent", "short", "mistyped", "cut"],
)
@pytest.mark.slow
def test_faulty_examples(serialized, feature, match):
    check_fails(
        lambda x: flat(tf.io.parse_sequence_example(x, None, {"ids": feature})), strings(serialized), match=match
    )
