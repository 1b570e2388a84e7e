"""Sums and products of 8-bit tensors, which give 32-bit levels."""

from collections.abc import Callable
from typing import Any

from jgraph.graph import Attr, Trait, define, types
from jgraph.ops.nn.fused import skipping_start
from jgraph.ops.nn.geometry import INTS, PADDING, Geometry
from jgraph.ops.quantization.integers import widen
from jgraph.ops.quantization.levels import Range, limits, range_of
from jgraph.ops.quantization.ranges import clip
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import QUANTIZED, float64, int32, qint8, qint32, quint8
from jgraph.program.primitives import windows
from jgraph.program.primitives.products import integer_matmul

_BYTES = (quint8,)
_SUMS = types((qint32,), qint32)
_BINARY = (
    "x: T1, y: T2, min_x: float32, max_x: float32, min_y: float32, max_y: float32"
    " -> z: Toutput, min_z: float32, max_z: float32"
)


def _ranges(x: Value, y: Value, ends: tuple[Value, ...], *, need_width: bool = True) -> tuple[Range, Range]:
    both = range_of(x, *ends[:2]), range_of(y, *ends[2:])
    for each in both if need_width else ():
        each.require_width()
    return both


def _range_of_sum(a: Range, b: Range, headroom: int) -> Range:
    end = p.maximum(p.maximum(a.high, b.high), -p.minimum(a.low, b.low)) * headroom
    return Range(-end, end, int32)


def _ends_of_product(a: Range, b: Range) -> list[Value]:
    return [a.step * b.step * float(level) for level in limits(int32)]


@define("QuantizedAdd", _BINARY, T1=_BYTES, T2=_BYTES, Toutput=_SUMS)
def _add(x: Value, y: Value, *ends: Value) -> list[Value]:
    a, b = _ranges(x, y, ends)
    total = _range_of_sum(a, b, 2**14)

    def term(levels: Value, own: Range, is_single: Value) -> Value:
        """TensorFlow converts a single value by itself, and a tensor by the line through its first two levels."""
        first, second = (total.unclamped_levels(own.precise_floats(p.long(level))) for level in (0, 1))
        table = p.iota(256)
        on_line = p.cast(clip(first + table * (second - first), *limits(int32)), int32)
        return p.gather(p.select(is_single, total.precise_levels(own.precise_floats(table)), on_line), levels)

    is_x_single = p.equal(p.size(x), 1)
    return [term(x, a, is_x_single) + term(y, b, p.equal(p.size(y), 1) & ~is_x_single), total.low, total.high]


@define(
    "QuantizedBiasAdd",
    "input: T1, bias: T2, min_input: float32, max_input: float32, min_bias: float32, max_bias: float32"
    " -> output: out_type, min_out: float32, max_out: float32",
    T1=(quint8, qint8),
    T2=(quint8, qint8),
    out_type=(qint32,),
)
def _bias_add(x: Value, bias: Value, *ends: Value) -> list[Value]:
    p.expect_least_rank(x, 2, "the input")
    bias = p.expect_shape(bias, [p.dim(x, -1)], "the bias, which has an item for each channel,")
    a, b = _ranges(x, bias, ends, need_width=False)
    total = _range_of_sum(a, b, 2**17)
    shift = total.levels(b.floats(bias)) + total.precise_levels(0.0)
    return [total.levels(a.floats(x)) + shift, total.low, total.high]


@define("QuantizedMul", _BINARY, T1=_BYTES, T2=_BYTES, Toutput=_SUMS)
def _multiply(x: Value, y: Value, *ends: Value) -> list[Value]:
    a, b = _ranges(x, y, ends)
    left, right = (p.cast(levels, int32) - p.cast(own.unclamped_levels(0.0), int32) for levels, own in ((x, a), (y, b)))
    return [left * right, *_ends_of_product(a, b)]


def _product(
    x: Value, y: Value, a: Range, b: Range, in_bytes: Callable[..., Value], in_doubles: Callable[..., Value]
) -> list[Value]:
    """`in_bytes` takes the two zero points. If a range does not hold zero, `in_doubles` takes the shifted operands."""
    zeros = [own.unclamped_levels(0.0) for own in (a, b)]
    first, second = (p.equal(zero, clip(zero, 0, 255)) for zero in zeros)

    def shifted(levels: Value, zero: Value) -> Value:
        return widen(levels, DstT=float64) - p.cast(zero, float64)

    (sums,) = p.cond(
        first & second,
        lambda: [in_bytes(*(p.cast(zero, quint8) for zero in zeros))],
        lambda: [p.cast(p.long(in_doubles(*map(shifted, (x, y), zeros))), int32)],
    )
    return [sums, *_ends_of_product(a, b)]


@define(
    "QuantizedMatMul",
    "a: T1, b: T2, min_a: float32, max_a: float32, min_b: float32, max_b: float32"
    " -> out: Toutput, min_out: float32, max_out: float32",
    T1=_BYTES,
    T2=_BYTES,
    Toutput=_SUMS,
    transpose_a=False,
    transpose_b=False,
    Tactivation=types(QUANTIZED, quint8),
    traits=Trait.PRODUCT,
)
def _matmul(x: Value, y: Value, *ends: Value, transpose_a: bool, transpose_b: bool) -> list[Value]:
    x, y = p.expect_rank(x, 2, "the left matrix"), p.expect_rank(y, 2, "the right matrix")
    x, y = (p.transpose(matrix, [1, 0]) if flips else matrix for matrix, flips in ((x, transpose_a), (y, transpose_b)))
    return _product(x, y, *_ranges(x, y, ends), lambda *zeros: integer_matmul(x, y, *zeros, dtype=int32), p.matmul)


@define(
    "QuantizedConv2D",
    "input: Tinput, filter: Tfilter, min_input: float32, max_input: float32, min_filter: float32, max_filter: float32"
    " -> output: out_type, min_output: float32, max_output: float32",
    Tinput=_BYTES,
    Tfilter=_BYTES,
    out_type=_SUMS,
    strides=INTS,
    padding=PADDING,
    dilations=Attr("list(int)", (1,) * 4),
    traits=Trait.PRODUCT,
)
def _convolve(x: Value, filters: Value, *ends: Value, **attrs: Any) -> list[Value]:
    geometry, x = Geometry(attrs), p.expect_rank(x, 4, "the input")
    filters = p.expect_shape(filters, [None, None, p.dim(x, 3), None], "the filter")
    x, sizes = skipping_start(x, filters, geometry), p.shape(filters)

    def in_bytes(zero: Value, filters_zero: Value) -> Value:
        parts, depth = geometry.patches(x, p.cut(sizes, None, 2), zero), p.reduce_prod(p.cut(sizes, None, 3))
        positions = p.cut(p.shape(parts), None, 3)
        rows = p.reshape(parts, p.vector(p.reduce_prod(positions), depth))
        sums = integer_matmul(
            rows, p.reshape(filters, p.vector(depth, p.item(sizes, 3))), zero, filters_zero, dtype=int32
        )
        return p.reshape(sums, p.vector(positions, p.item(sizes, 3)))

    a, b = _ranges(x, filters, ends, need_width=False)
    return _product(x, filters, a, b, in_bytes, lambda *operands: windows.convolve(*operands, **geometry.attrs))
