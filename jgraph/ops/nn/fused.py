"""Ops that TensorFlow's tools make of several others. Each lowers to its parts, which the compiler fuses again."""

import math
from collections.abc import Callable
from typing import Any

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, Trait, choice, define
from jgraph.graph.definition import lowering_of
from jgraph.ops.images.resizing import resampled_axes
from jgraph.ops.images.sampling import blend
from jgraph.ops.nn.geometry import EXPLICIT_PADDING, FORMAT_2D, FORMAT_3D, INTS, PADDING, Geometry, Layout
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.dtypes import HALVES, float32
from jgraph.program.primitives import windows
from jgraph.program.primitives.checks import require

_MIRRORED: dict[str, Any] = {"T": FLOATS, "mode": choice("REFLECT", "SYMMETRIC"), "strides": INTS, "padding": PADDING}
_FUSED: dict[str, Any] = {
    "T": FLOATS,
    "fused_ops": Attr("list(string)", ()),
    "epsilon": 0.0001,
    "leakyrelu_alpha": 0.2,
    "traits": Trait.PRODUCT,
}
_WINDOW_2D: dict[str, Any] = {"strides": INTS, "dilations": Attr("list(int)", (1,) * 4)}
_WITH_ARGS = "input: T, filter: T, args: num_args*T -> output: T"
_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "GeluExact": lambda x: x * 0.5 * (1 + p.erf(x * math.sqrt(0.5))),
    "GeluApproximate": lambda x: x * 0.5 * (1 + p.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))),
    "_MklSwish": lambda x: x * p.sigmoid(x),
    "_FusedHardSwish": lambda x: x * lowering_of("Relu6")(x + 3) / 6,
    "Tanh": p.tanh,
    "Sigmoid": p.sigmoid,
}
_ARGUMENT_COUNTS = {"BiasAdd": 1, "Add": 1, "FusedBatchNorm": 4}


def skipping_start(x: Value, filters: Value, geometry: Geometry) -> Value:
    """TensorFlow's fused and 8-bit convolutions skip about half of the pixels that a long stride leaves unread."""
    for axis, stride in enumerate(geometry.attrs["strides"], 1):
        if stride > 2:
            size, window = p.dim(x, axis), p.dim(filters, axis - 1)
            is_valid = geometry.attrs["padding"]
            unread = p.remainder(size - window, stride) - 1 if is_valid else p.remainder(size - 1, stride) + 1 - window
            x = p.cut(x, p.maximum(unread, 0) / 2, None, axis=axis)
    return x


@define("FusedPadConv2D", "input: T, paddings: int32, filter: T -> output: T", traits=Trait.PRODUCT, **_MIRRORED)
def _pad_and_convolve(x: Value, paddings: Value, filters: Value, **attrs: Any) -> Value:
    x, paddings = p.expect_rank(x, 4, "the input"), p.expect_shape(paddings, [4, 2], "the paddings")
    outer = p.gather(paddings, [0, 3])
    p.require(p.equal(outer, 0), "Only the height and the width can be padded, but the paddings are {}.", paddings)
    filters = p.expect_shape(filters, [None, None, p.dim(x, 3), None], "the filter")
    geometry, padded = Geometry(attrs), lowering_of("MirrorPad")(x, paddings, mode=attrs["mode"])
    return windows.convolve(skipping_start(padded, filters, geometry), filters, **geometry.attrs)


@define(
    "FusedResizeAndPadConv2D",
    "input: T, size: int32, paddings: int32, filter: T -> output: T",
    resize_align_corners=False,
    traits=Trait.PRODUCT,
    **_MIRRORED,
)
def _resize_pad_and_convolve(x: Value, size: Value, paddings: Value, filters: Value, **attrs: Any) -> Value:
    x, axes = resampled_axes(x, size, {"align_corners": attrs["resize_align_corners"]})
    for axis in (2, 1):
        before, after, fraction = axes[axis].neighbors()
        share = p.reshape(p.cast(fraction, x.dtype), [-1, *[1] * (3 - axis)])
        x = blend(p.gather(x, before, axis), p.gather(x, after, axis), share)
    return _pad_and_convolve(x, paddings, filters, **attrs)


def _activated(x: Value, name: str, attrs: dict[str, Any]) -> Value:
    if name == "LeakyRelu":
        return lowering_of(name)(x, alpha=attrs["leakyrelu_alpha"])  # type: ignore[no-any-return]
    if name in ("Relu", "Relu6", "Elu"):
        return lowering_of(name)(x)  # type: ignore[no-any-return]
    if name not in _ACTIVATIONS:
        raise UnimplementedError(
            f"The fused op {name!r} is not supported. Export the graph without Grappler's remapper."
        )
    return _ACTIVATIONS[name](x)


def _finished(product: Value, args: list[Value], attrs: dict[str, Any], layout: Layout | None = None) -> Value:
    """A product with the channels last, after each of the `fused_ops`."""
    names, left, y = attrs["fused_ops"], [p.widened(arg) for arg in args], p.widened(product)
    needed = sum(_ARGUMENT_COUNTS.get(name, 0) for name in names)
    require(needed == len(args), f"The fused ops {list(names)} take {needed} arguments, but there are {len(args)}.")

    def per_channel() -> Value:
        return p.expect_shape(p.flat(left.pop(0)), [p.dim(y, -1)], "an argument with an item for each channel")

    for name in names:
        if name == "BiasAdd":
            y = y + per_channel()
        elif name == "Add":
            y = y + (layout.channels_last(left.pop(0), "the addend") if layout else left.pop(0))
        elif name == "FusedBatchNorm":
            scale, offset, mean, variance = (per_channel() for _ in range(4))
            y = (y - mean) * (scale / p.sqrt(variance + attrs["epsilon"])) + offset
        else:
            y = _activated(y, name, attrs)
    return p.cast(y, product.dtype)


@define("_FusedMatMul", "a: T, b: T, args: num_args*T -> product: T", transpose_a=False, transpose_b=False, **_FUSED)
def _fused_matmul(a: Value, b: Value, args: list[Value], **attrs: Any) -> Value:
    flags = {name: attrs[name] for name in ("transpose_a", "transpose_b")}
    return _finished(lowering_of("MatMul")(a, b, **flags), args, attrs)


def _convolved(
    convolve: Callable[..., Value], x: Value, filters: Value, args: list[Value], attrs: dict[str, Any]
) -> Value:
    geometry = Geometry(attrs)
    layout = geometry.layout
    return layout.restored(_finished(convolve(layout.channels_last(x), filters, **geometry.attrs), args, attrs, layout))


@define(
    "_FusedConv2D",
    "input: T, filter: T, args: TArgs, host_args: num_host_args*float32 -> output: T",
    TArgs=Attr("list(type)"),
    num_args=int,
    num_host_args=0,
    data_format=FORMAT_2D,
    filter_format=choice("HWIO", default="HWIO"),
    use_cudnn_on_gpu=True,
    **_WINDOW_2D,
    **EXPLICIT_PADDING,
    **_FUSED,
)
def _fused_conv2d(x: Value, filters: Value, args: list[Value], host_args: list[Value], **attrs: Any) -> Value:
    require(not host_args, "Only the 8-bit form, which is for GPUs, takes 'host_args'.")
    return _convolved(windows.convolve, x, filters, args, attrs)


@define("_FusedDepthwiseConv2dNative", _WITH_ARGS, padding=PADDING, data_format=FORMAT_2D, **_WINDOW_2D, **_FUSED)
def _fused_depthwise(x: Value, filters: Value, args: list[Value], **attrs: Any) -> Value:
    return _convolved(windows.convolve_depthwise, x, filters, args, attrs)


@define(
    "_FusedConv3D",
    _WITH_ARGS,
    strides=INTS,
    dilations=Attr("list(int)", (1,) * 5),
    padding=PADDING,
    padding_list=Attr("list(int)", ()),
    data_format=FORMAT_3D,
    **_FUSED,
)
def _fused_conv3d(x: Value, filters: Value, args: list[Value], **attrs: Any) -> Value:
    if amounts := attrs["padding_list"]:
        require(attrs["padding"] == "VALID", "The attribute 'padding_list' needs the padding VALID.")
        attrs |= {"padding": "EXPLICIT", "explicit_paddings": amounts}
    return _convolved(windows.convolve, x, filters, args, attrs)


@define(
    "_FusedBatchNormEx",
    "x: T, scale: U, offset: U, mean: U, variance: U, side_input: num_side_inputs*T"
    " -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U",
    T=(*HALVES, float32),
    U=(float32,),
    epsilon=0.0001,
    exponential_avg_factor=1.0,
    num_side_inputs=0,
    activation_mode=choice("Identity", "Relu", default="Identity"),
    data_format=FORMAT_2D,
    is_training=True,
)
def _fused_batch_norm(
    x: Value, scale: Value, offset: Value, mean: Value, variance: Value, addends: list[Value], **attrs: Any
) -> list[Value]:
    y, *statistics = lowering_of("FusedBatchNormV3")(x, scale, offset, mean, variance, **attrs)
    for addend in addends:
        y = y + p.same_shape(addend, y, "the side input and the input")
    return [p.maximum(y, 0) if attrs["activation_mode"] == "Relu" else y, *statistics]
