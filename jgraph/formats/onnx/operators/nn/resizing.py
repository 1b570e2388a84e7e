"""Resize and Upsample, as gathers along one axis after another.

Coordinates are computed in float32, as in ONNX Runtime, since their rounding decides which pixel is the nearest.
"""

import functools
from typing import NamedTuple

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn import interpolation
from jgraph.formats.onnx.operators.nn.interpolation import Tap, clamped, is_inside
from jgraph.formats.onnx.operators.nn.shaping import (
    along,
    as_tensor,
    cast,
    checked,
    chosen,
    positions,
    reshaped,
    size_of,
    widened,
)
from jgraph.graph import Output

_TIE = 1e-6  # ONNX Runtime takes a coordinate this close to a half to be one.
_CROP = "tf_crop_and_resize"
_TRANSFORMS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn", "align_corners")


class _Axis(NamedTuple):
    number: int
    old: Output  # the input's size, as a float
    new: Output  # the result's size, as an integer
    scale: Output
    is_kept: Output  # whether the axis stays as it is
    region: tuple[Output, Output] | None  # the start and the end of a crop, as fractions


def _given(node: Node, index: int) -> Output | None:
    """Exporters pass an empty tensor for an input that they omit."""
    x = node.optional(index)
    return None if x is None or x.shape == (0,) else x


def _axes(node: Node, x: Output, crops: bool) -> list[_Axis]:
    rank = node.rank(x)
    numbers = [node.axis(axis, rank) for axis in node.attr("axes") or range(rank)]
    if len(set(numbers)) < len(numbers):
        raise InvalidArgumentError("Its axes must differ from each other.")
    count, roi, sizes = len(numbers), _given(node, 1) if crops else None, _given(node, 3)
    old = [as_tensor(node, size_of(x, axis), "float32") for axis in numbers]
    if sizes is not None:
        new = ops.unstack(sizes, count)
        scales = [ops.cast(size, "float32") / before for size, before in zip(new, old, strict=True)]
        policy = chosen(node, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller", default="stretch")
        if policy != "stretch":
            scales = [functools.reduce(ops.minimum if policy == "not_larger" else ops.maximum, scales)] * count
            new = [ops.cast(scales[0] * before + 0.5, "int64") for before in old]
    else:
        listed = node.attr("scales")
        scales = ops.unstack(
            node.const(listed, "float32") if listed else node.input(1 if node.opset < 11 else 2), count
        )
        new = [ops.cast(scale * before, "int64") for scale, before in zip(scales, old, strict=True)]
    # As in ONNX Runtime, a scale that is too near 1 to change any size changes nothing.
    same = [ops.equal(ops.cast(size, "float32"), before) for size, before in zip(new, old, strict=True)]
    if node.attr("antialias") or (sizes is not None and node.attr("keep_aspect_ratio_policy", "stretch") == "stretch"):
        kept = same
    else:
        kept = [functools.reduce(ops.logical_and, same)] * count
    units = [ops.equal(scale, 1) for scale in scales]
    kept = [unit if node.scope.constant_of(unit) else unit | other for unit, other in zip(units, kept, strict=True)]
    regions: list[tuple[Output, Output] | None] = [None] * count
    if crops:
        bounds = ops.unstack(
            node.const([0] * count + [1] * count, "float32") if roi is None else cast(roi, "float32"), 2 * count
        )
        regions = list(zip(bounds[:count], bounds[count:], strict=True))
        kept = [same & ops.equal(bounds[k], 0) & ops.equal(bounds[count + k], 1) for k, same in enumerate(kept)]
    return [_Axis(*parts) for parts in zip(numbers, old, new, scales, kept, regions, strict=True)]


def _coordinates(node: Node, axis: _Axis, transform: str) -> Output:
    """Where each pixel of the result lies in the input."""
    i, old, new = positions(node, axis.new, "float32"), axis.old, ops.cast(axis.new, "float32")
    if axis.region is not None:
        start, end = axis.region
        spread = start * (old - 1) + i * (end - start) * (old - 1) / (new - 1)
        at = ops.where(new > 1, spread, (start + end) * 0.5 * (old - 1))
    elif transform == "asymmetric":
        at = i / axis.scale
    elif transform == "align_corners":
        at = i * (old - 1) / ops.maximum(new - 1, 1)
    elif transform == "tf_half_pixel_for_nn":
        at = (i + 0.5) / axis.scale
    elif transform == "half_pixel_symmetric":
        at = old / 2 * (1 - new / (axis.scale * old)) + (i + 0.5) / axis.scale - 0.5
    else:
        at = (i + 0.5) / axis.scale - 0.5
        at = ops.where(new > 1, at, 0) if transform == "pytorch_half_pixel" else at
    return ops.stop_gradient(ops.where(axis.is_kept, i, at))


def _nearest(node: Node, axis: _Axis, at: Output) -> Output:
    if node.opset < 11:
        return ops.where(axis.scale < 1, ops.ceil(at), ops.floor(at))
    mode = chosen(node, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    low = ops.floor(at)
    if mode.startswith("round"):
        past_half = at - low - 0.5
        return ops.where(past_half > _TIE if mode == "round_prefer_floor" else past_half >= -_TIE, low + 1, low)
    return low if mode == "floor" else ops.ceil(at)


def _interpolated(node: Node, x: Output, axis: _Axis, at: Output, mode: str) -> Output:
    at, size = cast(at, x.dtype), cast(axis.old, x.dtype)
    if mode == "linear":
        taps = interpolation.linear_taps(ops.minimum(ops.maximum(at, 0), size - 1))
    else:
        taps = interpolation.cubic_taps(at, node.attr("cubic_coeff_a"))
        if node.attr("exclude_outside"):
            weights = [ops.where(is_inside(pixel, size), weight, 0) for pixel, weight in taps]
            taps = [Tap(tap.pixel, weight / ops.add_n(weights)) for tap, weight in zip(taps, weights, strict=True)]
    # Along an axis that turns out to be kept, a NaN must not reach its neighbours through a weight of zero.
    parts = (
        ops.gather(x, clamped(ops.where(axis.is_kept, at, pixel), size), axis=axis.number)
        * along(weight, axis.number, node.rank(x))
        for pixel, weight in taps
    )
    return functools.reduce(ops.add, parts)


def _antialiased(node: Node, x: Output, axis: _Axis, at: Output, mode: str) -> Output:
    """When it shrinks, the kernel widens, so the number of taps depends on the scale."""
    at, size = ops.expand_dims(cast(at, x.dtype), 1), cast(axis.old, x.dtype)
    scale = ops.stop_gradient(ops.minimum(cast(axis.scale, x.dtype), 1))
    radius = ops.ceil((1 if mode == "linear" else 2) / scale)
    pixels = ops.floor(at) - radius + 1 + positions(node, ops.cast(radius * 2, "int64"), x.dtype)
    distances = (pixels - at) * scale
    weights = (
        interpolation.triangle(distances)
        if mode == "linear"
        else interpolation.cubic(distances, node.attr("cubic_coeff_a"))
    )
    if node.attr("exclude_outside"):
        weights = ops.where(is_inside(pixels, size), weights, 0)
    weights = ops.divide_no_nan(weights, ops.reduce_sum(weights, 1, keepdims=True))
    weights = reshaped(weights, axis.new, size_of(weights, 1), *[1] * (node.rank(x) - 1 - axis.number))
    seen = ops.gather(x, clamped(ops.where(axis.is_kept, at, pixels), size), axis=axis.number)
    return ops.reduce_sum(seen * weights, axis.number + 1)


@translates("Resize Upsample")
def _resize(node: Node) -> Output:
    x, mode = node.input(0), chosen(node, "mode", "nearest", "linear", "cubic")
    transform = chosen(node, "coordinate_transformation_mode", *_TRANSFORMS, "asymmetric", _CROP, default="asymmetric")
    rank, antialias = node.rank(x), node.attr("antialias")
    y = x if mode == "nearest" else widened(x) if x.dtype.is_floating else ops.cast(x, "float64")
    outside = None
    for axis in _axes(node, x, transform == _CROP):
        is_kept = node.scope.constant_of(axis.is_kept)
        if is_kept:
            continue
        if is_kept is None and axis.number == 0 and rank >= 4 and mode != "nearest":
            # Exporters compute the batch's size along with the others. Blending along it would double the work.
            y = checked(node, y, axis.is_kept, "Resize cannot interpolate along the batch axis.")
            continue
        at = _coordinates(node, axis, transform)
        if mode == "nearest":
            y = ops.gather(y, clamped(_nearest(node, axis, at), axis.old), axis=axis.number)
        else:
            y = (_antialiased if antialias else _interpolated)(node, y, axis, at, mode)
        if axis.region is not None:
            beyond = along(~is_inside(at, axis.old), axis.number, rank)
            outside = beyond if outside is None else outside | beyond
    if outside is not None:
        y = ops.where(outside, ops.cast(node.const(node.attr("extrapolation_value"), "float32"), y.dtype), y)
    if mode != "nearest" and x.dtype.is_integer:
        # ONNX Runtime truncates a plain linear blend, and rounds the others.
        bounds = np.iinfo(x.dtype.dtype)
        y = ops.clip_by_value(
            y if mode == "linear" and not antialias else ops.round(y), float(bounds.min), float(bounds.max)
        )
    return cast(y, x.dtype)
