"""Convolutions and their transposes.

A convolution and its two backprop ops are each bilinear, so the gradients of each are the other two.
"""

from typing import Any, NamedTuple

from jgraph.graph import INDEX, Attr, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, attrs_of, shape_of
from jgraph.ops.nn.geometry import EXPLICIT_PADDING, FORMAT_2D, FORMAT_3D, INTS, PADDING, Geometry
from jgraph.program import FLOATS, Value, dtypes, prims as p
from jgraph.program.primitives import windows

_FORWARD = "input: T, filter: T -> output: T"
_TO_INPUT = "input_sizes: int32, filter: T, out_backprop: T -> output: T"
_TO_FILTER = "input: T, filter_sizes: int32, out_backprop: T -> output: T"
_ATTRS_2D: dict[str, Any] = {
    "strides": INTS,
    "dilations": Attr("list(int)", (1,) * 4),
    "data_format": FORMAT_2D,
    **EXPLICIT_PADDING,
}
_ATTRS_3D: dict[str, Any] = {
    "strides": INTS,
    "dilations": Attr("list(int)", (1,) * 5),
    "data_format": FORMAT_3D,
    "padding": PADDING,
}


@define("Conv2D", _FORWARD, T=(*FLOATS, dtypes.int32), use_cudnn_on_gpu=True, traits=Trait.PRODUCT, **_ATTRS_2D)
@define("Conv3D", _FORWARD, T=FLOATS, traits=Trait.PRODUCT, **_ATTRS_3D)
def _convolve(x: Value, filters: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    return geometry.layout.restored(windows.convolve(geometry.layout.channels_last(x), filters, **geometry.attrs))


@define("DepthwiseConv2dNative", _FORWARD, T=FLOATS, traits=Trait.PRODUCT, **_ATTRS_2D)
def _convolve_depthwise(x: Value, filters: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    result = windows.convolve_depthwise(geometry.layout.channels_last(x), filters, **geometry.attrs)
    return geometry.layout.restored(result)


class _Sizes:
    """The sizes in a backprop op, whose channels fall into groups that are convolved separately."""

    def __init__(self, channels: Value, filter_sizes: Value, grad: Value, *, depthwise: bool) -> None:
        self.window, self.positions = p.cut(filter_sizes, None, -2), p.cut(p.shape(grad), None, -1)
        self.taps, self.rows = p.reduce_prod(self.window), p.reduce_prod(self.positions)
        depth, count = p.item(filter_sizes, -2), p.item(filter_sizes, -1)
        if depthwise:
            self.groups, self.inputs, self.outputs = depth, p.long(1), count
        else:
            self.groups, self.inputs = p.maximum(channels / p.maximum(depth, 1), 1), depth
            self.outputs = count / self.groups
        fits = p.equal(self.groups * self.inputs, channels) & p.equal(self.groups * self.outputs, p.dim(grad, -1))
        p.require(
            fits if depthwise else fits & p.equal(count, p.dim(grad, -1)),
            "A filter of shape {} does not fit an input of {} channels and a gradient of {} channels.",
            *(filter_sizes, channels, p.dim(grad, -1)),
        )
        self.is_one_group = self.groups.scalar() == 1

    def by_group(self, x: Value, rows: Value, width: Value) -> Value:
        """[rows, groups * width] as [groups, rows, width]. One group needs no axis."""
        if self.is_one_group:
            return _reshaped(x, rows, width)
        return _permuted(_reshaped(x, rows, self.groups, width), 1, 0, 2)

    def ungrouped(self, x: Value) -> Value:
        """[groups, rows, width], in the order of [rows, groups * width]."""
        return x if self.is_one_group else _permuted(x, 1, 0, 2)


def _reshaped(x: Value, *sizes: Any) -> Value:
    return p.reshape(x, p.vector(*sizes))


def _permuted(x: Value, *order: int) -> Value:
    return p.transpose(x, list(order))


def _backprop_input(geometry: Geometry, sizes: Value, filters: Value, grad: Value, *, depthwise: bool) -> Value:
    """Each position's gradient is spread over its window, and the windows are added where they lie."""
    dtype, channels = grad.dtype, p.item(sizes, -1)
    grad = p.widened(geometry.layout.channels_last(grad, "the gradient"))
    filters = p.widened(p.expect_rank(filters, geometry.layout.rank, "the filter"))
    n = _Sizes(channels, p.shape(filters), grad, depthwise=depthwise)
    if depthwise:
        parts = _reshaped(grad, n.rows, 1, n.groups, n.outputs) * _reshaped(filters, n.taps, n.groups, n.outputs)
        parts = parts if n.outputs.scalar() == 1 else p.reduce_sum(parts, -1)
    else:
        weights = n.by_group(filters, n.taps * n.inputs, n.outputs)
        parts = p.matmul(n.by_group(grad, n.rows, n.outputs), weights, transpose_b=True)
        parts = parts if n.is_one_group else n.ungrouped(_reshaped(parts, n.groups, n.rows * n.taps, n.inputs))
    result = geometry.overlap_add(_reshaped(parts, n.positions, n.taps, channels), sizes, n.window)
    return geometry.layout.restored(p.cast(result, dtype))


def _backprop_filter(geometry: Geometry, x: Value, sizes: Value, grad: Value, *, depthwise: bool) -> Value:
    dtype, layout = grad.dtype, geometry.layout
    x, grad = p.widened(layout.channels_last(x)), p.widened(layout.channels_last(grad, "the gradient"))
    sizes = p.long(p.expect_shape(sizes, [layout.rank], "the filter's sizes"))
    n = _Sizes(p.dim(x, -1), sizes, grad, depthwise=depthwise)
    seen = geometry.patches(x, n.window)
    seen = p.expect_shape(seen, p.vector(n.positions, -1, -1), "the input's windows, one for each gradient position,")
    if depthwise:
        products = _reshaped(seen, n.rows, n.taps, n.groups, 1) * _reshaped(grad, n.rows, 1, n.groups, n.outputs)
        result = p.reduce_sum(products, 0)
    else:
        seen = seen if n.is_one_group else n.by_group(seen, n.rows * n.taps, n.inputs)
        seen = _reshaped(seen, [] if n.is_one_group else n.groups, n.rows, n.taps * n.inputs)
        result = n.ungrouped(p.matmul(seen, n.by_group(grad, n.rows, n.outputs), transpose_a=True))
    return p.cast(_reshaped(result, sizes), dtype)


@define(
    "Conv2DBackpropInput",
    _TO_INPUT,
    T=(*FLOATS, dtypes.int32),
    use_cudnn_on_gpu=True,
    traits=Trait.PRODUCT,
    **_ATTRS_2D,
)
def _conv2d_backprop_input(sizes: Value, filters: Value, grad: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    # The sizes may be the height and the width alone.
    count = p.dim(p.expect_rank(sizes, 1, "the input's sizes"), 0)
    p.require(p.equal(count, 2) | p.equal(count, 4), "The input's sizes must have 2 or 4 items, but are {}.", sizes)
    places = p.select(p.equal(count, 2), [0, 1, 2, 3], [k + 1 for k in geometry.layout.order])
    sizes = p.gather(p.vector(p.dim(grad, 0), sizes, p.dim(filters, 2)), places)
    return _backprop_input(geometry, sizes, filters, grad, depthwise=False)


@define(
    "Conv3DBackpropInputV2",
    _TO_INPUT.replace("int32", "Tshape"),
    T=FLOATS,
    Tshape=INDEX,
    traits=Trait.PRODUCT,
    **_ATTRS_3D,
)
def _conv3d_backprop_input(sizes: Value, filters: Value, grad: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    return _backprop_input(geometry, geometry.layout.sizes(sizes, "the input's sizes"), filters, grad, depthwise=False)


@define("DepthwiseConv2dNativeBackpropInput", _TO_INPUT, T=FLOATS, traits=Trait.PRODUCT, **_ATTRS_2D)
def _depthwise_backprop_input(sizes: Value, filters: Value, grad: Value, **attrs: Any) -> Value:
    geometry = Geometry(attrs)
    return _backprop_input(geometry, geometry.layout.sizes(sizes, "the input's sizes"), filters, grad, depthwise=True)


@define("Conv2DBackpropFilter", _TO_FILTER, T=FLOATS, use_cudnn_on_gpu=True, traits=Trait.PRODUCT, **_ATTRS_2D)
@define("Conv3DBackpropFilterV2", _TO_FILTER, T=FLOATS, traits=Trait.PRODUCT, **_ATTRS_3D)
def _conv_backprop_filter(x: Value, sizes: Value, grad: Value, **attrs: Any) -> Value:
    return _backprop_filter(Geometry(attrs), x, sizes, grad, depthwise=False)


@define("DepthwiseConv2dNativeBackpropFilter", _TO_FILTER, T=FLOATS, traits=Trait.PRODUCT, **_ATTRS_2D)
def _depthwise_backprop_filter(x: Value, sizes: Value, grad: Value, **attrs: Any) -> Value:
    return _backprop_filter(Geometry(attrs), x, sizes, grad, depthwise=True)


class _ConvolutionOps(NamedTuple):
    """A convolution's op type, those of its backprop ops, and the attributes that they share."""

    forward: str
    to_input: str
    to_filter: str
    attrs: dict[str, Any]

    def convolved(self, op: Operation, x: Output, filters: Output) -> Lazy:
        return lambda: apply(self.forward, x, filters, **attrs_of(op, *self.attrs))

    def for_input(self, op: Operation, x: Output, filters: Output, grad: Output) -> Lazy:
        return lambda: apply(self.to_input, shape_of(x), filters, grad, **attrs_of(op, *self.attrs))

    def for_filter(self, op: Operation, x: Output, filters: Output, grad: Output) -> Lazy:
        return lambda: apply(self.to_filter, x, shape_of(filters), grad, **attrs_of(op, *self.attrs))

    def gradients(self, op: Operation, grad: Output) -> list[Lazy | None]:
        if op.type == self.forward:
            x, filters = op.inputs
            return [self.for_input(op, x, filters, grad), self.for_filter(op, x, filters, grad)]
        if op.type == self.to_input:
            _, filters, backprop = op.inputs
            return [None, self.for_filter(op, grad, filters, backprop), self.convolved(op, grad, filters)]
        x, _, backprop = op.inputs
        return [self.for_input(op, x, grad, backprop), None, self.convolved(op, x, grad)]


for _ops in (
    _ConvolutionOps("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", _ATTRS_2D),
    _ConvolutionOps("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", _ATTRS_3D),
    _ConvolutionOps(
        "DepthwiseConv2dNative",
        "DepthwiseConv2dNativeBackpropInput",
        "DepthwiseConv2dNativeBackpropFilter",
        _ATTRS_2D,
    ),
):
    gradient(" ".join(_ops[:3]))(_ops.gradients)
