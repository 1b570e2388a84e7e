"""The primitive that splits records of CSV, by TensorFlow's rules. Python's `csv` reads text, and by other rules."""

import re

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import budget
from jgraph.program.dtypes import Array, string
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require
from jgraph.program.values import Value, ValueType


def _split_type(records: Value, *, delimiter: int, quotes: bool, count: int, ignore_rest: bool) -> ValueType:
    common_dtype(records, among=[string])
    require(0 <= delimiter < 256, "The delimiter must be one byte.")
    require(count > 0, "A record must have at least one field.")
    return ValueType(string, None if records.shape is None else (*records.shape, count))


def _field_pattern(mark: bytes, quotes: bool) -> re.Pattern[bytes]:
    """A field and its delimiter. The first group is the text of a plain field, and the second that of a quoted one."""
    mark = re.escape(mark)
    field = rb'(?!")([^%b"\r\n]*+)|"((?:[^"]|"")*+)"' if quotes else rb"([^%b\r\n]*+)()"
    return re.compile(rb"(?:%b)(?:%b|\Z)" % (field % mark, mark))


def _fields(record: bytes, index: int, pattern: re.Pattern[bytes], mark: bytes, most: int | None) -> list[bytes]:
    fields: list[bytes] = []
    at = 0
    while at < len(record) and len(fields) != most:
        if record[at] in b"\r\n":
            at += 1
        elif match := pattern.match(record, at):
            fields.append(match[2].replace(b'""', b'"') if match[1] is None else match[1])
            at = match.end()
        else:
            raise InvalidArgumentError(
                f"Field {len(fields)} of record {index} (both from 0) has a stray quote or line end. Quote the whole "
                "field, double each quote in it, and remove the record's own line end."
            )
    return [*fields, b""][:most] if record.endswith(mark) else fields


@primitive(_split_type)
def split_csv(records: Array, *, delimiter: int, quotes: bool, count: int, ignore_rest: bool) -> Array:
    """The `count` fields of each record, along a new last axis. With `ignore_rest`, a record may have more.

    Line ends before a field are skipped. Elsewhere they must lie within quotes.
    """
    budget.admit_bytes(budget.byte_size(records))
    mark = bytes([delimiter])
    pattern, result = _field_pattern(mark, quotes), np.empty((records.size, count), object)
    for index, record in enumerate(records.flat):
        fields = _fields(record, index, pattern, mark, count if ignore_rest else None)
        if len(fields) != count:
            wanted = f"at least {count}" if ignore_rest else count
            raise InvalidArgumentError(f"Record {index} must have {wanted} fields, but has {len(fields)}.")
        result[index] = np.array(fields, object)
    return result.reshape(*records.shape, count)
