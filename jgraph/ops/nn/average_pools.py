"""The mean of each window, which leaves out the padding."""

import math
from typing import Any

from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import attrs_of, shape_of
from jgraph.ops.nn.arguments import FORMATS, Sizes, format_among, pooled
from jgraph.ops.nn.geometry import FORMAT_2D, FORMAT_3D, INTS, PADDING, Geometry
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.primitives import windows

__all__ = ["avg_pool", "avg_pool2d"]

_BACKWARD = "orig_input_shape: int32, grad: T -> output: T"
_ATTRS: dict[str, Any] = {"T": FLOATS, "ksize": INTS, "strides": INTS, "padding": PADDING}
_SHARED = ("ksize", "strides", "padding", "data_format")


@define("AvgPool", "value: T -> output: T", data_format=FORMAT_2D, **_ATTRS)
@define("AvgPool3D", "input: T -> output: T", data_format=FORMAT_3D, **_ATTRS)
def _average_pool(x: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    layout = geometry.layout
    window = layout.spatial(attrs["ksize"], "ksize")
    return layout.restored(windows.pool(layout.channels_last(x), window=window, combine="mean", **geometry.attrs))


@gradient("AvgPool AvgPool3D")
def _average_pool_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply(op.type + "Grad", shape_of(op.inputs[0]), grad, **attrs_of(op, *_SHARED))]


def avg_pool(
    input: Operand,
    ksize: Sizes,
    strides: Sizes,
    padding: str,
    *,
    data_format: str | None = None,
    name: str | None = None,
) -> Output:
    """The mean of each window, over one, two or three spatial axes."""
    return pooled("AvgPool", input, ksize, strides, padding, data_format, name)


def avg_pool2d(
    input: Operand, ksize: Sizes, strides: Sizes, padding: str, *, data_format: str = "NHWC", name: str | None = None
) -> Output:
    """The mean of each window of an image."""
    return pooled("AvgPool", input, ksize, strides, padding, format_among(data_format, FORMATS[2]), name)


@define("AvgPoolGrad", _BACKWARD, data_format=FORMAT_2D, **_ATTRS)
@define("AvgPool3DGrad", _BACKWARD, data_format=FORMAT_3D, **_ATTRS)
def _average_pool_grad(sizes: Value, grad: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    layout = geometry.layout
    window, sizes = layout.spatial(attrs["ksize"], "ksize"), layout.sizes(sizes, "the input's sizes")
    wide = p.widened(layout.channels_last(grad, "the gradient"))
    counts = p.reduce_sum(geometry.patches(p.full(p.vector(1, p.cut(sizes, 1, -1), 1), 1, wide.dtype), window), -2)
    positions, channels = p.vector(p.item(sizes, 0), p.cut(p.shape(counts), 1, -1)), p.item(sizes, -1)
    shares = p.expect_shape(wide, p.vector(positions, channels), "the gradient") / counts
    parts = p.broadcast_to(p.expand_dims(shares, -2), p.vector(positions, math.prod(window), channels))
    return layout.restored(p.cast(geometry.overlap_add(parts, sizes, window), grad.dtype))


@gradient("AvgPoolGrad AvgPool3DGrad")
def _average_pool_grad_gradient(op: Operation, grad: Output) -> list[Output | None]:
    return [None, apply(op.type.removesuffix("Grad"), grad, **attrs_of(op, *_SHARED))]
