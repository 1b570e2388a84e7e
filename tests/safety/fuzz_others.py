"""Mutated checkpoints, pipelines and frames of the pipe."""

import contextlib
import functools
import io
import struct
import tempfile
from pathlib import Path

import cramjam
import numpy as np
from mutations import mutate, mutated_bytes

import jgraph as jg
from jgraph.bridge import child, messages
from jgraph.formats.tensorflow import checkpoint
from jgraph.formats.tensorflow.sorted_table import MAGIC, checksum
from jgraph.protos.saved_model_pb2 import BundleEntryProto, BundleHeaderProto
from jgraph.transforms import syntax

_HUGE_VARINTS = [b"\xff\xff\xff\xff\x0f", b"\xff" * 9 + b"\x01", b"\x80"]
_SLICES = ["", "", "2 2 0,1:-", "2 2 -:1,9", "4 1,2", " ", "2 -1,-5"]


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def block(entries):
    return b"".join(b"\0" + varint(len(k)) + varint(len(v)) + k + v for k, v in entries) + struct.pack("<II", 0, 1)


def table(content, *, is_compressed=False, change=bytes):
    """An index of one block, whose checksums are right."""
    data = content + bytes([is_compressed])
    data += struct.pack("<I", checksum(data))
    index = change(block([(b"z", b"\0" + varint(len(content)))])) + b"\0"
    footer = (b"\0\0" + varint(len(data)) + varint(len(index) - 1)).ljust(40, b"\0") + MAGIC
    return data + index + struct.pack("<I", checksum(index)) + footer


def entry(dtype, shape, **fields):
    return BundleEntryProto(dtype=dtype, shape={"dim": [{"size": size} for size in shape]}, **fields)


def _checksum(message, data):
    stored = data[message.offset : message.offset + message.size]
    return (
        checksum(struct.pack("<2I", *stored[:2]), stored[2:]) if message.dtype == 7 and stored[1:] else checksum(stored)
    )


def make_checkpoint(rng):
    """The size of the index, the index, and the data."""
    data = np.arange(4, dtype="<f4").tobytes() + b"\x01\x02....abc"
    whole = entry(1, [4], slices=[{"extent": [{"start": k, "length": 2}]} for k in (0, 2)])
    entries = {b"": BundleHeaderProto(num_shards=1), b"w": entry(1, [2, 2], size=16), b"p": whole}
    entries[b"s"] = entry(7, [2], offset=16, size=9)
    for k, piece in enumerate(whole.slices):
        entries[checkpoint._slice_key(b"p", piece.extent)] = entry(1, [2], offset=8 * k, size=8)
    stage = rng.choice(("entries",) * 5 + ("data", "block", "compressed", "index", "file"))

    def at(name, content):
        return mutated_bytes(rng, content, _HUGE_VARINTS) if stage == name else content

    data = at("data", data)
    for _ in range(rng.choice((1, 2, 3)) if stage == "entries" else 0):
        mutate(rng, rng.choice(list(entries.values())), {"": [""]})
    for message in list(entries.values())[1:]:
        message.crc32c = _checksum(message, data)
    content = at("block", block((key, message.SerializeToString()) for key, message in sorted(entries.items())))
    if is_compressed := stage == "compressed" or rng.random() < 0.2:
        content = at("compressed", bytes(cramjam.snappy.compress_raw(content)))
    index = at("file", table(content, is_compressed=is_compressed, change=functools.partial(at, "index")))
    return struct.pack("<I", len(index)) + index + data


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="jgraph-fuzz-")


def check_checkpoint(data):
    folder, end = Path(_folder().name), 4 + struct.unpack_from("<I", data)[0]
    for name, content in (("c.index", data[4:end]), ("c.data-00000-of-00001", data[end:])):
        (folder / name).unlink(missing_ok=True)  # Some file systems flush a file that is overwritten.
        (folder / name).write_bytes(content)
    opened = checkpoint.Checkpoint(folder / "c", folder)
    for name in "wps":
        opened.tensor(name)
    with contextlib.suppress(jg.InvalidArgumentError):
        opened.tensor("w", _SLICES[len(data) % len(_SLICES)])


_PIPELINES = [
    b'strip_unused_nodes(type=float, shape="1,-1,3") \\\n fold_constants(ignore_errors=true)\n sort_by_execution_order',
    b"remove_nodes(op=Identity, op=CheckNumerics) round_weights(num_steps=256) rename_op(old_op_name=A,new_op_name=B)",
]
_MARKS = [*(bytes([mark]) for mark in b"()=,\"' \\\n-0\0"), "é²٣".encode(), b"a(b=c)"]


def make_pipeline(rng):
    return mutated_bytes(rng, rng.choice(_PIPELINES), _MARKS)


def check_pipeline(data):
    for name, arguments in syntax.parse(data.decode(errors="surrogateescape")):
        assert name and all(arguments.values())


_MESSAGES = [
    ["find", [], 7, "name ✓", None, 0.5],
    [0, [np.ones((2, 1), "float32"), np.array([b"a", b""], object), np.array(True)], [b"bytes", [[]]]],
]


def make_frames(rng):
    stream = b""
    for lane in range(rng.choice((1, 2))):
        content = messages.encode(rng.choice(_MESSAGES))
        if rng.random() < 0.7:
            content = mutated_bytes(rng, content, [b"N", b"T", b"L", b"S", b"B", b"A\1\0\0\0"])
        stream += struct.pack(">iiB", len(content), lane, rng.randrange(2)) + content
    return mutated_bytes(rng, stream) if rng.random() < 0.3 else stream


def check_frames(data):
    for _, _, content in child.frames(io.BufferedReader(io.BytesIO(data))):
        again = messages.encode(messages.decode(content))
        assert len(again) == len(content)
