"""The FakeQuant ops, which round floats to the levels of a range that is nudged so that zero is one of them."""

from typing import Any, NamedTuple

from jgraph.graph import Operation, Output, apply, apply_all, define, gradient
from jgraph.ops.gradient_rules import attrs_of, or_zeros
from jgraph.ops.quantization.ranges import clip, round_half_away
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32
from jgraph.program.primitives.checks import require

_LEVELS: dict[str, Any] = {"num_bits": 8, "narrow_range": False}
_FIXED: dict[str, Any] = {"min": -6.0, "max": 6.0, **_LEVELS}
_INPUTS = "inputs: float32, min: float32, max: float32"
_FORWARD = f"{_INPUTS} -> outputs: float32"
_BACKWARD = (
    f"gradients: float32, {_INPUTS}"
    " -> backprops_wrt_input: float32, backprop_wrt_min: float32, backprop_wrt_max: float32"
)


class _Grid(NamedTuple):
    low: Value
    high: Value
    step: Value
    steps_per_unit: Value
    unset: Value  # both ends are zero, as a learned range is before training


def _nudged(low: Value, high: Value, attrs: dict[str, Any]) -> _Grid:
    bits = attrs["num_bits"]
    require(2 <= bits <= 16, f"num_bits must be from 2 to 16, but is {bits}.")
    least, most = int(attrs["narrow_range"]), 2**bits - 1
    step = (high - low) / (most - least)
    zero = round_half_away(clip(least - low / step, least, most))
    unset = p.equal(low, 0) & p.equal(high, 0)
    return _Grid((least - zero) * step, (most - zero) * step, step, (most - least) / (high - low), unset)


def _fixed_grid(attrs: dict[str, Any]) -> _Grid:
    low, high = attrs["min"], attrs["max"]
    require(low < high, f"min must be less than max, but they are {low} and {high}.")
    return _nudged(p.constant(low, float32), p.constant(high, float32), attrs)


def _single_grid(low: Value, high: Value, attrs: dict[str, Any]) -> _Grid:
    return _nudged(p.expect_rank(low, 0, "min"), p.expect_rank(high, 0, "max"), attrs)


def _channel_grid(x: Value, low: Value, high: Value, attrs: dict[str, Any]) -> _Grid:
    channels = [p.dim(x, -1)]
    return _nudged(p.expect_shape(low, channels, "min"), p.expect_shape(high, channels, "max"), attrs)


def _rounded(x: Value, grid: _Grid, *, dividing: bool = False) -> Value:
    """Dividing by the step and multiplying by its inverse break ties differently, and TensorFlow uses both."""
    offset = clip(x, grid.low, grid.high) - grid.low
    steps = offset / grid.step if dividing else offset * grid.steps_per_unit
    zero = p.floor(-grid.low * grid.steps_per_unit + 0.5)
    return p.select(grid.unset, 0, p.floor(steps - zero + 0.5) * grid.step)


def _shares(grads: Value, x: Value, grid: _Grid) -> list[Value]:
    """The gradients of the inputs inside the range, below it and above it."""
    grads = p.same_shape(grads, x, "the gradients and the inputs")
    masks = ((x >= grid.low) & (x <= grid.high)) | grid.unset, x < grid.low, x > grid.high
    return [grads * p.cast(mask, float32) for mask in masks]


@define("FakeQuantWithMinMaxArgs", "inputs: float32 -> outputs: float32", **_FIXED)
def _with_args(x: Value, **attrs: Any) -> Value:
    return _rounded(x, _fixed_grid(attrs))


@define("FakeQuantWithMinMaxArgsGradient", "gradients: float32, inputs: float32 -> backprops: float32", **_FIXED)
def _with_args_backward(grads: Value, x: Value, **attrs: Any) -> Value:
    return _shares(grads, x, _fixed_grid(attrs))[0]


@gradient("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient")
def _with_args_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("FakeQuantWithMinMaxArgsGradient", grad, op.inputs[-1], **attrs_of(op, *_FIXED))]


@define("FakeQuantWithMinMaxVars", _FORWARD, **_LEVELS)
def _with_vars(x: Value, low: Value, high: Value, **attrs: Any) -> Value:
    return _rounded(x, _single_grid(low, high, attrs), dividing=True)


@define("FakeQuantWithMinMaxVarsGradient", _BACKWARD, **_LEVELS)
def _with_vars_backward(grads: Value, x: Value, low: Value, high: Value, **attrs: Any) -> list[Value]:
    inside, below, above = _shares(grads, x, _single_grid(low, high, attrs))
    return [inside, p.reduce_sum(below), p.reduce_sum(above)]


@define("FakeQuantWithMinMaxVarsPerChannel", _FORWARD, **_LEVELS)
def _per_channel(x: Value, low: Value, high: Value, **attrs: Any) -> Value:
    return _rounded(x, _channel_grid(x, low, high, attrs))


@define("FakeQuantWithMinMaxVarsPerChannelGradient", _BACKWARD, **_LEVELS)
def _per_channel_backward(grads: Value, x: Value, low: Value, high: Value, **attrs: Any) -> list[Value]:
    inside, below, above = _shares(grads, x, _channel_grid(x, low, high, attrs))
    others = p.iota(p.rank(x) - 1)
    return [inside, p.reduce_sum(below, others), p.reduce_sum(above, others)]


@gradient("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel")
def _with_vars_gradient(op: Operation, grad: Output) -> list[Output]:
    return apply_all(f"{op.type}Gradient", grad, *op.inputs, **attrs_of(op, *_LEVELS))


@gradient("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient")
def _backward_gradient(op: Operation, *grads: Output | None) -> list[Output]:
    """Each incoming gradient went to one output, and takes that output's gradient."""
    by_input, by_low, by_high = map(or_zeros, grads, op.outputs)
    _, x, low, high = op.inputs
    inside = apply(op.type, apply("OnesLike", x), x, low, high, **attrs_of(op, *_LEVELS))
    # The nudged range holds zero, so an input that is outside it and negative is below it.
    return [apply("SelectV2", inside > 0, by_input, apply("SelectV2", x < 0, by_low, by_high))]
