"""Fourier transforms, windows and mel filters. ONNX keeps a complex number's two parts along a last axis."""

import math

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import constant_items, count_of, from_front, long, rank_of, scalar, swapped
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import DType, dtypes

_MEL_BREAK_HERTZ = 700.0


def _fitted(node: Node, x: Output, length: Output) -> Output:
    """`x` with its last axis cut short or padded with zeros."""
    sizes = node.shape(x)
    zeros = ops.zeros(ops.concat([sizes[:-1], [ops.maximum(length - sizes[-1], 0)]], 0), x.dtype)
    return ops.reshape(ops.concat([x, zeros], -1)[..., :length], ops.concat([sizes[:-1], [length]], 0))


def _signal(node: Node, parts: Output) -> Output:
    """Real numbers if the last axis is known to have one part, and else complex ones."""
    parts = parts if parts.dtype is dtypes.float64 else cast_to(parts, dtypes.float32)
    if parts.shape and parts.shape[-1] == 1:
        return parts[..., 0]
    return ops.complex(*ops.unstack(_fitted(node, parts, node.const(2)), 2, -1))


def _as_complex(x: Output) -> Output:
    return x if x.dtype.is_complex else ops.complex(x, ops.zeros_like(x))


def _parts(x: Output, dtype: DType) -> Output:
    return cast_to(ops.stack([ops.real(x), ops.imag(x)] if x.dtype.is_complex else [x], -1), dtype)


def _spectrum(node: Node, x: Output) -> Output:
    """The transform of the last axis, or only its first half if the node asks for one side."""
    if not node.attr("onesided"):
        return ops.fft(_as_complex(x))
    return ops.fft(x)[..., : node.shape(x)[-1] // 2 + 1] if x.dtype.is_complex else ops.rfft(x)


def _signal_axis(node: Node) -> int | Output:
    """The axis to transform, once the axis of the parts is gone."""
    given = node.optional(2)
    items = [node.attr("axis", -2)] if given is None else constant_items(given)
    if items is None:
        return from_front(scalar(node.input(2)), rank_of(node, node.input(0)))
    if items[0] == -1:
        node.refuse("Its axis cannot be the last, which holds the parts of complex numbers.")
    return items[0] + (items[0] < 0)


@translates("DFT")
def _dft(node: Node) -> Output:
    given, axis = node.optional(1), _signal_axis(node)
    x, length = swapped(node, _signal(node, node.input(0)), axis, -1), None if given is None else long(scalar(given))
    if node.attr("inverse") and node.attr("onesided"):
        result = ops.irfft(_as_complex(x), None if length is None else ops.cast(length, "int32")[None])
    else:
        x = x if length is None else _fitted(node, x, length)
        result = ops.ifft(_as_complex(x)) if node.attr("inverse") else _spectrum(node, x)
    return _parts(swapped(node, result, axis, -1), node.input(0).dtype)


@translates("STFT")
def _stft(node: Node) -> Output:
    parts, step, window, given = node.input(0), long(scalar(node.input(1))), node.optional(2), node.optional(3)
    # PyTorch leaves out the axis of the parts, and ONNX Runtime accepts that.
    x = _signal(node, parts[..., None] if parts.shape and len(parts.shape) == 2 else parts)
    total = node.shape(x)[1]
    length = long(scalar(given)) if given is not None else total if window is None else count_of(window)
    frames = ops.gather(x, (ops.range((total - length) // step + 1) * step)[:, None] + ops.range(length), axis=1)
    if window is not None:
        frames *= cast_to(ops.reshape(window, [length]), x.dtype)
    return _parts(_spectrum(node, frames), parts.dtype)


@translates("HannWindow HammingWindow BlackmanWindow")
def _window(node: Node) -> Output:
    size = long(scalar(node.input(0)))
    period = ops.cast(size if node.attr("periodic") else size - 1, "float64")
    angles = ops.cast(ops.range(size), "float64") * math.tau / period
    if node.op_type == "BlackmanWindow":
        window = 0.42 - 0.5 * ops.cos(angles) + 0.08 * ops.cos(2 * angles)
    elif node.op_type == "HammingWindow":
        window = node.attr("alpha", 25 / 46) - node.attr("beta", 21 / 46) * ops.cos(angles)
    else:
        window = 0.5 - 0.5 * ops.cos(angles)
    return ops.cast(window, dtype_of(node.attr("output_datatype")))


@translates("MelWeightMatrix")
def _mel_weight_matrix(node: Node) -> Output:
    """Triangles whose corners are evenly spaced on the mel scale, and then rounded down to whole frequency bins."""
    bands, length, rate, lowest, highest = (ops.cast(scalar(x), "float64") for x in node.operands)
    low, high = (ops.log1p(hertz / _MEL_BREAK_HERTZ) for hertz in (lowest, highest))
    hertz = _MEL_BREAK_HERTZ * ops.expm1(low + ops.range(bands + 2) * ((high - low) / (bands + 2)))
    corners = ops.floor((length + 1) * hertz / rate)
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    bins = ops.range(length // 2 + 1)[:, None]
    slopes = ops.where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak))
    weights = ops.where(ops.equal(bins, peak), 1.0, ops.maximum(slopes, 0.0))
    return ops.cast(weights, dtype_of(node.attr("output_datatype")))
