"""Looks inside a parsed protobuf message of any type."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet


def unknown_fields(message: Message) -> list[Any]:
    """The fields that its type does not declare. Each has a `field_number`, a `wire_type` and its raw `data`."""
    fields: Any = UnknownFieldSet(message)
    return list(fields)


def nested_messages(outermost: Message) -> Iterator[tuple[int, Any]]:
    """The message and each one inside it, with its depth. A map's entry counts as a level, as it does in a file."""
    pending = [(0, outermost)]
    while pending:
        depth, message = pending.pop()
        yield depth, message
        for field, value in message.ListFields():
            if isinstance(value, Message):
                pending.append((depth + 1, value))
            elif field.message_type and field.message_type.GetOptions().map_entry:
                pending += [(depth + 2, item) for item in value.values() if isinstance(item, Message)]
            elif field.message_type:
                pending += [(depth + 1, item) for item in value]
