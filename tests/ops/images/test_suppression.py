import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops

raw = tf.raw_ops
BOXES, SCORES = sample((40, 4), low=0, high=1), sample((40,), low=-0.5, high=1)


def every_version(boxes, scores, limit, overlap, least):
    first = {"boxes": boxes, "scores": scores, "max_output_size": limit}
    second = {**first, "iou_threshold": overlap}
    third = {**second, "score_threshold": least}
    results = [raw.NonMaxSuppressionV2(**second), raw.NonMaxSuppressionV3(**third)]
    for pad in (False, True):
        results += raw.NonMaxSuppressionV4(**third, pad_to_max_output_size=pad)
        for sigma in (0.0, 0.3):
            results += raw.NonMaxSuppressionV5(**third, soft_nms_sigma=sigma, pad_to_max_output_size=pad)
    return [*results, raw.NonMaxSuppression(**first, iou_threshold=0.2)] if boxes.dtype == tf.float32 else results


def test_versions():
    check(every_version, BOXES, SCORES, 30, 0.3, 0.1, gradient=False)


@pytest.mark.parametrize(
    "operands",
    [
        (BOXES, SCORES, 50, 0.0, -np.inf),
        (BOXES, SCORES, 0, 0.5, 0.0),
        (BOXES[:0], SCORES[:0], 3, 0.5, 0.0),
        (np.round(BOXES * 3), np.round(SCORES * 2), 50, 0.5, 0.0),  # ties, and boxes without area
        (np.round(BOXES * 3), np.round(SCORES * 2), 50, 1.0, -1.0),
        (BOXES[:4], [np.nan, np.inf, -np.inf, 1], 4, 0.9, -np.inf),
        (BOXES.astype("float16"), SCORES.astype("float16"), 30, np.array(0.3, "float16"), np.array(0.1, "float16")),
    ],
)
def test_edges(operands):
    check(every_version, *operands, gradient=False, known=("nothing",))


def test_function():
    check_function(ops.non_max_suppression, tf.image.non_max_suppression, BOXES, SCORES, 10)


@pytest.mark.parametrize(
    ("operands", "match"),
    [
        ((BOXES[:, :3], SCORES, 3, 0.5), "the boxes"),
        ((BOXES, SCORES[1:], 3, 0.5), "the scores"),
        ((BOXES, SCORES, -1, 0.5), "negative"),
        ((BOXES, SCORES, 3, 1.5), "iou_threshold"),
    ],
)
def test_failures(operands, match):
    check_fails(tf.image.non_max_suppression, *operands, match=match)


def combined(boxes, scores, per_class, total, least):
    sizes = {"max_output_size_per_class": per_class, "max_total_size": total}
    operands = {"boxes": boxes, "scores": scores, "iou_threshold": 0.3, "score_threshold": least, **sizes}
    return [raw.CombinedNonMaxSuppression(**operands, pad_per_class=flag, clip_boxes=flag) for flag in (False, True)]


@pytest.mark.parametrize(
    ("count", "variants", "per_class", "total", "least", "known"),
    [
        (12, 1, 4, 7, 0.0, ("nothing", "ranks", "shapes", "values")),
        (12, 3, 2, 9, -0.5, ("nothing",)),
        (5, 3, 8, 30, 0.4, ("nothing",)),
        (5, 1, 8, 2, 5.0, ("nothing",)),
        (0, 1, 2, 3, 0.0, ("nothing",)),
    ],
)
def test_combined(count, variants, per_class, total, least, known):
    boxes, scores = sample((2, count, variants, 4), low=-0.2, high=1.2), sample((2, count, 3), low=-1, high=1)
    check(combined, boxes, scores, per_class, total, least, gradient=False, known=known)


@pytest.mark.parametrize(("variants", "total", "match"), [(2, 3, "classes"), (1, 0, "positive")])
def test_combined_failures(variants, total, match):
    check_fails(combined, sample((1, 4, variants, 4)), sample((1, 4, 3)), 2, total, 0.0, match=match)
