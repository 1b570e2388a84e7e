"""Checks the fixed fields and the checksum of a `.jgm` file, and parses its header."""

import zlib

from google.protobuf.message import DecodeError

from jgraph.errors import DataLossError, InvalidArgumentError, UnimplementedError
from jgraph.program.reflection import nested_messages, unknown_fields
from jgraph.program.writer import ALIGNMENT, MAGIC, SIZES, START, VERSION
from jgraph.protos import program_pb2 as pb

_GROUP = 3  # an obsolete wire type, which Java's reader refuses


def damaged(fault: str) -> DataLossError:
    return DataLossError(f"The model is damaged: {fault}. Copy or compile it again.")


def verify(condition: object, fault: str) -> None:
    if not condition:
        raise damaged(fault)


def read_header(data: memoryview) -> tuple[pb.Program, int]:
    """The parsed header, and the offset at which the data section starts."""
    if data[: len(MAGIC)] != MAGIC:
        raise InvalidArgumentError("This is not a .jgm model. Make one with `jgraph compile`.")
    header_start = START.size + SIZES.size
    verify(len(data) >= header_start, "it is cut short")
    _, version, checksum = START.unpack_from(data)
    if version > VERSION:
        raise UnimplementedError(f"The model has format version {version}, and this is {VERSION}. Upgrade jgraph.")
    verify(version > 0, "it has no version")
    header_size, file_size = SIZES.unpack_from(data, START.size)
    verify(file_size == len(data), f"it has {len(data)} bytes of {file_size}")
    verify(zlib.crc32(data[START.size :]) == checksum, "its checksum does not match")
    header_end = header_start + header_size
    verify(header_end <= len(data), "its header is longer than the file")
    header = bytes(data[header_start:header_end])
    try:
        message = pb.Program.FromString(header)
        message.DiscardUnknownFields()
        if message.SerializeToString(deterministic=True) != header:
            _verify_unknown_fields(pb.Program.FromString(header))
    except DecodeError:
        raise damaged("its header does not parse") from None
    return message, min(len(data), header_end + -header_end % ALIGNMENT)


def _verify_unknown_fields(header: pb.Program) -> None:
    """The library takes a field of the wrong wire type for an unknown one, and would skip what Java refuses."""
    for _, message in nested_messages(header):
        for field in unknown_fields(message):
            is_new = field.field_number not in message.DESCRIPTOR.fields_by_number
            verify(is_new and field.wire_type != _GROUP, "its header does not parse")
