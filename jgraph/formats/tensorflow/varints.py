"""Reads and writes the variable-length integers that TensorFlow writes outside protobuf messages."""

import struct

from jgraph.errors import InvalidArgumentError


def read_varint(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and the position after it."""
    value = 0
    for k, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * k
        if byte < 0x80:
            return value, start + k + 1
    raise InvalidArgumentError("A length is cut short.")


def varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def split_string_lengths(data: bytes, count: int) -> tuple[bytes, bytes]:
    """The lengths that a string tensor starts with, rewritten as 32-bit numbers, and the bytes after them."""
    lengths, position = [], 0
    for _ in range(count):
        length, position = read_varint(data, position)
        lengths.append(min(length, len(data)))
    return struct.pack(f"<{count}I", *lengths), data[position:]
