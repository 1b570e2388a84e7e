"""Non-maximum suppression: the best of boxes that overlap."""

import numpy as np

from jgraph.graph import Operand, Output, apply, define, types
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float16, float32, int32
from jgraph.program.primitives.image import select_boxes

__all__ = ["non_max_suppression"]

_SCORE = types((float16, float32), float32)
_INPUTS = "boxes: T, scores: T, max_output_size: int32"
_THRESHOLDS = "iou_threshold: T_threshold, score_threshold: T_threshold"
_HARD = p.constant(0, float32)


def _checked_overlap(iou_threshold: Value) -> Value:
    threshold = p.expect_rank(iou_threshold, 0, "iou_threshold")
    p.require((threshold >= 0) & (threshold <= 1), "iou_threshold must be from 0 to 1, but is {}.", threshold)
    return threshold


def _suppressed(
    boxes: Value, scores: Value, limit: Value, iou_threshold: Value, score_threshold: Value, sigma: Value, pad: bool
) -> tuple[Value, Value, Value]:
    """The indices and the scores of the boxes that are kept, and their number."""
    boxes = p.cast(p.expect_shape(boxes, [None, 4], "the boxes"), float32)
    scores = p.expect_shape(scores, [p.dim(boxes, 0)], "the scores")
    limit = p.long(p.expect_rank(limit, 0, "max_output_size"))
    p.require(limit >= 0, "max_output_size cannot be negative, but is {}.", limit)
    settings = _checked_overlap(iou_threshold), p.expect_rank(score_threshold, 0, "score_threshold"), sigma
    indices, kept = select_boxes(
        p.expand_dims(boxes, 0),
        p.reshape(scores, [1, 1, -1]),
        limit if pad else p.minimum(limit, p.dim(boxes, 0)),
        *(p.cast(p.cast(setting, scores.dtype), float32) for setting in settings),
    )
    indices, kept = p.squeeze(indices, 0, 1), p.squeeze(kept, 0, 1)
    count = p.reduce_sum(p.long(indices >= 0))
    indices, kept = (p.maximum(indices, 0), kept) if pad else (p.cut(indices, 0, count), p.cut(kept, 0, count))
    return p.cast(indices, int32), kept, p.cast(count, int32)


@define(
    "NonMaxSuppression",
    "boxes: float32, scores: float32, max_output_size: int32 -> selected_indices: int32",
    iou_threshold=0.5,
)
def _version_1(boxes: Value, scores: Value, limit: Value, *, iou_threshold: float) -> Value:
    return _version_2(boxes, scores, limit, p.constant(iou_threshold, float32))


@define(
    "NonMaxSuppressionV2",
    f"{_INPUTS}, iou_threshold: T_threshold -> selected_indices: int32",
    T=_SCORE,
    T_threshold=_SCORE,
)
def _version_2(boxes: Value, scores: Value, limit: Value, iou_threshold: Value) -> Value:
    return _version_3(boxes, scores, limit, iou_threshold, p.constant(np.finfo(scores.dtype.dtype).min))


@define("NonMaxSuppressionV3", f"{_INPUTS}, {_THRESHOLDS} -> selected_indices: int32", T=_SCORE, T_threshold=_SCORE)
def _version_3(boxes: Value, scores: Value, limit: Value, iou_threshold: Value, score_threshold: Value) -> Value:
    return _suppressed(boxes, scores, limit, iou_threshold, score_threshold, _HARD, pad=False)[0]


@define(
    "NonMaxSuppressionV4",
    f"{_INPUTS}, {_THRESHOLDS} -> selected_indices: int32, valid_outputs: int32",
    T=_SCORE,
    T_threshold=_SCORE,
    pad_to_max_output_size=False,
)
def _version_4(
    boxes: Value, scores: Value, limit: Value, iou: Value, least: Value, *, pad_to_max_output_size: bool
) -> tuple[Value, Value]:
    indices, _, count = _suppressed(boxes, scores, limit, iou, least, _HARD, pad_to_max_output_size)
    return indices, count


@define(
    "NonMaxSuppressionV5",
    f"{_INPUTS}, iou_threshold: T, score_threshold: T, soft_nms_sigma: T"
    " -> selected_indices: int32, selected_scores: T, valid_outputs: int32",
    T=_SCORE,
    pad_to_max_output_size=False,
)
def _version_5(
    boxes: Value, scores: Value, limit: Value, iou: Value, least: Value, sigma: Value, *, pad_to_max_output_size: bool
) -> tuple[Value, Value, Value]:
    sigma = p.expect_rank(sigma, 0, "soft_nms_sigma")
    p.require(sigma >= 0, "soft_nms_sigma cannot be negative, but is {}.", sigma)
    return _suppressed(boxes, scores, limit, iou, least, sigma, pad_to_max_output_size)


def non_max_suppression(
    boxes: Operand,
    scores: Operand,
    max_output_size: Operand,
    iou_threshold: Operand = 0.5,
    score_threshold: Operand = float("-inf"),
    *,
    name: str | None = None,
) -> Output:
    """The indices of boxes, best first, leaving out those that overlap a better one by more than `iou_threshold`.

    A box is two opposite corners, [y1, x1, y2, x2]. Overlap is the intersection's area over the union's.
    """
    return apply("NonMaxSuppressionV3", boxes, scores, max_output_size, iou_threshold, score_threshold, name=name)


@define(
    "CombinedNonMaxSuppression",
    "boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32,"
    " iou_threshold: float32, score_threshold: float32"
    " -> nmsed_boxes: float32, nmsed_scores: float32, nmsed_classes: float32, valid_detections: int32",
    pad_per_class=False,
    clip_boxes=True,
)
def _combined(
    boxes: Value,
    scores: Value,
    per_class: Value,
    total: Value,
    iou_threshold: Value,
    score_threshold: Value,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Value]:
    boxes = p.expect_shape(boxes, [None, None, None, 4], "the boxes")
    batch, count, variants = (p.dim(boxes, axis) for axis in range(3))
    scores = p.expect_shape(scores, [batch, count, None], "the scores")
    classes = p.dim(scores, 2)
    shared = p.equal(variants, 1)
    p.require(
        shared | p.equal(variants, classes),
        "Axis 2 of the boxes must have size 1, or that of the {} classes, but has {}.",
        classes,
        variants,
    )
    per_class = p.long(p.expect_rank(per_class, 0, "max_output_size_per_class"))
    total = p.long(p.expect_rank(total, 0, "max_total_size"))
    p.require((per_class > 0) & (total > 0), "The sizes to keep must be positive, but are {} and {}.", per_class, total)
    total = p.minimum(total, per_class * classes) if pad_per_class else total
    per_class = p.minimum(p.minimum(per_class, count), total)

    boxes = p.transpose(boxes, [0, 2, 1, 3])
    indices, kept = select_boxes(
        p.reshape(boxes, p.vector(batch * variants, count, 4)),
        p.reshape(p.transpose(scores, [0, 2, 1]), p.vector(batch * variants, p.select(shared, classes, 1), count)),
        per_class,
        _checked_overlap(iou_threshold),
        p.expect_rank(score_threshold, 0, "score_threshold"),
        _HARD,
    )
    # Each image's candidates from every class in one row, with enough empty places after them to fill the result.
    spare = p.reshape(p.vector(0, 0, 0, total), [2, 2])
    row = p.vector(batch, classes * per_class)
    indices, kept = p.pad(p.reshape(indices, row), spare, -1), p.pad(p.reshape(kept, row), spare, 0)
    order = p.argsort(p.select(indices >= 0, kept, float("-inf")), descending=True)
    best = p.gather(order, p.iota(total), 1)
    index, label = p.gather(indices, best, 1, batch_dims=1), best / p.maximum(per_class, 1)
    valid = index >= 0

    # Empty places take a box of zeros, put before the others.
    table = p.pad(p.reshape(boxes, p.vector(batch, variants * count, 4)), [[0, 0], [1, 0], [0, 0]], 0)
    chosen = p.gather(table, p.select(valid, p.select(shared, 0, label) * count + index + 1, 0), 1, batch_dims=1)
    return [
        p.maximum(p.minimum(chosen, 1), 0) if clip_boxes else chosen,
        p.gather(kept, best, 1, batch_dims=1),
        p.cast(p.select(valid, label, 0), float32),
        p.reduce_sum(p.cast(valid, int32), [1]),
    ]
