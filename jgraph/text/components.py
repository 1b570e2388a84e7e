"""Reads the objects of a tokenizer.json, with errors that name the part that is wrong."""

from collections.abc import Callable, Mapping
from types import EllipsisType
from typing import Any, NoReturn, TypeVar

from jgraph.errors import InvalidArgumentError, UnimplementedError, errors_within
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import pattern_syntax, patterns

_Value = TypeVar("_Value")
MOST_ID = 2**31 - 1
_KINDS = {bool: "true or false", int: "a whole number from 0 to 2147483647", str: "a string", list: "a list"}


def is_id(value: Any) -> bool:
    return type(value) is int and 0 <= value <= MOST_ID


class Component:
    def __init__(self, role: str, fields: Any) -> None:
        if not isinstance(fields, dict):
            raise InvalidArgumentError(f"The {role} must be a JSON object, but it is {fields!r:.40}.")
        self._role, self._fields = role, fields

    def __str__(self) -> str:
        return f"{self._role} {self._fields['type']!r:.60}" if self.has("type") else self._role

    def has(self, name: str, kind: type = object) -> bool:
        return self._fields.get(name) is not None and isinstance(self._fields[name], kind)

    def get(self, name: str, kind: type[_Value], default: _Value | EllipsisType = ...) -> _Value:
        """A null counts as absent."""
        value = self._fields.get(name)
        if value is None and not isinstance(default, EllipsisType):
            return default
        if not isinstance(value, kind) or (kind is int and not is_id(value)):
            self.malformed(f"needs {name!r} to be {_KINDS.get(kind, 'an object')}")
        return value

    def choice(self, name: str, meanings: Mapping[str, _Value], default: str | EllipsisType = ...) -> _Value:
        value = self.get(name, str, default)
        return meanings[value] if value in meanings else self.lacking(f"with {name} {value!r:.60}")

    def character(self, name: str) -> str:
        value = self.get(name, str)
        return value if len(value) == 1 else self.malformed(f"needs {name!r} to be one character")

    def child(self, name: str) -> "Component":
        return Component(name.replace("_", "-"), self._fields.get(name))

    def members(self, name: str, sequence_field: str) -> list["Component"]:
        """The component of that name, if there is one, or the members of it if it is a Sequence."""
        pending, found = [self.child(name)] if self.has(name) else [], []
        while pending:
            member = pending.pop()
            if member.get("type", str) == "Sequence":
                pending += (Component(name.replace("_", "-"), each) for each in member.get(sequence_field, list)[::-1])
            else:
                found.append(member)
        return found

    def translated(self, translations: Mapping[str, Callable[["Component"], _Value]]) -> _Value:
        kind = self.get("type", str)
        if kind not in translations:
            raise UnimplementedError(f"jgraph lacks the {self}. It has {', '.join(sorted(translations))}.")
        return translations[kind](self)

    def pattern(self) -> pb.Pattern:
        """The field "pattern", which is a string or a regular expression."""
        given = self.child("pattern")
        with errors_within(f"The {self}"):
            if given.has("String"):
                text = given.get("String", str) or given.lacking("that is empty")
                return patterns.compiled(patterns.literal(text))
            source = given.child("Regex").get("pattern", str) if given.has("Regex", dict) else given.get("Regex", str)
            return patterns.compiled(pattern_syntax.parse(source))

    def malformed(self, fault: str) -> NoReturn:
        raise InvalidArgumentError(f"The {self} {fault}. Save the tokenizer again with Hugging Face's library.")

    def lacking(self, feature: str) -> NoReturn:
        raise UnimplementedError(f"jgraph lacks the {self} {feature}.")
