"""Carries arrays to and from Java through reused direct buffers, one for each direction.

Java allocates the memory and Python copies in and out, so no array is ever pinned under Java.
A message is a count, and then a frame for each tensor (see `tensor_frames`).
While types and shapes repeat, the last message's array views serve again, and only elements move.
The elements of a large tensor skip the buffers: Java copies them straight from or to the array's own memory.
"""

import math
import os
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from jgraph.jvm import buffers, machine, tensor_frames
from jgraph.program import Array
from jgraph.program.writer import Chunk

_COUNT = struct.Struct("<q")
_KEPT_BYTES, _PIECE_BYTES = 64 << 20, 400_000
_MOST_IDLE = 32
# As in Channel.java. A smaller tensor is copied twice in less time than it takes to lend its memory.
_LARGE_BYTES = range(1 << 19, 2**31 - 64)
_idle: list["Channel"] = []
_inherited: list["Channel"] = []


def _set_aside() -> None:
    """A forked child must not touch the JVM, even to let go of its objects."""
    _inherited.extend(_idle)
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_set_aside)


class _LargeTensor:
    """Stands where a view of the buffer would, for a tensor whose elements cross apart from its frame."""

    def __init__(self, java: Any, position: int, frame: tensor_frames.Frame, lent: list[Array]) -> None:
        self._java, self._position, self._lent = java, position, lent
        self.shape, self.dtype = frame.shape, frame.dtype.dtype

    def __setitem__(self, everything: object, array: Array) -> None:
        self._lent.append(np.ascontiguousarray(array, self.dtype))
        self._java.lend(self._position, buffers.unowned_buffer(self._lent[-1]))

    def copy(self) -> Array:
        array = np.empty(self.shape, self.dtype)
        self._java.copyOut(self._position, buffers.unowned_buffer(array))
        return array


class _Memory:
    def __init__(self, buffer: Any) -> None:
        self._buffer = buffer  # Keeps the memory alive.
        self.view = memoryview(buffer).cast("B")

    def frames(self) -> list[tensor_frames.Frame]:
        start, frames = _COUNT.size, []
        for _ in range(_COUNT.unpack_from(self.view)[0]):
            frame, start = tensor_frames.read(self.view, start)
            frames.append(frame)
        return frames


class Channel:
    def __init__(self) -> None:
        self.java = machine.java_class("dev.jgraph.engine.Channel")(machine.signal_check())
        self._call = self.java.call  # Looking up a Java method costs time on every run.
        self._inbound, self._outbound = _Memory(self.java.inbound(0)), _Memory(self.java.outbound())
        self._inputs: list[tuple[Array | _LargeTensor, tuple[int, ...], np.dtype[Any]]] | None = None
        self._outputs: list[Array | _LargeTensor] = []
        self._lent: list[Array] = []  # Alive for as long as Java may read them.
        self._is_small = True

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        self.release(has_failed=kind is not None)

    def release(self, *, has_failed: bool) -> None:
        """After a failure, the two sides may disagree on what the buffers hold."""
        if self._lent:
            self._lent.clear()
        if self._is_small and not has_failed and len(_idle) < _MOST_IDLE:
            _idle.append(self)
        else:
            self.java.close()

    def copied(self, chunks: Sequence[Chunk]) -> Any:
        """The chunks as a file in Java's heap. They cross in pieces, so it may be of any size."""
        file = machine.java_class("dev.jgraph.engine.Pieces")()
        piece: list[Chunk] = []
        room = _PIECE_BYTES
        for chunk in [memoryview(each) for each in chunks]:
            while len(chunk) > room:
                self.java.addTo(file, self._fill([*piece, chunk[:room]]))
                piece, chunk, room = [], chunk[room:], _PIECE_BYTES
            piece.append(chunk)
            room -= len(chunk)
        self.java.addTo(file, self._fill(piece))
        return file

    def _fill(self, chunks: Sequence[Chunk]) -> int:
        self._inputs, start, size = None, 0, sum(map(len, chunks))
        if size > len(self._inbound.view):
            self._inbound = _Memory(self.java.inbound(size))
            self._is_small &= size <= _KEPT_BYTES
        for chunk in chunks:
            self._inbound.view[start : start + len(chunk)] = chunk
            start += len(chunk)
        return size

    def run(self, entry: Any, arrays: Sequence[Array], timeout: float | None) -> list[Array]:
        """Run a Java Executable, and release the channel. A small call has no time for calls of other methods."""
        try:
            slots, position = self._inputs, -1
            if slots is not None and len(slots) == len(arrays):
                position = 0
                for array in arrays:
                    view, shape, dtype = slots[position]
                    if array.dtype is not dtype or array.shape != shape:
                        break
                    view[...] = array
                    position += 1
            if position != len(arrays):
                self.put(arrays)
            if not self._call(entry, -1.0 if timeout is None else float(timeout)):
                self._find_outputs()
            outputs = []
            for view in self._outputs:
                outputs.append(view.copy())
        except Exception:
            with machine.translated():
                self.release(has_failed=True)
                raise
        if self._is_small and not self._lent and len(_idle) < _MOST_IDLE:
            _idle.append(self)
        else:
            self.release(has_failed=False)
        return outputs

    def put(self, arrays: Sequence[Array]) -> None:
        chunks: list[Chunk] = [_COUNT.pack(len(arrays))]
        for array in arrays:
            is_large = array.nbytes in _LARGE_BYTES and not array.dtype.hasobject
            chunks += [tensor_frames.head(array, 0)] if is_large else tensor_frames.encode(array)
        self._fill(chunks)
        frames = self._inbound.frames()
        for position, frame in enumerate(frames):
            if _is_large(frame):
                _LargeTensor(self.java, position, frame, self._lent)[...] = arrays[position]
        if not any(array.dtype.hasobject for array in arrays):
            self._inputs = [(view, x.shape, x.dtype) for view, x in zip(self._views(frames), arrays, strict=True)]

    def _views(self, frames: Sequence[tensor_frames.Frame]) -> list[Array | _LargeTensor]:
        """Small tensors of numbers are views of the buffer, and strings are copies."""
        return [
            _LargeTensor(self.java, position, frame, self._lent) if _is_large(frame) else frame.array()
            for position, frame in enumerate(frames)
        ]

    def take(self, as_before: bool) -> list[Array]:
        """Copies of the arrays that Java has written. Java says whether their types and shapes are `as_before`."""
        if not as_before:
            self._find_outputs()
        return [view.copy() for view in self._outputs]

    def _find_outputs(self) -> None:
        self._outbound = _Memory(self.java.outbound())
        self._outputs = self._views(self._outbound.frames())
        self._is_small &= len(self._outbound.view) <= _KEPT_BYTES


def _is_large(frame: tensor_frames.Frame) -> bool:
    return not frame.data and math.prod(frame.shape) > 0


def borrowed() -> Channel:
    """A channel for a `with` block, after which it is used again."""
    try:
        return _idle.pop()
    except IndexError:
        return Channel()


def run(entry: Any, inputs: Sequence[Array], timeout: float | None) -> list[Array]:
    """Run a Java Executable."""
    return borrowed().run(entry, inputs, timeout)
