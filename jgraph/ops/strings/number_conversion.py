"""Ops that turn numbers into strings, and back."""

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Output, apply, choice, define, types, zero_gradient
from jgraph.ops.strings.spans import Spans, repeated, spans_of
from jgraph.program import DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.numerals import PARSED_TYPES, format_number, parse_number
from jgraph.program.primitives.text import string_length

__all__ = ["as_string", "string_to_number"]

_DEFAULT_PRECISION = 6


@define(
    "AsString", "input: T -> output: string", T=(*dtypes.STORED, dtypes.variant), precision=-1, scientific=False,
    shortest=False, width=-1, fill=choice("", " ", "0", "+", "-", "#", default=""),
)  # fmt: skip
def _as_string(x: Value, *, precision: int, scientific: bool, shortest: bool, width: int, fill: str) -> Value:
    if x.dtype is dtypes.variant:
        raise UnimplementedError("A variant cannot be written as a string.")
    if x.dtype in dtypes.INEXACT:
        require(not (scientific and shortest), "Choose either scientific or shortest, not both.")
        if fill == "#":
            raise UnimplementedError("The fill '#' is not supported for floats.")
    else:
        require(not (scientific or shortest), f"scientific and shortest are for floats, not {x.dtype}.")
        require(precision < 0 or x.dtype is dtypes.string, f"A precision is for floats, not {x.dtype}.")
    if x.dtype is dtypes.bool_:
        return p.gather(p.constant(["false", "true"]), p.long(x))
    if x.dtype is dtypes.string:
        return _padded(x, width, fill)
    style = "g" if shortest else "e" if scientific else "f"

    def written(part: Value) -> Value:
        text = format_number(part, style=style, precision=_DEFAULT_PRECISION if precision < 0 else precision)
        return _padded(_with_flag(text, part, width, fill), width, fill)

    return "(" + written(p.real(x)) + "," + written(p.imag(x)) + ")" if x.dtype.is_complex else written(x)


def _with_flag(text: Value, x: Value, width: int, flag: str) -> Value:
    """What C's flag puts between a number's sign and its digits, or in place of a sign."""
    if flag != "0" and (flag not in ("+", " ") or x.dtype.is_unsigned):
        return text
    data, starts, stops = spans_of(text)
    is_negative = p.equal(p.gather(data, starts), ord("-"))
    sign = p.select(is_negative, p.constant("-"), "" if flag == "0" else flag)
    if flag == "0":
        sign += repeated("0", p.select(p.equal(x - x, 0), width - (stops - starts), 0))
    return sign + Spans(data, starts + p.long(is_negative), stops).strings()


def _padded(text: Value, width: int, flag: str) -> Value:
    if width <= 0:
        return text
    spaces = repeated(" ", width - string_length(text))
    return text + spaces if flag == "-" else spaces + text


def as_string(
    input: Operand,
    *,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Output:
    """Each element as C's printf writes it: floats by %f, or by %e if `scientific`, or by %g if `shortest`."""
    options = {"precision": precision, "scientific": scientific, "shortest": shortest, "width": width, "fill": fill}
    return apply("AsString", input, name=name, graph=None, **options)


@define("StringToNumber", "string_tensor: string -> output: out_type", out_type=types(PARSED_TYPES, dtypes.float32))
def _to_number(x: Value, *, out_type: DType) -> Value:
    return parse_number(x, dtype=out_type)


zero_gradient("StringToNumber")


def string_to_number(input: Operand, out_type: DTypeLike = "float32", *, name: str | None = None) -> Output:
    """The number that each string spells. A run fails if a string is not a number of that type."""
    return apply("StringToNumber", input, name=name, out_type=out_type)
