"""Activations, pools, normalizations and rearrangements of quantized tensors."""

from functools import reduce
from typing import Any

from jgraph.graph import INDEX, define, types
from jgraph.graph.definition import lowering_of
from jgraph.ops.images.resizing import resampled_axes
from jgraph.ops.nn.geometry import INTS, PADDING, Geometry
from jgraph.ops.quantization.levels import Range, range_of
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import float32, int32, qint8, qint32, quint8
from jgraph.program.primitives import windows
from jgraph.program.primitives.checks import require

_LEVELS = (quint8, qint32)
_FEATURES = (
    "features: Tinput, {}min_features: float32, max_features: float32"
    " -> activations: out_type, min_activations: float32, max_activations: float32"
)
_ACTIVATION: dict[str, Any] = {"Tinput": _LEVELS, "out_type": types(_LEVELS, quint8)}
_POOL = "input: T, min_input: float32, max_input: float32 -> output: T, min_output: float32, max_output: float32"
_WINDOW: dict[str, Any] = {"T": (quint8, qint8), "ksize": INTS, "strides": INTS, "padding": PADDING}
_NORM_OPERANDS = ", ".join(f"{x}: Tinput, {x}_min: float32, {x}_max: float32" for x in ("t", "m", "v", "beta", "gamma"))
_NORM_END = 2.0**20


def _rectified(x: Value, cap: Value | float | None, low: Value, high: Value, out_type: DType) -> list[Value]:
    require(out_type.dtype == x.dtype.dtype, f"The attribute 'out_type' must be the input's type, but is {out_type}.")
    own = range_of(x, low, high)
    y = p.maximum(x, own.precise_levels(0.0))
    return [y if cap is None else p.minimum(y, own.precise_levels(cap)), own.low, own.high]


@define("QuantizedRelu", _FEATURES.format(""), **_ACTIVATION)
def _relu(x: Value, low: Value, high: Value, *, out_type: DType) -> list[Value]:
    return _rectified(x, None, low, high, out_type)


@define("QuantizedRelu6", _FEATURES.format(""), **_ACTIVATION)
def _relu6(x: Value, low: Value, high: Value, *, out_type: DType) -> list[Value]:
    return _rectified(x, 6.0, low, high, out_type)


@define("QuantizedReluX", _FEATURES.format("max_value: float32, "), **_ACTIVATION)
def _relu_x(x: Value, cap: Value, low: Value, high: Value, *, out_type: DType) -> list[Value]:
    return _rectified(x, p.expect_rank(cap, 0, "the largest value"), low, high, out_type)


def _pooled(x: Value, low: Value, high: Value, combine: str, attrs: dict[str, Any]) -> list[Value]:
    geometry = Geometry(attrs)
    window = geometry.layout.spatial(attrs["ksize"], "ksize")
    y = windows.pool(p.expect_rank(x, 4, "the input"), window=window, combine=combine, **geometry.attrs)
    return [y, *range_of(x, low, high)[:2]]


define("QuantizedMaxPool", _POOL, **_WINDOW)(lambda x, low, high, **attrs: _pooled(x, low, high, "maximum", attrs))
define("QuantizedAvgPool", _POOL, **_WINDOW)(lambda x, low, high, **attrs: _pooled(x, low, high, "mean", attrs))


@define(
    "QuantizedReshape",
    "tensor: T, shape: Tshape, input_min: float32, input_max: float32"
    " -> output: T, output_min: float32, output_max: float32",
    T=_LEVELS,
    Tshape=INDEX,
)
def _reshape(x: Value, sizes: Value, low: Value, high: Value) -> list[Value]:
    return [lowering_of("Reshape")(x, sizes), *range_of(x, low, high)[:2]]


@define(
    "QuantizedConcat",
    "concat_dim: int32, values: N*T, input_mins: N*float32, input_maxes: N*float32"
    " -> output: T, output_min: float32, output_max: float32",
    T=_LEVELS,
)
def _concat(axis: Value, parts: list[Value], lows: list[Value], highs: list[Value]) -> list[Value]:
    require(parts, "There is nothing to join.")
    ranges = [range_of(x, p.scalar(low), p.scalar(high)) for x, low, high in zip(parts, lows, highs, strict=True)]
    lows, highs = [own.low for own in ranges], [own.high for own in ranges]
    low, high = p.minimum(reduce(p.minimum, lows), 0), reduce(p.maximum, highs)
    if parts[0].dtype is int32:  # Its range is symmetric, so that level 0 is zero.
        high = p.maximum(-low, p.absolute(high))
        low = -high
    whole = Range(low, high, parts[0].dtype)

    def moved(x: Value, own: Range) -> Value:
        return p.select(p.equal(own.low, whole.low) & p.equal(own.high, whole.high), x, whole.levels(own.floats(x)))

    return [p.concat(list(map(moved, parts, ranges)), p.expect_rank(axis, 0, "the axis")), whole.low, whole.high]


@define(
    "QuantizedResizeBilinear",
    "images: T, size: int32, min: float32, max: float32 -> resized_images: T, out_min: float32, out_max: float32",
    T=(*_LEVELS, float32),
    align_corners=False,
    half_pixel_centers=False,
)
def _resize(images: Value, size: Value, low: Value, high: Value, **attrs: Any) -> list[Value]:
    ends = range_of(images, low, high)[:2]
    if images.dtype is float32:
        return [lowering_of("ResizeBilinear")(images, size, **attrs), *ends]
    images, axes = resampled_axes(images, size, attrs)
    one = 2**30 if images.dtype is int32 else 2**7  # in the fixed-point fractions
    (above, below, down), (left, right, across) = (axis.neighbors() for axis in axes.values())
    before, after = (p.long(p.gather(images, columns, 2)) for columns in (left, right))
    rows = before * one + (after - before) * p.reshape(p.long(across * one), [-1, 1])
    top, bottom = p.gather(rows, above, 1), p.gather(rows, below, 1)
    blended = top + (bottom - top) / one * p.reshape(p.long(down * one), [-1, 1, 1])
    # An image that keeps its size is not rounded, which would raise its negative levels.
    keeps_size = reduce(p.bit_and, (p.equal(axis.old, axis.new) for axis in axes.values()))
    return [p.cast((blended + p.select(keeps_size, p.long(0), one // 2)) / one, images.dtype), *ends]


@define(
    "QuantizedInstanceNorm",
    "x: T, x_min: float32, x_max: float32 -> y: T, y_min: float32, y_max: float32",
    T=(quint8,),
    output_range_given=False,
    given_y_min=0.0,
    given_y_max=0.0,
    variance_epsilon=1e-5,
    min_separation=1e-3,
)
def _instance_norm(x: Value, low: Value, high: Value, **attrs: Any) -> list[Value]:
    own, wide = range_of(x, low, high), p.cast(p.expect_rank(x, 4, "the input"), float32)
    own.require_width()
    count = p.cast(p.dim(wide, 1) * p.dim(wide, 2), float32)
    centered = own.step * (wide - p.reduce_sum(wide, [1, 2], keep=True) / count)
    variance = p.reduce_sum(centered * centered, [1, 2], keep=True) / count
    y = centered * (1 / p.sqrt(variance + attrs["variance_epsilon"]))
    if attrs["output_range_given"]:
        require(attrs["given_y_min"] < attrs["given_y_max"], "'given_y_min' must be less than 'given_y_max'.")
        low, high = (p.constant(attrs[name], float32) for name in ("given_y_min", "given_y_max"))
    else:
        low, high = p.reduce_min(y), p.reduce_max(y)
    high = p.select(high - low < attrs["min_separation"], low + attrs["min_separation"], high)
    return [Range(low, high, x.dtype).levels(y), low, high]


@define(
    "QuantizedBatchNormWithGlobalNormalization",
    f"{_NORM_OPERANDS} -> result: out_type, result_min: float32, result_max: float32",
    Tinput=(quint8,),
    out_type=(qint32,),
    variance_epsilon=float,
    scale_after_normalization=bool,
)
def _batch_norm(*operands: Value, variance_epsilon: float, scale_after_normalization: bool) -> list[Value]:
    x, *vectors = (range_of(*operands[k : k + 3]).precise_floats(operands[k]) for k in range(0, len(operands), 3))
    x = p.expect_rank(x, 4, "the input")
    mean, variance, beta, gamma = (p.expect_shape(each, [p.dim(x, 3)], "each channel's statistics") for each in vectors)
    scale = 1 / p.sqrt(variance + variance_epsilon)
    scale = scale * gamma if scale_after_normalization else scale
    result = Range(p.constant(-_NORM_END, float32), p.constant(_NORM_END, float32), int32)
    scaled = result.precise_levels(x) * result.precise_levels(scale) / result.precise_levels(1.0)
    return [scaled + result.precise_levels(-mean * scale + beta), result.low, result.high]
