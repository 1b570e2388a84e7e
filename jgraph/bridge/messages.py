"""The bytes that cross between the languages: None, ints, floats, strings, bytes, arrays and lists of them.

Each value is a tag and then its content, little-endian. dev.jgraph.bridge.Messages is the other half.
"""

import struct
from typing import Any

import numpy as np

from jgraph.program import dtypes, encoding

_LONG, _DOUBLE, _SIZE = struct.Struct("<cq"), struct.Struct("<cd"), struct.Struct("<ci")


def encode(value: Any) -> bytes:
    if value is None:
        return b"N"
    if isinstance(value, int):
        return _LONG.pack(b"L", value)
    if isinstance(value, float):
        return _DOUBLE.pack(b"D", value)
    if isinstance(value, str):
        data = value.encode(errors="replace")
        return _SIZE.pack(b"S", len(data)) + data
    if isinstance(value, bytes | memoryview):
        return _SIZE.pack(b"B", len(value)) + value
    if isinstance(value, np.ndarray):
        return b"T" + encode([dtypes.dtype_of(value).code, value.shape, encoding.encode(value)])
    return b"".join([_SIZE.pack(b"A", len(value)), *map(encode, value)])


def decode(data: bytes) -> Any:
    return _read(data, 0)[0]


def _read(data: bytes, start: int) -> tuple[Any, int]:
    tag = data[start : start + 1]
    if tag == b"N":
        return None, start + 1
    if tag in (b"L", b"D"):
        return (_LONG if tag == b"L" else _DOUBLE).unpack_from(data, start)[1], start + _LONG.size
    if tag == b"T":
        (code, shape, content), start = _read(data, start + 1)
        return encoding.decode(memoryview(content), dtypes.from_code(code), tuple(shape)), start
    size, start = _SIZE.unpack_from(data, start)[1], start + _SIZE.size
    if tag != b"A":
        content = data[start : start + size]
        return content.decode() if tag == b"S" else content, start + size
    items = []
    for _ in range(size):
        item, start = _read(data, start)
        items.append(item)
    return items, start
