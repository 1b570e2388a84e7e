"""Writes a checkpoint as TensorFlow does: a file of data, and an index that points into it."""

import os
import struct
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from jgraph import files
from jgraph.errors import Error
from jgraph.formats.tensorflow.checkpoint import Checkpoint, shard_path
from jgraph.formats.tensorflow.sorted_table import checksum, table_bytes
from jgraph.formats.tensorflow.tensors import write_shape
from jgraph.formats.tensorflow.varints import varint
from jgraph.program import Array, dtypes, encoding
from jgraph.protos.saved_model_pb2 import BundleEntryProto, BundleHeaderProto

_VERSION = 1
_writing = threading.Lock()  # Two saves to one prefix must not mix their files.


def write_checkpoint(prefix: Path, tensors: Mapping[str, Array]) -> None:
    """Wherever this stops, the prefix holds the whole of either the old checkpoint or the new one.

    Two files cannot be replaced in one step. But the index says how many shards there are, and the name of a data
    file includes that number. So while the old data is replaced, the index points to a copy under another name.
    """
    with _writing:
        data, spare = shard_path(prefix, 0, 1), shard_path(prefix, 0, 2)
        is_replacing = os.path.exists(data) and _shard_count(prefix) == 1
        with files.replacing(f"{prefix}.index") as index, files.replacing(data) as stream:
            entries = _write_data(stream, tensors)
            index.write(_index(entries, shards=1))
            index.flush()
            if is_replacing:
                stream.flush()
                with files.replacing(f"{prefix}.index") as spare_index, files.replacing(spare, like=data) as copy:
                    _write_data(copy, tensors)
                    spare_index.write(_index(entries, shards=2))
                    spare_index.flush()
        if not os.path.exists(shard_path(prefix, 1, 2)):  # With that file, the two would be TensorFlow's.
            with suppress(OSError):  # The checkpoint is complete, and nothing refers to this file.
                os.unlink(spare)


def _shard_count(prefix: Path) -> int | None:
    try:
        return Checkpoint(prefix, prefix.parent).shard_count
    except Error:
        return None


def _write_data(stream: BinaryIO, tensors: Mapping[str, Array]) -> dict[bytes, bytes]:
    """Returns the entry of the index for each tensor."""
    entries = {}
    for name, array in sorted(tensors.items()):
        content = bytes(encoding.encode(array))
        stored, checked = [content], [content]
        if array.dtype.hasobject:
            lengths, text = content[: 4 * array.size], content[4 * array.size :]
            after_lengths = [struct.pack("<I", checksum(lengths)), text]
            stored, checked = [*(varint(len(item)) for item in array.flat), *after_lengths], [lengths, *after_lengths]
        entry = BundleEntryProto(offset=stream.tell(), size=sum(map(len, stored)), crc32c=checksum(*checked))
        entry.dtype = dtypes.dtype_of(array).code  # type: ignore[assignment]
        write_shape(array.shape, entry.shape)
        entries[name.encode()] = entry.SerializeToString()
        stream.writelines(stored)
    return entries


def _index(entries: Mapping[bytes, bytes], *, shards: int) -> bytes:
    header = BundleHeaderProto(num_shards=shards, version={"producer": _VERSION})
    return table_bytes({b"": header.SerializeToString(), **entries})
