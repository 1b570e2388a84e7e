"""Reading BMP files. Their pixels are stored as they are, so this needs no primitive of its own."""

import numpy as np

from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.text import string_bytes

MARK = b"BM"
_HEADER_BYTES, _INFO_BYTES = 54, 40
_PLAIN, _BIT_FIELDS = 0, 3


def decode_bitmap(contents: Value, channels: int) -> Value:
    """The pixels as [height, width, channels]. Like TensorFlow, it ignores a palette, and takes 8 bits for gray."""
    data = string_bytes(contents)
    header = p.cut(p.pad(p.cut(data, None, _HEADER_BYTES), [[0, _HEADER_BYTES]], np.uint8(0)), None, _HEADER_BYTES)

    def field(at: int, dtype: dtypes.DType = dtypes.int32) -> Value:
        return p.long(
            p.bitcast(p.reshape(p.cut(header, at, at + dtype.dtype.itemsize), [dtype.dtype.itemsize]), dtype=dtype)
        )

    start, width, signed_height, bits, compression = field(10), field(18), field(22), field(28, dtypes.int16), field(30)
    height, stored = p.absolute(signed_height), bits / 8
    is_whole_bytes = p.equal(bits, 8) | p.equal(bits, 24) | p.equal(bits, 32)
    is_plain = p.equal(compression, _PLAIN) | p.equal(compression, _BIT_FIELDS)
    p.require(
        (field(14) >= _INFO_BYTES) & is_whole_bytes & is_plain,
        "Only uncompressed BMP data of 8, 24 or 32 bits can be read. Convert it to that, or to PNG.",
    )
    row_bytes = (width * stored + 3) / 4 * 4
    has_rows = height <= (p.size(data) - start) / p.maximum(row_bytes, 1)
    p.require(
        (start >= _HEADER_BYTES) & (width > 0) & (height > 0) & has_rows,
        "The BMP data is damaged: it is cut short, or its header is wrong. Copy or save the image again.",
    )
    rows = p.reshape(p.cut(data, start, start + height * row_bytes), p.vector(height, row_bytes))
    rows = p.cut(rows, None, None, p.select(signed_height < 0, p.long(1), -1))
    pixels = p.reshape(p.cut(rows, None, width * stored, axis=1), p.vector(height, width, stored))
    # Blue comes first. An opaque alpha is added after the last channel, for pixels that have none.
    order = p.select(p.equal(stored, 1), p.long([0, 0, 0, 1]), p.long([2, 1, 0, 3]))
    return p.gather(p.pad(pixels, [[0, 0], [0, 0], [0, 1]], np.uint8(255)), p.cut(order, None, channels or stored), 2)
