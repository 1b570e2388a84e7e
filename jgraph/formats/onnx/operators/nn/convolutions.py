"""Convolutions and their transposes. They run channels-last, and the compiler cancels the transposes between them."""

from functools import partial

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    channels_first,
    channels_last,
    is_zero,
    larger,
    positions,
    product,
    reshaped,
    size_of,
    sizes_of,
    vector,
    with_rank,
)
from jgraph.formats.onnx.operators.nn.windows import Windows, padded, per_axis
from jgraph.graph import Output, apply


class _Convolution:
    """The operands, channels-last. ONNX's weights are [filters, channels in a group, window...]."""

    def __init__(self, node: Node, x: Output, weights: Output) -> None:
        kernel = node.attr("kernel_shape")
        self.rank = rank = len(kernel) + 2 if kernel else node.rank(x if weights.shape is None else weights)
        if rank > 5:
            node.refuse("It has more than three spatial axes.")
        self.batch, _, *self.sizes = sizes_of(x, rank)
        self.count, self.depth, *window = sizes_of(weights, rank)
        if kernel and any(isinstance(a, int) and a != b for a, b in zip(window, kernel, strict=True)):
            raise InvalidArgumentError(f"Its kernel_shape {kernel} differs from that of its weights.")
        self.windows, self.groups = Windows(node, kernel or window), node.attr("group", 1)
        if self.groups < 1:
            raise InvalidArgumentError("Its attribute 'group' must be positive.")
        self.x = channels_last(x, rank)
        filters = ops.transpose(weights, [*range(2, rank), 1, 0])
        self.filters = ops.expand_dims(filters, 0) if rank == 3 else filters
        self.is_depthwise = rank < 5 and self.groups > 1 and isinstance(self.depth, int) and self.depth == 1
        if self.is_depthwise:
            self.filters = reshaped(
                self.filters, *sizes_of(self.filters, 4)[:2], self.groups, self.count // self.groups
            )

    def finished(self, y: Output, bias: Output | None) -> Output:
        return channels_first(y if bias is None else ops.bias_add(y, bias), self.rank)


def convolve(node: Node, x: Output, weights: Output, bias: Output | None = None) -> Output:
    """What Conv gives for these operands, with the node's attributes."""
    c = _Convolution(node, x, weights)
    given, expected = size_of(c.x, -1), c.depth * c.groups
    if isinstance(given, int) and isinstance(expected, int) and given != expected:
        raise InvalidArgumentError(f"Its weights and groups are for {expected} channels, but its input has {given}.")
    op_type = "DepthwiseConv2dNative" if c.is_depthwise else "Conv3D" if c.rank == 5 else "Conv2D"
    pads = c.windows.pads(c.sizes)
    x, pads = (c.x, pads) if c.windows.can_pad(pads) else (padded(c.x, pads), ())
    y = c.windows.convolved(lambda image, **attrs: apply(op_type, image, c.filters, **attrs), x, pads)
    return c.finished(y, bias)


@translates("Conv")
def _conv(node: Node) -> Output:
    return convolve(node, node.input(0), node.input(1), node.optional(2))


@translates("ConvTranspose")
def _conv_transpose(node: Node) -> Output:
    """Every window is added up whole. The result is then cropped by the pads, or extended with zeros."""
    c = _Convolution(node, node.input(0), node.input(1))
    windows, extras = c.windows, per_axis(node, "output_padding", c.rank - 2, 0)
    whole = [(n - 1) * stride + span for n, stride, span in zip(c.sizes, windows.strides, windows.spans, strict=True)]
    op_type = "Conv3DBackpropInputV2" if c.rank == 5 else "Conv2DBackpropInput"
    sizes = vector([c.batch, *[1] * (c.rank == 3), *whole, c.depth * c.groups])
    sizes = ops.cast(sizes if isinstance(sizes, Output) else node.const(sizes), "int32")
    op_type = "DepthwiseConv2dNativeBackpropInput" if c.is_depthwise else op_type
    y = windows.convolved(partial(apply, op_type, sizes, c.filters), c.x)

    wanted: list[Size] = node.attr("output_shape", [])[-windows.count :]
    crops: list[tuple[Size, Size]] = []
    for k, (before, after) in enumerate(windows.explicit_pads):
        if wanted:
            total = whole[k] + extras[k] - wanted[k]
            start = windows.shared(larger(total, 0))[0]
            crops.append((start, total - start - extras[k]))
        elif windows.is_same:
            start, end = windows.shared(larger(windows.spans[k] + extras[k] - windows.strides[k], 0))
            crops.append((start, end - extras[k]))
        else:
            crops.append((before, after - extras[k]))
    y = padded(y, [(0, larger(-end, 0)) for _, end in crops])
    cuts = [
        slice(start, (-end if end > 0 else None) if isinstance(end, int) else size - end)
        for (start, end), size in zip(crops, whole, strict=True)
    ]
    is_whole = all(is_zero(cut.start) and cut.stop is None for cut in cuts)
    return c.finished(y if is_whole else y[(slice(None), *cuts)], node.optional(2))


@translates("Col2Im")
def _col2im(node: Node) -> Output:
    """Each element is added to the pixel that its window and its place in the window name."""
    x, image, block = with_rank(node.input(0), 3), node.input(1), node.input(2)
    count = size_of(image, 0)
    if not isinstance(count, int):
        node.refuse("The number of its spatial axes is unknown.")
    sizes = [image[k] for k in range(count)]
    windows = Windows(node, [block[k] for k in range(count)])
    pixel, inside = node.const(0), node.const(True)
    for k, steps in enumerate(windows.steps(sizes)):
        places = positions(node, windows.kernel[k]) * windows.dilations[k] - windows.explicit_pads[k][0]
        starts = positions(node, steps) * windows.strides[k]
        at = reshaped(places, -1, *[1] * (2 * count - 1 - k)) + reshaped(starts, -1, *[1] * (count - 1 - k))
        pixel, inside = pixel * sizes[k] + at, inside & (at >= 0) & (at < sizes[k])
    batch, depth, length = sizes_of(x, 3)
    channels = depth // windows.area
    parts = ops.transpose(reshaped(x, batch, channels, windows.area * length), [2, 0, 1])
    total = ops.unsorted_segment_sum(parts, reshaped(ops.where(inside, pixel, -1), -1), product(sizes))
    return reshaped(ops.transpose(total, [1, 2, 0]), batch, channels, *sizes)
