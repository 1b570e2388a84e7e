"""Ops that count, cut and change the characters of each string."""

from collections.abc import Callable

import numpy as np

from jgraph.graph import Operand, Output, apply, choice, define
from jgraph.ops.row_partitions import splits_of
from jgraph.ops.strings.spans import Spans, is_among, next_where, spans_of
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives import text

__all__ = ["string_length", "string_lower", "substr"]

_UNIT = choice("BYTE", "UTF8_CHAR", default="BYTE")


def _begins_character(data: Value) -> Value:
    return p.not_equal(data & 0xC0, 0x80)


@define("StringLength", "input: string -> output: int32", unit=_UNIT)
def _length(x: Value, *, unit: str) -> Value:
    if unit == "BYTE":
        return p.cast(text.string_length(x), dtypes.int32)
    data, starts, stops = spans_of(x)
    before = splits_of(_begins_character(data))
    return p.cast(p.gather(before, stops) - p.gather(before, starts), dtypes.int32)


def string_length(input: Operand, *, unit: str = "BYTE", name: str | None = None) -> Output:
    """The length of each string. `unit` is "BYTE" or "UTF8_CHAR"."""
    return apply("StringLength", input, name=name, unit=unit)


@define("Substr", "input: string, pos: T, len: T -> output: string", T=dtypes.INDICES, unit=_UNIT)
def _substring(x: Value, position: Value, length: Value, *, unit: str) -> Value:
    position, length = p.long(p.same_shape(position, length, "pos and len")), p.long(length)
    data, starts, stops = spans_of(x)
    if unit == "BYTE":
        return Spans(data, *_narrowed(starts, stops, position, p.select(length < 0, stops - starts, length))).strings()
    # A string's first byte begins a character, whatever it is.
    begins, firsts = p.concat([_begins_character(data), [True]], 0), p.flat(starts)
    begins = p.scatter(begins, firsts, firsts >= 0, combine="replace")
    before = splits_of(begins)
    first, last = p.gather(before, starts), p.gather(before, stops)
    reaches = (position >= 0) | (length >= 0) | (length >= first - last - position)
    p.require(reaches, "The positions {} are out of range for the negative lengths {}.", position, length)
    bounds = _narrowed(first, last, position, p.maximum(length, 0))
    return Spans(data, *(p.gather(p.positions(begins), bound) for bound in bounds)).strings()


def _narrowed(starts: Value, stops: Value, position: Value, length: Value) -> tuple[Value, Value]:
    first = p.select(position < 0, stops, starts) + position
    inside = (first >= starts) & (first <= stops)
    p.require(inside, "The position {} is out of range for strings of length {}.", position, stops - starts)
    return first, first + p.minimum(length, stops - first)


def substr(input: Operand, pos: Operand, len: Operand, *, unit: str = "BYTE", name: str | None = None) -> Output:
    """Up to `len` units from `pos` on, which may count from the end. `unit` is "BYTE" or "UTF8_CHAR"."""
    return apply("Substr", input, pos, len, name=name, unit=unit)


@define("StringStrip", "input: string -> output: string")
def _strip(x: Value) -> Value:
    data, starts, stops = spans_of(x)
    visible = ~is_among(data, b" \t\n\v\f\r")
    first = next_where(visible, starts)
    last = p.gather(p.vector(0, p.positions(visible) + 1), p.gather(splits_of(visible), stops))
    return Spans(data, first, p.maximum(first, last)).strings()


def _changing_case(*, upper: bool) -> Callable[..., Value]:
    every_byte = bytes(range(256))
    changed = np.frombuffer(every_byte.upper() if upper else every_byte.lower(), np.uint8)

    def lower(x: Value, *, encoding: str) -> Value:
        data, starts, stops = spans_of(x)
        if not encoding:
            return Spans(p.gather(p.constant(changed), data), starts, stops).strings()
        # TensorFlow ends a Unicode string at its first NUL.
        stops = p.minimum(stops, next_where(p.equal(data, 0), starts))
        return text.change_case(Spans(data, starts, stops).strings(), upper=upper)

    return lower


_ENCODING = choice("", "utf-8", default="")
define("StringLower", "input: string -> output: string", encoding=_ENCODING)(_changing_case(upper=False))
define("StringUpper", "input: string -> output: string", encoding=_ENCODING)(_changing_case(upper=True))


def string_lower(input: Operand, *, encoding: str = "", name: str | None = None) -> Output:
    """Each string in lower case. Only ASCII letters change, unless `encoding` is "utf-8"."""
    return apply("StringLower", input, name=name, encoding=encoding)
