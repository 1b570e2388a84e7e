"""Carries arrays to and from Java through reused direct buffers.

Java allocates the memory and Python copies in and out, so no array is ever pinned or freed under Java.
A message is a count, then for each tensor its dtype, rank, byte size, sizes and bytes, padded to 8.
"""

import struct
from collections.abc import Sequence
from typing import Any

from jgraph.errors import ResourceExhaustedError
from jgraph.jvm.machine import java_class
from jgraph.program import dtypes, encoding
from jgraph.program.dtypes import Array
from jgraph.program.writer import Chunk

_COUNT, _TENSOR = struct.Struct("<q"), struct.Struct("<iiq")
_MAX_BYTES = 2**31 - 64
_KEPT_BYTES = 64 << 20
_idle: list["Channel"] = []


class Channel:
    def __init__(self) -> None:
        self.java = java_class("dev.jgraph.engine.Channel")()
        self._map()

    def _map(self) -> None:
        self._buffer = self.java.buffer()  # Keeps the memory alive.
        self._view = memoryview(self._buffer).cast("B")

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is None and len(self._view) <= _KEPT_BYTES:
            _idle.append(self)

    def holding(self, chunks: Sequence[Chunk]) -> Any:
        """A ByteBuffer of the chunks, valid until the channel is used again."""
        return self.java.contents(self._fill(chunks))

    def _fill(self, chunks: Sequence[Chunk]) -> int:
        size = sum(map(len, chunks))
        if size > len(self._view):
            if size > _MAX_BYTES:
                raise ResourceExhaustedError(f"{size} bytes cannot cross to the JVM at once: the limit is 2 GiB.")
            self.java.reserve(size)
            self._map()
        start = 0
        for chunk in chunks:
            self._view[start : start + len(chunk)] = chunk
            start += len(chunk)
        return size

    def put(self, arrays: Sequence[Array]) -> None:
        chunks: list[Chunk] = [_COUNT.pack(len(arrays))]
        for array in arrays:
            data = encoding.encode(array)
            head = struct.pack(f"<iiq{array.ndim}q", dtypes.dtype_of(array).code, array.ndim, len(data), *array.shape)
            chunks += (head, data, bytes(-len(data) % 8))
        self._fill(chunks)

    def take(self, moved: bool) -> list[Array]:
        """The arrays that Java left. `moved` says that it needed a larger buffer for them."""
        if moved:
            self._map()
        view, start, arrays = self._view, _COUNT.size, []
        for _ in range(_COUNT.unpack_from(view)[0]):
            code, rank, size = _TENSOR.unpack_from(view, start)
            shape = struct.unpack_from(f"<{rank}q", view, start + _TENSOR.size)
            start += _TENSOR.size + 8 * rank
            arrays.append(encoding.decode(view[start : start + size], dtypes.from_code(code), shape).copy())
            start += size + -size % 8
        return arrays

    def call(self, entry: Any, inputs: Sequence[Array], timeout: float, watch: Any) -> list[Array]:
        self.put(inputs)
        return self.take(self.java.call(entry, timeout, watch))


def borrowed() -> Channel:
    """A channel for a `with` block, after which it is used again."""
    try:
        return _idle.pop()
    except IndexError:
        return Channel()
