"""Operators that read an image at coordinates which a tensor gives."""

import functools
import itertools
from collections.abc import Sequence

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.interpolation import Tap, clamped, cubic_taps, is_inside, linear_taps
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    along,
    as_tensor,
    cast,
    channels_first,
    channels_last,
    chosen,
    positions,
    product,
    reshaped,
    size_of,
    sizes_of,
    vector,
    widened,
    with_rank,
)
from jgraph.formats.onnx.operators.nn.windows import Windows
from jgraph.graph import Output


def _sampled(node: Node, x: Output, taps: Sequence[Sequence[Tap]], *, zero_outside: bool) -> Output:
    """Blends of pixels, channels last. Each spatial axis has its taps, which are shaped [batch, points...]."""
    rank = len(taps) + 2
    batch, channels, *sizes = sizes_of(x, rank)
    pixels = reshaped(channels_last(x, rank), batch, product(sizes), channels)
    extents = [as_tensor(node, size, x.dtype) for size in sizes]
    axes = [
        [(clamped(pixel, extent), is_inside(pixel, extent), weight) for pixel, weight in along_axis]
        for along_axis, extent in zip(taps, extents, strict=True)
    ]
    parts = []
    for corner in itertools.product(*axes):
        indices, insides, weights = zip(*corner, strict=True)
        index = indices[0]
        for size, more in zip(sizes[1:], indices[1:], strict=True):
            index = index * size + more
        seen = ops.gather(pixels, index, axis=1, batch_dims=1)
        if zero_outside:
            seen = ops.where(ops.expand_dims(functools.reduce(ops.logical_and, insides), -1), seen, 0)
        parts.append(seen * ops.expand_dims(functools.reduce(ops.multiply, weights), -1))
    return functools.reduce(ops.add, parts)


def _reflected(pixel: Output, size: Output, aligns_corners: bool) -> Output:
    """The mirrors stand on the outermost pixels, or else on their outer edges."""
    period = ops.maximum((size - 1 if aligns_corners else size) * 2, 1)
    phase = pixel % period
    return ops.minimum(phase, period - phase - (0 if aligns_corners else 1))


@translates("GridSample")
def _grid_sample(node: Node) -> Output:
    x, grid = node.operands
    rank, aligns_corners = node.rank(grid if x.shape is None else x), bool(node.attr("align_corners"))
    mode = chosen(node, "mode", "nearest", "linear", "cubic", "bilinear", "bicubic").removeprefix("bi")
    padding = chosen(node, "padding_mode", "zeros", "border", "reflection")
    if rank > 6:
        node.refuse("It has more than four spatial axes.")
    wide = widened(with_rank(x, rank)) if x.dtype.is_floating else ops.cast(x, "float64")
    taps = []
    # The grid lists the axes from the last to the first.
    for axis, unit in enumerate(ops.unstack(cast(with_rank(grid, rank), wide.dtype), rank - 2, axis=-1)[::-1], 2):
        size = as_tensor(node, size_of(wide, axis), wide.dtype)
        at = (unit + 1) / 2 * (size - 1) if aligns_corners else ((unit + 1) * size - 1) / 2
        if mode == "nearest":
            found: Sequence[Tap] = [Tap(ops.round(at), ops.ones_like(at))]
        else:
            found = linear_taps(at) if mode == "linear" else cubic_taps(at, -0.75)
        if padding == "reflection":
            found = [Tap(_reflected(pixel, size, aligns_corners), weight) for pixel, weight in found]
        taps.append(found)
    return channels_first(cast(_sampled(node, wide, taps, zero_outside=padding == "zeros"), x.dtype), rank)


@translates("AffineGrid")
def _affine_grid(node: Node) -> Output:
    theta, size = widened(with_rank(node.input(0), 3)), node.input(1)
    count = size_of(theta, 1) if isinstance(size_of(theta, 1), int) else size_of(size, 0) - 2
    if not isinstance(count, int):
        node.refuse("The number of its spatial axes is unknown.")
    *columns, grid = (reshaped(each, size[0], *[1] * count, count) for each in ops.unstack(theta, count + 1, axis=2))
    for axis, column in enumerate(columns[::-1]):
        i, n = positions(node, size[axis + 2], theta.dtype), ops.cast(size[axis + 2], theta.dtype)
        unit = i * 2 / ops.maximum(n - 1, 1) - 1 if node.attr("align_corners") else (i * 2 + 1) / n - 1
        grid = grid + column * along(unit, axis, count + 1)
    return cast(grid, node.input(0).dtype)


@translates("DeformConv")
def _deformable_convolution(node: Node) -> Output:
    """Each group of offsets is sampled as an image of its own. The samples then meet the weights in one product."""
    x, weights, offsets = (widened(node.input(k)) for k in range(3))
    rank, groups, parts = (
        node.rank(x if weights.shape is None else weights),
        node.attr("group"),
        node.attr("offset_group"),
    )
    batch, channels, *sizes = sizes_of(x, rank)
    filters, depth, *kernel = sizes_of(weights, rank)
    windows = Windows(node, kernel)
    steps, count, area = windows.steps(sizes), windows.count, windows.area
    points = product(steps)
    offsets = reshaped(offsets, batch * parts, area, count, points)
    taps = []
    for k in range(count):
        places = _grid_axis(node, kernel, k, x) * windows.dilations[k]
        starts = _grid_axis(node, steps, k, x) * windows.strides[k] - as_tensor(
            node, windows.explicit_pads[k][0], x.dtype
        )
        taps.append(linear_taps(ops.expand_dims(places, 1) + starts + offsets[:, :, k]))
    seen = _sampled(node, reshaped(x, batch * parts, channels // parts, *sizes), taps, zero_outside=True)
    if (mask := node.optional(4)) is not None:
        seen = seen * reshaped(widened(mask), batch * parts, area, points, 1)
    columns = reshaped(channels_first(seen, 4), batch, groups, depth * area, points)
    y = reshaped(reshaped(weights, groups, filters // groups, depth * area) @ columns, batch, filters, *steps)
    if (bias := node.optional(3)) is not None:
        y = y + along(widened(bias), 1, rank)
    return cast(y, node.input(0).dtype)


def _grid_axis(node: Node, sizes: Sequence[Size], axis: int, like: Output) -> Output:
    """One coordinate of each point of a grid, flattened."""
    line = along(positions(node, sizes[axis], like.dtype), axis, len(sizes))
    return reshaped(ops.broadcast_to(line, vector(sizes)), product(sizes))
