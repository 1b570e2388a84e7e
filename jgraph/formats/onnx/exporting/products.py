"""Matrix products, convolutions and pooling in ONNX, which wants channels first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jgraph.formats.onnx.exporting.network import Network, Operand, integers, require
from jgraph.program import Instruction, Value, dtypes, shapes
from jgraph.program.primitives.windows import window_axis


def matmul(net: Network, step: Instruction) -> str:
    a, b, *bias = step.operands
    require(a.dtype is dtypes.float32, f"a product of {a.dtype}")
    product = net.add(
        "MatMul", _flipped(net, a, step.attrs["transpose_a"]), _flipped(net, b, step.attrs["transpose_b"])
    )
    return _clamped(net, net.add("Add", product, *bias) if bias else product, step)


def _flipped(net: Network, x: Value, flip: bool) -> Operand:
    require(x.rank, "a product of unknown rank")
    rank = x.rank or 0
    return _permuted(net, x, [*range(rank - 2), rank - 1, rank - 2]) if flip else x


def _permuted(net: Network, x: Value, order: Sequence[int]) -> Operand:
    return net.add("Transpose", x, perm=order) if x.constant is None else x.constant.transpose(order)


def _clamped(net: Network, x: str, step: Instruction) -> str:
    low, high = step.attrs.get("low", -math.inf), step.attrs.get("high", math.inf)
    if high == math.inf and low in (0, -math.inf):
        return net.add("Relu", x) if low == 0 else x
    return net.add("Clip", x, np.array(low, np.float32), np.array(high, np.float32))


def convolve(net: Network, step: Instruction) -> str:
    x, filters, *bias = step.operands
    sizes = shapes.known(filters.shape)
    require(x.dtype is dtypes.float32 and sizes and x.shape and x.shape[-1], "a convolution of unknown channels")
    assert sizes and x.shape and x.shape[-1]
    *window, depth, count = sizes
    rank, weights = len(sizes), Value(filters.type, filters.constant)
    if step.primitive.name == "convolve":
        weights = filters
    else:
        flat, depth = (*window, 1, depth * count), 1
        weights.constant = None if filters.constant is None else filters.constant.reshape(flat)
        if filters.constant is None:
            net.define([weights], [net.add("Reshape", filters, integers(flat))])
    inputs = [_channels_first(net, x), _permuted(net, weights, [rank - 1, rank - 2, *range(rank - 2)]), *bias]
    result = net.add("Conv", *inputs, group=x.shape[-1] // depth, **_geometry(step, window))
    return _channels_last(net, _clamped(net, result, step), rank)


def pool(net: Network, step: Instruction) -> str:
    (x,), window = step.operands, step.attrs["window"]
    geometry = _geometry(step, window)
    require(x.dtype is dtypes.float32 and set(geometry.pop("dilations")) == {1}, "this pooling")
    require(all(pad < size for pad, size in zip(geometry.get("pads", ()), window * 2, strict=False)), "this padding")
    op_type = "MaxPool" if step.attrs["combine"] == "maximum" else "AveragePool"
    result = net.add(op_type, _channels_first(net, x), **geometry)
    return _channels_last(net, _whole_windows(net, result, step), len(window) + 2)


def _whole_windows(net: Network, pooled: str, step: Instruction) -> str:
    """With a stride, ONNX Runtime finds one window in an axis that is too short for any."""
    (x,), window, strides, padding = step.operands, *(step.attrs[name] for name in ("window", "strides", "padding"))
    spare = [before + after - size for before, after, size in zip(padding[::2], padding[1::2], window, strict=False)]
    axes = [k for k, n in enumerate(spare) if n < 0 and strides[k] > 1 and (x.shape or ())[k + 1] is None]
    if not axes:
        return pooled
    sizes = net.add("Gather", net.add("Shape", x), integers(axes) + 1)
    room = net.add("Add", sizes, integers([spare[k] + strides[k] for k in axes]))
    steps = net.add("Div", room, integers([strides[k] for k in axes]))
    return net.add("Slice", pooled, integers([0] * len(axes)), steps, integers(axes) + 2)


def _channels_first(net: Network, x: Value) -> str:
    require(x.rank, "a window over an unknown rank")
    return net.add("Transpose", x, perm=[0, (x.rank or 0) - 1, *range(1, (x.rank or 0) - 1)])


def _channels_last(net: Network, x: str, rank: int) -> str:
    return net.add("Transpose", x, perm=[0, *range(2, rank), 1])


def _geometry(step: Instruction, window: Sequence[int]) -> dict[str, Any]:
    strides, dilations, padding = (step.attrs[name] for name in ("strides", "dilations", "padding"))
    require(0 not in (step.results[0].shape or ()), "a window that fits nowhere")
    attrs = {"kernel_shape": list(window), "strides": list(strides), "dilations": list(dilations)}
    sizes = shapes.known((step.operands[0].shape or (None,) * 3)[1:-1])
    if not padding and sizes is None and set(strides) != {1}:
        fits = set(dilations) == {1} and all(size >= stride for size, stride in zip(window, strides, strict=True))
        require(fits, "this padding of an unknown size")
        return {**attrs, "auto_pad": "SAME_UPPER"}
    # With strides of 1, any size has the same padding.
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    axes = [window_axis(k, n, window[k], strides, dilations, padding) for k, n in enumerate(sizes or spans)]
    return {**attrs, "pads": [*(axis.before for axis in axes), *(axis.after for axis in axes)]}
