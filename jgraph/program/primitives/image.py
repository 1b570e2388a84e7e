"""The primitive behind non-maximum suppression."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from jgraph.program import shapes
from jgraph.program.dtypes import INTEGERS, Array, float16, float32, int64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require
from jgraph.program.values import Value, ValueType


def _selection_type(boxes: Value, scores: Value, limit: Value, *settings: Value) -> list[ValueType]:
    common_dtype(boxes, *settings, among=[float32])
    common_dtype(limit, among=INTEGERS)
    for setting in settings:
        setting.scalar()
    groups, count, _ = shapes.merge(boxes.shape, (None, None, 4), "The shape of the boxes and [groups, n, 4]") or ()
    groups, rows, _ = shapes.merge(scores.shape, (groups, None, count), "The shapes of the scores and the boxes") or ()
    length = limit.scalar()
    require(length is None or length >= 0, f"Cannot select {length} boxes.")
    shape = (groups, rows, length)
    return [ValueType(int64, shape), ValueType(common_dtype(scores, among=[float16, float32]), shape)]


class _Boxes:
    def __init__(self, corners: Array) -> None:
        self._low, self._high = np.minimum(corners[:, :2], corners[:, 2:]), np.maximum(corners[:, :2], corners[:, 2:])
        self._area = (self._high - self._low).prod(1)

    def overlaps(self, box: int, others: list[int]) -> Array:
        """Intersection over union, which is zero for a box without area."""
        sides = np.minimum(self._high[others], self._high[box]) - np.maximum(self._low[others], self._low[box])
        common = np.maximum(sides, 0).prod(1)
        return np.where(common > 0, common / (self._area[box] + self._area[others] - common), 0)


def _best_first(boxes: _Boxes, scores: Array, overlap: Any, least: Any, sigma: Any) -> Iterator[tuple[int, Any]]:
    """The best candidate is compared with the boxes chosen since its last turn, and is queued again if it decays."""
    waiting = [(-float(scores[box]), box, 0) for box in np.flatnonzero(scores > least).tolist()]
    heapq.heapify(waiting)
    chosen: list[int] = []
    while waiting:
        negated, box, met = heapq.heappop(waiting)
        score = scores.dtype.type(-negated)
        overlaps = boxes.overlaps(box, chosen[met:][::-1])
        if sigma > 0:
            for weight in np.exp(-0.5 / sigma * overlaps * overlaps, dtype=np.float64).astype(np.float32):
                score *= scores.dtype.type(weight)
                if score <= least:
                    break
        elif (overlaps > overlap).any():
            continue
        if score == -negated:
            chosen.append(box)
            yield box, score
        elif score > least:
            heapq.heappush(waiting, (-float(score), box, len(chosen)))


@primitive(_selection_type)
def select_boxes(boxes: Array, scores: Array, limit: Array, overlap: Array, least: Array, sigma: Array) -> list[Array]:
    """Greedy selection from boxes [groups, n, 4], once for each row of scores [groups, rows, n].

    It gives `limit` indices for each row, padded with -1, and their scores, padded with 0. Only scores above
    `least` count, and ties go to the lower index. A box is dropped if its intersection over union with a chosen
    one exceeds `overlap`; but with a positive `sigma`, its score decays by a Gaussian of that instead.
    """
    shape = (*scores.shape[:2], limit.item())
    indices, kept = np.full(shape, -1, np.int64), np.zeros(shape, scores.dtype)
    for group, corners in enumerate(map(_Boxes, boxes)):
        for row, row_scores in enumerate(scores[group]):
            found = _best_first(corners, row_scores, overlap.flat[0], least.flat[0], sigma.flat[0])
            for place, (box, score) in enumerate(islice(found, shape[2])):
                indices[group, row, place], kept[group, row, place] = box, score
    return [indices, kept]
