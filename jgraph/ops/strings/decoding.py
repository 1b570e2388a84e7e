"""Ops that decode the bytes of strings."""

from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from jgraph.graph import define
from jgraph.ops.row_partitions import longest, places_of, splits_of
from jgraph.ops.strings.spans import Spans, spans_of
from jgraph.program import DType, Value, dtypes, prims as p
from jgraph.program.primitives.conversion import part_dtype
from jgraph.program.primitives.text import string_bytes, string_length

_RAW_TYPES = (*dtypes.INEXACT, *dtypes.SIGNED, dtypes.uint8, dtypes.uint16, dtypes.bool_)
_ALPHABET = f"{ascii_uppercase}{ascii_lowercase}{digits}-_".encode()
_SEXTETS = np.array([_ALPHABET.find(byte) for byte in range(256)], np.int32)


@define("DecodeRaw", "bytes: string -> output: out_type", out_type=_RAW_TYPES, little_endian=True)
def _decode_raw(x: Value, *, out_type: DType, little_endian: bool) -> Value:
    lengths, width = string_length(x), out_type.dtype.itemsize
    length = longest(lengths)
    p.require(p.equal(lengths, length), "The strings must be of one length, but their lengths are {}.", lengths)
    whole = p.equal(p.remainder(length, width), 0)
    p.require(whole, f"Strings of {{}} bytes do not hold a whole number of {out_type}s.", length)
    data = string_bytes(x)
    if not little_endian:
        data = p.cut(p.reshape(data, [-1, part_dtype(out_type).dtype.itemsize]), None, None, -1, axis=1)
    numbers = p.bitcast(p.reshape(data, [-1, width]), dtype=out_type)
    return p.reshape(numbers, p.vector(p.shape(x), length / width))


@define("DecodeBase64", "input: string -> output: string")
def _decode_base64(x: Value) -> Value:
    data, starts, stops = spans_of(p.flat(x))
    lengths = stops - starts
    # Two zeros come first, so that even the shortest string has two bytes to look at.
    is_pad = p.equal(p.concat([[0, 0], data], 0), ord("="))
    padded = p.equal(lengths & 3, 0) & (lengths > 0) & p.gather(is_pad, stops + 1)
    pads = p.long(padded) + p.long(padded & p.gather(is_pad, stops))
    sextets = p.gather(p.constant(_SEXTETS), data)
    valid = p.equal(p.reduce_sum(p.long(sextets < 0)), p.reduce_sum(pads))
    p.require(valid, "A string is not web-safe base64, which has '-' and '_' in place of '+' and '/'.")
    p.require(p.not_equal(lengths & 3, 1), "A base64 string cannot be one longer than a multiple of four.")

    sizes = (lengths - pads) * 3 / 4
    row, place = places_of(sizes)
    first = p.gather(starts, row) + place * 4 / 3
    pair = p.gather(sextets, first) * 64 + p.gather(sextets, first + 1)
    decoded = p.cast(p.shift_right(pair, p.cast(4 - 2 * p.remainder(place, 3), dtypes.int32)) & 0xFF, dtypes.uint8)
    bounds = splits_of(sizes)
    return p.reshape(Spans(decoded, p.cut(bounds, None, -1), p.cut(bounds, 1, None)).strings(), p.shape(x))
