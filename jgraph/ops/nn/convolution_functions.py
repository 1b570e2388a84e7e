"""The Python functions that add convolutions.

Strides and dilations are one number, one for each spatial axis, or one for each axis. Padding is "SAME",
"VALID", or a [before, after] pair for each axis.
"""

from typing import Any

import numpy as np

from jgraph.graph import Operand, Output, adding_ops, apply, as_output
from jgraph.ops.gradient_rules import shape_of
from jgraph.ops.nn.arguments import FORMATS, Padding, Sizes, format_among, window_attrs, windowed

__all__ = ["conv1d", "conv2d", "conv2d_transpose", "conv3d", "depthwise_conv2d"]


def conv1d(
    input: Operand,
    filters: Operand,
    stride: Sizes,
    padding: Padding,
    *,
    data_format: str = "NWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output:
    """Convolve sequences with filters shaped [width, inputs, outputs]."""
    data_format = format_among(data_format, FORMATS[1])
    attrs = window_attrs(data_format, padding, strides=stride, dilations=dilations)
    with adding_ops(input, filters) as graph:
        filters = apply("ExpandDims", as_output(filters, graph, input.dtype if isinstance(input, Output) else None), 0)
        return windowed("Conv2D", input, filters, data_format=data_format, name=name, attrs=attrs)


def conv2d(
    input: Operand,
    filters: Operand,
    strides: Sizes,
    padding: Padding,
    *,
    data_format: str = "NHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output:
    """Convolve images with filters shaped [height, width, inputs, outputs]. Fewer inputs than channels make groups."""
    attrs = window_attrs(format_among(data_format, FORMATS[2]), padding, strides=strides, dilations=dilations)
    return apply("Conv2D", input, filters, name=name, **attrs)


def conv3d(
    input: Operand,
    filters: Operand,
    strides: Sizes,
    padding: str,
    *,
    data_format: str = "NDHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output:
    """Convolve volumes with filters shaped [depth, height, width, inputs, outputs]."""
    attrs = window_attrs(format_among(data_format, FORMATS[3]), padding, strides=strides, dilations=dilations)
    return apply("Conv3D", input, filters, name=name, **attrs)


def conv2d_transpose(
    input: Operand,
    filters: Operand,
    output_shape: Operand,
    strides: Sizes,
    padding: Padding = "SAME",
    *,
    data_format: str = "NHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output:
    """The transpose of a `conv2d` on `output_shape`, with filters shaped [height, width, outputs, inputs]."""
    attrs = window_attrs(format_among(data_format, FORMATS[2]), padding, strides=strides, dilations=dilations)
    return apply("Conv2DBackpropInput", output_shape, filters, input, name=name, **attrs)


def depthwise_conv2d(
    input: Operand,
    filter: Operand,
    strides: Sizes,
    padding: Padding,
    *,
    data_format: str = "NHWC",
    dilations: Sizes | None = None,
    name: str | None = None,
) -> Output:
    """Convolve each channel alone, with a filter shaped [height, width, channels, outputs per channel]."""
    attrs = window_attrs(format_among(data_format, FORMATS[2]), padding, strides=strides, dilations=dilations)
    is_plain = attrs["data_format"] == "NHWC" and set(attrs["strides"]) == {1} and attrs["padding"] in ("SAME", "VALID")
    if not (is_plain and max(attrs["dilations"]) > 1 and attrs["dilations"][::3] == [1, 1]):
        return apply("DepthwiseConv2dNative", input, filter, name=name, **attrs)
    with adding_ops(input, filter) as graph:
        x = as_output(input, graph)
        return _dilated_by_batches(x, as_output(filter, graph, x.dtype), attrs, name)


def _dilated_by_batches(x: Output, filters: Output, attrs: dict[str, Any], name: str | None) -> Output:
    """TensorFlow cannot run a dilated depthwise convolution, so each phase of the image becomes one of a batch."""
    rates = np.array(attrs["dilations"][1:3], np.int32)
    total = (shape_of(filters)[:2] - 1) * rates * int(attrs["padding"] == "SAME")
    before = total // 2
    extra = -(shape_of(x)[1:3] + total) % rates
    phases = apply("SpaceToBatchND", x, rates, apply("Pack", [before, total - before + extra], axis=1))
    result = apply("DepthwiseConv2dNative", phases, filters, strides=attrs["strides"], padding="VALID")
    return apply("BatchToSpaceND", result, rates, apply("Pack", [[0, 0], extra], axis=1), name=name)
