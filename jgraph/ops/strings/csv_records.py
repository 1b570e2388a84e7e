"""Reads records of CSV as one tensor for each column."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from jgraph.graph import Attr, Operand, Output, apply_all, define
from jgraph.graph.attrs import as_bytes
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.csv_records import split_csv
from jgraph.program.primitives.numerals import parse_number

__all__ = ["decode_csv"]


def _column(texts: Value, default: Value, number: int, na_value: str) -> Value:
    p.require(
        (p.rank(default) <= 1) & (p.size(default) <= 1),
        f"Field {number} can have only one default, but its defaults have the shape {{}}.", p.shape(default),
    )  # fmt: skip
    is_missing = p.equal(texts, b"") | p.equal(texts, as_bytes(na_value))
    p.require(~is_missing | (p.size(default) > 0), f"Field {number} has no default, so every record must have it.")
    if default.dtype is not dtypes.string:
        texts = parse_number(p.select(is_missing, p.constant("0"), texts), dtype=default.dtype)
    return p.select(is_missing, p.item(p.concat([p.flat(default), p.zeros([1], default.dtype)], 0), 0), texts)


@define(
    "DecodeCSV", "records: string, record_defaults: OUT_TYPE -> output: OUT_TYPE",
    OUT_TYPE=Attr("list(type)", allowed=(dtypes.float32, dtypes.float64, *dtypes.INDICES, dtypes.string)),
    field_delim=",", use_quote_delim=True, na_value="", select_cols=Attr("list(int)", ()),
)  # fmt: skip
def _decode_csv(
    records: Value, defaults: list[Value], *, field_delim: str, use_quote_delim: bool, na_value: str,
    select_cols: Sequence[int],
) -> list[Value]:  # fmt: skip
    mark, numbers = as_bytes(field_delim), select_cols or range(len(defaults))
    require(len(mark) == 1, f"field_delim must be one byte, but is {field_delim!r}.")
    require(defaults and len(numbers) == len(defaults), "record_defaults must have an item for each column to read.")
    is_ascending = all(a < b for a, b in pairwise([-1, *numbers]))
    require(is_ascending, f"select_cols must be increasing and not negative, but is {list(numbers)}.")
    fields = split_csv(
        records, delimiter=mark[0], quotes=use_quote_delim, count=numbers[-1] + 1, ignore_rest=bool(select_cols)
    )
    return [
        _column(p.gather(fields, number, -1), default, number, na_value)
        for number, default in zip(numbers, defaults, strict=True)
    ]


def decode_csv(
    records: Operand,
    record_defaults: Sequence[Operand],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    *,
    name: str | None = None,
) -> list[Output]:
    """A tensor for each column, shaped like the records, which are lines without their line ends.

    A column has the type of its default, which replaces an empty field or `na_value`. If the default is an
    empty array, every record must have that field.
    """
    attrs: dict[str, Any] = {"field_delim": field_delim, "use_quote_delim": use_quote_delim, "na_value": na_value}
    return apply_all("DecodeCSV", records, list(record_defaults), name=name, select_cols=select_cols, **attrs)
