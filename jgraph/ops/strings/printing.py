"""Ops that show tensors as text, and print it."""

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, define, gradient
from jgraph.ops.strings.spans import join_runs, repeated
from jgraph.ops.variables import advance_counter
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.numerals import format_number, parse_number
from jgraph.program.primitives.text import print_, string_bytes, string_length

_STREAMS = ("stdout", "stderr", "log(info)", "log(warning)", "log(error)")
_NAMED_ESCAPES = dict(zip(b"\n\r\t\"'\\", (rb"\n", rb"\r", rb"\t", rb"\"", rb"\'", rb"\\"), strict=True))
_ESCAPES = [_NAMED_ESCAPES.get(k, b"\\%03o" % k if k < 0x20 or k == 0x7F else bytes([k])) for k in range(256)]


def _when(condition: Value, text: Value | str) -> Value:
    return p.select(condition, text, p.constant(""))


def _elements(x: Value, quote: str) -> Value:
    if x.dtype is dtypes.string:
        escaped = join_runs(p.gather(p.constant(_ESCAPES), string_bytes(x)), string_length(x))
        text: Value = quote + escaped + quote
    elif x.dtype.is_floating:
        # Few digits where they tell the value exactly, and else all that it may need.
        x, few, enough = (x, 15, 17) if x.dtype is dtypes.float64 else (p.cast(x, dtypes.float32), 6, 9)
        short, full = (format_number(x, style="g", precision=digits) for digits in (few, enough))
        text = p.select(p.equal(parse_number(short, dtype=x.dtype), x), short, full)
    elif x.dtype.is_integer or x.dtype is dtypes.bool_:
        text = format_number(x if x.dtype.is_integer else p.long(x), style="f", precision=0)
    else:
        text = p.full(p.shape(x), "?", dtypes.string)
    return text


def _shown_count(x: Value, summarize: int) -> Value:
    return p.size(x) if summarize < 0 else p.minimum(p.size(x), summarize)


def _as_tensor(x: Value) -> Value:
    """Lists and resources have no text, any more than complex numbers do."""
    if x.dtype.is_complex:
        return p.flat(x)
    return x if x.dtype in dtypes.STORED else p.zeros([1], dtypes.complex64)


def _first_elements(x: Value, summarize: int) -> Value:
    """Print's form, on one line: [[0 1][2...]...]"""
    x = _as_tensor(x)
    count, size = _shown_count(x, summarize), p.size(x)
    place = p.iota(count)
    # The number of elements within each pair of inner brackets.
    blocks = p.maximum(p.accumulate(p.cut(p.shape(x), None, 0, -1), 0, combine="multiply"), 1)
    opened = p.reduce_sum(p.long(p.equal(p.remainder(p.expand_dims(place, 1), blocks), 0)), [1])
    gaps = _when(place > 0, repeated("]", opened) + _when(p.equal(opened, 0), " ")) + repeated("[", opened)
    body = join_runs(gaps + _elements(p.cut(p.flat(x), None, count), ""), count)
    within_row = p.reduce_max(p.not_equal(p.remainder(count, p.cut(blocks, None, 1)), 0))
    closing = _when(count > 0, _when(within_row, "...") + repeated("]", p.size(blocks)))
    is_cut = (count < size) & (count > 0) if x.dtype is dtypes.bool_ else count < size
    return "[" + body + closing + _when(is_cut, "...") + "]"


def _summarized(x: Value, summarize: int) -> Value:
    """StringFormat's form, as NumPy's: both ends of each axis, with a line for each row."""
    if x.dtype.is_complex or x.dtype not in dtypes.STORED:
        return _first_elements(x, summarize)
    edge, rank = _shown_count(x, summarize), p.rank(x)

    def spacing(depth: Value) -> Value:
        """What parts two blocks, each `depth` brackets deep."""
        return repeated("\n", depth) + repeated(" ", p.select(depth > 0, rank - depth, 1))

    def with_elements() -> list[Value]:
        sizes = p.vector(1, p.shape(x))  # The first axis is there for a scalar's sake.
        shown = p.minimum(sizes, 2 * edge)
        places = p.nonzero(p.full(shown, True, dtypes.bool_))
        skipped = sizes - shown
        strides = p.size(x) / p.maximum(p.accumulate(sizes, 0, combine="multiply"), 1)
        chosen = p.reduce_sum((places + p.select(places < edge, 0, skipped)) * strides, [1])
        # Between an element and the one before it, the last axis on which it is not at 0 has moved on.
        axes = p.iota(rank + 1)
        moved = p.reduce_max(p.select(places > 0, axes, 0), [1])
        jumps = p.equal(axes, p.expand_dims(moved, 1)) & p.equal(places, edge) & (skipped > 0)
        depth = rank - moved
        gap = spacing(depth)
        gap = _when(moved > 0, repeated("]", depth) + gap + _when(p.reduce_max(jumps, [1]), "..." + gap))
        pieces = gap + repeated("[", depth) + _elements(p.gather(p.flat(x), chosen), '"')
        return [join_runs(pieces, p.size(pieces)) + repeated("]", rank)]

    def without_elements() -> list[Value]:
        if x.dtype is dtypes.bool_:  # TensorFlow writes nothing at all for these.
            return [p.constant("")]
        rows = p.reduce_sum(p.cut(p.shape(x), None, 1))
        return [p.select(rank > 0, "[" + _when(rows > 0, spacing(rank - 1) + "...") + "]", "...")]

    return p.cond(edge > 0, with_elements, without_elements)[0]


@define(
    "StringFormat", "inputs: T -> output: string", T=Attr("list(type)"), template="%s", placeholder="%s", summarize=3
)
def _format(inputs: list[Value], *, template: str, placeholder: str, summarize: int) -> Value:
    first, *rest = template.split(placeholder) if placeholder else list(template) or [""]
    require(len(rest) == len(inputs), f"The template has {len(rest)} placeholders, for {len(inputs)} inputs.")
    text = p.constant(first)
    for x, following in zip(inputs, rest, strict=True):
        text = text + _summarized(x, summarize) + following
    return text


@define(
    "Print", "input: T, data: U -> output: T", U=Attr("list(type)"), message="", first_n=-1, summarize=3, stateful=True
)
def _print(x: Value, data: list[Value], *, message: str, first_n: int, summarize: int) -> Value:
    def write() -> list[Value]:
        text = sum((_first_elements(item, summarize) for item in data), p.constant(message))
        print_(text + "\n", to_stdout=False)
        return []

    if first_n < 0:
        write()
    else:
        p.cond(advance_counter(1) < first_n, write, list)
    return x


gradient("Print")(lambda op, grad: [grad])


@define("PrintV2", "input: string ->", output_stream="stderr", end="\n", stateful=True)
def _print_text(text: Value, *, output_stream: str, end: str) -> None:
    if output_stream.startswith("file://"):
        raise UnimplementedError("Its output_stream is a file, and a run never touches one. Print to stderr.")
    require(output_stream in _STREAMS, f"The output_stream cannot be {output_stream!r}. Use stdout or stderr.")
    print_(text + end, to_stdout=output_stream == "stdout")
