"""Object detection: pooling over regions of interest, and non-maximum suppression."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.interpolation import clamped, linear_taps
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    as_tensor,
    cast,
    channels_first,
    channels_last,
    chosen,
    positions,
    reshaped,
    size_of,
    sizes_of,
    widened,
    with_rank,
)
from jgraph.graph import Output


class _Images:
    """A batch of images, from which a region takes a grid of samples for each of its bins."""

    def __init__(self, node: Node) -> None:
        x = widened(node.input(0))
        batch, self._channels, self._height, self._width = sizes_of(x, 4)
        self._pixels = reshaped(channels_last(x, 4), batch * self._height * self._width, self._channels)
        self.dtype = x.dtype
        self.extents = [as_tensor(node, size, x.dtype) for size in (self._height, self._width)]

    def samples(self, image: Output, rows: Output, columns: Output) -> Output:
        """Rows and columns are each [bins, samples]. The result has those four axes, and the channels."""
        lines = image * self._height + clamped(rows, self.extents[0])
        return ops.gather(self._pixels, lines[:, :, None, None] * self._width + clamped(columns, self.extents[1]))

    def stacked(self, node: Node, regions: Output, count: Size, bins: Sequence[int]) -> Output:
        return cast(channels_first(reshaped(regions, count, *bins, self._channels), 4), node.input(0).dtype)


def _outer(rows: Output, columns: Output) -> Output:
    return (rows[:, :, None, None] * columns)[..., None]


@translates("RoiAlign")
def _roi_align(node: Node) -> Output:
    images, bins = _Images(node), [node.attr("output_height"), node.attr("output_width")]
    mode, ratio, dtype = chosen(node, "mode", "avg", "max"), node.attr("sampling_ratio"), images.dtype
    transform = chosen(
        node, "coordinate_transformation_mode", "half_pixel", "output_half_pixel", default="output_half_pixel"
    )
    is_centered = transform == "half_pixel"

    def taps(start: Output, end: Output, count: int, extent: Output) -> list[tuple[Output, Output]]:
        step = (end - start if is_centered else ops.maximum(end - start, 1)) / count
        samples = as_tensor(node, ratio, dtype) if ratio > 0 else ops.stop_gradient(ops.ceil(step))
        # A region with no samples gives zeros, which one sample with no weight does too.
        some = ops.maximum(samples, 1)
        within = (positions(node, ops.cast(some, "int64"), dtype) + 0.5) * step / some
        at = start + positions(node, count, dtype)[:, None] * step + within
        counts = ops.cast((at >= -1) & (at <= extent) & (samples > 0), dtype)
        return [(pixel, weight * counts) for pixel, weight in linear_taps(ops.minimum(ops.maximum(at, 0), extent - 1))]

    def pooled(region: Sequence[Output]) -> Output:
        box, image = region
        axes = [taps(box[1 - k], box[3 - k], bins[k], images.extents[k]) for k in (0, 1)]
        parts = [images.samples(image, y, x) * _outer(a, b) for (y, a), (x, b) in itertools.product(*axes)]
        if mode == "max":  # ONNX takes the greatest of the weighted corners, not of their sums.
            return ops.reduce_max(functools.reduce(ops.maximum, parts), [1, 3])
        return ops.reduce_mean(functools.reduce(ops.add, parts), [1, 3])

    boxes = widened(with_rank(node.input(1), 2)) * node.attr("spatial_scale") - (0.5 if is_centered else 0)
    return images.stacked(node, ops.map_fn(pooled, [boxes, with_rank(node.input(2), 1)]), size_of(boxes, 0), bins)


@translates("MaxRoiPool")
def _max_roi_pool(node: Node) -> Output:
    images, bins, regions = _Images(node), node.attr("pooled_shape"), widened(with_rank(node.input(1), 2))

    def pixels(start: Output, end: Output, count: int, extent: Output) -> tuple[Output, Output]:
        """The pixels of each bin, the last of which repeats in a short one, and whether the bin has any."""
        step, i = ops.maximum(end - start + 1, 1) / count, positions(node, count, images.dtype)[:, None]
        low, high = (
            ops.clip_by_value(edge + start, 0, extent) for edge in (ops.floor(i * step), ops.ceil((i + 1) * step))
        )
        longest = ops.cast(ops.maximum(ops.reduce_max(high - low), 1), "int64")
        return ops.minimum(low + positions(node, longest, images.dtype), high - 1), high > low

    def pooled(region: Output) -> Output:
        scaled = region[1:] * node.attr("spatial_scale")
        box = ops.sign(scaled) * ops.floor(ops.abs(scaled) + 0.5)
        (rows, tall), (columns, wide) = (pixels(box[1 - k], box[3 - k], bins[k], images.extents[k]) for k in (0, 1))
        greatest = ops.reduce_max(images.samples(ops.cast(region[0], "int64"), rows, columns), [1, 3])
        return ops.where(tall[:, None] & wide, greatest, 0)

    return images.stacked(node, ops.map_fn(pooled, ops.stop_gradient(regions)), size_of(regions, 0), bins)


@translates("NonMaxSuppression")
def _non_max_suppression(node: Node) -> Output:
    boxes, scores = with_rank(node.input(0), 3), with_rank(node.input(1), 3)
    batch, classes, count = sizes_of(scores, 3)
    if node.attr("center_point_box"):
        centers, halves = boxes[..., :2], boxes[..., 2:] / 2
        boxes = ops.concat([centers - halves, centers + halves], -1)

    def setting(index: int, default: float, dtype: str) -> Output:
        given = node.optional(index)
        return node.const(default, dtype) if given is None or given.shape == (0,) else reshaped(given)

    limit = ops.maximum(ops.minimum(setting(2, 0, "int64"), count), 0)
    overlap, least = setting(3, 0, "float32"), setting(4, -np.inf, "float32")

    def selected(row: Output) -> Output:
        image = row // classes
        kept = ops.non_max_suppression(
            boxes[image], scores[image, row % classes], ops.cast(limit, "int32"), overlap, least
        )
        return ops.concat([ops.cast(kept, "int64"), ops.fill([limit - size_of(kept, 0)], node.const(-1))], 0)

    table = reshaped(ops.map_fn(selected, positions(node, batch * classes)), batch, classes, limit)
    places = ops.where(table >= 0)
    return ops.concat([places[:, :2], ops.gather_nd(table, places)[:, None]], 1)
