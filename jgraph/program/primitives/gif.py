"""Reads GIF files. As in TensorFlow, each frame is drawn over the one before, and nothing is ever erased."""

import struct
from typing import NamedTuple

import numpy as np

from jgraph.program.dtypes import Array, uint8
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.image_files import admit, damaged, require_file, unpacked
from jgraph.program.values import Value, ValueType

MARK = b"GIF8"
_EXTENSION, _IMAGE, _CONTROL = b"!", b",", b"\xf9"
_INTERLACED = 0x40


class _Frame(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    is_interlaced: bool
    palette: bytes
    transparent: int  # an index, or -1
    code_size: int
    blocks: bytes


class _Parser:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def _take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._data):
            raise damaged("GIF", "it is cut short")
        return self._data[self._at - count : self._at]

    def _palette(self, flags: int) -> bytes:
        return self._take(6 << (flags & 7) if flags & 0x80 else 0)

    def _blocks(self) -> bytes:
        """A run of blocks, with their lengths and the empty one that ends it."""
        start = self._at
        while length := self._take(1)[0]:
            self._take(length)
        return self._data[start : self._at]

    def frames(self) -> list[_Frame]:
        """Some programs leave out the trailer, so anything but another block ends the file."""
        shared, frames, control = self._palette(self._take(13)[10]), [], b""
        while self._data[self._at : self._at + 1] in (_EXTENSION, _IMAGE):
            if self._take(1) == _EXTENSION:
                label, blocks = self._take(1), self._blocks()
                control = control or (blocks if label == _CONTROL else b"")
                continue
            left, top, width, height, flags = struct.unpack("<HHHHB", self._take(9))
            palette, code_size = self._palette(flags) or shared, self._take(1)[0]
            if not (width and height and palette and 1 <= code_size <= 8):
                raise damaged("GIF", "a frame's header is wrong")
            transparent = control[4] if control[:1] == b"\4" and control[1] & 1 else -1
            place = left, top, width, height, bool(flags & _INTERLACED)
            frames.append(_Frame(*place, palette, transparent, code_size, self._blocks()))
            control = b""
        if not frames:
            raise damaged("GIF", "it has no frame")
        return frames


def _draw(frame: _Frame, canvas: Array) -> None:
    stored = unpacked("GIF", "L", frame.height, frame.width, frame.blocks, "gif", frame.code_size, False, -1)[..., 0]
    if frame.is_interlaced:
        rows = np.arange(frame.height)
        stored = stored[np.argsort(np.concatenate([rows[::8], rows[4::8], rows[2::4], rows[1::2]]))]
    area = canvas[frame.top : frame.top + frame.height, frame.left : frame.left + frame.width]
    indices, colors = stored[: area.shape[0], : area.shape[1]], np.frombuffer(frame.palette, np.uint8).reshape(-1, 3)
    is_drawn = indices != frame.transparent
    if (indices[is_drawn] >= len(colors)).any():
        raise damaged("GIF", "a color is not in its palette")
    area[is_drawn] = colors[indices[is_drawn]]


def _frames_type(contents: Value, *, animated: bool) -> ValueType:
    require_file(contents)
    return ValueType(uint8, (None if animated else 1, None, None, 3))


@primitive(_frames_type)
def decode_gif(contents: Array, *, animated: bool) -> Array:
    """A GIF file's frames, or only the first, as [frames, height, width, 3]. They are as large as the largest."""
    data: bytes = contents.item()
    require(data.startswith(MARK), "This is not GIF data.")
    frames = _Parser(data).frames()
    height, width = max(frame.height for frame in frames), max(frame.width for frame in frames)
    frames = frames if animated else frames[:1]
    admit(height, width, 3, frames=len(frames))
    images = np.zeros((len(frames), height, width, 3), np.uint8)
    for k, frame in enumerate(frames):
        images[k] = images[max(k - 1, 0)]
        _draw(frame, images[k])
    return images
