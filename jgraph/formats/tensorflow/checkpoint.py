"""Reads TensorFlow's checkpoints: an index, and the shards of data that it points into."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jgraph.errors import DataLossError, InvalidArgumentError, UnimplementedError, errors_within
from jgraph.formats.model_folder import read_inside
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.formats.tensorflow.sorted_table import checksum, read_table
from jgraph.formats.tensorflow.tensors import tensor_shape
from jgraph.formats.tensorflow.varints import split_string_lengths
from jgraph.program import Array, DType, dtypes, encoding
from jgraph.protos.saved_model_pb2 import BundleEntryProto, BundleHeaderProto, SliceExtent


def shard_path(prefix: Path, number: int, count: int) -> str:
    return f"{prefix}.data-{number:05d}-of-{count:05d}"


class Checkpoint:
    def __init__(self, prefix: Path, folder: Path) -> None:
        """The checkpoint's files must lie in `folder`."""
        self._prefix, self._folder = prefix, folder
        self._shards: dict[int, bytes] = {}
        index = read_inside(folder, f"{prefix}.index")
        with errors_within(f"{prefix}.index"):
            self._entries = read_table(index)
            header = parse_binary(self._entries.get(b"", b""), BundleHeaderProto)
            if header.endianness:
                raise UnimplementedError("It is big-endian. Save it again on a little-endian machine.")
        self.shard_count = header.num_shards

    def names(self) -> list[str]:
        """The header's key is empty, and that of a slice starts with a zero byte."""
        return [key.decode(errors="replace") for key in self._entries if key[:1] not in (b"", b"\0")]

    def tensor(self, name: str, slice_spec: str = "") -> Array | None:
        """The tensor, or the part that TensorFlow's "shape start,length:-" notation names; None if absent."""
        key = name.encode()
        if not key or key not in self._entries:
            return None
        with errors_within(f"The tensor {name!r} of the checkpoint {self._prefix}"):
            entry = parse_binary(self._entries[key], BundleEntryProto)
            whole = self._assembled(key, entry) if entry.slices else self._stored(entry)
            return _part(whole, slice_spec)

    def _stored(self, entry: BundleEntryProto) -> Array:
        dtype, shape = _declared(entry)
        if entry.shard_id not in self._shards:
            shard = shard_path(self._prefix, entry.shard_id, self.shard_count)
            self._shards[entry.shard_id] = read_inside(self._folder, shard)
        data = self._shards[entry.shard_id][entry.offset : entry.offset + entry.size]
        if entry.offset < 0 or len(data) != entry.size:
            raise DataLossError("Its data file is cut short. Get the file again.")
        checked = [data]
        if dtype is dtypes.string:
            lengths, rest = split_string_lengths(data, math.prod(shape))
            checked, data = [lengths, rest], lengths + rest[4:]  # The lengths have a checksum of their own.
        if checksum(*checked) != entry.crc32c:
            raise DataLossError("Its checksum does not match. Get the checkpoint again.")
        return encoding.decode(memoryview(data), dtype, shape)

    def _assembled(self, key: bytes, entry: BundleEntryProto) -> Array:
        shape = _declared(entry)[1]
        parts, lacking = [], math.prod(shape)
        for piece in entry.slices:
            stored = self._entries.get(_slice_key(key, piece.extent))
            if stored is None or len(piece.extent) != len(shape):
                raise DataLossError("One of its slices is missing. Get the checkpoint again.")
            place = tuple(slice(e.start, e.start + e.length if e.HasField("length") else None) for e in piece.extent)
            parts.append((place, self._stored(parse_binary(stored, BundleEntryProto))))
            if (lacking := lacking - parts[-1][1].size) < 0:
                raise DataLossError("Its slices overlap. Get the checkpoint again.")
        if not lacking:
            whole, covered = np.empty(shape, parts[0][1].dtype), np.zeros(shape, bool)
            for place, part in parts:
                if whole[place].shape == part.shape and part.dtype == whole.dtype:
                    whole[place], covered[place] = part, True
            if covered.all():
                return whole
        raise DataLossError("Its slices do not cover it. Get the checkpoint again.")


def _declared(entry: BundleEntryProto) -> tuple[DType, tuple[int, ...]]:
    dtype = dtypes.plain(dtypes.from_code(entry.dtype))
    return dtype, tensor_shape(entry.shape, dtype)


def _part(whole: Array, slice_spec: str) -> Array:
    if not slice_spec:
        return whole
    try:
        *sizes, extents = slice_spec.split()
        bounds = [
            (0, int(size)) if e == "-" else tuple(map(int, e.split(",")))
            for size, e in zip(sizes, extents.split(":"), strict=True)
        ]
        if tuple(map(int, sizes)) == whole.shape:
            return whole[tuple(slice(start, start + length) for start, length in bounds)]
    except ValueError:
        pass
    raise InvalidArgumentError(f"Its shape is {list(whole.shape)}, which does not fit the slice {slice_spec!r}.")


def _slice_key(name: bytes, extents: Sequence[SliceExtent]) -> bytes:
    """A slice's key, in the encoding whose bytes sort as its parts do."""
    escaped = b"".join({0: b"\x00\xff", 0xFF: b"\xff\x00"}.get(byte, bytes([byte])) for byte in name)
    rank = bytes([1, len(extents) % 256]) if extents else b"\x00"
    numbers = (n for extent in extents for n in (extent.start, extent.length if extent.HasField("length") else -1))
    return b"\x00" + escaped + b"\x00\x01" + rank + b"".join(map(_ordered_number, numbers))


def _ordered_number(number: int) -> bytes:
    """Two's complement in as few bytes as leave room for as many flipped leading bits."""
    size = (number if number >= 0 else ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")
