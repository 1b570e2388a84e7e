"""Parses a pipeline: names separated by white space, each with optional `(key=value, key="quoted, value")`."""

import re
from typing import NamedTuple, NoReturn

from jgraph.errors import InvalidArgumentError

_SPACE = re.compile(r"(?:\s|\\\r?\n)*")  # A shell leaves its line continuations in single-quoted text.
_NAME = re.compile(r"[A-Za-z_]\w*")
_BARE = re.compile(r'[^\s,()"=]+')
_QUOTED = re.compile(r'"[^"]*"')
_SHOWN = 24


class Call(NamedTuple):
    name: str
    arguments: dict[str, list[str]]


def parse(text: str) -> list[Call]:
    scanner, calls = _Scanner(text), []
    while not scanner.is_done():
        name = scanner.take(_NAME, "the name of a transform")
        calls.append(Call(name, _arguments(scanner, name) if scanner.skip("(") else {}))
    return calls


def _arguments(scanner: "_Scanner", name: str) -> dict[str, list[str]]:
    arguments: dict[str, list[str]] = {}
    while not scanner.skip(")"):
        key = scanner.take(_NAME, f"an argument of {name}, or ')'")
        if not scanner.skip("="):
            scanner.fail(f"'=' after {key!r}", " Put a value that has commas or spaces in double quotes.")
        if scanner.is_at('"'):
            value = scanner.take(_QUOTED, "a value with a closing quote")[1:-1]
        elif scanner.is_at("'"):
            scanner.fail(f"a value for {key!r}", " Use double quotes, or none.")
        else:
            value = scanner.take(_BARE, f"a value for {key!r}")
        arguments.setdefault(key, []).append(value)
        if scanner.skip(",") and scanner.is_at_number():
            scanner.fail(f"an argument of {name}", " Put a value that has commas in double quotes.")
    return arguments


class _Scanner:
    """A position in the text. It skips white space after each token."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._move_to(0)

    def is_done(self) -> bool:
        return self._position == len(self._text)

    def is_at(self, mark: str) -> bool:
        return self._text.startswith(mark, self._position)

    def is_at_number(self) -> bool:
        return self._text[self._position : self._position + 2].lstrip("-")[:1].isdigit()

    def skip(self, mark: str) -> bool:
        if found := self.is_at(mark):
            self._move_to(self._position + len(mark))
        return found

    def take(self, pattern: re.Pattern[str], expected: str) -> str:
        match = pattern.match(self._text, self._position)
        if match is None:
            self.fail(expected)
        self._move_to(match.end())
        return match[0]

    def fail(self, expected: str, remedy: str = "") -> NoReturn:
        before, rest = self._text[: self._position], self._text[self._position :]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        found = repr(rest[:_SHOWN]) if rest else "its end"
        raise InvalidArgumentError(
            f"The pipeline, at line {line}, column {column}: expected {expected}, but found {found}.{remedy}"
        )

    def _move_to(self, position: int) -> None:
        space = _SPACE.match(self._text, position)
        self._position = space.end() if space else position
