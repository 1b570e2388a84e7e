"""Conversions between UTF-8 and code points."""

from typing import Any

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import choice, define, types
from jgraph.ops.row_partitions import checked_lengths, places_of, splits_of
from jgraph.ops.strings.spans import Spans, spans_of
from jgraph.program import INDICES, Value, prims as p
from jgraph.program.dtypes import int32, int64, uint8
from jgraph.program.primitives.checks import require

_ATTRS: dict[str, Any] = {
    "errors": choice("strict", "replace", "ignore", default="replace"),
    "replacement_char": 0xFFFD,
    "Tsplits": types(INDICES, int64),
}
_DECODING: dict[str, Any] = {**_ATTRS, "input_encoding": str, "replace_control_characters": False}
_DECODED = "input: string -> row_splits: Tsplits, char_values: int32"

# By a character's first byte: its length, which is 0 if none starts so, and the range of its second byte.
_LENGTHS = np.repeat([1, 0, 2, 3, 4, 0], np.diff([0, 0x80, 0xC2, 0xE0, 0xF0, 0xF5, 0x100]))
_LEAST_SECOND = np.array([{0xE0: 0xA0, 0xF0: 0x90}.get(byte, 0x80) for byte in range(256)])
_MOST_SECOND = np.array([{0xED: 0x9F, 0xF4: 0x8F}.get(byte, 0xBF) for byte in range(256)])
# By a character's length: the bits that mark its first byte.
_MARKS = np.array([0, 0, 0xC0, 0xE0, 0xF0])


def _require_utf8(attrs: dict[str, Any], name: str) -> None:
    if attrs[name].upper() not in ("UTF-8", "UTF8"):
        raise UnimplementedError(f"The attribute {name!r} must be UTF-8, but is {attrs[name]!r}.")


@define("UnicodeDecodeWithOffsets", f"{_DECODED}, char_to_byte_starts: int64", **_DECODING)
def _decode_with_offsets(x: Value, **attrs: Any) -> list[Value]:
    """A character that breaks off counts as one error, however many bytes it had."""
    _require_utf8(attrs, "input_encoding")
    data, starts, stops = spans_of(p.flat(x))
    data, (rows, offsets) = p.long(data), places_of(stops - starts)
    count, room, padded = p.size(data), p.gather(stops - starts, rows) - offsets, p.vector(data, 0, 0, 0)
    length = p.gather(p.long(_LENGTHS), data)
    codes = data - p.gather(p.long(_MARKS), length)
    is_whole, is_inner = length > 0, length < 0
    for k in (1, 2, 3):
        byte = p.cut(padded, k, count + k)
        least, most = (p.gather(p.long(ends), data) for ends in (_LEAST_SECOND, _MOST_SECOND)) if k == 1 else (128, 191)
        continues = is_whole & (length > k) & (room > k) & (byte >= least) & (byte <= most)
        codes, is_whole = p.select(continues, codes * 64 + (byte & 63), codes), continues | (is_whole & (length <= k))
        is_inner = is_inner | p.cut(p.concat([[False] * k, continues], 0), None, count)
    if attrs["errors"] == "strict":
        p.require(is_whole | is_inner, "A string is not valid UTF-8.")
    is_good = is_whole & (codes > 0x1F) if attrs["replace_control_characters"] else is_whole
    is_kept = is_good if attrs["errors"] == "ignore" else ~is_inner
    kept, codes = p.positions(is_kept), p.select(is_good, codes, attrs["replacement_char"])
    splits = p.gather(splits_of(is_kept), p.vector(0, stops))
    return [p.cast(splits, attrs["Tsplits"]), p.cast(p.gather(codes, kept), int32), p.gather(offsets, kept)]


@define("UnicodeDecode", _DECODED, **_DECODING)
def _decode(x: Value, **attrs: Any) -> list[Value]:
    return _decode_with_offsets(x, **attrs)[:2]


@define(
    "UnicodeEncode", "input_values: int32, input_splits: Tsplits -> output: string",
    output_encoding=choice("UTF-8", "UTF-16-BE", "UTF-32-BE"), **_ATTRS,
)  # fmt: skip
def _encode(codes: Value, splits: Value, **attrs: Any) -> Value:
    _require_utf8(attrs, "output_encoding")
    splits = splits_of(checked_lengths(splits))
    codes = p.long(p.expect_shape(codes, [p.item(splits, -1)], "the code points"))
    is_valid = ((codes >= 0) & (codes < 0xD800)) | ((codes >= 0xE000) & (codes <= 0x10FFFF))
    if attrs["errors"] == "replace":
        replacement = attrs["replacement_char"]
        require(0 <= replacement < 0xD800 or 0xE000 <= replacement <= 0x10FFFF, "'replacement_char' is no character.")
        codes = p.select(is_valid, codes, replacement)
    elif attrs["errors"] == "strict":
        p.require(is_valid, "Some of the code points {} are not characters.", codes)
    else:
        p.require(is_valid, "Invalid code points cannot be ignored. Set 'errors' to replace.", error=UnimplementedError)
    lengths = 1 + p.long(codes >= 0x80) + p.long(codes >= 0x800) + p.long(codes >= 0x10000)
    owners, places = places_of(lengths)
    length = p.gather(lengths, owners)
    bits = p.shift_right(p.gather(codes, owners), 6 * (length - 1 - places))
    data = p.select(places > 0, (bits & 63) + 0x80, bits + p.gather(p.long(_MARKS), length))
    bounds = p.gather(splits_of(lengths), splits)
    return Spans(p.cast(data, uint8), p.cut(bounds, None, -1), p.cut(bounds, 1, None)).strings()
