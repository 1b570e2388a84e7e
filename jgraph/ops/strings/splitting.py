"""Ops that split strings, and give the pieces as a sparse matrix."""

from jgraph.graph import Operand, Output, apply_all, define
from jgraph.ops.row_partitions import lengths_of, longest, places_of, splits_of
from jgraph.ops.strings.spans import Spans, spans_of
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.text import split_strings, string_bytes, string_length

__all__ = ["string_split"]

_SPARSE = "indices: int64, values: string, shape: int64"


def _sparse(pieces: Value, counts: Value) -> list[Value]:
    return [p.stack(places_of(counts), 1), pieces, p.vector(p.size(counts), longest(counts))]


@define("StringSplitV2", f"input: string, sep: string -> {_SPARSE}", maxsplit=-1)
def _split_at_separator(x: Value, separator: Value, *, maxsplit: int) -> list[Value]:
    return _sparse(*split_strings(p.expect_rank(x, 1, "the strings to split"), separator, limit=maxsplit))


def string_split(
    input: Operand, sep: Operand | None = None, maxsplit: int = -1, *, name: str | None = None
) -> tuple[Output, Output, Output]:
    """Splits a vector of strings at `sep`, or at runs of white space.

    It gives the indices, values and dense shape of a sparse matrix that has a row for each string.
    """
    indices, values, shape = apply_all("StringSplitV2", input, "" if sep is None else sep, name=name, maxsplit=maxsplit)
    return indices, values, shape


@define("StringSplit", f"input: string, delimiter: string -> {_SPARSE}", skip_empty=True)
def _split_at_any_byte(x: Value, delimiter: Value, *, skip_empty: bool) -> list[Value]:
    x = p.expect_rank(x, 1, "the strings to split")
    marks = string_bytes(p.expect_rank(delimiter, 0, "the delimiter"))
    spans = spans_of(x)

    def into_bytes() -> list[Value]:
        starts = p.iota(p.size(spans.data))
        return [Spans(spans.data, starts, starts + 1).strings(), string_length(x)]

    def at_marks() -> list[Value]:
        # Every mark becomes the same one, which is then the separator.
        mark = p.reduce_max(marks)
        renamed = p.cast(p.iota(256), dtypes.uint8)
        renamed = p.scatter(renamed, marks, p.broadcast_to(mark, p.shape(marks)), combine="replace")
        separator = Spans(p.reshape(mark, [1]), p.long(0), p.long(1)).strings()
        pieces, counts = split_strings(
            spans._replace(data=p.gather(renamed, spans.data)).strings(), separator, limit=-1
        )
        kept = (string_length(pieces) if skip_empty else p.gather(string_length(x), places_of(counts)[0])) > 0
        bounds = p.gather(splits_of(kept), splits_of(counts))
        return [p.gather(pieces, p.positions(kept)), lengths_of(bounds)]

    return _sparse(*p.cond(p.size(marks) > 0, at_marks, into_bytes))
