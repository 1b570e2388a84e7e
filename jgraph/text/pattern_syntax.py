r"""Parses the regular expressions of tokenizers.

It takes characters, sets, groups, alternatives and greedy repeats, `(?i:...)` around ASCII characters, and a look at
the next character, as in `(?!\S)`. Anything else is refused.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from jgraph.errors import UnimplementedError
from jgraph.text import characters
from jgraph.text.characters import CharacterSet

_MOST_CHARACTERS = 2000
_MOST_DEPTH = 20
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}
_SHORTHANDS = {"s": "space", "d": "Nd"}
_PROPERTIES = {name: name for name in ("L", "N", "Nd")}
# The long s and the Kelvin sign are the only other characters that fold to ASCII letters.
_OTHER_CASES = {"s": "\u017f", "k": "\u212a"}
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


@dataclass(frozen=True)
class Lookahead:
    characters: CharacterSet
    is_negated: bool


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None


@dataclass(frozen=True)
class Choice:
    """Sequences, of which an earlier one is preferred."""

    alternatives: list[list["Node"]]


Node = CharacterSet | Lookahead | Repeat | Choice


def can_be_empty(node: Node) -> bool:
    if isinstance(node, Choice):
        return any(all(map(can_be_empty, sequence)) for sequence in node.alternatives)
    if isinstance(node, Repeat):
        return node.least == 0 or can_be_empty(node.body)
    return isinstance(node, Lookahead)


def parse(source: str, sets: Mapping[str, str] = _PROPERTIES) -> Node:
    r"""`sets` gives the name in `characters` of each property that \p{...} may name."""
    return _Parser(source, lambda name: characters.named(sets[name]) if name in sets else None).whole()


class _Parser:
    def __init__(self, source: str, property_named: Callable[[str], CharacterSet | None]) -> None:
        self._source, self._at, self._property_named = source, 0, property_named

    def whole(self) -> Node:
        if len(self._source) > _MOST_CHARACTERS:
            self._refuse(f"more than {_MOST_CHARACTERS} characters")
        node = self._choice(0, ignores_case=False)
        if self._at < len(self._source):
            self._refuse_next()
        if can_be_empty(node):
            self._refuse("matches that may be empty")
        return node

    def _refuse(self, what: str) -> NoReturn:
        raise UnimplementedError(f"jgraph lacks patterns with {what}, such as {self._source!r:.200}.")

    def _refuse_next(self) -> NoReturn:
        rest = self._source[self._at :]
        self._refuse(f"{rest[:6]!r} at position {self._at}" if rest else "an unfinished part")

    def _take(self, expected: str) -> re.Match[str] | None:
        if found := re.compile(expected).match(self._source, self._at):
            self._at = found.end()
        return found

    def _choice(self, depth: int, ignores_case: bool) -> Choice:
        if depth > _MOST_DEPTH:
            self._refuse(f"groups more than {_MOST_DEPTH} deep")
        alternatives: list[list[Node]] = [[]]
        while not self._take(r"(?=\))|\Z"):
            if self._take(r"\|"):
                alternatives.append([])
            else:
                alternatives[-1].append(self._repeated(self._atom(depth, ignores_case)))
        return Choice(alternatives)

    def _repeated(self, body: Node) -> Node:
        if not (repeat := self._take(r"[?*+]|\{([0-9]{1,4})(,([0-9]{0,4}))?\}")):
            return body
        if can_be_empty(body):
            self._refuse("a repeat of what may be empty")
        if repeat[0] in _REPEATS:
            return Repeat(body, *_REPEATS[repeat[0]])
        least = int(repeat[1])
        most = least if not repeat[2] else int(repeat[3]) if repeat[3] else None
        if most is not None and most < least:
            self._refuse(f"the repeat {repeat[0]}")
        return Repeat(body, least, most)

    def _atom(self, depth: int, ignores_case: bool) -> Node:
        node: Node
        if look := self._take(r"\(\?([=!])"):
            node = Lookahead(self._set(ignores_case), look[1] == "!")
        elif group := self._take(r"\((\?i?:|(?!\?))"):
            node = self._choice(depth + 1, ignores_case or group[1] == "?i:")
        else:
            return self._set(ignores_case)
        if not self._take(r"\)"):
            self._refuse_next()
        return node

    def _set(self, ignores_case: bool) -> CharacterSet:
        if ignores_case:
            letter = (self._take(r"[A-Za-z0-9' ]") or self._refuse_next())[0].lower()
            return CharacterSet.of(letter + letter.upper() + _OTHER_CASES.get(letter, ""))
        if self._take(r"\."):
            return ~CharacterSet.of("\n")
        if not (bracket := self._take(r"\[(\^?)(?!\])")):
            return self._named_set() or CharacterSet.of(self._character(r"[^\\()\[|?*+{^$]"))
        members = CharacterSet()
        while not self._take(r"\]"):
            members |= self._named_set() or self._range()
        return ~members if bracket[1] else members

    def _range(self) -> CharacterSet:
        # Doubled, these signs are operators on sets.
        plain = r"(?!&&|--|~~)[^\\\[]"
        first = last = self._character(plain)
        if self._take(r"-(?![\]-])"):
            last = self._character(plain)
        if last < first:
            self._refuse(f"the range {first + '-' + last!r}")
        return CharacterSet.between(first, last)

    def _named_set(self) -> CharacterSet | None:
        if not (found := self._take(r"\\([sSdD])|\\([pP])\{(\w+)\}")):
            return None
        members = characters.named(_SHORTHANDS[found[1].lower()]) if found[1] else self._property_named(found[3])
        if members is None:
            self._refuse(found[0])
        return ~members if (found[1] or found[2]).isupper() else members

    def _character(self, plain: str) -> str:
        if control := self._take(r"\\([tnvfr])"):
            return _CONTROLS[control[1]]
        if code := self._take(
            r"\\x([0-7][0-9a-fA-F])|\\u([0-9a-fA-F]{4})|\\x\{((?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}"
        ):
            return chr(int(code[1] or code[2] or code[3], 16))
        return (self._take(r"\\[ -/:;=?@\[-`{-~]") or self._take(plain) or self._refuse_next())[0][-1]
