"""The bytes that cross between the languages: None, ints, floats, strings, bytes, arrays and lists of them.

Each value is a tag and then its content, little-endian. dev.jgraph.bridge.Messages is the other half.
"""

import struct
from typing import Any

import numpy as np

from jgraph import limits
from jgraph.errors import DataLossError, ResourceExhaustedError
from jgraph.jvm import tensor_frames

_LONG, _DOUBLE, _SIZE = struct.Struct("<cq"), struct.Struct("<cd"), struct.Struct("<ci")
MAX_BYTES = 2**31 - 64


def encode(value: Any) -> bytes:
    data = _encoded(value)
    _checked(len(data))
    return data


def _checked(size: int) -> int:
    if size > MAX_BYTES:
        raise ResourceExhaustedError(
            f"{size:,} bytes pass the limit of 2 GiB on a call between the languages. Pass a .jgm file instead."
        )
    return size


def _encoded(value: Any) -> bytes:
    if value is None:
        return b"N"
    if isinstance(value, int):
        return _LONG.pack(b"L", value)
    if isinstance(value, float):
        return _DOUBLE.pack(b"D", value)
    if isinstance(value, str):
        data = value.encode(errors="replace")
        return _SIZE.pack(b"S", _checked(len(data))) + data
    if isinstance(value, bytes | memoryview):
        return _SIZE.pack(b"B", _checked(len(value))) + value
    if isinstance(value, np.ndarray):
        return b"".join([b"T", *tensor_frames.encode(value)])
    return b"".join([_SIZE.pack(b"A", len(value)), *map(_encoded, value)])


def decode(data: bytes) -> Any:
    try:
        value, end = _read(data, 0, 0)
    except (struct.error, UnicodeDecodeError):
        raise _damaged() from None
    if end != len(data):
        raise _damaged()
    return value


def _damaged() -> DataLossError:
    return DataLossError("A message from Java is damaged. Use the jar that `jgraph classpath` names.")


def _read(data: bytes, start: int, depth: int) -> tuple[Any, int]:
    tag = data[start : start + 1]
    if tag == b"N":
        return None, start + 1
    if tag in (b"L", b"D"):
        return (_LONG if tag == b"L" else _DOUBLE).unpack_from(data, start)[1], start + _LONG.size
    if tag == b"T":
        view, end = tensor_frames.decode(memoryview(data), start + 1)
        return view.copy(), end  # The view may be unaligned, and would keep the whole message alive.
    if tag == b"A":
        limits.require("message_nesting", depth + 1, "The depth of nested messages")
    size, start = _SIZE.unpack_from(data, start)[1], start + _SIZE.size
    if tag not in (b"S", b"B", b"A") or not 0 <= size <= len(data) - start:
        raise _damaged()
    if tag != b"A":
        content = data[start : start + size]
        return content.decode() if tag == b"S" else content, start + size
    items = []
    for _ in range(size):
        item, start = _read(data, start, depth + 1)
        items.append(item)
    return items, start
