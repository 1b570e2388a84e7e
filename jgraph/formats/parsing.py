"""Parses a protobuf message from bytes that may be binary or text."""

import codecs
import re
from typing import TypeVar

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from jgraph.errors import InvalidArgumentError

_Message = TypeVar("_Message", bound=Message)
# Every binary message of TensorFlow's has one of these among its first tags and lengths.
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_SNIFFED_BYTES = 4096
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def is_text(data: bytes) -> bool:
    return data.startswith(_UTF16_MARKS) or not _CONTROL.search(data, 0, _SNIFFED_BYTES)


def as_text(data: bytes | str) -> str:
    if isinstance(data, bytes):
        # Bytes that are not UTF-8 can only be in comments: TensorFlow escapes them in strings.
        data = (
            data.decode("utf-16", "replace") if data.startswith(_UTF16_MARKS) else data.decode(errors="surrogateescape")
        )
    return data.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def parse_binary(data: bytes, kind: type[_Message]) -> _Message:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidArgumentError(
            f"The bytes are not a valid {kind.DESCRIPTOR.name}: they are truncated, damaged or of another format. "
            "Get the file again."
        ) from None


def parse(data: bytes | str, kind: type[_Message], *, partial: bool = False) -> _Message:
    """With `partial`, `kind` declares only some of the message's fields, and text may have others."""
    name = kind.DESCRIPTOR.name
    if isinstance(data, bytearray | memoryview):
        data = bytes(data)
    if not isinstance(data, str | bytes):
        raise InvalidArgumentError(
            f"Expected the bytes or text of a {name}, but got {type(data).__name__}. "
            "For a message, pass its `SerializeToString()`; for a path, use `jgraph.load`."
        )
    if isinstance(data, bytes) and not is_text(data):
        return parse_binary(data, kind)
    try:
        return text_format.Parse(as_text(data), kind(), allow_unknown_field=partial)
    except (text_format.Error, ValueError, RecursionError) as error:
        raise InvalidArgumentError(f"The text is not a valid {name}: {error!s:.300}") from None
