"""Reads PNG files, to the numbers that TensorFlow gets from libpng."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from jgraph.program.dtypes import Array, DType, uint8, uint16
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.image_files import admit, channel_count, damaged, require_file, unpacked
from jgraph.program.values import Value, ValueType

MARK = b"\x89PNG\r\n\x1a\n"
_PALETTE = 3
# By color type, the samples in a pixel and the bits that each may have.
_LAYOUTS = {0: (1, (1, 2, 4, 8, 16)), 2: (3, (8, 16)), 3: (1, (1, 2, 4, 8)), 4: (2, (8, 16)), 6: (4, (8, 16))}
_LONGEST_SIDE = 1_000_000
# The first row and column of each pass of an interlaced image, and its steps down and across.
_ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_LUMA = np.array([9797, 19234, 3737], np.uint32)  # in 32768ths
_UNIT_GAMMA, _SRGB_GAMMA = 100_000, 45_455


class _Header(NamedTuple):
    width: int
    height: int
    depth: int
    color_type: int
    compression: int
    filtering: int
    interlaced: int

    @property
    def samples(self) -> int:
        return _LAYOUTS[self.color_type][0]


def _chunks(data: bytes) -> tuple[dict[bytes, bytes], bytes]:
    """The first chunk of each kind that comes before the pixels, and the compressed pixels."""
    require(data.startswith(MARK), "This is not PNG data.")
    chunks: dict[bytes, bytes] = {}
    at, kind, pixels = len(MARK), b"", []
    while kind != b"IEND":
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if end + 4 > len(data):
            raise damaged("PNG", "it is cut short")
        kind, body = data[at + 4 : at + 8], data[at + 8 : end]
        is_intact, is_optional = zlib.crc32(kind + body) == int.from_bytes(data[end : end + 4]), kind[0] & 0x20
        if not (is_optional or (is_intact and kind in (b"IHDR", b"PLTE", b"IDAT", b"IEND"))):
            raise damaged("PNG", "a chunk fails its checksum or is of an unknown kind")
        if kind == b"IDAT":
            pixels.append(body)
        elif is_intact and not pixels:
            chunks.setdefault(kind, body)
        at = end + 4
    return chunks, b"".join(pixels)


def _header(chunks: dict[bytes, bytes]) -> _Header:
    if len(chunks.get(b"IHDR", b"")) == 13:
        header = _Header._make(struct.unpack(">IIBBBBB", chunks[b"IHDR"]))
        _, depths = _LAYOUTS.get(header.color_type, (0, ()))
        has_size = all(0 < side <= _LONGEST_SIDE for side in header[:2])
        has_colors = header.color_type != _PALETTE or len(chunks.get(b"PLTE", b"")) in range(3, 769, 3)
        is_standard = header.compression == header.filtering == 0 and header.interlaced < 2
        if header.depth in depths and has_size and has_colors and is_standard:
            return header
    raise damaged("PNG", "its header or its palette is wrong")


def _require_every_row(header: _Header, pixels: bytes) -> None:
    """Pillow would leave missing rows black."""
    passes = [
        (len(range(top, header.height, down)), len(range(left, header.width, across)))
        for top, left, down, across in (_ADAM7 if header.interlaced else [(0, 0, 1, 1)])
    ]
    size = sum(rows * (1 + (columns * header.samples * header.depth + 7) // 8) for rows, columns in passes if columns)
    try:
        is_whole = len(zlib.decompressobj().decompress(pixels, size)) == size
    except zlib.error:
        is_whole = False
    if not is_whole:
        raise damaged("PNG", "its pixels cannot be unpacked")


def _samples(header: _Header, pixels: bytes) -> Array:
    """The numbers as the file stores them."""

    def read(mode: str, layout: str) -> Array:
        return unpacked("PNG", mode, header.height, header.width, pixels, "zip", layout, header.interlaced)

    _require_every_row(header, pixels)
    mode = _MODES[header.samples]
    if header.depth <= 8:
        return read(mode, mode) if header.depth == 8 else read("P", f"P;{header.depth}")
    # Pillow has no pixels of several 16-bit samples. So this reads each byte as a channel, or else one half at a time.
    if header.samples <= 2:
        halves = read(_MODES[2 * header.samples], _MODES[2 * header.samples])
        high, low = halves[..., ::2], halves[..., 1::2]
    else:
        high, low = read(mode, f"{mode};16B"), read(mode, f"{mode};16L")
    return np.asarray(high.astype(np.uint16) << 8 | low)


def _transparency(header: _Header, chunks: dict[bytes, bytes]) -> bytes:
    """The tRNS chunk, if it fits the image."""
    body = chunks.get(b"tRNS", b"")
    if header.color_type == _PALETTE:
        return body if len(body) <= min(len(chunks[b"PLTE"]) // 3, 1 << header.depth) else b""
    return body if header.samples % 2 and len(body) == 2 * header.samples else b""


def _table(entries: bytes, width: int, fill: int) -> Array:
    return np.frombuffer(entries.ljust(256 * width, bytes([fill])), np.uint8).reshape(256, width)


def _colors(header: _Header, chunks: dict[bytes, bytes], samples: Array) -> Array:
    """One or three channels, of 8 or 16 bits."""
    if header.color_type == _PALETTE:
        return _table(chunks[b"PLTE"], 3, 0)[samples[..., 0]]
    if header.depth < 8:
        return samples * np.uint8(255 // (2**header.depth - 1))
    return samples[..., : 1 if header.samples < 3 else 3]


def _alpha(header: _Header, transparency: bytes, samples: Array) -> Array:
    if header.samples % 2 == 0:
        return samples[..., -1:]
    most = 2**header.depth - 1
    if not transparency:
        return np.full_like(samples[..., :1], most)  # TensorFlow does not scale this up from fewer than 8 bits.
    if header.color_type == _PALETTE:
        return _table(transparency, 1, 255)[samples[..., 0]]
    is_clear = (samples == np.frombuffer(transparency, ">u2") & most).all(-1, keepdims=True)
    return np.where(is_clear, 0, max(most, 255)).astype(samples.dtype)


def _gamma(chunks: dict[bytes, bytes]) -> int:
    if len(chunks.get(b"sRGB", b"")) == 1:
        return _SRGB_GAMMA
    gamma = int.from_bytes(chunks[b"gAMA"]) if len(chunks.get(b"gAMA", b"")) == 4 else 0
    return gamma if 16 <= gamma <= 625_000_000 else _UNIT_GAMMA


def _is_significant(gamma: int) -> bool:
    return abs(gamma - _UNIT_GAMMA) > 5000


def _reciprocal(gamma: int) -> int:
    return int(_UNIT_GAMMA**2 / gamma + 0.5)


def _curve(gamma: int, steps: int, most: int) -> Array:
    exponent = gamma / _UNIT_GAMMA if _is_significant(gamma) else 1
    return np.floor(most * (np.arange(steps + 1) / steps) ** exponent + 0.5).astype(np.uint32)


def _gray(colors: Array, gamma: int, dtype: DType) -> Array:
    """This alone heeds the file's gamma: libpng then weighs the light of the colors, and not their numbers."""
    is_deep, most, inverse = colors.dtype == np.uint16, np.iinfo(colors.dtype).max, _reciprocal(gamma)
    if not (_is_significant(gamma) or _is_significant(inverse)):
        return np.asarray((colors @ _LUMA + (16384 if is_deep else 0)) >> 15)
    shift = 5 if is_deep and dtype is uint8 else 0  # For a result of 8 bits, libpng's tables have 11.
    light = _curve(inverse, most >> shift, most)[colors >> shift] @ _LUMA
    gray = _curve(_reciprocal(inverse), most >> shift, most)[(light + 16384) >> (15 + shift)]
    red = colors[..., 0].astype(np.int32)
    if shift:
        red = ((red >> shift) * 65535 - 32768 + 2047 * 129 - 1) // (2047 * 257) * 257
    return np.where((colors == colors[..., :1]).all(-1), red, gray)


def _image_type(contents: Value, *, channels: int, dtype: DType) -> ValueType:
    require_file(contents)
    require(dtype in (uint8, uint16), f"An image cannot be decoded to {dtype}.")
    return ValueType(dtype, (None, None, channel_count(channels, (0, 1, 3, 4))))


@primitive(_image_type)
def decode_png(contents: Array, *, channels: int, dtype: DType) -> Array:
    """A PNG file's pixels, as [height, width, channels] of uint8 or uint16."""
    chunks, pixels = _chunks(contents.item())
    header = _header(chunks)
    transparency = _transparency(header, chunks)
    channels = channels or (3 + bool(transparency) if header.color_type == _PALETTE else header.samples)
    admit(header.height, header.width, header.samples, uint16 if header.depth == 16 else uint8)
    admit(header.height, header.width, channels, dtype)
    samples = _samples(header, pixels)
    image = _colors(header, chunks, samples)
    if channels < image.shape[2]:
        image = _gray(image, _gamma(chunks), dtype).astype(image.dtype)[..., None]
    elif channels >= 3 > image.shape[2]:
        image = image.repeat(3, 2)
    if channels % 2 == 0:
        image = np.concatenate([image, _alpha(header, transparency, samples)], 2)
    if image.dtype == dtype.dtype:
        return image
    return (image >> 8).astype(np.uint8) if dtype is uint8 else image.astype(np.uint16) * np.uint16(257)
