"""Strings as spans of one vector of bytes, and runs of elements in a vector. Lowerings compute on these."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from jgraph.graph.attrs import as_bytes
from jgraph.ops.row_partitions import longest, splits_of
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.text import cut_strings, string_bytes, string_length


class Spans(NamedTuple):
    """All the bytes, and where each string starts and stops in them."""

    data: Value
    starts: Value
    stops: Value

    def strings(self) -> Value:
        return cut_strings(*self)


def spans_of(x: Value) -> Spans:
    lengths = string_length(x)
    stops = p.reshape(p.accumulate(p.flat(lengths), 0, combine="add"), p.shape(x))
    return Spans(string_bytes(x), stops - lengths, stops)


def next_where(flags: Value, starts: Value) -> Value:
    """For each start, the first position from there on at which a vector is true, or else its length."""
    return p.gather(p.vector(p.positions(flags), p.size(flags)), p.gather(splits_of(flags), starts))


def is_among(data: Value, members: Iterable[int]) -> Value:
    return p.gather(p.constant(np.isin(np.arange(256), list(members))), data)


def join_runs(strings: Value, counts: Value, separator: str = "") -> Value:
    """A vector of strings, joined in runs of these lengths. The result has the shape of `counts`."""
    followed = strings + p.constant(separator) if separator else strings
    bounds = p.gather(splits_of(string_length(followed)), splits_of(p.flat(counts)))
    starts = p.cut(bounds, None, -1)
    stops = p.maximum(starts, p.cut(bounds, 1, None) - len(as_bytes(separator)))
    return p.reshape(cut_strings(string_bytes(followed), starts, stops), p.shape(counts))


def repeated(character: str, counts: Any) -> Value:
    """For each count, a string of that many of an ASCII character. A negative count is none."""
    counts = p.maximum(counts, 0)
    data = p.full(p.vector(longest(counts)), ord(character), dtypes.uint8)
    return Spans(data, p.zeros_like(counts), counts).strings()
