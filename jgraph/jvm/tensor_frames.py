"""How a tensor crosses between Python and Java, in a run or in a message. Java's half is TensorFrames.

A frame is little-endian: the dtype's code and the rank in 32 bits each, the count of bytes and each size in 64,
and then the bytes. Those are padded to a multiple of 8, so that frames in a row keep their elements aligned.
"""

import struct

from jgraph import limits
from jgraph.errors import DataLossError
from jgraph.program import Array, dtypes, encoding
from jgraph.program.writer import Chunk

_HEAD = struct.Struct("<iiq")


def encode(array: Array) -> list[Chunk]:
    data = encoding.encode(array)
    head = _HEAD.pack(dtypes.dtype_of(array).code, array.ndim, len(data))
    return [head + struct.pack(f"<{array.ndim}q", *array.shape), data, bytes(-len(data) % 8)]


def decode(data: memoryview, start: int) -> tuple[Array, int]:
    """The tensor whose frame starts there, and where that ends. Numbers are a view of `data`."""
    code, rank, size = _HEAD.unpack_from(data, start)
    first = start + _HEAD.size + 8 * rank
    end = first + size + -size % 8
    if min(rank, size) < 0 or end > len(data):
        raise DataLossError("A tensor from Java is damaged. Use the jar that `jgraph classpath` names.")
    limits.require_rank(rank)
    shape = struct.unpack_from(f"<{rank}q", data, start + _HEAD.size)
    return encoding.decode(data[first : first + size], dtypes.from_code(code), shape), end
