"""Op types of our own that cut strings into tokens, and give those along a new last axis, padded to the longest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, define
from jgraph.ops.row_partitions import counts_of, longest, places_of, splits_of
from jgraph.ops.strings.regex.compiler import compiled
from jgraph.ops.strings.regex.longest import prefers_longest
from jgraph.ops.strings.spans import spans_of
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.regex import regex_replace
from jgraph.program.primitives.text import split_strings, string_bytes, string_length

_CUT = b"\xff"  # No UTF-8 text has this byte, so it can mark where to cut.
_RUN_OF_ONE_CLASS = re.compile(r"(\[[^]]+\]|\\[dDsSwW])\+")


class _Tokens(NamedTuple):
    """A vector of strings, and for each the position of the input that it came from."""

    texts: Value
    owners: Value

    def where(self, flags: Value) -> "_Tokens":
        kept = p.positions(flags)
        return _Tokens(p.gather(self.texts, kept), p.gather(self.owners, kept))

    def split(self, separator: str | bytes, limit: int = -1) -> tuple["_Tokens", Value]:
        """The pieces, and the position of each among those of its string."""
        pieces, counts = split_strings(self.texts, p.constant(separator), limit=limit)
        sources, places = places_of(counts)
        return _Tokens(pieces, p.gather(self.owners, sources)), places

    def replace(self, pattern: str, rewrite: bytes) -> "_Tokens":
        steps, edges, first_bytes, groups = compiled(pattern, whole=False)
        texts, _ = regex_replace(self.texts, p.constant(rewrite), steps, edges, first_bytes, groups=groups, every=True)
        return self._replace(texts=texts)

    def at_least(self, characters: int) -> "_Tokens":
        if characters == 1:
            return self.where(string_length(self.texts) > 0)
        data, starts, stops = spans_of(self.texts)
        begun = splits_of(p.not_equal(data & 0xC0, 0x80))
        return self.where(p.gather(begun, stops) - p.gather(begun, starts) >= characters)

    def padded(self, like: Value, padding: str, marks: Sequence[str] = ()) -> list[Value]:
        """The tokens of each element of `like`, between the two marks if there are any, and their counts."""
        rows = p.size(like)
        counts = counts_of(self.owners, rows)
        width = p.select(longest(counts) > 0, longest(counts) + len(marks), 0)
        # Each cell is a position among the padding, the marks and the tokens.
        places, ends = p.iota(width) - len(marks) // 2, p.expand_dims(counts, 1)
        starts = p.expand_dims(p.cut(splits_of(counts), None, -1), 1) + (1 + len(marks))
        cells = p.select(places < ends, starts + places, 0)
        if marks:
            cells = p.select(places < 0, 1, p.select(p.equal(places, ends), 2, cells))
        table = p.gather(p.concat([p.constant([padding, *marks], dtypes.string), self.texts], 0), cells)
        return [p.reshape(table, p.vector(p.shape(like), width)), p.reshape(counts, p.shape(like))]


def _whole(x: Value) -> _Tokens:
    return _Tokens(p.flat(x), p.iota(p.size(x)))


@define("JGraphSplitStrings", "input: string -> tokens: string, counts: int64", delimiter="", maxsplit=-1)
def _split(x: Value, *, delimiter: str, maxsplit: int) -> list[Value]:
    """An empty delimiter stands for runs of white space. An empty string has no tokens."""
    strings = _whole(x) if delimiter else _whole(x).replace(r"^[\s\v]+|[\s\v]+$", b"")
    tokens, _ = strings.at_least(1).split(delimiter, maxsplit)
    return (tokens if delimiter else tokens.at_least(1)).padded(x, "")


@define(
    "JGraphTokenize",
    "input: string -> tokens: string",
    patterns=Attr("list(string)"),
    are_separators=False,
    least_length=1,
    padding="",
    marked=False,
)
def _tokenize(
    x: Value, *, patterns: Sequence[str], are_separators: bool, least_length: int, padding: str, marked: bool
) -> Value:
    """The longest matches of each pattern in turn, or what lies between them, if they have `least_length` characters.

    With `marked`, the characters "start of text" and "end of text" go around the tokens of each string.
    """
    p.require(p.not_equal(string_bytes(x), _CUT[0]), "A string is not valid UTF-8.")
    tokens = _whole(x)
    for pattern in patterns:
        _require_supported(pattern, are_separators, least_length)
        tokens, places = tokens.replace(pattern, _CUT if are_separators else _CUT + rb"\0" + _CUT).split(_CUT)
        tokens = (tokens if are_separators else tokens.where(p.equal(places & 1, 1))).at_least(least_length)
    return tokens.padded(x, padding, ("\x02", "\x03") if marked else ())[0]


def _require_supported(pattern: str, is_separator: bool, least_length: int) -> None:
    machine = compiled(pattern, whole=False)
    if not prefers_longest(machine):
        raise UnimplementedError(f"The pattern {pattern!r} can match a text in several ways. Make it unambiguous.")
    if is_separator and machine.first_bytes.all():
        raise UnimplementedError(f"The separator {pattern!r} can match anywhere. Make it need some character.")
    # After a match that is too short, the search goes on inside it, where other patterns may match again.
    if not is_separator and least_length > 1 and not _RUN_OF_ONE_CLASS.fullmatch(pattern):
        raise UnimplementedError(f"The least length of a token must be part of the pattern {pattern!r}, as in {{2,}}.")
