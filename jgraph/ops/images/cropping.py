"""Cutting boxes out of images, each sampled to one size."""

from jgraph.graph import Operand, Operation, Output, apply, choice, define, gradient
from jgraph.ops.gradient_rules import Lazy, cast_to, shape_of
from jgraph.ops.images.sampling import blend, closest, neighbors
from jgraph.ops.math.real_math import is_finite
from jgraph.program import FLOATS, REALS, DType, Value, prims as p
from jgraph.program.dtypes import float32, float64

__all__ = ["crop_and_resize"]

_METHOD = choice("bilinear", "nearest", default="bilinear")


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


class _Samples:
    """Where the crops' pixels lie in images of these sizes. Each array broadcasts to [boxes, rows, columns]."""

    def __init__(self, image_sizes: Value, boxes: Value, box_ind: Value, crop_size: Value) -> None:
        batch, self.height, self.width, channels = (p.item(image_sizes, axis) for axis in range(4))
        sizes = p.vector(self.height, self.width, crop_size)
        p.require(sizes > 0, "The heights and widths of the images and the crops must be positive, but are {}.", sizes)
        boxes, box_ind = _checked_boxes(boxes, box_ind, batch)
        top, left, bottom, right = p.split(boxes, [1, 1, 1, 1], 1, 4)
        self.y, inside_y = (p.expand_dims(v, 2) for v in _positions(top, bottom, self.height, p.item(crop_size, 0)))
        self.x, inside_x = (p.expand_dims(v, 1) for v in _positions(left, right, self.width, p.item(crop_size, 1)))
        self.is_inside = p.expand_dims(inside_y & inside_x, 3)
        self.pixel_sizes = p.vector(batch * self.height * self.width, channels)
        self.crop_sizes = p.vector(p.dim(boxes, 0), crop_size, channels)
        self._first_row = p.reshape(box_ind * self.height, [-1, 1, 1])

    def pixel(self, row: Value, column: Value) -> Value:
        """The index among the pixels of all the images."""
        return (self._first_row + row) * self.width + column

    def nearest(self) -> Value:
        return self.pixel(closest(self.y, self.height), closest(self.x, self.width))

    def corners(self) -> tuple[list[Value], Value, Value]:
        """The four pixels around each sample, row by row, and how far down and across it lies between them."""
        rows, columns = neighbors(self.y, self.height), neighbors(self.x, self.width)
        pixels = [self.pixel(row, column) for row in rows[:2] for column in columns[:2]]
        return pixels, p.expand_dims(rows.fraction, 3), p.expand_dims(columns.fraction, 3)

    def read(self, image: Value, pixel: Value) -> Value:
        return p.cast(p.gather(p.reshape(image, self.pixel_sizes), pixel), float32)


@define(
    "CropAndResize",
    "image: T, boxes: float32, box_ind: int32, crop_size: int32 -> crops: float32",
    T=REALS,
    method=_METHOD,
    extrapolation_value=0.0,
)
def _crop_and_resize(
    image: Value, boxes: Value, box_ind: Value, crop_size: Value, *, method: str, extrapolation_value: float
) -> Value:
    image, crop_size = p.expect_rank(image, 4, "the images"), p.long(p.expect_shape(crop_size, [2], "the crop size"))
    samples = _Samples(p.shape(image), boxes, box_ind, crop_size)
    if method == "nearest":
        crops = samples.read(image, samples.nearest())
    else:
        pixels, down, across = samples.corners()
        top_left, top_right, bottom_left, bottom_right = (samples.read(image, pixel) for pixel in pixels)
        crops = blend(blend(top_left, top_right, across), blend(bottom_left, bottom_right, across), down)
    return p.select(samples.is_inside, crops, extrapolation_value)


def _samples_of(grads: Value, image_sizes: Value, boxes: Value, box_ind: Value) -> tuple[_Samples, Value]:
    """The samples that these gradients belong to, and the gradients, checked to fit."""
    grads = p.expect_rank(grads, 4, "the gradients")
    samples = _Samples(image_sizes, boxes, box_ind, p.cut(p.shape(grads), 1, 3))
    return samples, p.expect_shape(grads, samples.crop_sizes, "the gradients")


@define(
    "CropAndResizeGradImage",
    "grads: float32, boxes: float32, box_ind: int32, image_size: int32 -> output: T",
    T=FLOATS,
    method=_METHOD,
)
def _image_gradient(grads: Value, boxes: Value, box_ind: Value, image_size: Value, *, T: DType, method: str) -> Value:
    image_size = p.long(p.expect_shape(image_size, [4], "the images' size"))
    samples, grads = _samples_of(grads, image_size, boxes, box_ind)
    if method == "nearest":
        pixels, shares = [samples.nearest()], [grads]
    else:
        pixels, down, across = samples.corners()
        shares = [grads * row * column for row in (1 - down, down) for column in (1 - across, across)]
    total = p.zeros(samples.pixel_sizes, float64 if T is float64 else float32)
    for pixel, share in zip(pixels, shares, strict=True):
        total = p.scatter(total, pixel, p.cast(p.select(samples.is_inside, share, 0), total.dtype), combine="add")
    return p.cast(p.reshape(total, image_size), T)


def _for_ends(slopes: Value, size: Value) -> tuple[Value, Value]:
    """The gradients of where each box starts and stops along an axis, from those of its positions along it."""
    count = p.dim(slopes, 1)
    along = p.select(count > 1, p.cast(p.iota(count), float32) / p.cast(count - 1, float32), 0.5)
    slopes *= p.cast(size - 1, float32)
    return p.reduce_sum(slopes * (1 - along), 1), p.reduce_sum(slopes * along, 1)


@define(
    "CropAndResizeGradBoxes",
    "grads: float32, image: T, boxes: float32, box_ind: int32 -> output: float32",
    T=REALS,
    method=choice("bilinear", default="bilinear"),
)
def _boxes_gradient(grads: Value, image: Value, boxes: Value, box_ind: Value) -> Value:
    image = p.expect_rank(image, 4, "the images")
    samples, grads = _samples_of(grads, p.shape(image), boxes, box_ind)
    pixels, down, across = samples.corners()
    top_left, top_right, bottom_left, bottom_right = (samples.read(image, pixel) for pixel in pixels)
    by_y = p.select(samples.is_inside, grads * blend(bottom_left - top_left, bottom_right - top_right, across), 0)
    by_x = p.select(samples.is_inside, grads * blend(top_right - top_left, bottom_right - bottom_left, down), 0)
    top, bottom = _for_ends(p.reduce_sum(by_y, [2, 3]), samples.height)
    left, right = _for_ends(p.reduce_sum(by_x, [1, 3]), samples.width)
    return p.stack([top, left, bottom, right], 1)


@gradient("CropAndResize")
def _crop_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    """As in TensorFlow, the boxes' gradient is that of bilinear sampling, whatever the method."""
    image, boxes, box_ind, _ = op.inputs

    def for_image() -> Output:
        # TensorFlow has no kernel for bfloat16.
        attrs = {"T": float64 if image.dtype is float64 else float32, "method": op.get_attr("method")}
        return cast_to(apply("CropAndResizeGradImage", grad, boxes, box_ind, shape_of(image), **attrs), image.dtype)

    return [
        for_image if image.dtype.is_floating else None,
        lambda: apply("CropAndResizeGradBoxes", grad, image, boxes, box_ind),
    ]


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
