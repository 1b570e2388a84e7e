"""Strings as spans of one vector of bytes, and runs of elements in a vector. Lowerings compute on these."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from jgraph.graph.attrs import as_bytes
from jgraph.program import dtypes
from jgraph.program import prims as p
from jgraph.program.primitives.text import cut_strings, string_bytes, string_length
from jgraph.program.values import Value


class Spans(NamedTuple):
    """All the bytes, and where each string starts and stops in them."""

    data: Value
    starts: Value
    stops: Value

    def strings(self) -> Value:
        result: Value = cut_strings(*self)
        return result


def spans_of(x: Value) -> Spans:
    lengths = string_length(x)
    stops = p.reshape(p.accumulate(flat(lengths), 0, combine="add"), p.shape(x))
    return Spans(string_bytes(x), stops - lengths, stops)


def flat(x: Value) -> Value:
    result: Value = x if x.rank == 1 else p.reshape(x, [-1])
    return result


def totals(counts: Value) -> Value:
    """For a vector of counts or flags, the sum before each, and then the sum of all."""
    return p.vector(0, p.accumulate(p.long(counts), 0, combine="add"))


def positions(flags: Value) -> Value:
    """Where a vector is true."""
    return flat(p.nonzero(flags))


def next_where(flags: Value, starts: Value) -> Value:
    """For each start, the first position from there on at which a vector is true, or else its length."""
    return p.gather(p.vector(positions(flags), p.size(flags)), p.gather(totals(flags), starts))


def is_among(data: Value, members: Iterable[int]) -> Value:
    return p.gather(p.constant(np.isin(np.arange(256), list(members))), data)


def runs(counts: Value) -> tuple[Value, Value]:
    """For each element of runs of these lengths, the number of its run and its position in that run."""
    bounds = totals(counts)
    total, stops = p.item(bounds, -1), p.cut(bounds, 1, None)
    ones = p.full(p.shape(stops), 1, dtypes.int64)
    ending = p.scatter(p.zeros(p.vector(total + 1), dtypes.int64), stops, ones, combine="add")
    run = p.accumulate(p.cut(ending, None, -1), 0, combine="add")
    return run, p.iota(total) - p.gather(bounds, run)


def join_runs(strings: Value, counts: Value, separator: str = "") -> Value:
    """A vector of strings, joined in runs of these lengths. The result has the shape of `counts`."""
    followed = strings + p.constant(separator) if separator else strings
    bounds = p.gather(totals(string_length(followed)), totals(flat(counts)))
    starts = p.cut(bounds, None, -1)
    stops = p.maximum(starts, p.cut(bounds, 1, None) - len(as_bytes(separator)))
    joined: Value = p.reshape(cut_strings(string_bytes(followed), starts, stops), p.shape(counts))
    return joined


def repeated(character: str, counts: Any) -> Value:
    """For each count, a string of that many of an ASCII character. A negative count is none."""
    counts = p.maximum(counts, 0)
    data = p.full(p.vector(p.maximum(p.reduce_max(counts), 0)), ord(character), dtypes.uint8)
    return Spans(data, p.zeros_like(counts), counts).strings()
