"""Reads JPEG files. Like TensorFlow, it ignores color profiles and the orientation in EXIF."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jgraph.program.dtypes import Array, int64, uint8
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.image_files import admit, channel_count, damaged, require_file, unpacked
from jgraph.program.values import Value, ValueType

MARK = b"\xff\xd8\xff"
# In coded pixels, 0xff is followed by a zero or by a restart marker.
_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_END, _SCAN, _ADOBE = 0xD9, 0xDA, 0xEE
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)


class _Header(NamedTuple):
    marker: int
    bits: int
    height: int
    width: int
    components: int
    is_adobe: bool


def _segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker with its contents, up to the end marker if there is one."""
    at = 2
    while found := _MARKER.search(data, at):
        marker, start = found[1][0], found.end()
        if marker == _END:
            yield marker, b""
            return
        at = start + int.from_bytes(data[start : start + 2])
        if not start + 2 <= at <= len(data):
            return
        yield marker, data[start + 2 : at]


def _header(data: bytes) -> _Header:
    require(data.startswith(MARK), "This is not JPEG data.")
    frame, is_adobe = None, False
    for marker, body in _segments(data):
        if marker in _FRAMES:
            if frame or len(body) < 6:
                break
            frame = (marker, *struct.unpack_from(">BHHB", body))
        elif marker == _ADOBE:
            is_adobe |= body.startswith(b"Adobe") and len(body) >= 12
        elif marker == _SCAN:
            if not (frame and all(frame)):
                break
            return _Header._make((*frame, is_adobe))
    raise damaged("JPEG", "its header is cut short or wrong")


def _shape_type(contents: Value) -> ValueType:
    require_file(contents)
    return ValueType(int64, (3,))


@primitive(_shape_type)
def jpeg_shape(contents: Array) -> Array:
    """The height, the width and the number of components that a JPEG file declares."""
    header = _header(contents.item())
    return np.array([header.height, header.width, header.components], np.int64)


def _image_type(contents: Value, *, channels: int, recover: bool) -> ValueType:
    require_file(contents)
    return ValueType(uint8, (None, None, channel_count(channels, (0, 1, 3))))


@primitive(_image_type)
def decode_jpeg(contents: Array, *, channels: int, recover: bool) -> Array:
    """A JPEG file's pixels, as [height, width, channels]. With `recover`, the file may be cut short."""
    data: bytes = contents.item()
    marker, bits, height, width, components, is_adobe = _header(data)
    require(
        marker in _HUFFMAN_FRAMES and bits == 8 and components in (1, 3, 4),
        "Only baseline and progressive JPEG data, of 8 bits and 1, 3 or 4 components, can be read. Convert it to that.",
    )
    channels = channels or min(components, 3)
    require((components, channels) != (4, 1), "A CMYK image cannot be decoded to 1 channel. Ask for 3.")
    admit(height, width, max(components, channels))
    if not any(marker == _END for marker, _ in _segments(data)):
        if not recover:
            raise damaged("JPEG", "it is cut short")
        data += bytes([0xFF, _END])
    mode = "CMYK" if components == 4 else "RGB" if channels == 3 else "L"
    pixels = unpacked("JPEG", mode, height, width, data, "jpeg", mode, "")
    if components < 4:
        return pixels
    light = (pixels if is_adobe else ~pixels).astype(np.uint16)  # Adobe stores the light that each ink leaves.
    return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
