"""Finds the RewriterConfig in what a user gives: that message or a ConfigProto, itself, serialized or as text."""

import re
from typing import Any

from google.protobuf.empty_pb2 import Empty

from jgraph.errors import InvalidArgumentError
from jgraph.formats.tensorflow.parsing import as_text, is_text, parse, parse_binary
from jgraph.program.reflection import nested_messages, unknown_fields
from jgraph.protos.config_pb2 import ConfigProto
from jgraph.protos.optimizer_pb2 import RewriterConfig

_Config = RewriterConfig | ConfigProto
_KINDS: dict[str, type[_Config]] = {"RewriterConfig": RewriterConfig, "ConfigProto": ConfigProto}
_FIRST_FIELD = re.compile(r"(?:\s|#.*\n)*+(\w*)")


class UnreadableMessageError(InvalidArgumentError, TypeError):
    """TensorFlow raises a TypeError for these."""


def readings(config: Any) -> list[RewriterConfig]:
    """What it can mean. Bytes do not say which message they are, so they may have two readings."""
    if isinstance(config, bytes | bytearray | memoryview):
        messages = _from_bytes(bytes(config))
    elif isinstance(config, str):
        messages = [_from_text(config)]
    elif kind := _KINDS.get(getattr(getattr(config, "DESCRIPTOR", None), "name", "")):
        messages = [_from_binary(config.SerializeToString(), kind)]
    else:
        raise UnreadableMessageError(
            f"Expected a dict, a RewriterConfig or a ConfigProto as the config, but got {type(config).__name__}."
        )
    return [x.graph_options.rewrite_options if isinstance(x, ConfigProto) else x for x in messages]


def _from_text(text: str) -> _Config:
    first = _FIRST_FIELD.match(as_text(text))
    kind = _KINDS["ConfigProto" if first and first[1] in ConfigProto.DESCRIPTOR.fields_by_name else "RewriterConfig"]
    return _from_binary(parse(text, kind).SerializeToString(), kind)  # Text may give an enum any number.


def _from_bytes(data: bytes) -> list[_Config]:
    found, faults = [], []
    for name, kind in _KINDS.items():
        try:
            found.append(_from_binary(data, kind))
        except InvalidArgumentError as error:
            faults.append(f"As a {name}: {error}")
    if found:
        return [message for message in found if not _is_unusable(message)] or found
    if is_text(data):
        try:
            return [_from_text(as_text(data))]
        except InvalidArgumentError as error:
            faults = [str(error)]
    raise UnreadableMessageError(
        f"The RewriterConfig or ConfigProto could not be parsed as a protocol buffer. {' '.join(faults)}"
    )


def _is_unusable(message: _Config) -> bool:
    """The bytes of `constant_folding` and `debug_stripper` also spell these, which nobody sets in a ConfigProto.

    TensorFlow never reads the placement period, and the timeout would be that of a Toggle: 5 ms at the most.
    """
    return isinstance(message, ConfigProto) and bool(message.placement_period or message.operation_timeout_in_ms)


def _from_binary(data: bytes, kind: type[_Config]) -> _Config:
    """The protobuf library passes over what it does not know, which would drop a setting."""
    message = parse_binary(data, kind)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        raise InvalidArgumentError(f"It has a field that TensorFlow 2.21's {kind.DESCRIPTOR.name} lacks. Leave it out.")
    # The library reads any number as a bool, but a 2 there shows that the bytes are the other kind of config.
    numbers = [
        (kind.DESCRIPTOR.fields_by_number[x.field_number], x.data) for x in unknown_fields(Empty.FromString(data))
    ]
    bools = [(field, number) for field, number in numbers if field.type == field.TYPE_BOOL]
    enums = [(field, x) for _, part in nested_messages(message) for field, x in part.ListFields() if field.enum_type]
    for field, number in bools + enums:
        if not _can_hold(field, number):
            raise InvalidArgumentError(f"The setting {field.name!r} cannot be {number}.")
    return message


def _can_hold(field: Any, number: int) -> bool:
    if field.enum_type:
        return number in field.enum_type.values_by_number or field.name == "meta_optimizer_iterations"  # any count
    return number in (0, 1)
