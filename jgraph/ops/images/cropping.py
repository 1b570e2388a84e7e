"""Cutting boxes out of images, each sampled to one size."""

from jgraph.graph import Operand, Output, apply, choice, define
from jgraph.ops.images.sampling import blend, closest, neighbors
from jgraph.ops.math.real_math import is_finite
from jgraph.program import REALS, Value, prims as p
from jgraph.program.dtypes import float32

__all__ = ["crop_and_resize"]


def _positions(start: Value, stop: Value, size: Value, count: Value) -> tuple[Value, Value]:
    """For each box, `count` positions along an axis, and whether each is in the image. A lone one is central."""
    last = p.cast(size - 1, float32)
    step = (stop - start) * last / p.cast(count - 1, float32)
    spaced = start * last + p.cast(p.iota(count), float32) * step
    position = p.select(count > 1, spaced, (start + stop) * 0.5 * last)
    return position, (position >= 0) & (position <= last)


def _checked_boxes(boxes: Value, box_ind: Value, batch: Value) -> tuple[Value, Value]:
    boxes = p.expect_shape(boxes, [None, 4], "the boxes")
    box_ind = p.long(p.expect_shape(box_ind, [p.dim(boxes, 0)], "the boxes' indices"))
    p.require(is_finite(boxes), "The corners of the boxes must be finite.")
    p.require(
        (box_ind >= 0) & (box_ind < batch),
        "The boxes' indices must be those of the {} images, but are {}.",
        batch,
        box_ind,
    )
    return boxes, box_ind


@define(
    "CropAndResize",
    "image: T, boxes: float32, box_ind: int32, crop_size: int32 -> crops: float32",
    T=REALS,
    method=choice("bilinear", "nearest", default="bilinear"),
    extrapolation_value=0.0,
)
def _crop_and_resize(
    image: Value, boxes: Value, box_ind: Value, crop_size: Value, *, method: str, extrapolation_value: float
) -> Value:
    image, crop_size = p.expect_rank(image, 4, "the images"), p.long(p.expect_shape(crop_size, [2], "the crop size"))
    batch, height, width, channels = (p.dim(image, axis) for axis in range(4))
    sizes = p.vector(height, width, crop_size)
    p.require(sizes > 0, "The heights and widths of the images and the crops must be positive, but are {}.", sizes)
    boxes, box_ind = _checked_boxes(boxes, box_ind, batch)
    top, left, bottom, right = p.split(boxes, [1, 1, 1, 1], 1, 4)
    y, inside_y = (p.expand_dims(v, 2) for v in _positions(top, bottom, height, p.item(crop_size, 0)))
    x, inside_x = (p.expand_dims(v, 1) for v in _positions(left, right, width, p.item(crop_size, 1)))
    pixels = p.reshape(image, p.vector(batch * height * width, channels))
    first_row = p.reshape(box_ind * height, [-1, 1, 1])

    def at(row: Value, column: Value) -> Value:
        return p.cast(p.gather(pixels, (first_row + row) * width + column), float32)

    if method == "nearest":
        crops = at(closest(y, height), closest(x, width))
    else:
        rows, columns = neighbors(y, height), neighbors(x, width)
        across, down = p.expand_dims(columns.fraction, 3), p.expand_dims(rows.fraction, 3)
        upper, lower = (blend(at(row, columns.before), at(row, columns.after), across) for row in rows[:2])
        crops = blend(upper, lower, down)
    return p.select(p.expand_dims(inside_y & inside_x, 3), crops, extrapolation_value)


def crop_and_resize(
    image: Operand,
    boxes: Operand,
    box_indices: Operand,
    crop_size: Operand,
    method: str = "bilinear",
    *,
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Output:
    """Sample each box, [top, left, bottom, right] from 0 to 1, out of the image that its index names."""
    operands = image, boxes, box_indices, crop_size
    return apply("CropAndResize", *operands, name=name, method=method, extrapolation_value=extrapolation_value)
