"""Pools over windows and over whole images, and the inverse of a max pool."""

import functools

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    axes_from,
    cast,
    channels_first,
    channels_last,
    filled,
    is_zero,
    larger,
    positions,
    product,
    reshaped,
    sizes_of,
    smaller,
    widened,
)
from jgraph.formats.onnx.operators.nn.windows import Windows, padded, per_axis
from jgraph.graph import Output


class _Pool:
    def __init__(self, node: Node) -> None:
        self.windows = windows = Windows(node, per_axis(node, "kernel_shape", len(node.attr("kernel_shape")), 1))
        self.rank = windows.count + 2
        self.batch, self.channels, *self.sizes = sizes_of(node.input(0), self.rank)
        self.x = channels_last(node.input(0), self.rank)
        self.pads = windows.reach(self.sizes)
        # The pooling ops have no dilations. Without them, a pool combines one slice for each place in its window.
        self.has_op = windows.count <= 3 and set(windows.dilations) == {1}

    def means(self, x: Output) -> Output:
        """Of a tensor that is already padded."""
        if self.has_op:
            return self.windows.pooled("AvgPool", x)
        return ops.add_n(list(self.windows.taps(x))) / self.windows.area


@translates("MaxPool")
def _max_pool(node: Node) -> list[Output | None]:
    pool = _Pool(node)
    x, windows = pool.x, pool.windows
    least = -np.inf if x.dtype.is_floating else np.iinfo(x.dtype.dtype).min
    if pool.has_op and windows.can_pad(pool.pads):
        y = windows.pooled("MaxPool", x, pool.pads)
    elif pool.has_op and (pool.rank < 5 or x.dtype.is_floating):
        y = windows.pooled("MaxPool", padded(x, pool.pads, least))
    else:
        y = functools.reduce(ops.maximum, windows.taps(padded(x, pool.pads, least)))
    indices = _argmax(node, pool, padded(x, pool.pads, least)) if node.wants(1) else None
    return [channels_first(y, pool.rank), indices]


def _argmax(node: Node, pool: _Pool, x: Output) -> Output:
    """For each window of the padded `x`, the index of its first maximum in the flattened input."""
    count = product(pool.sizes)
    if node.attr("storage_order"):
        pixels = ops.transpose(reshaped(positions(node, count), 1, *pool.sizes[::-1], 1), list(range(pool.rank))[::-1])
    else:
        pixels = reshaped(positions(node, count), 1, *pool.sizes, 1)
    taps = zip(pool.windows.taps(x), pool.windows.taps(padded(pixels, pool.pads, -1)), strict=True)
    best, at = next(taps)
    for value, pixel in taps:
        wins = (value > best) | (at < 0)
        best, at = ops.where(wins, value, best), ops.where(wins, pixel, at)
    planes = reshaped(positions(node, pool.batch * pool.channels), pool.batch, pool.channels, *[1] * len(pool.sizes))
    return planes * count + channels_first(at, pool.rank)


@translates("AveragePool")
def _average_pool(node: Node) -> Output:
    pool = _Pool(node)
    x = widened(pool.x)
    y = pool.means(padded(x, pool.pads))
    sizes, ignored = pool.sizes, pool.pads
    if node.attr("count_include_pad"):
        # What overhangs the pads still does not count.
        axes = list(zip(sizes, pool.windows.pads(sizes), pool.pads, strict=True))
        sizes = [before + size + smaller(after, reach) for size, (before, after), (_, reach) in axes]
        ignored = [(0, 0 if reach is after else larger(reach - after, 0)) for _, (_, after), (_, reach) in axes]
    if not all(is_zero(amount) for pair in ignored for amount in pair):
        y = y / pool.means(padded(filled(node, [1, *sizes, 1], 1, x.dtype), ignored))
    return channels_first(cast(y, pool.x.dtype), pool.rank)


@translates("LpPool")
def _lp_pool(node: Node) -> Output:
    pool, p = _Pool(node), node.attr("p")
    sums = pool.means(padded(ops.abs(widened(pool.x)) ** p, pool.pads)) * pool.windows.area
    return channels_first(cast(sums ** (1 / p), pool.x.dtype), pool.rank)


@translates("GlobalAveragePool GlobalMaxPool")
def _global_pool(node: Node) -> Output:
    x, reduce = node.input(0), ops.reduce_max if node.op_type == "GlobalMaxPool" else ops.reduce_mean
    return reduce(x, axes_from(node, x, 2), keepdims=True)


@translates("GlobalLpPool")
def _global_lp_pool(node: Node) -> Output:
    x, p = node.input(0), node.attr("p")
    return cast(ops.reduce_sum(ops.abs(widened(x)) ** p, axes_from(node, x, 2), keepdims=True) ** (1 / p), x.dtype)


@translates("MaxUnpool")
def _max_unpool(node: Node) -> Output:
    x, windows = node.input(0), Windows(node, node.attr("kernel_shape"))
    batch, channels, *pooled = sizes_of(x, windows.count + 2)
    sizes: list[Size]
    if (given := node.optional(2)) is not None:
        sizes = [given[k] for k in range(windows.count + 2)]
    else:
        axes = zip(pooled, windows.strides, windows.spans, windows.explicit_pads, strict=True)
        sizes = [batch, channels, *((n - 1) * stride + span - a - b for n, stride, span, (a, b) in axes)]
    zeros = filled(node, [product(sizes)], 0, x.dtype)
    return reshaped(ops.tensor_scatter_nd_update(zeros, reshaped(node.input(1), -1, 1), reshaped(x, -1)), *sizes)
