"""Conversions between color spaces, whose three channels are the last axis."""

from jgraph.graph.attrs import types
from jgraph.graph.building import apply
from jgraph.graph.definition import define
from jgraph.graph.operation import Operand, Output
from jgraph.program import prims as p
from jgraph.program.dtypes import FLOATS, float32
from jgraph.program.values import Value

__all__ = ["hsv_to_rgb", "rgb_to_hsv"]

_SIGNATURE = "images: T -> output: T"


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


@define("HSVToRGB", _SIGNATURE, T=types(FLOATS, float32))
def _hsv_to_rgb(images: Value) -> Value:
    hue, saturation, value = _channels(images)
    sector = hue * 6
    ramps = [p.absolute(sector - 3) - 1, 2 - p.absolute(sector - 2), 2 - p.absolute(sector - 4)]
    pure = p.minimum(p.maximum(p.concat(ramps, -1), 0), 1)
    return p.cast((1 - saturation + saturation * pure) * value, images.dtype)


def hsv_to_rgb(images: Operand, *, name: str | None = None) -> Output:
    """Red, green and blue from hue, saturation and value, all from 0 to 1."""
    return apply("HSVToRGB", images, name=name)
