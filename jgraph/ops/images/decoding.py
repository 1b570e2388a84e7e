"""Images from the bytes of JPEG, PNG, GIF and BMP files.

As in TensorFlow, the bytes decide the format: the ops for JPEG, PNG and GIF each read all three.
"""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import INDEX, Operand, Output, apply, define, require_choice, types
from jgraph.ops.images import bitmaps
from jgraph.program import DType, DTypeLike, Value, prims as p
from jgraph.program.dtypes import float32, int32, uint8, uint16
from jgraph.program.primitives import gif, jpeg, png
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.text import string_bytes

__all__ = ["decode_bmp", "decode_gif", "decode_image", "decode_jpeg", "decode_png"]

_Decoders = Mapping[str, Callable[[], Value]]
_TO_BYTES, _TO_DTYPE = "contents: string -> image: uint8", "contents: string -> image: dtype"
_MARKS = {"JPEG": jpeg.MARK, "PNG": png.MARK, "GIF": gif.MARK, "BMP": bitmaps.MARK}
# The channels that each format can give. With 0, the file decides.
_CHANNELS = {"JPEG": (0, 1, 3), "PNG": (0, 1, 3, 4), "GIF": (0, 3), "BMP": (0, 3, 4)}
_JPEG_ATTRS: dict[str, Any] = {
    "channels": 0,
    "ratio": 1,
    "fancy_upscaling": True,
    "try_recover_truncated": False,
    "acceptable_fraction": 1.0,
    "dct_method": "",
}
_HEAD_BYTES = 12


def _by_format(contents: Value, channels: int, decoders: _Decoders) -> Value:
    """The result of the decoder for the format that the first bytes name."""
    usable = [kind for kind in decoders if channels in _CHANNELS[kind]]
    allowed = sorted({count for kind in decoders for count in _CHANNELS[kind]})
    require(usable, f"The number of channels must be one of {allowed}, but is {channels}.")
    data = string_bytes(p.expect_rank(contents, 0, "the image data"))
    head = p.pad(p.cut(data, None, _HEAD_BYTES), [[0, _HEAD_BYTES]], np.uint8(0))

    def has(mark: bytes, at: int = 0) -> Value:
        return p.reduce_min(p.equal(p.gather(head, np.arange(len(mark)) + at), np.frombuffer(mark, np.uint8)))

    found = {kind: has(mark) for kind, mark in _MARKS.items()}
    p.require(
        ~has(b"WEBP", 8), "WebP images cannot be read. Convert the image to JPEG or PNG.", error=UnimplementedError
    )
    p.require(
        reduce(p.bit_or, found.values()),
        "These {} bytes are not a JPEG, PNG, GIF or BMP image. Feed a file's contents, not its name or base64.",
        p.size(data),
    )
    for kind in _MARKS:
        if kind not in decoders:
            p.require(~found[kind], f"This op cannot read a {kind} image. Use decode_image.")
        elif kind not in usable:
            p.require(~found[kind], f"A {kind} image cannot be decoded to {channels} channels. Ask for 3.")
    branch = reduce(p.add, (p.cast(found[kind], int32) * k for k, kind in enumerate(usable)))
    return p.case(branch, [partial(_listed, decoders[kind]) for kind in usable])[0]


def _listed(decode: Callable[[], Value]) -> list[Value]:
    return [decode()]


def _still(contents: Value) -> Value:
    frames = gif.decode_gif(contents, animated=True)
    count = p.dim(frames, 0)
    p.require(p.equal(count, 1), "This GIF image has {} frames. Use decode_gif or decode_image.", count)
    return p.item(frames, 0)


def _shrunk(image: Value, ratio: int) -> Value:
    """The mean of each square of this side. Those at the edges repeat the last pixels, as JPEG's blocks do."""
    if ratio == 1:
        return image
    for axis in (1, 0):
        size = p.dim(image, axis)
        squares = p.expand_dims(p.iota((size + ratio - 1) / ratio) * ratio, 1) + p.iota(ratio)
        image = p.reduce_sum(p.cast(p.gather(image, p.minimum(squares, size - 1), axis), int32), [axis + 1])
    return p.cast((image + ratio**2 // 2) / ratio**2, uint8)


def _jpeg_decoder(contents: Value, attrs: Mapping[str, Any]) -> Callable[[], Value]:
    """ImageIO and Pillow always use the accurate transform and fancy upscaling, so those attributes change nothing."""
    require(attrs["ratio"] in (1, 2, 4, 8), f"The ratio must be 1, 2, 4 or 8, but is {attrs['ratio']}.")
    require_choice(attrs["dct_method"] or "INTEGER_FAST", ("INTEGER_FAST", "INTEGER_ACCURATE"), "The dct_method")
    settings = {"channels": attrs["channels"], "recover": attrs["try_recover_truncated"]}
    return lambda: _shrunk(jpeg.decode_jpeg(contents, **settings), attrs["ratio"])


def _converted(image: Value, dtype: DType) -> Value:
    """Floats run from 0 to 1. TensorFlow widens bytes by a shift, except those of a PNG file."""
    if image.dtype is dtype:
        return image
    return p.cast(image, dtype) * (1 / np.iinfo(image.dtype.dtype).max if dtype is float32 else 256)


def _decoders(contents: Value, channels: int, dtype: DType) -> dict[str, Callable[[], Value]]:
    """Those for JPEG, PNG and GIF, which each give one image."""
    depth = uint8 if dtype is uint8 else uint16
    return {
        "JPEG": lambda: _converted(jpeg.decode_jpeg(contents, channels=channels, recover=False), dtype),
        "PNG": lambda: _converted(png.decode_png(contents, channels=channels, dtype=depth), dtype),
        "GIF": lambda: _converted(_still(contents), dtype),
    }


@define("DecodeJpeg", _TO_BYTES, **_JPEG_ATTRS)
def _decode_jpeg(contents: Value, **attrs: Any) -> Value:
    channels = attrs["channels"]
    return _by_format(
        contents, channels, _decoders(contents, channels, uint8) | {"JPEG": _jpeg_decoder(contents, attrs)}
    )


@define("DecodeAndCropJpeg", "contents: string, crop_window: int32 -> image: uint8", **_JPEG_ATTRS)
def _decode_and_crop_jpeg(contents: Value, window: Value, **attrs: Any) -> Value:
    image = _by_format(contents, attrs["channels"], {"JPEG": _jpeg_decoder(contents, attrs)})
    window, sizes = p.long(p.expect_shape(window, [4], "the crop window")), p.cut(p.shape(image), None, 2)
    corner, extent = p.split(window, [2, 2], 0, 2)
    fits = (corner >= 0) & (extent > 0) & (corner + extent <= sizes)
    p.require(fits, "The crop window {}, as [top, left, height, width], must lie in the image of {}.", window, sizes)
    crop = p.strided_slice(image, corner, corner + extent, [1, 1], masks=(0, 0, 0, 0, 0))
    return p.expect_shape(crop, [extent, None], "the crop")


@define("ExtractJpegShape", "contents: string -> image_shape: output_type", output_type=INDEX)
def _extract_jpeg_shape(contents: Value, *, output_type: DType) -> Value:
    return p.cast(jpeg.jpeg_shape(contents), output_type)


@define("DecodePng", _TO_DTYPE, channels=0, dtype=types((uint8, uint16), uint8))
def _decode_png(contents: Value, *, channels: int, dtype: DType) -> Value:
    return _by_format(contents, channels, _decoders(contents, channels, dtype))


@define("DecodeGif", _TO_BYTES)
def _decode_gif(contents: Value) -> Value:
    stills = _decoders(contents, 3, uint8)
    decoders = {
        "JPEG": lambda: p.expand_dims(stills["JPEG"](), 0),
        "PNG": lambda: p.expand_dims(stills["PNG"](), 0),
        "GIF": lambda: gif.decode_gif(contents, animated=True),
    }
    return _by_format(contents, 3, decoders)


@define("DecodeBmp", _TO_BYTES, channels=0)
def _decode_bmp(contents: Value, *, channels: int) -> Value:
    return _by_format(contents, channels, {"BMP": lambda: bitmaps.decode_bitmap(contents, channels)})


@define("DecodeImage", _TO_DTYPE, channels=0, dtype=types((uint8, uint16, float32), uint8), expand_animations=True)
def _decode_image(contents: Value, *, channels: int, dtype: DType, expand_animations: bool) -> Value:
    def frames() -> Value:
        images = gif.decode_gif(contents, animated=expand_animations)
        return _converted(images if expand_animations else p.item(images, 0), dtype)

    others = {"GIF": frames, "BMP": lambda: _converted(bitmaps.decode_bitmap(contents, channels), dtype)}
    return _by_format(contents, channels, _decoders(contents, channels, dtype) | others)


def decode_image(
    contents: Operand,
    channels: int = 0,
    dtype: DTypeLike = "uint8",
    *,
    expand_animations: bool = True,
    name: str | None = None,
) -> Output:
    """The image in the bytes of a JPEG, PNG, GIF or BMP file, as [height, width, channels].

    With 0 channels, the file decides. The type is uint8, uint16, or float32 from 0 to 1. A GIF file gives
    [frames, height, width, 3], unless `expand_animations` is False: then it gives its first frame.
    """
    return apply(
        "DecodeImage", contents, name=name, channels=channels, dtype=dtype, expand_animations=expand_animations
    )


def decode_jpeg(
    contents: Operand,
    channels: int = 0,
    ratio: int = 1,
    *,
    try_recover_truncated: bool = False,
    name: str | None = None,
) -> Output:
    """The image in the bytes of a JPEG file, as [height, width, channels], made smaller by 1, 2, 4 or 8."""
    attrs: dict[str, Any] = {"channels": channels, "ratio": ratio, "try_recover_truncated": try_recover_truncated}
    return apply("DecodeJpeg", contents, name=name, **attrs)


def decode_png(contents: Operand, channels: int = 0, dtype: DTypeLike = "uint8", *, name: str | None = None) -> Output:
    """The image in the bytes of a PNG file, as [height, width, channels] of uint8 or uint16."""
    return apply("DecodePng", contents, name=name, channels=channels, dtype=dtype)


def decode_gif(contents: Operand, *, name: str | None = None) -> Output:
    """The frames in the bytes of a GIF file, as [frames, height, width, 3]."""
    return apply("DecodeGif", contents, name=name)


def decode_bmp(contents: Operand, channels: int = 0, *, name: str | None = None) -> Output:
    """The image in the bytes of a BMP file, as [height, width, channels]."""
    return apply("DecodeBmp", contents, name=name, channels=channels)
