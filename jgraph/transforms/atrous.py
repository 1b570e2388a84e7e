"""Replaces SpaceToBatchND, a convolution and BatchToSpaceND by one dilated convolution."""

import numpy as np

from jgraph.program import Array, dtypes
from jgraph.rewrite import Editor, Match, Pattern, register
from jgraph.rewrite.functions import in_functions_too
from jgraph.transforms.node_attrs import OUTPUT_SHAPES

_ATROUS = Pattern(
    "BatchToSpaceND", Pattern("Conv2D|DepthwiseConv2dNative", Pattern("SpaceToBatchND", "*", "*", "*"), "*"), "*", "*"
)
_PLAIN = {"padding": "VALID", "data_format": "NHWC", "strides": (1, 1, 1, 1), "dilations": (1, 1, 1, 1)}


@register("flatten_atrous_conv")
@in_functions_too
def flatten_atrous_conv(editor: Editor) -> None:
    editor.rewrite((_ATROUS, _flatten))


def _flatten(editor: Editor, match: Match) -> None:
    op, conv = match.op, match.inputs[0].op
    phases, filters = conv.inputs
    x = phases.op.inputs[0]
    rates, paddings, rates_after, crops = map(editor.value, (*phases.op.inputs[1:], *op.inputs[1:]))
    if rates is None or paddings is None or rates_after is None or crops is None or not editor.is_used_once(conv):
        return
    if rates.shape != (2,) or not np.array_equal(rates, rates_after) or (paddings < crops).any():
        return
    if any(conv.get_attr(name) != value for name, value in _PLAIN.items()):
        return
    attrs = {name: value for name, value in conv.stored_attrs.items() if name != OUTPUT_SHAPES}
    sizes = editor.shape(filters)
    attrs["dilations"] = (1, *map(int, rates), 1)
    if conv.type != "Conv2D":
        # TensorFlow cannot dilate a depthwise convolution, but it can a Conv2D with one group for each channel.
        if (weights := editor.value(filters)) is None:
            return
        grouped = weights.reshape(*weights.shape[:2], 1, -1)
        filters = editor.constant(grouped, name=f"{conv.name}/grouped_weights", near=op)
    margins = (paddings - crops).astype(np.int32)  # Cropping the result undoes as much padding of the input.
    if sizes and None not in sizes[:2] and np.array_equal(margins, _same_margins(np.array(sizes[:2]), rates)):
        attrs["padding"] = "SAME"
    elif margins.any():
        widths = editor.constant(np.pad(margins, [(1, 1), (0, 0)]), name=f"{conv.name}/paddings", near=op)
        types = {"T": x.dtype, "Tpaddings": dtypes.int32}
        x = editor.add("Pad", [x, widths], types, name=f"{conv.name}/padded", near=op).output_at(0)
    editor.replace(op, "Conv2D", [x, filters], attrs)


def _same_margins(sizes: Array, rates: Array) -> Array:
    total = (sizes - 1) * rates
    return np.stack([total // 2, total - total // 2], axis=1)
