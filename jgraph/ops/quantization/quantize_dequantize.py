"""The QuantizeAndDequantize ops, which round floats to the multiples of a step that spans a range."""

from typing import Any

from jgraph.graph import Operation, Output, apply, apply_all, choice, define, gradient
from jgraph.ops.quantization.ranges import WHOLE, axes_after, bounds, clip, require_ordered, scale_to
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64

_INPUTS = "input: T, input_min: T, input_max: T"
_FLOATS = float32, float64
_COMMON: dict[str, Any] = {"T": _FLOATS, "signed_input": True, "narrow_range": False, "axis": WHOLE}


def _extremes(x: Value, axis: int) -> tuple[Value, Value]:
    if axis == WHOLE:
        return p.reduce_min(x), p.reduce_max(x)
    others = p.vector(p.iota(axis), p.iota(axes_after(x, axis)) + (axis + 1))
    return p.reduce_min(x, others, keep=True), p.reduce_max(x, others, keep=True)


def _limits(bits: Value, signed: bool, narrow: bool) -> tuple[Value, Value]:
    """The least and the greatest level."""
    bits, widest = p.long(p.expect_rank(bits, 0, "num_bits")), 61 if signed else 62
    p.require((bits > 0) & (bits <= widest), f"num_bits must be from 1 to {widest}, but is {{}}.", bits)
    count = p.shift_left(1, bits - int(signed))
    return int(narrow) - count if signed else p.long(0), count - 1


def _round_trip(x: Value, low: Value, high: Value, bits: Value, attrs: dict[str, Any]) -> Value:
    if attrs["range_given"]:
        low, high = bounds(x, low, high, attrs["axis"])
        require_ordered(low, high)
    else:
        low, high = _extremes(x, attrs["axis"])
    least, most = (p.cast(level, x.dtype) for level in _limits(bits, attrs["signed_input"], attrs["narrow_range"]))
    low_scale, high_scale = scale_to(least, low), scale_to(most, high)
    # The end that needs the longer step keeps its place, and the other moves out.
    by_low = low_scale < high_scale
    scale, step = p.select(by_low, low_scale, high_scale), p.select(by_low, low / least, high / most)
    if attrs["range_given"]:
        x = clip(x, p.select(by_low, low, least * step), p.select(by_low, most * step, high))
    levels: Value = p.floor(x * scale + 0.5) if attrs.get("round_mode") == "HALF_UP" else p.rint(x * scale)
    return levels * step


@define(
    "QuantizeAndDequantizeV2 QuantizeAndDequantizeV4",
    f"{_INPUTS} -> output: T",
    num_bits=8,
    range_given=False,
    round_mode=choice("HALF_TO_EVEN", "HALF_UP", default="HALF_TO_EVEN"),
    **_COMMON,
)
def _with_fixed_bits(x: Value, low: Value, high: Value, **attrs: Any) -> Value:
    return _round_trip(x, low, high, p.long(attrs["num_bits"]), attrs)


@define("QuantizeAndDequantizeV3", f"{_INPUTS}, num_bits: int32 -> output: T", range_given=True, **_COMMON)
def _with_given_bits(x: Value, low: Value, high: Value, bits: Value, **attrs: Any) -> Value:
    return _round_trip(x, low, high, bits, attrs)


gradient("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3")(lambda op, grad: [grad])


@gradient("QuantizeAndDequantizeV4")
def _masked_gradient(op: Operation, grad: Output) -> list[Output]:
    return apply_all("QuantizeAndDequantizeV4Grad", grad, *op.inputs, axis=op.get_attr("axis"))


@define(
    "QuantizeAndDequantizeV4Grad",
    f"gradients: T, {_INPUTS} -> input_backprop: T, input_min_backprop: T, input_max_backprop: T",
    T=_FLOATS,
    axis=WHOLE,
)
def _masked(grads: Value, x: Value, low: Value, high: Value, *, axis: int) -> list[Value]:
    bottom, top = bounds(x, low, high, axis)
    inside = p.cast((x >= bottom) & (x <= top), x.dtype)
    return [p.same_shape(grads, x, "the gradients and the input") * inside, p.zeros_like(low), p.zeros_like(high)]


@gradient("QuantizeAndDequantizeV4Grad")
def _mask_gradient(op: Operation, grad: Output | None, *unused: Output | None) -> list[Output]:
    return [] if grad is None else [apply(op.type, grad, *op.inputs[1:], axis=op.get_attr("axis"))]
