"""Ops that bring 32-bit sums back to 8 bits."""

from jgraph.graph import define
from jgraph.ops.quantization.levels import Range, double, range_of
from jgraph.ops.quantization.ranges import clip, require_ordered, round_half_away
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, qint32, quint8

_INPUT = "input: Tinput, input_min: float32, input_max: float32"
_RANGE = "output_min: float32, output_max: float32"
_FRACTION_BITS = 16


def _in_8_bits(x: Value, old: Range, low: Value, high: Value) -> list[Value]:
    """In TensorFlow's fixed-point arithmetic."""
    one, width = 2**_FRACTION_BITS, double(high - low)

    def over_width(amount: Value | float) -> Value:
        return p.select(p.equal(width, 0), 0, amount / width)

    scale = p.long(over_width(255.0 * one * double(old.high - old.low)))
    middle = p.long((old.low + old.high) / 2 * p.cast(over_width(255.0), float32) * one)
    start = p.long(round_half_away(over_width(one * (double(low) * 255))))
    fixed = p.shift_right(p.long(x) * scale, 32) + (middle - start + one // 2)
    return [p.cast(clip(p.shift_right(fixed, _FRACTION_BITS), 0, 255), quint8), low, high]


@define(
    "Requantize",
    f"{_INPUT}, requested_output_min: float32, requested_output_max: float32 -> output: out_type, {_RANGE}",
    Tinput=(qint32,),
    out_type=(quint8,),
)
def _requantize(x: Value, low: Value, high: Value, new_low: Value, new_high: Value) -> list[Value]:
    new_low, new_high, _ = range_of(x, new_low, new_high)
    p.require(new_low <= 0, "The requested minimum cannot be above zero, but is {}.", new_low)
    require_ordered(new_low, new_high)
    return _in_8_bits(x, range_of(x, low, high), new_low, new_high)


@define("RequantizationRange", f"{_INPUT} -> {_RANGE}", Tinput=(qint32,))
def _used_range(x: Value, low: Value, high: Value) -> list[Value]:
    whole = range_of(x, low, high)
    return [p.minimum(whole.precise_floats(p.reduce_min(x)), 0), whole.precise_floats(p.reduce_max(x))]


@define("QuantizeDownAndShrinkRange", f"{_INPUT} -> output: out_type, {_RANGE}", Tinput=(qint32,), out_type=(quint8,))
def _shrink(x: Value, low: Value, high: Value) -> list[Value]:
    return _in_8_bits(x, range_of(x, low, high), *_used_range(x, low, high))
