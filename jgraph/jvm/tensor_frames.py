"""How a tensor crosses between Python and Java, in a run or in a message. Java's half is TensorFrames.

A frame is little-endian: the dtype's code and the rank in 32 bits each, the count of bytes and each size in 64,
and then the bytes. Those are padded to a multiple of 8, so that frames in a row keep their elements aligned.
In a channel, a large tensor's frame has no bytes, and its elements cross apart from it.
"""

import struct
from typing import NamedTuple

from jgraph import limits
from jgraph.errors import DataLossError
from jgraph.program import Array, dtypes, encoding
from jgraph.program.writer import Chunk

_HEAD = struct.Struct("<iiq")


class Frame(NamedTuple):
    dtype: dtypes.DType
    shape: tuple[int, ...]
    data: memoryview

    def array(self) -> Array:
        """Numbers are a view of the data."""
        return encoding.decode(self.data, self.dtype, self.shape)


def head(array: Array, size: int) -> bytes:
    """The start of a frame that has so many bytes."""
    return _HEAD.pack(dtypes.dtype_of(array).code, array.ndim, size) + struct.pack(f"<{array.ndim}q", *array.shape)


def encode(array: Array) -> list[Chunk]:
    data = encoding.encode(array)
    return [head(array, len(data)), data, bytes(-len(data) % 8)]


def read(data: memoryview, start: int) -> tuple[Frame, int]:
    """The frame that starts there, and where it ends."""
    code, rank, size = _HEAD.unpack_from(data, start)
    first = start + _HEAD.size + 8 * rank
    end = first + size + -size % 8
    if min(rank, size) < 0 or end > len(data):
        raise DataLossError("A tensor from Java is damaged. Use the jar that `jgraph classpath` names.")
    limits.require_rank(rank)
    shape = struct.unpack_from(f"<{rank}q", data, start + _HEAD.size)
    return Frame(dtypes.from_code(code), shape, data[first : first + size]), end


def decode(data: memoryview, start: int) -> tuple[Array, int]:
    """The tensor whose frame starts there, and where that ends. Numbers are a view of `data`."""
    frame, end = read(data, start)
    return frame.array(), end
