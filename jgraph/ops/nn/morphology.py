"""Grayscale dilation: the maximum of each window, after a filter has been added to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import attrs_of
from jgraph.ops.nn.arguments import Sizes, window_attrs
from jgraph.ops.nn.geometry import INTS, PADDING, Geometry
from jgraph.program import REALS, Value, prims as p

__all__ = ["dilation2d"]

_ATTRS: dict[str, Any] = {"T": REALS, "strides": INTS, "rates": INTS, "padding": PADDING}
_BACKWARD = "input: T, filter: T, out_backprop: T -> {}_backprop: T"


def _sums(x: Value, filters: Value, attrs: Mapping[str, Any]) -> Value:
    """Each window plus the filter, as [batch, rows, columns, place in the window, channels].

    The padding, and a sum that is NaN, count as the least finite number, from which TensorFlow starts each maximum.
    """
    x = p.expect_rank(x, 4, "the input")
    filters = p.expect_shape(filters, [None, None, p.dim(x, 3)], "the filter")
    geometry = Geometry({"strides": attrs["strides"], "dilations": attrs["rates"], "padding": attrs["padding"]})
    window, dtype = p.cut(p.shape(filters), None, 2), x.dtype.dtype
    least = np.array(x.dtype.limits.min, dtype)
    sums = geometry.patches(x, window) + p.reshape(filters, p.vector(p.reduce_prod(window), p.dim(x, 3)))
    is_inside = geometry.patches(p.full(p.vector(1, p.cut(p.shape(x), 1, 3), 1), 1, x.dtype), window) > 0
    return p.select(is_inside & (sums > least), sums, least)


@define("Dilation2D", "input: T, filter: T -> output: T", **_ATTRS)
def _dilation(x: Value, filters: Value, **attrs: Any) -> Value:
    return p.reduce_max(_sums(x, filters, attrs), 3)


def _winners(x: Value, filters: Value, grad: Value, attrs: Mapping[str, Any]) -> Value:
    """The place of the first maximum in each window."""
    places = p.arg_extreme(_sums(x, filters, attrs), 3, largest=True)
    return p.same_shape(places, grad, "the output and its gradient")


def _added_at(target: Value, cells: Value, grad: Value) -> Value:
    """Zeros in the shape of `target`, plus the gradient at these cells, each of which has all the channels."""
    channels = p.dim(target, -1)
    total = p.zeros(p.vector(p.size(target)), grad.dtype)
    return p.reshape(p.scatter(total, cells * channels + p.iota(channels), grad, combine="add"), p.shape(target))


@define("Dilation2DBackpropFilter", _BACKWARD.format("filter"), **_ATTRS)
def _filter_backprop(x: Value, filters: Value, grad: Value, **attrs: Any) -> Value:
    return _added_at(filters, _winners(x, filters, grad, attrs), grad)


@define("Dilation2DBackpropInput", _BACKWARD.format("in"), **_ATTRS)
def _input_backprop(x: Value, filters: Value, grad: Value, **attrs: Any) -> Value:
    places, columns = _winners(x, filters, grad, attrs), p.dim(filters, 1)
    cells = p.reshape(p.iota(p.dim(x, 0)), [-1, 1, 1, 1])
    for axis, place in ((1, places / columns), (2, p.remainder(places, columns))):
        size, count, stride, rate = p.dim(x, axis), p.dim(places, axis), attrs["strides"][axis], attrs["rates"][axis]
        padding = p.maximum((count - 1) * stride + (p.dim(filters, axis - 1) - 1) * rate + 1 - size, 0) / 2
        starts = p.reshape(p.iota(count) * stride - padding, [-1] + [1] * (3 - axis))
        # The padding wins only where every sum is the least there is, and then the nearest pixel stands in for it.
        cells = cells * size + p.maximum(starts + place * rate, 0)
    return _added_at(x, cells, grad)


@gradient("Dilation2D")
def _dilation_gradient(op: Operation, grad: Output) -> list[Output]:
    attrs = attrs_of(op, "strides", "rates", "padding")
    return [apply(f"Dilation2DBackprop{operand}", *op.inputs, grad, **attrs) for operand in ("Input", "Filter")]


def dilation2d(
    input: Operand, filters: Operand, strides: Sizes, padding: str, *, dilations: Sizes = 1, name: str | None = None
) -> Output:
    """The maximum of each window of NHWC images, after adding `filters`, which are [height, width, channels]."""
    attrs = window_attrs("NHWC", padding, strides=strides, rates=dilations)
    return apply(
        "Dilation2D", input, filters, name=name, **{key: attrs[key] for key in ("strides", "rates", "padding")}
    )
