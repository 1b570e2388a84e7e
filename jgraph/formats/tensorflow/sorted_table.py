"""Reads and writes the LevelDB-style table in which a checkpoint keeps its index."""

import struct
from collections.abc import Iterator, Mapping

import google_crc32c

from jgraph.errors import DataLossError
from jgraph.formats.tensorflow.varints import read_varint, varint

MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE = 48
_UNCOMPRESSED, _SNAPPY = 0, 1
# Snappy makes at most 64 bytes of 3, and TensorFlow spells out every 16th key whole.
_MOST_GROWTH = 64


def checksum(*parts: bytes) -> int:
    """CRC-32C, masked as TensorFlow stores it."""
    crc = 0
    for part in parts:
        crc = google_crc32c.extend(crc, part)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_SIZE or not data.endswith(MAGIC):
        raise DataLossError("It is cut short, or is not a checkpoint's index. Get the file again.")
    footer = data[-_FOOTER_SIZE:]
    index_at = read_varint(footer, read_varint(footer, 0)[1])[1]
    entries: dict[bytes, bytes] = {}
    reached = 0
    for _, handle in _entries(_block(data, *_bounds(footer[index_at:]))):
        start, end = _bounds(handle)
        if start < reached:
            raise DataLossError("Its blocks overlap. Get the file again.")
        entries.update(_entries(_block(data, start, reached := end)))
    return entries


def _bounds(handle: bytes) -> tuple[int, int]:
    start, after = read_varint(handle, 0)
    return start, start + read_varint(handle, after)[0]


def _block(data: bytes, start: int, end: int) -> bytes:
    if data[end + 1 : end + 5] != struct.pack("<I", checksum(data[start : end + 1])):
        raise DataLossError("Its checksum does not match. Get the file again.")
    if data[end] != _SNAPPY:
        return data[start:end]
    if (claimed := read_varint(data, start)[0]) > _MOST_GROWTH * (end - start):
        raise DataLossError(f"A compressed block of {end - start:,} bytes claims {claimed:,}. Get the file again.")
    import cramjam  # Few checkpoints are compressed.

    try:
        return bytes(cramjam.snappy.decompress_raw(data[start:end]))
    except cramjam.DecompressionError as error:
        raise DataLossError(f"A block does not decompress: {error}") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as how much it shares with the one before, and the rest."""
    restarts = int.from_bytes(block[-4:], "little")
    position, key, room = 0, b"", _MOST_GROWTH * len(block)
    while position < len(block) - 4 * (restarts + 1):
        shared, position = read_varint(block, position)
        key_size, position = read_varint(block, position)
        value_size, position = read_varint(block, position)
        key = key[:shared] + block[position : position + key_size]
        position += key_size + value_size
        room -= len(key)
        if room < 0 or position > len(block):
            raise DataLossError("An entry does not fit in its block. Get the file again.")
        yield key, block[position - value_size : position]


def table_bytes(entries: Mapping[bytes, bytes]) -> bytes:
    """A table with one block of entries, an empty block of metadata, and the block that indexes the first."""
    content = bytearray()

    def add_block(items: Mapping[bytes, bytes]) -> bytes:
        start, restarts = len(content), []
        for key, value in sorted(items.items()):
            restarts.append(len(content) - start)  # No key shares its start with the one before it.
            content.extend(varint(0) + varint(len(key)) + varint(len(value)) + key + value)
        restarts = restarts or [0]
        content.extend(struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts)))
        handle = varint(start) + varint(len(content) - start)
        content.append(_UNCOMPRESSED)
        content.extend(struct.pack("<I", checksum(bytes(content[start:]))))
        return handle

    data = add_block(entries)
    handles = add_block({}) + add_block({max(entries): data})
    return bytes(content) + handles.ljust(_FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC
