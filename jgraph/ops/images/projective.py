"""Projective transforms of images, such as rotations, zooms and shears.

Positions are float32, rounded after each step as TensorFlow rounds them: the last bit decides which pixel is nearest.
"""

from collections.abc import Callable
from typing import Any

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, as_output, define, gradient, require_choice
from jgraph.ops.gradient_rules import attrs_of, shape_of
from jgraph.program import FLOATS, Value, dtypes, prims as p
from jgraph.program.dtypes import float32, float64

__all__ = ["projective_transform"]

_SIGNATURE = "images: dtype, transforms: float32, output_shape: int32{} -> transformed_images: dtype"
_ATTRS: dict[str, Any] = {
    "dtype": (dtypes.uint8, dtypes.int32, dtypes.int64, *FLOATS),
    "interpolation": str,
    "fill_mode": "CONSTANT",
}


def _reflected(position: Value, size: Value) -> Value:
    """The pixels abcd continue as dcba|abcd|dcba."""
    period = 2 * size
    rest = position - period * p.cast(p.long(position / period), float32)
    before = p.select(rest < -size, rest + period, -rest - 1)
    return p.select(position < 0, before, p.select(rest >= size, period - rest - 1, rest))


def _wrapped(position: Value, size: Value) -> Value:
    """The pixels abcd continue as abcd|abcd|abcd. Like TensorFlow, this counts the turns in steps of size - 1."""
    turns = p.cast(p.long(position / (size - 1)), float32)
    return position - size * p.select(position < 0, turns - 1, p.select(position > size - 1, turns, 0))


_FOLDS: dict[str, Callable[[Value, Value], Value]] = {
    "REFLECT": _reflected,
    "WRAP": _wrapped,
    "NEAREST": lambda position, size: position,
}


def _folded(position: Value, size: Value, fill_mode: str) -> Value:
    """The position in the image that stands for each one outside it."""
    if fill_mode == "CONSTANT":
        return position
    size = p.cast(size, float32)
    return p.select(size > 1, p.minimum(p.maximum(_FOLDS[fill_mode](position, size), 0), size - 1), 0)


def _rounded(position: Value) -> Value:
    """Halves round away from zero."""
    wide = p.cast(position, float64)
    return p.cast(p.select(wide < 0, p.ceil(wide - 0.5), p.floor(wide + 0.5)), float32)


def _sources(transforms: Value, size: Value) -> tuple[Value, Value, Value]:
    """For each transform and new pixel, the old row and column, and whether those are infinitely far."""
    t = [p.expand_dims(item, 2) for item in p.split(transforms, [1] * 8, 1, 8)]
    y, x = p.expand_dims(p.cast(p.iota(p.item(size, 0)), float32), 1), p.cast(p.iota(p.item(size, 1)), float32)
    depth = t[6] * x + t[7] * y + 1
    return (t[3] * x + t[4] * y + t[5]) / depth, (t[0] * x + t[1] * y + t[2]) / depth, p.equal(depth, 0)


@define("ImageProjectiveTransformV2", _SIGNATURE.format(""), **_ATTRS)
@define("ImageProjectiveTransformV3", _SIGNATURE.format(", fill_value: float32"), **_ATTRS)
def _transform(
    images: Value, transforms: Value, size: Value, fill: Value | None = None, *, interpolation: str, fill_mode: str
) -> Value:
    require_choice(interpolation, ("NEAREST", "BILINEAR"), "The interpolation")
    require_choice(fill_mode, ("CONSTANT", *_FOLDS), "The fill mode")
    images, transforms = p.expect_rank(images, 4, "the images"), p.expect_shape(transforms, [None, 8], "the transforms")
    batch, height, width, channels = (p.dim(images, axis) for axis in range(4))
    count, size = p.dim(transforms, 0), p.long(p.expect_shape(size, [2], "the output shape"))
    p.require(p.equal(count, 1) | p.equal(count, batch), "Give one transform, or {}, but not {}.", batch, count)
    p.require(size > 0, "An image's height and width must be positive, but are {}.", size)
    fill = p.cast(p.constant(0, float32) if fill is None else p.expect_rank(fill, 0, "the fill value"), images.dtype)
    y, x, is_far = _sources(transforms, size)
    y, x = _folded(y, height, fill_mode), _folded(x, width, fill_mode)
    # One more pixel, after the last, holds the fill value.
    pixels = p.pad(p.reshape(images, p.vector(batch, height * width, channels)), [[0, 0], [0, 1], [0, 0]], fill)

    def at(row: Value, column: Value) -> Value:
        is_inside = (row >= 0) & (row < p.cast(height, float32)) & (column >= 0) & (column < p.cast(width, float32))
        index = p.select(is_inside & ~is_far, p.long(row) * width + p.long(column), height * width)
        return p.gather(pixels, p.broadcast_to(index, p.vector(batch, size)), 1, batch_dims=1)

    if interpolation == "NEAREST":
        return at(_rounded(y), _rounded(x))

    def blended(position: Value, before: Value, after: Value) -> Value:
        position = p.expand_dims(position, 3)
        whole = p.floor(position)
        return (whole + 1 - position) * p.cast(before, float32) + (position - whole) * p.cast(after, float32)

    top, left = p.floor(y), p.floor(x)
    upper, lower = (blended(x, at(row, left), at(row, left + 1)) for row in (top, top + 1))
    return p.select(p.expand_dims(is_far, 3), fill, p.cast(blended(y, upper, lower), images.dtype))


@gradient("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def _transform_gradient(op: Operation, grad: Output) -> list[Output]:
    """TensorFlow's: the inverse transform of the gradient. That is exact only where pixels move without blending."""
    images, transforms = op.inputs[:2]
    matrices = apply("Reshape", apply("PadV2", transforms, [[0, 0], [0, 1]], 1.0), [-1, 3, 3])
    inverses = apply("Reshape", apply("MatrixInverse", matrices), [-1, 9])
    operands = grad, inverses[:, :8] / inverses[:, 8:], shape_of(images)[1:3], 0.0
    return [apply("ImageProjectiveTransformV3", *operands, **attrs_of(op, "interpolation", "fill_mode"))]


def projective_transform(
    images: Operand,
    transforms: Operand,
    output_shape: Operand | None = None,
    *,
    interpolation: str = "bilinear",
    fill_mode: str = "constant",
    fill_value: Operand = 0.0,
    name: str | None = None,
) -> Output:
    """Warp a batch of images. `transforms` has one row [a, b, c, d, e, f, g, h] for each image, or one for all.

    The new pixel at (x, y) is the old one at `(a*x + b*y + c, d*x + e*y + f) / (g*x + h*y + 1)`. The interpolation is
    "bilinear" or "nearest". The fill mode, for positions outside, is "constant", "reflect", "wrap" or "nearest".
    As in TensorFlow, the images' gradient is the inverse warp, which only approximates the derivative.
    """
    with adding_ops(images, transforms, output_shape, fill_value) as graph:
        images = as_output(images, graph)
        operands = images, transforms, shape_of(images)[1:3] if output_shape is None else output_shape, fill_value
        modes = {"interpolation": interpolation.upper(), "fill_mode": fill_mode.upper()}
        return apply("ImageProjectiveTransformV3", *operands, name=name, graph=graph, **modes)
