"""The beam search and the loss of connectionist temporal classification."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, check_function, imported, sample, tf, tf1
from static_knowledge import each_amount

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
LOGITS = sample((6, 4, 5), low=-3, high=3)
LENGTHS = np.int32([6, 4, 5, 3])
# Repeats, padding from the blank on, and in the last row too few steps to part the repeats.
LABELS = np.int32([[0, 1, 1, 3], [2, 4, 9, -1], [3, 3, -1, -1], [1, 1, 1, -1]])
INDICES, VALUES = np.argwhere(LABELS >= 0), LABELS[LABELS >= 0]
# TensorFlow adds logarithms in float32, whatever their type.
TOLERANCE = 2e-5


def search(logits, lengths, width, paths=1, merge=False):
    attrs = {"beam_width": width, "top_paths": paths, "merge_repeated": merge}
    return raw.CTCBeamSearchDecoder(inputs=logits, sequence_length=lengths, **attrs)


@each_amount
def test_beam_search(known):
    def build(x, lengths):
        return [search(x, lengths, 3, 3, merge=True), search(tf.cast(x, tf.float64), lengths - 3, 100)]

    check(build, LOGITS, LENGTHS, known=known, gradient=False, tolerance=TOLERANCE)


@pytest.mark.long
@pytest.mark.parametrize("shape", [(30, 40, 4), (20, 10, 30), (3, 2, 1)])
def test_beam_search_prunes_as_tensorflow_does(shape):
    def build(x, lengths):
        return [search(x, lengths, width, min(width, shape[2])) for width in (1, 2, 3, 7, 25)]

    check(build, sample(shape), np.full(shape[1], shape[0], "int32"), gradient=False, known=("nothing",))


def test_beam_search_with_impossible_classes():
    logits = np.where(np.eye(3)[[[0], [0], [2], [0], [1]]], 0, -np.inf).astype("float32")
    check(lambda x: search(x, [5], 4), logits, gradient=False, known=("nothing",))


@each_amount
def test_loss(known):
    def build(x, indices, values, lengths):
        inputs = {"labels_indices": indices, "labels_values": values}
        return [
            raw.CTCLoss(inputs=x, sequence_length=lengths, **inputs).loss,
            raw.CTCLoss(
                inputs=tf.cast(x, tf.float64), sequence_length=lengths - [0, 4, 0, 1], **inputs,
                preprocess_collapse_repeated=True, ctc_merge_repeated=False, ignore_longer_outputs_than_inputs=True,
            ).loss,
        ]  # fmt: skip

    plain, skipping = check(build, LOGITS, INDICES, VALUES, LENGTHS, known=known, tolerance=TOLERANCE)
    assert np.isinf(plain[3]) and skipping[1] == skipping[3] == 0


@pytest.mark.long
@pytest.mark.parametrize("collapse", [False, True])
@pytest.mark.parametrize("merge", [False, True])
def test_loss_and_its_second_output(collapse, merge):
    def build(x):
        attrs = {"preprocess_collapse_repeated": collapse, "ctc_merge_repeated": merge}
        return raw.CTCLoss(inputs=x, labels_indices=INDICES, labels_values=VALUES, sequence_length=LENGTHS, **attrs)

    check(build, LOGITS, gradient=False)


@pytest.mark.long
def test_the_gradient_of_a_long_sequence():
    """TensorFlow's is too coarse to compare with here, so this takes the difference of two losses."""
    graph, logits, step = jg.Graph(), sample((200, 2, 9), "float64"), 1e-5 * sample((200, 2, 9), "float64", seed=1)
    x = graph.placeholder("float64", None)
    loss = ops.reduce_sum(ops.ctc_loss(sample((2, 40), "int32", 1, 8), x, [40, 7], [200, 150]))
    session = jg.Session(graph)
    above, below = (session.run(loss, {x: logits + sign * step}) for sign in (1, -1))
    (slopes,) = session.run(graph.add_gradients([loss], [x]), {x: logits})
    np.testing.assert_allclose(np.sum(slopes * step), (above - below) / 2, 1e-7)


def test_the_second_version_takes_the_first_class_for_the_blank():
    """TensorFlow runs it only on a GPU."""
    inputs = {"labels_indices": INDICES[:4], "sequence_length": [6]}
    want = raw.CTCLoss(inputs=LOGITS[:, :1], labels_values=VALUES[:4], **inputs)
    with tf.Graph().as_default() as graph:
        got = raw.CTCLossV2(inputs=np.roll(LOGITS[:, :1], 1, 2), labels_values=VALUES[:4] + 1, **inputs)
    for engine in ENGINES:
        loss, slopes = jg.Session(imported(graph), engine=engine).run([x.name for x in got])
        assert_same(loss, want.loss.numpy())
        assert_same(slopes, np.roll(want.gradient, 1, 2))


@pytest.mark.parametrize(
    ("indices", "values", "length", "match"),
    [
        ([[0, 0], [0, 1]], [1, 2], 1, "only \\[1\\] steps"),
        ([[0, 0], [0, 1]], [4, 2], 3, "last class is the blank"),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in [([[0, 1], [0, 0]], [1, 2], 3, "out of order"), ([[1, 0]], [1], 3, "out of range"),
                         ([[0, 0]], [-1], 3, "from 0 to 3"), ([[0, 0]], [1], 7, "exceed")]
        ),
    ],
)  # fmt: skip
def test_faulty_labels(indices, values, length, match):
    def build(x, indices, values, lengths):
        return raw.CTCLoss(inputs=x, labels_indices=indices, labels_values=values, sequence_length=lengths).loss

    check_fails(build, LOGITS[:, :1], np.int64(indices), values, [length], match=match)


def test_too_few_paths():
    check_fails(lambda x: search(x, [1], 9, 9), LOGITS[:, :1], match="only 5 paths")


def test_the_decoder_function():
    def theirs(x, lengths):
        paths, totals = tf.nn.ctc_beam_search_decoder(x, lengths, 4, 2)
        return [tf.sparse.to_dense(path, -1) for path in paths], totals

    check_function(lambda x, lengths: ops.ctc_beam_search_decoder(x, lengths, 4, 2), theirs, LOGITS, LENGTHS)


DENSE = np.int64([[1, 3, 3], [3, 0, 0], [1, 3, 0], [1, 0, 0]]), np.int64([3, 1, 2, 1])


@pytest.mark.parametrize(("blank", "time_major"), [(2, False), (-1, True)])
@pytest.mark.slow
def test_the_loss_function(blank, time_major):
    def with_loss(loss):
        options = {"logits_time_major": time_major, "blank_index": blank}
        return lambda labels, counts, x, lengths: loss(labels, x, counts, lengths, **options)

    logits = LOGITS if time_major else LOGITS.transpose(1, 0, 2)
    check_function(with_loss(ops.ctc_loss), with_loss(tf.nn.ctc_loss), *DENSE, logits, LENGTHS)


def test_the_loss_function_takes_no_labels_but_no_blank_label():
    graph = jg.Graph()
    counts = graph.placeholder("int32", [1])
    loss = ops.ctc_loss([[0]], graph.constant(np.zeros((3, 1, 4), "float32")), counts, [3])
    session = jg.Session(graph, engine="numpy")
    assert_same(session.run(loss, {counts: [0]}), np.float32([3 * np.log(4)]))
    with pytest.raises(jg.InvalidArgumentError, match="other than the blank"):
        session.run(loss, {counts: [1]})


@pytest.mark.long
@pytest.mark.parametrize("unique", [False, True])
def test_tensorflows_loss_for_dense_labels(unique):
    """It is made of ordinary ops, with a gradient of its own."""

    def build(x):
        labels = tf.constant(DENSE[0], tf.int32)
        known = tf.nn.ctc_unique_labels(labels) if unique else None
        loss = tf.nn.ctc_loss(labels, tf.ensure_shape(x, LOGITS.shape), DENSE[1], LENGTHS, unique=known)
        return loss, tf1.gradients(loss, x)

    check(build, LOGITS, gradient=False, known=("nothing", "values"))
