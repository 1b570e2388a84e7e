"""Parses a protobuf message from bytes that may be binary or text."""

import contextlib
import io
import re
from typing import Any, TypeVar

from google.protobuf import text_format
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError, Message

from jgraph import limits
from jgraph.errors import InvalidArgumentError, ResourceExhaustedError
from jgraph.program.reflection import unknown_fields

_Message = TypeVar("_Message", bound=Message)
# Every binary message of TensorFlow's has one of these among its first tags and lengths.
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_SNIFFED_BYTES = 4096
MAX_BYTES = 2**31 - 1
_LIBRARY_NESTING = 100  # The protobuf library refuses a binary message that is deeper, and may not say why.
_BRACKET = re.compile(r"""([{<])|([}>])|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#.*""")


def is_text(data: bytes) -> bool:
    return not _CONTROL.search(data, 0, _SNIFFED_BYTES)


def as_text(data: bytes | str) -> str:
    """Decode UTF-8. Every line ending becomes a newline, since protobuf ends a comment only at a newline."""
    if isinstance(data, str):
        return io.StringIO(data, newline=None).read()
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InvalidArgumentError(f"The text is not UTF-8 ({error}). Save it as UTF-8.") from None


def _require_depth(depth: int) -> None:
    limits.require("message_nesting", depth, "The depth of nested messages")


def _require_shallow_binary(data: bytes, kind: type[Message]) -> None:
    """Parse one level at a time. As an `Empty`, a message has only unknown fields, which are left as bytes."""
    level: list[tuple[bytes, Any]] = [(data, kind.DESCRIPTOR)]
    with contextlib.suppress(DecodeError):
        for depth in range(1, _LIBRARY_NESTING + 2):
            level = [
                (field.data, declared.message_type)
                for content, descriptor in level
                for field in unknown_fields(Empty.FromString(content))
                if (declared := descriptor.fields_by_number.get(field.field_number))
                and declared.message_type
                and isinstance(field.data, bytes)
            ]
            if level:
                _require_depth(depth)


def _require_shallow_text(text: str) -> None:
    depth = 0
    for found in _BRACKET.finditer(text):
        if found.lastindex:
            depth = depth + 1 if found[1] else max(depth - 1, 0)
            _require_depth(depth)


def parse_binary(data: bytes, kind: type[_Message]) -> _Message:
    if len(data) > MAX_BYTES:
        raise ResourceExhaustedError(f"{len(data):,} bytes pass protobuf's limit of 2 GiB. Keep weights in variables.")
    if limits.current().message_nesting < _LIBRARY_NESTING:
        _require_shallow_binary(data, kind)
    try:
        return kind.FromString(data)
    except DecodeError:
        _require_shallow_binary(data, kind)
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
    _require_shallow_text(text := as_text(data))
    try:
        return text_format.Parse(text, kind(), allow_unknown_field=partial)
    except (text_format.Error, ValueError, RecursionError, SystemError) as error:  # SystemError: a name is not UTF-8
        raise InvalidArgumentError(f"The text is not a valid {name}: {error!s:.300}") from None
