"""Conversions between floats and the quantized types."""

from jgraph.errors import UnimplementedError
from jgraph.graph import choice, define, types
from jgraph.ops.quantization.levels import Range, limits
from jgraph.ops.quantization.ranges import WHOLE, bounds, clip, require_ordered, round_half_away, scale_to
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import QUANTIZED, bfloat16, float32, float64
from jgraph.program.primitives.checks import require

_MODE = choice("MIN_COMBINED", "MIN_FIRST", "SCALED", default="MIN_COMBINED")
_RANGE = "min_range: float32, max_range: float32"


def _ranges(x: Value, low: Value, high: Value, axis: int, mode: str) -> tuple[Value, Value]:
    low, high = bounds(x, low, high, axis)
    if mode == "MIN_FIRST":
        message = "The mode MIN_FIRST takes one range, not one for each position along an axis."
        p.require(p.equal(p.size(low), 1), message, error=UnimplementedError)
    return low, high


@define(
    "Dequantize",
    f"input: T, {_RANGE} -> output: dtype",
    T=QUANTIZED,
    mode=_MODE,
    narrow_range=False,
    axis=WHOLE,
    dtype=types((bfloat16, float32), float32),
)
def _dequantize(x: Value, low: Value, high: Value, *, mode: str, narrow_range: bool, axis: int, dtype: DType) -> Value:
    require(dtype is float32 or mode == "MIN_COMBINED", f"The mode {mode} gives only float32. Cast its result.")
    low, high = _ranges(x, low, high, axis, mode)
    least, most = limits(x.dtype)
    levels = p.cast(x, float32)
    if mode == "SCALED":
        return levels * (p.maximum(low / (least + narrow_range), high / most) if least else high / most)
    whole = Range(low, high, x.dtype)
    if mode == "MIN_FIRST":
        return whole.floats(levels)
    return p.cast((levels - least if least else levels) * whole.step + low, dtype)


@define(
    "QuantizeV2",
    f"input: float32, {_RANGE} -> output: T, output_min: float32, output_max: float32",
    T=QUANTIZED,
    mode=_MODE,
    round_mode=choice("HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN", default="HALF_AWAY_FROM_ZERO"),
    narrow_range=False,
    axis=WHOLE,
    ensure_minimum_range=0.01,
)
def _quantize(
    x: Value,
    low: Value,
    high: Value,
    *,
    T: DType,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
) -> list[Value]:
    to_even = round_mode == "HALF_TO_EVEN"
    require(mode == "SCALED" or not to_even, f"HALF_TO_EVEN rounding needs the mode SCALED, not {mode}.")
    low, high = _ranges(x, low, high, axis, mode)
    require_ordered(low, high)
    # The range grows to hold zero, and to a least width.
    width = p.maximum(p.maximum(p.absolute(low), p.absolute(high)), 1) * ensure_minimum_range
    low = p.minimum(low, 0)
    high = p.maximum(p.maximum(high, low + width), 0)
    least, most = limits(T)
    if mode == "SCALED":
        least += narrow_range
        scale = p.minimum(scale_to(least, low), scale_to(most, high))
        low, high = least / scale, most / scale
        levels = (p.rint if to_even else round_half_away)(clip(x, low, high) * scale)
    elif mode == "MIN_FIRST":
        levels = Range(low, high, T).levels(x)
    else:
        steps = (clip(x, low, high) - low) * p.cast((most - least) / p.cast(high - low, float64), float32)
        levels = round_half_away(steps + least) if least else steps + 0.5
    # A single range comes out as scalars, even along an axis.
    count = p.size(low)
    sizes = p.cut(p.vector(count), 0, p.long(p.not_equal(count, 1)))
    return [p.cast(levels, T), p.reshape(low, sizes), p.reshape(high, sizes)]
