"""Converting and adjusting colors, whose channels are the last axis."""

from jgraph.graph import Operand, Output, apply, define, types
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.dtypes import float16, float32

__all__ = ["hsv_to_rgb", "rgb_to_hsv"]

_SIGNATURE = "images: T -> output: T"
_ADJUSTED = types((float16, float32), float32)


def _channels(images: Value) -> list[Value]:
    count = p.dim(images, -1)
    p.require(p.equal(count, 3), "The last axis must hold 3 channels, but holds {}.", count)
    return p.split(p.widened(images), [1, 1, 1], -1, 3)


@define("RGBToHSV", _SIGNATURE, T=types(FLOATS, float32))
def _rgb_to_hsv(images: Value) -> Value:
    red, green, blue = _channels(images)
    value = p.maximum(p.maximum(red, green), blue)
    chroma = value - p.minimum(p.minimum(red, green), blue)
    sixth = 1 / chroma * (1 / 6)
    beyond_red = p.select(p.equal(green, value), sixth * (blue - red) + 2 / 6, sixth * (red - green) + 4 / 6)
    hue = p.select(chroma > 0, p.select(p.equal(red, value), sixth * (green - blue), beyond_red), 0)
    saturation = p.select(value > 0, chroma / value, 0)
    return p.cast(p.concat([p.select(hue < 0, hue + 1, hue), saturation, value], -1), images.dtype)


def rgb_to_hsv(images: Operand, *, name: str | None = None) -> Output:
    """Hue, saturation and value from red, green and blue, all from 0 to 1."""
    return apply("RGBToHSV", images, name=name)


def _pure(hue: Value) -> Value:
    """The brightest, most saturated color of a hue."""
    sector = hue * 6
    ramps = [p.absolute(sector - 3) - 1, 2 - p.absolute(sector - 2), 2 - p.absolute(sector - 4)]
    return p.minimum(p.maximum(p.concat(ramps, -1), 0), 1)


@define("HSVToRGB", _SIGNATURE, T=types(FLOATS, float32))
def _hsv_to_rgb(images: Value) -> Value:
    hue, saturation, value = _channels(images)
    return p.cast((1 - saturation + saturation * _pure(hue)) * value, images.dtype)


def hsv_to_rgb(images: Operand, *, name: str | None = None) -> Output:
    """Red, green and blue from hue, saturation and value, all from 0 to 1."""
    return apply("HSVToRGB", images, name=name)


def _adjustable(images: Value) -> Value:
    p.expect_least_rank(images, 3, "the images")
    return p.widened(images)


@define("AdjustHue", "images: T, delta: float32 -> output: T", T=_ADJUSTED)
def _adjust_hue(images: Value, delta: Value) -> Value:
    wide = _adjustable(images)
    (hue, _, most), least = _channels(_rgb_to_hsv(wide)), p.reduce_min(wide, -1, keep=True)
    hue = hue + p.expect_rank(delta, 0, "delta")
    return p.cast(least + (most - least) * _pure(hue - p.floor(hue)), images.dtype)


@define("AdjustSaturation", "images: T, scale: float32 -> output: T", T=_ADJUSTED)
def _adjust_saturation(images: Value, scale: Value) -> Value:
    hue, saturation, value = _channels(_rgb_to_hsv(_adjustable(images)))
    saturation = p.minimum(p.maximum(saturation * p.expect_rank(scale, 0, "the scale"), 0), 1)
    return p.cast(_hsv_to_rgb(p.concat([hue, saturation, value], -1)), images.dtype)


@define("AdjustContrastv2", "images: T, contrast_factor: float32 -> output: T", T=_ADJUSTED)
def _adjust_contrast(images: Value, factor: Value) -> Value:
    wide = _adjustable(images)
    mean = p.reduce_sum(wide, [-3, -2], keep=True) / p.cast(p.dim(wide, -3) * p.dim(wide, -2), float32)
    return p.cast((wide - mean) * p.expect_rank(factor, 0, "the factor") + mean, images.dtype)
