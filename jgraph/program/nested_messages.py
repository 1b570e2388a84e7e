"""Visits the messages inside a parsed protobuf message."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message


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
