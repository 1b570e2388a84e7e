"""Sets of characters and mappings between them, as Hugging Face's `tokenizers` has them.

Python's own `unicodedata` changes with each release, so these come from a file that scripts/unicode_tables.py writes.
"""

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np

from jgraph.program.dtypes import Array
from jgraph.program.tokenizer.tables import CODE_POINTS

_SYLLABLES, _LEADS, _VOWELS, _TAILS = 0xAC00, range(0x1100, 0x1113), range(0x1161, 0x1176), range(0x11A7, 0x11C3)


@dataclass(frozen=True)
class CharacterSet:
    # The first code point of each range, and the one after its last.
    edges: tuple[int, ...] = ()

    @staticmethod
    def of(characters: Iterable[str]) -> "CharacterSet":
        codes = set(map(ord, characters))
        return CharacterSet(tuple(sorted(codes ^ {code + 1 for code in codes})))

    @staticmethod
    def between(first: str, last: str) -> "CharacterSet":
        return CharacterSet((ord(first), ord(last) + 1))

    def holds(self, codes: Array) -> Array:
        held: Array = np.searchsorted(self.edges, codes, "right") % 2 == 1
        return held

    def __invert__(self) -> "CharacterSet":
        return CharacterSet(tuple(sorted(set(self.edges) ^ {0, CODE_POINTS})))

    def __or__(self, other: "CharacterSet") -> "CharacterSet":
        edges = np.array(sorted({*self.edges, *other.edges}), np.int64)
        changes = np.diff(self.holds(edges) | other.holds(edges), prepend=False)
        return CharacterSet(tuple(edges[changes].tolist()))


def range_starts(sets: Iterable[CharacterSet]) -> Array:
    """The first code points of the ranges in which no set changes."""
    return np.array(sorted({0}.union(*(each.edges for each in sets)) - {CODE_POINTS}))


@functools.cache
def _tables() -> Any:
    return json.loads(resources.files(__package__).joinpath("unicode.json").read_bytes())


def named(name: str) -> CharacterSet:
    return CharacterSet(tuple(int(edge, 16) for edge in _tables()["sets"][name].split()))


def _mapping(name: str) -> dict[str, str]:
    entries = (
        "".join(chr(int(code, 16)) for code in entry.split()) for entry in _tables()["mappings"][name].split(",")
    )
    return {entry[0]: entry[1:] for entry in entries}


def _hangul_compositions() -> dict[str, str]:
    """Each syllable, and the two characters that it is composed of. The first of the tails stands for none."""
    pairs: dict[str, str] = {}
    for k, start in enumerate(chr(lead) + chr(vowel) for lead in _LEADS for vowel in _VOWELS):
        plain = _SYLLABLES + k * len(_TAILS)
        pairs |= {chr(plain + j): chr(plain) + chr(tail) if j else start for j, tail in enumerate(_TAILS)}
    return pairs


def lowercase() -> dict[str, str]:
    return _mapping("lowercase")


def decompositions(compatible: bool) -> dict[str, str]:
    pairs = _hangul_compositions()
    hangul = {syllable: pairs.get(pair[0], pair[0]) + pair[1] for syllable, pair in pairs.items()}
    return hangul | _mapping("canonical") | (_mapping("compatible") if compatible else {})


def compositions() -> dict[str, str]:
    """Each composite, and the two characters that make it."""
    return _hangul_compositions() | _mapping("composed_of")


def combining_classes() -> dict[str, int]:
    return {character: ord(rank) for character, rank in _mapping("combining_class").items()}
