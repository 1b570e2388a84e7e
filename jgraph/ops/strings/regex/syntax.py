"""Parses RE2's syntax to a tree."""

import re
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from jgraph.errors import InvalidArgumentError
from jgraph.ops.strings.regex import sets
from jgraph.ops.strings.regex.sets import Ranges
from jgraph.program.primitives import regex as machine


@dataclass(frozen=True)
class Characters:
    ranges: Ranges


@dataclass(frozen=True)
class AnyByte:
    pass


@dataclass(frozen=True)
class Anchor:
    kind: int


@dataclass(frozen=True)
class Concatenation:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Alternation:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Group:
    item: "Node"
    number: int


@dataclass(frozen=True)
class Repeat:
    item: "Node"
    least: int
    most: int | None
    greedy: bool


Node: TypeAlias = Characters | AnyByte | Anchor | Concatenation | Alternation | Group | Repeat

_MAX_REPEAT = 1000
_ANCHORS = {"A": machine.TEXT_START, "z": machine.TEXT_END, "b": machine.WORD_EDGE, "B": machine.NO_WORD_EDGE}
_CONTROLS = dict(zip("afnrtv", b"\a\f\n\r\t\v", strict=True))
_COUNT = "(0|[1-9][0-9]{0,8})"
_REPEAT = rf"(?:([*+?])|\{{{_COUNT}(,{_COUNT}?)?\}})(\??)"


def parse(pattern: str) -> tuple[Node, int]:
    """The tree, and its number of groups."""
    parser = _Parser(pattern)
    if any(0xD800 <= ord(character) <= 0xDFFF for character in pattern):
        parser.fail("it is not UTF-8")
    tree = parser.choice()
    if parser.take(r"\)"):
        parser.fail("a ) has no (")
    return tree, parser.groups


def _copies(node: Node) -> int:
    """How many times nested counts repeat the innermost item."""
    match node:
        case Repeat(item, least, most):
            return max(most or least, 1) * _copies(item)
        case Group(item):
            return _copies(item)
        case Concatenation(items) | Alternation(items):
            return max(map(_copies, items), default=1)
    return 1


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, 0
        self._flags: frozenset[str] = frozenset()
        self.groups = 0

    def fail(self, reason: str) -> NoReturn:
        raise InvalidArgumentError(f"The pattern {self._pattern!r:.200} is not valid RE2: {reason}, near {self._at}.")

    def take(self, form: str) -> re.Match[str] | None:
        """Move past what comes next, if it is of this form."""
        match = re.compile(form, re.DOTALL).match(self._pattern, self._at)
        self._at = match.end() if match else self._at
        return match

    def choice(self) -> Node:
        options = [self._chain()]
        while self.take(r"\|"):
            options.append(self._chain())
        return options[0] if len(options) == 1 else Alternation(tuple(options))

    def _chain(self) -> Node:
        items: list[Node] = []
        while not self.take(r"(?=[|)]|\Z)"):
            if repeat := self.take(_REPEAT):
                if not items or self.take(_REPEAT):
                    self.fail("a repetition has nothing to repeat")
                items[-1] = self._repeat(items[-1], repeat)
            elif quoted := self.take(r"\\Q(.*?)(?:\\E|\Z)"):
                items += [self._literal(ord(character)) for character in quoted[1]]
            elif flags := self.take(r"\(\?([imsU]*)(?:-([imsU]+))?\)"):
                self._set_flags(flags)
            else:
                items.append(self._item())
        return items[0] if len(items) == 1 else Concatenation(tuple(items))

    def _set_flags(self, match: re.Match[str]) -> None:
        self._flags = self._flags.union(match[1]).difference(match[2] or "")

    def _repeat(self, item: Node, match: re.Match[str]) -> Node:
        sign, low, comma, high, lazy = match.groups()
        if sign:
            least, most = int(sign == "+"), 1 if sign == "?" else None
        else:
            least, most = int(low), int(high) if high else None if comma else int(low)
        node = Repeat(item, least, most, bool(lazy) == ("U" in self._flags))
        if (most is not None and most < least) or _copies(node) > _MAX_REPEAT:
            self.fail(f"counts must be in order, and repeat nothing more than {_MAX_REPEAT} times")
        return node

    def _item(self) -> Node:
        if self.take(r"\("):
            return self._group()
        if self.take(r"\["):
            return Characters(self._bracketed())
        if self.take(r"\."):
            return Characters(sets.ANY if "s" in self._flags else sets.complement(((ord("\n"), ord("\n")),)))
        if self.take(r"\^"):
            return Anchor(machine.LINE_START if "m" in self._flags else machine.TEXT_START)
        if self.take(r"\$"):
            return Anchor(machine.LINE_END if "m" in self._flags else machine.TEXT_END)
        if escape := self.take(r"\\([AzbBC])"):
            return AnyByte() if escape[1] == "C" else Anchor(_ANCHORS[escape[1]])
        named = self._escaped_class()
        return self._literal(self._code()) if named is None else Characters(named)

    def _group(self) -> Node:
        outer, number = self._flags, None
        if flags := self.take(r"\?([imsU]*)(?:-([imsU]+))?:"):
            self._set_flags(flags)
        elif self.take(r"\?P<\w+>|(?!\?)"):
            number = self.groups = self.groups + 1
        else:
            self.fail("it has no such kind of group, and no lookaround")
        inner = self.choice()
        if not self.take(r"\)"):
            self.fail("a ) is missing")
        self._flags = outer
        return inner if number is None else Group(inner, number)

    def _cased(self, ranges: Ranges, negated: object = False) -> Ranges:
        ranges = sets.in_any_case(ranges) if "i" in self._flags else ranges
        return sets.complement(ranges) if negated else ranges

    def _literal(self, code: int) -> Node:
        return Characters(self._cased(((code, code),)))

    def _escaped_class(self) -> Ranges | None:
        if perl := self.take(r"\\([dswDSW])"):
            return self._cased(sets.perl_class(perl[1].lower()), perl[1].isupper())
        if named := self.take(r"\\([pP])(?:\{(\^?)(\w+)\}|(.))"):
            ranges = sets.unicode_class(named[3] or named[4]) or self.fail(f"there is no class {named[0]}")
            return self._cased(ranges, (named[1] == "P") != bool(named[2]))
        return None

    def _bracketed(self) -> Ranges:
        negated, start = self.take(r"\^"), self._at
        members: list[tuple[int, int]] = []
        while self._at == start or not self.take(r"\]"):
            if posix := self.take(r"\[:(\^?)(.*?):\]"):
                members += self._cased(sets.posix_class(posix[2]) or self.fail(f"there is no {posix[0]}"), posix[1])
            elif (named := self._escaped_class()) is not None:
                members += named
            else:
                first = self._code()
                last = self._code() if self.take(r"-(?!\])") else first
                if last < first:
                    self.fail("a range runs backward")
                members += self._cased(((first, last),))
        return sets.complement(sets.union(members)) if negated else sets.union(members)

    def _code(self) -> int:
        """One character, which may be escaped."""
        if plain := self.take(r"([^\\])|\\([\x00-/:-@\[-`{-\x7f])"):
            return ord(plain[1] or plain[2])
        if control := self.take(r"\\([afnrtv])"):
            return _CONTROLS[control[1]]
        if octal := self.take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return int(octal[1], 8)
        digits = self.take(r"\\x(?:([0-9a-fA-F]{2})|\{([0-9a-fA-F]+)\})")
        if not digits or (code := int(digits[1] or digits[2], 16)) > sets.LAST:
            self.fail("a ] is missing" if self.take(r"\Z") else "it has no such escape, and no backreferences")
        return code
