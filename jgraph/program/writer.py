"""Writes a Program in the `.jgm` format of docs/file-format.md."""

import hashlib
import struct
import zlib
from collections.abc import Collection
from typing import Any

from jgraph import limits
from jgraph.errors import ResourceExhaustedError
from jgraph.program import budget, encoding
from jgraph.program.dtypes import Array, DType, dtype_of
from jgraph.program.ir import Entry, Origin, Program, Subgraph
from jgraph.program.values import Value, constant
from jgraph.protos import program_pb2 as pb

MAGIC = b"\x89JGM\r\n\x1a\n"
VERSION = 1
ALIGNMENT = 64
MAX_SIZE = 2**31 - 1  # of one axis
START = struct.Struct("<8sII")  # magic, version, CRC-32 of all that follows
SIZES = struct.Struct("<QQ")  # of the header, and of the file

Chunk = bytes | memoryview


def write(program: Program, held: Collection[str] = ()) -> list[Chunk]:
    """The file's bytes, in pieces that do not copy the weights. Weights with a `held` digest are left out."""
    writer = _Writer(held)
    message = writer.message
    message.metadata.update(program.metadata)
    message.source.update(program.source)
    for entries, target in ((program.entries, message.entries), (program.initializers, message.initializers)):
        for entry in entries:
            writer.add_entry(entry, target.add(name=entry.name, inputs=entry.inputs, outputs=entry.outputs))
    limits.require_instructions(writer.instructions)
    header = message.SerializeToString(deterministic=True)
    header_end = START.size + SIZES.size + len(header)
    padding = bytes(-header_end % ALIGNMENT)
    chunks: list[Chunk] = [SIZES.pack(len(header), header_end + len(padding) + writer.size), header, padding]
    chunks += writer.data
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return [START.pack(MAGIC, VERSION, checksum), *chunks]


class _Writer:
    def __init__(self, held: Collection[str]) -> None:
        self.message = pb.Program()
        self.data: list[Chunk] = []
        self.size = self.instructions = 0
        self._held = held
        self._by_identity: dict[int, int] = {}
        self._by_digest: dict[str, int] = {}
        self._origins: dict[Origin, int] = {}

    def add_entry(self, entry: Entry, message: pb.Entry) -> None:
        numbers: dict[Value | int, int] = {}
        message.records_effects = entry.records_effects

        def number(value: Value) -> int:
            weight = None if value.constant is None else self._weight(value.constant)
            key = value if weight is None else weight
            if key not in numbers:
                numbers[key] = len(numbers)
                # A tensor with a larger size is refused by the run that makes it, if any does.
                sizes = [-1 if size is None or size > MAX_SIZE else size for size in value.shape or ()]
                limits.require_rank(len(sizes))
                message.values.add(dtype=value.dtype.code, shape=sizes, unknown_rank=value.shape is None, weight=weight)
            return numbers[key]

        subgraphs: list[Subgraph] = [entry.body]
        for subgraph in subgraphs:
            written = message.subgraphs.add(parameters=map(number, subgraph.parameters))
            self.instructions += len(subgraph.instructions)
            for instruction in subgraph.instructions:
                written.instructions.add(
                    primitive=instruction.primitive.name,
                    operands=map(number, instruction.operands),
                    results=map(number, instruction.results),
                    attributes=[_attribute(name, value) for name, value in instruction.attrs.items()],
                    subgraphs=range(len(subgraphs), len(subgraphs) + len(instruction.subgraphs)),
                    origin=self._origin(instruction.origin),
                    needed_by=instruction.needed_by,
                )
                subgraphs += instruction.subgraphs
            written.results.extend(map(number, subgraph.results))
        for name, parameter in zip(entry.inputs, entry.body.parameters, strict=False):
            if name in entry.defaults:
                message.values[number(parameter)].default_value = number(constant(entry.defaults[name]))

    def _origin(self, origin: Origin) -> int:
        if origin not in self._origins:
            self._origins[origin] = len(self._origins)
            self.message.origins.add(node=origin.node, op_type=origin.op_type, note=_valid(origin.note))
        return self._origins[origin]

    def _weight(self, array: Array) -> int:
        if id(array) not in self._by_identity:
            budget.admit(array.shape, array.dtype)
            limits.require_tensor_bytes(budget.byte_size(array))
            if max(array.shape, default=0) > MAX_SIZE:
                raise ResourceExhaustedError(
                    f"A weight of shape {list(array.shape)} passes the limit of {MAX_SIZE:,} on one axis. Reshape it."
                )
            data, dtype = encoding.encode(array), dtype_of(array)
            hasher = hashlib.sha256(f"{dtype}{array.shape}".encode())
            hasher.update(data)
            digest = hasher.hexdigest()[:32]
            if digest not in self._by_digest:
                self._by_digest[digest] = len(self._by_digest)
                held = digest in self._held
                weight = self.message.weights.add(dtype=dtype.code, shape=array.shape, digest=digest, held=held)
                if not held:
                    weight.offset, weight.size = self.size, len(data)
                    self.data += [data, bytes(-len(data) % ALIGNMENT)]
                    self.size += len(data) + len(self.data[-1])
            self._by_identity[id(array)] = self._by_digest[digest]
        return self._by_identity[id(array)]


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _attribute(name: str, value: Any) -> pb.Attribute:
    if isinstance(value, DType):
        return pb.Attribute(name=name, dtype=value.code)
    if isinstance(value, str):
        return pb.Attribute(name=name, text=_valid(value))
    if isinstance(value, float):
        return pb.Attribute(name=name, real=value)
    if isinstance(value, tuple):
        return pb.Attribute(name=name, integers=pb.Integers(values=value))
    return pb.Attribute(name=name, integer=int(value))
