"""Primitives that slide a window over tensors shaped [batch, spatial axes..., channels].

They share their attributes: `strides` and `dilations` for each spatial axis, and `padding`, which has
the amounts before and after each spatial axis, or is empty for TensorFlow's SAME.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import budget, shapes
from jgraph.program.costs import elements
from jgraph.program.dtypes import NUMBERS, REALS, Array, dtype_of
from jgraph.program.ir import Instruction
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank, widened
from jgraph.program.primitives.conversion import cast
from jgraph.program.primitives.products import Clamp, finished, multiply_in_pieces, require_bias
from jgraph.program.primitives.shaping import described
from jgraph.program.shapes import Dims
from jgraph.program.values import Value, ValueType

Ints = tuple[int, ...]


class _Geometry(TypedDict):
    strides: Ints
    dilations: Ints
    padding: Ints


class _Axis(NamedTuple):
    steps: int
    before: int
    after: int


def window_axis(k: int, size: int, window: int, strides: Ints, dilations: Ints, padding: Ints) -> _Axis:
    stride, span = strides[k], (window - 1) * dilations[k] + 1
    if not padding:
        steps = -(-size // stride)
        total = max((steps - 1) * stride + span - size, 0)
        return _Axis(steps, total // 2, total - total // 2)
    before, after = padding[2 * k : 2 * k + 2]
    room = size + before + after - span + stride
    if room <= -stride:
        raise InvalidArgumentError(f"A window of size {span} does not fit in an axis of size {size}.")
    return _Axis(max(room, 0) // stride, before, after)


def _dims(value: Value, what: str, rank: int) -> Dims:
    require_rank(value, what, rank, rank)
    return value.shape or (None,) * rank


def _steps(dims: Dims, window: Sequence[int | None], *, strides: Ints, dilations: Ints, padding: Ints) -> Dims:
    """The batch size, then the number of window positions along each spatial axis."""
    is_whole = len(strides) == len(dilations) == len(window) and len(padding) in (0, 2 * len(window))
    require(is_whole, "A window needs a size, a stride, a dilation and padding for each spatial axis.")
    positive = all(n is None or n > 0 for n in (*strides, *dilations, *window))
    require(positive, "Window sizes, strides and dilations must be positive.")
    require(min(padding, default=0) >= 0, "Padding cannot be negative.")
    return dims[0], *(
        None if size is None or extent is None else window_axis(k, size, extent, strides, dilations, padding).steps
        for k, (size, extent) in enumerate(zip(dims[1:-1], window, strict=True))
    )


class _Sweep:
    """The padded form of a shape, and the view of it that each position in the window sees."""

    def __init__(self, shape: Sequence[int], window: Sequence[int], strides: Ints, dilations: Ints, padding: Ints):
        self._window, self._strides, self._dilations = window, strides, dilations
        self._axes = [window_axis(k, shape[k + 1], n, strides, dilations, padding) for k, n in enumerate(window)]
        sizes = list(zip(self._axes, shape[1:-1], strict=True))
        self.padded_shape = (shape[0], *(a.before + size + a.after for a, size in sizes), shape[-1])
        self.interior = (slice(None), *(slice(a.before, a.before + size) for a, size in sizes))
        self.positions = (shape[0], *(a.steps for a in self._axes))
        budget.admit_bytes(math.prod(window) * budget.ITEM_BYTES)

    def padded(self, x: Array, fill: Any) -> Array:
        budget.admit(self.padded_shape, x.dtype)
        result = np.full(self.padded_shape, fill, x.dtype)
        result[self.interior] = x
        return result

    def taps(self, padded: Array) -> Iterator[Array]:
        for tap in itertools.product(*map(range, self._window)):
            spans = zip(tap, self._dilations, self._strides, self._axes, strict=True)
            yield padded[(slice(None), *(slice(t * d, t * d + a.steps * s, s) for t, d, s, a in spans))]


def _geometry(attrs: dict[str, Any]) -> dict[str, Ints]:
    return {name: attrs.pop(name) for name in ("strides", "dilations", "padding")}


def _filtered(x: Value, filters: Value, attrs: dict[str, Any]) -> tuple[Dims, int | None, int | None, int | None]:
    rank = len(attrs["strides"]) + 2
    dims, taps = _dims(x, "the input", rank), _dims(filters, "the filter", rank)
    return _steps(dims, taps[:-2], **_geometry(attrs)), dims[-1], taps[-2], taps[-1]


def _filter_flops(step: Instruction, *, output_axes: int) -> int:
    """The last axes of a filter number its outputs, and each result sums over the others."""
    taps = (step.operands[1].shape or ())[:-output_axes]
    return 2 * elements(step.results[0]) * math.prod(size or 1 for size in taps)


def _convolve_type(x: Value, filters: Value, *bias: Value, **attrs: Any) -> ValueType:
    positions, channels, depth, count = _filtered(x, filters, attrs)
    if channels is not None and depth is not None:
        fits = depth > 0 and channels > 0 and channels % depth == 0 and (count or 0) % (channels // depth) == 0
        require(fits, f"A filter of shape {shapes.show(filters.shape)} does not fit an input of {channels} channels.")
    require_bias(bias, count)
    return ValueType(common_dtype(x, filters, *bias, among=REALS), (*positions, count))


@primitive(_convolve_type, traits=Trait.PRODUCT, flops=lambda step: _filter_flops(step, output_axes=1))
def convolve(
    x: Array, filters: Array, *bias: Array, strides: Ints, dilations: Ints, padding: Ints, **clamp: Unpack[Clamp]
) -> Array:
    """With filters shaped [window..., channels per group, outputs]."""
    sweep = _Sweep(x.shape, filters.shape[:-2], strides, dilations, padding)
    depth, count = filters.shape[-2:]
    groups, rows = x.shape[-1] // depth, math.prod(sweep.positions)
    taps = widened(filters).reshape(math.prod(filters.shape[:-2]), depth, groups, count // groups).swapaxes(1, 2)
    views = sweep.taps(sweep.padded(widened(x), 0))
    lefts = (view.reshape(rows, groups, depth).swapaxes(0, 1) for view in views)
    total = sum(multiply_in_pieces(left, tap) for left, tap in zip(lefts, taps, strict=True))
    result = np.swapaxes(total, 0, 1).reshape(*sweep.positions, count)
    return finished(result, bias, **clamp).astype(x.dtype, copy=False)


def _depthwise_type(x: Value, filters: Value, *bias: Value, **attrs: Any) -> ValueType:
    positions, channels, depth, multiplier = _filtered(x, filters, attrs)
    merged = shapes.merge((channels,), (depth,), "The channels of the input and the filter") or ()
    count = shapes.size((*merged, multiplier))
    require_bias(bias, count)
    return ValueType(common_dtype(x, filters, *bias, among=REALS), (*positions, count))


@primitive(_depthwise_type, traits=Trait.PRODUCT, flops=lambda step: _filter_flops(step, output_axes=2))
def convolve_depthwise(
    x: Array, filters: Array, *bias: Array, strides: Ints, dilations: Ints, padding: Ints, **clamp: Unpack[Clamp]
) -> Array:
    """With filters shaped [window..., channels, outputs per channel]."""
    sweep = _Sweep(x.shape, filters.shape[:-2], strides, dilations, padding)
    taps = widened(filters).reshape(math.prod(filters.shape[:-2]), *filters.shape[-2:])
    views = sweep.taps(sweep.padded(widened(x), 0))
    total = sum(view[..., None] * tap for view, tap in zip(views, taps, strict=True))
    result = np.reshape(total, (*sweep.positions, math.prod(filters.shape[-2:])))
    return finished(result, bias, **clamp).astype(x.dtype, copy=False)


def _pool_type(x: Value, *, window: Ints, combine: str, **geometry: Ints) -> ValueType:
    dims = _dims(x, "the input", len(window) + 2)
    return ValueType(common_dtype(x, among=REALS), (*_steps(dims, window, **geometry), dims[-1]))


@primitive(_pool_type, flops=lambda step: elements(step.results[0]) * math.prod(step.attrs["window"]))
def pool(x: Array, *, window: Ints, combine: str, **geometry: Unpack[_Geometry]) -> Array:
    """The "maximum" or the "mean" of each window, leaving out the padding. To a maximum, NaN is minus infinity."""
    sweep, wide = _Sweep(x.shape, window, **geometry), widened(x)
    if combine == "maximum":
        least = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        return np.asarray(
            functools.reduce(np.fmax, sweep.taps(sweep.padded(wide, least)), wide.dtype.type(least)), x.dtype
        )
    total, count = (sum(sweep.taps(sweep.padded(part, 0))) for part in (wide.astype(float), np.ones(x.shape)))
    mean: Array = cast.compute(np.asarray(total / count), dtype=dtype_of(x))
    return mean


def _patches_type(x: Value, fill: Value, window: Value, **geometry: Ints) -> ValueType:
    require_rank(window, "the window's sizes", 1, 1)
    require_rank(fill, "the padding value", 0, 0)
    spatial, sizes = len(geometry["strides"]), window.ints()
    dims, extents = _dims(x, "the input", spatial + 2), (None,) * spatial if sizes is None else tuple(sizes)
    return ValueType(common_dtype(x, fill), (*_steps(dims, extents, **geometry), shapes.size(extents), dims[-1]))


@primitive(_patches_type, same_type=slice(2))
def patches(x: Array, fill: Array, window: Array, **geometry: Unpack[_Geometry]) -> Array:
    """Every window, as [batch, positions..., place in the window, channels], padded with `fill`."""
    sweep = _Sweep(x.shape, window.tolist(), **geometry)
    return np.stack(list(sweep.taps(sweep.padded(x, fill))), -2)


def _overlap_type(parts: Value, sizes: Value, window: Value, **geometry: Ints) -> ValueType:
    result = ValueType(common_dtype(parts, among=NUMBERS), described(sizes))
    expected = _patches_type(Value(result), Value(result._replace(shape=())), window, **geometry)
    shapes.merge(parts.shape, expected.shape, "The shapes of the windows given and of those that the result has")
    return result


@primitive(_overlap_type)
def overlap_add(parts: Array, sizes: Array, window: Array, **geometry: Unpack[_Geometry]) -> Array:
    """The transpose of `patches`: a tensor of the given sizes, with each window added where it lies."""
    sweep, wide = _Sweep(sizes.tolist(), window.tolist(), **geometry), widened(parts)
    budget.admit(sweep.padded_shape, wide.dtype)
    padded = np.zeros(sweep.padded_shape, wide.dtype)
    for k, view in enumerate(sweep.taps(padded)):
        view += wide[..., k, :]
    return padded[sweep.interior].astype(parts.dtype)
