"""Examples parse as in TensorFlow."""

import numpy as np
import pytest
from oracle import check, check_fails, imported, tf

raw = tf.raw_ops
Fixed, Padded, Sparse = tf.io.FixedLenFeature, tf.io.FixedLenSequenceFeature, tf.io.VarLenFeature


def example(**features):
    """A list's first item gives its kind. None is a feature with no list, and () one with an empty list."""
    message = tf.train.Example()
    for key, items in features.items():
        feature = message.features.feature[key]
        if items is not None:
            kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(items[0]) if items else int]
            getattr(feature, kind).SetInParent()
            getattr(feature, kind).value.extend(items)
    return message.SerializeToString(deterministic=True)


def delimited(field, content):
    return bytes([field << 3 | 2, len(content)]) + content


def entry(key, feature):
    return delimited(1, delimited(1, delimited(2, feature) + delimited(1, key)))


def strings(*items):
    return np.array(items, object)


FULL = example(id=[-(2**62)], box=[1.5, 2.0, -np.inf, 4.0], tags=[b"a", b"\xff", b""], pairs=[1, 2, 3, 4], other=[1])
UNPACKED = entry(b"id", delimited(3, b"\x08\x05")) + entry(b"box", delimited(2, b"\x0d\x00\x00\x80\x3f" * 4))
BATCH = strings(FULL, example(id=[7], box=None, tags=None, pairs=()), UNPACKED, FULL + example(id=[9], pairs=[5, 6]))
FEATURES = {
    "id": Fixed([], tf.int64),
    "box": Fixed([2, 2], tf.float32, [[9.0, 8.0], [7.0, 6.0]]),
    "name": Fixed([1], tf.string, ["nobody"]),
    "pairs": Padded([2], tf.int64, allow_missing=True, default_value=-1),
    "never": Padded([], tf.float32, allow_missing=True),
    "tags": Sparse(tf.string),
    "other": Sparse(tf.int64),
}


def flat(parsed):
    return tf.nest.flatten(parsed, expand_composites=True)


@pytest.mark.parametrize("batch", [BATCH, strings()])
def test_batches(batch):
    ragged = {"tags": tf.io.RaggedFeature(tf.string), "box": tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int64)}
    check(lambda x: flat([tf.io.parse_example(x, FEATURES), tf.io.parse_example(tf.reshape(x, [-1]), ragged)]), batch)


def test_a_single_example():
    check(lambda x: flat(tf.io.parse_example(x, FEATURES)), np.array(FULL, object), known=("nothing", "shapes"))


@pytest.mark.parametrize("serialized", [FULL, b""])
def test_raw_ops_with_fed_keys_and_defaults(serialized):
    def build(x, key, default):
        attrs = {"dense_defaults": [default, [0.5]], "sparse_types": [tf.string], "dense_shapes": [[], [None]]}
        keys = {"sparse_keys": [key], "dense_keys": ["id", "box"]}
        ragged = {"ragged_keys": ["pairs"], "ragged_value_types": [tf.int64], "ragged_split_types": [tf.int32]}
        return [
            raw.ParseExample(serialized=[x, x], names=["a", "b"], **keys, **attrs),
            raw.ParseExampleV2(serialized=x, names=[], num_sparse=1, **keys, **ragged, **attrs),
            raw.ParseSingleExample(serialized=x, num_sparse=1, **{**keys, "sparse_keys": ["tags"]}, **attrs),
        ]

    default = np.zeros(0, np.int64) if serialized else np.array(3)
    check(build, np.array(serialized, object), b"tags", default, gradient=False, known=("nothing", "values"))


def test_static_shapes():
    with tf.Graph().as_default() as graph:
        parsed = tf.io.parse_example(tf.compat.v1.placeholder(tf.string, [None]), FEATURES)
    ours = imported(graph)
    tensors = [parsed["box"], parsed["pairs"], parsed["tags"].indices, parsed["tags"].dense_shape]
    assert [ours.output(x.name).shape for x in tensors] == [(None, 2, 2), (None, None, 2), (None, 2), (2,)]


@pytest.mark.parametrize(
    ("serialized", "message"),
    [
        (b"not an example", "Input 1 is not a serialized"),
        (example(id=[1])[:-1], "Input 1 is not a serialized"),
        (entry(b"id", delimited(3, delimited(1, b"\x80"))), "Input 1 is not a serialized"),
        (example(), "'id' has no default"),
        (example(id=[1.0]), "'id' must be int64, but is float32 in example 1"),
        (example(id=()), "'id' must have 1 values"),
        (example(id=[1], box=[1.0]), "'box' must have 4 values"),
        (example(id=[1], pairs=[1]), "'pairs' must have a multiple of 2"),
        (example(id=[1], tags=[1]), "'tags' must be string"),
    ],
)
def test_bad_examples(serialized, message):
    check_fails(lambda x: flat(tf.io.parse_example(x, FEATURES)), strings(FULL, serialized), match=message)


def test_bad_operands():
    def build(x, default):
        attrs = {"sparse_keys": [], "ragged_keys": [], "ragged_value_types": [], "ragged_split_types": []}
        return raw.ParseExampleV2(
            serialized=x, names=[], dense_keys=["id"], dense_defaults=[default], dense_shapes=[[]], num_sparse=0,
            sparse_types=[], **attrs,
        )  # fmt: skip

    check_fails(build, BATCH.reshape(2, 2), np.array(1), match="scalar or a vector")
    check_fails(build, BATCH, np.array([1]), match="default")
