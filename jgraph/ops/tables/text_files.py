"""Fills a table from a vocabulary file among a model's assets."""

import codecs

from jgraph.errors import InvalidArgumentError, errors_within
from jgraph.graph.attrs import as_bytes
from jgraph.ops.restoring import read_asset
from jgraph.ops.tables.storage import KEY_TYPES, Table, define_v1_and_v2
from jgraph.program import Array, DType, Value, dtypes, prims as p, tracing
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.numerals import PARSED_TYPES, parse_number

# What a text file's key_index or value_index may name besides a column.
_LINE_NUMBER, _WHOLE_LINE = -1, -2
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


@define_v1_and_v2(
    "InitializeTableFromTextFile", "HANDLE, filename: string ->", key_index=int, value_index=int, vocab_size=-1,
    delimiter="\t", offset=0,
)  # fmt: skip
def _initialize_from_file(
    handle: Value,
    filename: Value,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
    offset: int,
) -> None:
    if not (tracing.compiling() and (table := Table.of(handle))):
        return
    mark = as_bytes(delimiter)
    require(len(mark) == 1, f"The delimiter must be one byte, but is {delimiter!r}.")
    name, contents = read_asset(filename)
    with errors_within(f"The asset {name!r}"):
        lines = _lines(contents, vocab_size)
        keys = _column(lines, key_index, mark, offset, table.layout.key_dtype)
        values = _column(lines, value_index, mark, offset, table.layout.value_dtype)
    table.fill_once(p.constant(keys), p.constant(values), same_size=False)


def _lines(contents: bytes, count: int) -> list[bytes]:
    lines = [line.removesuffix(b"\r") for line in contents.split(b"\n")]
    _require_plain_text(lines)
    if not lines[-1]:
        lines.pop()
    require(-1 <= count <= len(lines), f"vocab_size is {count}, but the file has {len(lines)} lines.")
    lines = lines if count == -1 else lines[:count]
    if b"" in lines:
        raise InvalidArgumentError(f"Line {lines.index(b'') + 1} of the file is empty.")
    return lines


def _require_plain_text(lines: list[bytes]) -> None:
    """Words are compared as bytes, so those of such a file would silently match nothing."""
    remedy = "Save it as UTF-8 with no byte-order mark, and with LF or CRLF line ends."
    if lines[0].startswith(_BYTE_ORDER_MARKS):
        kind = "UTF-8" if lines[0].startswith(codecs.BOM_UTF8) else "UTF-16 or UTF-32"
        raise InvalidArgumentError(f"It starts with the byte-order mark of {kind}. {remedy}")
    # A vocabulary of characters may list NUL on a line of its own. Any other zero byte is part of a wide character.
    if any(b"\0" in line and line != b"\0" for line in lines) or lines[-1] == b"\0":
        raise InvalidArgumentError(f"Its lines hold zero bytes, as text in UTF-16 or UTF-32 does. {remedy}")
    for number, line in enumerate(lines, 1):
        if b"\r" in line:
            raise InvalidArgumentError(f"Line {number} holds a bare carriage return (CR), which ends no line. {remedy}")


def _column(lines: list[bytes], index: int, delimiter: bytes, offset: int, dtype: DType) -> Array:
    if index == _LINE_NUMBER:
        require(dtype is dtypes.int64, f"Line numbers are int64, but the table holds {dtype}.")
        return dtypes.as_array(range(offset, offset + len(lines)), dtype)
    if index == _WHOLE_LINE:
        require(dtype in KEY_TYPES, f"Whole lines are strings or integers, but the table holds {dtype}.")
        fields = lines
    else:
        rows = [line.split(delimiter) for line in lines]
        for number, row in enumerate(rows, 1):
            if not 0 <= index < len(row):
                raise InvalidArgumentError(f"Line {number} of the file has no column {index} (counted from 0).")
        fields = [row[index] for row in rows]
    texts = dtypes.as_array(fields, dtypes.string)
    if dtype is dtypes.string:
        return texts
    require(dtype in PARSED_TYPES, f"A table of {dtype} cannot be read from a text file.")
    numbers: Array = parse_number.compute(texts, dtype=dtype)
    # TensorFlow adds the offset to columns of this type alone.
    return numbers + offset if dtype is dtypes.int32 else numbers
