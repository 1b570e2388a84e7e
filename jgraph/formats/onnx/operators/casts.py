"""Conversions between element types."""

import math

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import DType, dtypes

_DIGITS = 8  # as ONNX Runtime writes floats


@translates("Cast")
def _cast(node: Node) -> Output:
    return _converted(node.input(0), dtype_of(node.attr("to")))


@translates("CastLike")
def _cast_like(node: Node) -> Output:
    return _converted(node.input(0), node.input(1).dtype)


def _converted(x: Output, dtype: DType) -> Output:
    if x.dtype is dtype:
        return x
    if dtype is dtypes.string:
        return _written(x)
    return cast_to(_read(x, dtype) if x.dtype is dtypes.string else x, dtype)


def _read(text: Output, dtype: DType) -> Output:
    """The numbers, in the widest type of their kind. An integer drops its fraction."""
    if dtype.is_floating:
        return ops.string_to_number(text, "float64")
    return ops.string_to_number(ops.regex_replace(text, r"\.[0-9]*$", ""), dtype if dtype is dtypes.uint64 else "int64")


def _written(x: Output) -> Output:
    if not x.dtype.is_floating:
        return ops.as_string(ops.cast(x, "int32") if x.dtype is dtypes.bool_ else x)
    text = ops.where(ops.is_nan(x), "NaN", ops.as_string(x, precision=_DIGITS, shortest=True))
    return ops.where(ops.equal(x, math.inf), "INF", ops.where(ops.equal(x, -math.inf), "-INF", text))


@translates("BitCast")
def _bit_cast(node: Node) -> Output:
    x, dtype = node.input(0), dtype_of(node.attr("to"))
    if x.dtype.dtype.itemsize != dtype.dtype.itemsize:
        raise InvalidArgumentError(f"It cannot read {x.dtype} as {dtype}, since their widths differ.")
    return ops.bitcast(x, dtype)
