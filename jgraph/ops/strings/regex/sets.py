"""Sets of characters, each a sorted tuple of ranges, and the sets that have names."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from jgraph.errors import UnimplementedError

# Each range is its first code point and its last.
Ranges: TypeAlias = tuple[tuple[int, int], ...]

LAST = 0x10FFFF
ANY: Ranges = ((0, LAST),)
_CASED_BELOW = 0x20000

_POSIX = {
    "alnum": "30-39 41-5A 61-7A",
    "alpha": "41-5A 61-7A",
    "ascii": "0-7F",
    "blank": "9 20",
    "cntrl": "0-1F 7F",
    "digit": "30-39",
    "graph": "21-7E",
    "lower": "61-7A",
    "print": "20-7E",
    "punct": "21-2F 3A-40 5B-60 7B-7E",
    "space": "9-D 20",
    "upper": "41-5A",
    "word": "30-39 41-5A 5F 61-7A",
    "xdigit": "30-39 41-46 61-66",
}
_PERL = {"d": _POSIX["digit"], "s": "9-A C-D 20", "w": _POSIX["word"]}
# From Unicode 15.0, since Python's database has no scripts.
_SCRIPTS = {
    "Arabic": (
        "600-604 606-60B 60D-61A 61C-61E 620-63F 641-64A 656-66F 671-6DC 6DE-6FF 750-77F 870-88E 890-891 898-8E1 "
        "8E3-8FF FB50-FBC2 FBD3-FD3D FD40-FD8F FD92-FDC7 FDCF FDF0-FDFF FE70-FE74 FE76-FEFC 10E60-10E7E 10EFD-10EFF "
        "1EE00-1EE03 1EE05-1EE1F 1EE21-1EE22 1EE24 1EE27 1EE29-1EE32 1EE34-1EE37 1EE39 1EE3B 1EE42 1EE47 1EE49 "
        "1EE4B 1EE4D-1EE4F 1EE51-1EE52 1EE54 1EE57 1EE59 1EE5B 1EE5D 1EE5F 1EE61-1EE62 1EE64 1EE67-1EE6A "
        "1EE6C-1EE72 1EE74-1EE77 1EE79-1EE7C 1EE7E 1EE80-1EE89 1EE8B-1EE9B 1EEA1-1EEA3 1EEA5-1EEA9 1EEAB-1EEBB "
        "1EEF0-1EEF1"
    ),
    "Cyrillic": ("400-484 487-52F 1C80-1C88 1D2B 1D78 2DE0-2DFF A640-A69F FE2E-FE2F 1E030-1E06D 1E08F"),
    "Devanagari": ("900-950 955-963 966-97F A8E0-A8FF 11B00-11B09"),
    "Greek": (
        "370-373 375-377 37A-37D 37F 384 386 388-38A 38C 38E-3A1 3A3-3E1 3F0-3FF 1D26-1D2A 1D5D-1D61 1D66-1D6A 1DBF "
        "1F00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D 1F5F-1F7D 1F80-1FB4 1FB6-1FC4 1FC6-1FD3 "
        "1FD6-1FDB 1FDD-1FEF 1FF2-1FF4 1FF6-1FFE 2126 AB65 10140-1018E 101A0 1D200-1D245"
    ),
    "Han": (
        "2E80-2E99 2E9B-2EF3 2F00-2FD5 3005 3007 3021-3029 3038-303B 3400-4DBF 4E00-9FFF F900-FA6D FA70-FAD9 "
        "16FE2-16FE3 16FF0-16FF1 20000-2A6DF 2A700-2B739 2B740-2B81D 2B820-2CEA1 2CEB0-2EBE0 2F800-2FA1D "
        "30000-3134A 31350-323AF"
    ),
    "Hangul": (
        "1100-11FF 302E-302F 3131-318E 3200-321E 3260-327E A960-A97C AC00-D7A3 D7B0-D7C6 D7CB-D7FB FFA0-FFBE "
        "FFC2-FFC7 FFCA-FFCF FFD2-FFD7 FFDA-FFDC"
    ),
    "Hebrew": ("591-5C7 5D0-5EA 5EF-5F4 FB1D-FB36 FB38-FB3C FB3E FB40-FB41 FB43-FB44 FB46-FB4F"),
    "Hiragana": ("3041-3096 309D-309F 1B001-1B11F 1B132 1B150-1B152 1F200"),
    "Katakana": (
        "30A1-30FA 30FD-30FF 31F0-31FF 32D0-32FE 3300-3357 FF66-FF6F FF71-FF9D 1AFF0-1AFF3 1AFF5-1AFFB 1AFFD-1AFFE "
        "1B000 1B120-1B122 1B155 1B164-1B167"
    ),
    "Latin": (
        "41-5A 61-7A AA BA C0-D6 D8-F6 F8-2B8 2E0-2E4 1D00-1D25 1D2C-1D5C 1D62-1D65 1D6B-1D77 1D79-1DBE 1E00-1EFF "
        "2071 207F 2090-209C 212A-212B 2132 214E 2160-2188 2C60-2C7F A722-A787 A78B-A7CA A7D0-A7D1 A7D3 A7D5-A7D9 "
        "A7F2-A7FF AB30-AB5A AB5C-AB64 AB66-AB69 FB00-FB06 FF21-FF3A FF41-FF5A 10780-10785 10787-107B0 107B2-107BA "
        "1DF00-1DF1E 1DF25-1DF2A"
    ),
    "Thai": ("E01-E3A E40-E5B"),
}


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    neighbours = itertools.pairwise(((0, -1), *ranges, (LAST + 1, 0)))
    return tuple((last + 1, first - 1) for (_, last), (first, _) in neighbours if first - last > 1)


def in_any_case(ranges: Ranges) -> Ranges:
    """The set, with every character that differs from a member only by case."""
    variants = _case_variants()
    found = list(ranges)
    for first, last in ranges:
        codes = range(first, last + 1) if last - first < len(variants) else (c for c in variants if first <= c <= last)
        found += [(other, other) for code in codes for other in variants.get(code, ())]
    return union(found)


@cache
def _case_variants() -> dict[int, list[int]]:
    """Unicode's simple case folding, which never changes the number of characters."""
    families = defaultdict(list)
    for character in map(chr, range(_CASED_BELOW)):
        folded = next(form for form in (character.casefold(), character.lower(), character) if len(form) == 1)
        if folded != character:
            families[ord(folded)].append(ord(character))
    return {code: [folded, *others] for folded, others in families.items() for code in (folded, *others)}


def _listed(text: str) -> Ranges:
    return tuple((int(ends[0], 16), int(ends[-1], 16)) for ends in (item.split("-") for item in text.split()))


def posix_class(name: str) -> Ranges | None:
    return _listed(_POSIX[name]) if name in _POSIX else None


def perl_class(letter: str) -> Ranges:
    return _listed(_PERL[letter])


@cache
def _categories() -> dict[str, list[tuple[int, int]]]:
    found, first = defaultdict(list), 0
    for category, members in itertools.groupby(map(unicodedata.category, map(chr, range(LAST + 1)))):
        last = first + len(list(members)) - 1
        for name in () if category == "Cn" else (category, category[0]):
            found[name].append((first, last))
        first = last + 1
    return dict(found)


def unicode_class(name: str) -> Ranges | None:
    """A general category or a script, or None if the name can be neither."""
    if name == "Any":
        return ANY
    if name in _SCRIPTS:
        return _listed(_SCRIPTS[name])
    if len(name) > 2 or name == "Yi":
        raise UnimplementedError(
            f"Its pattern names the script {name!r}, and jgraph knows only {', '.join(_SCRIPTS)}. Write out the ranges."
        )
    return union(_categories().get(name, ())) or None
