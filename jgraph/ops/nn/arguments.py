"""The forms in which Python functions take strides, windows, padding and formats."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from jgraph.graph import Operand, Output, apply, as_output, graph_of, require_choice
from jgraph.program.primitives.checks import require

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | Sequence[Sequence[int]]

# By the number of spatial axes.
FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}


def format_among(data_format: str | None, allowed: Sequence[str]) -> str:
    """The `data_format` argument. None stands for the first that is allowed."""
    if data_format is not None:
        require_choice(data_format, allowed, "`data_format`")
    return data_format or allowed[0]


def _for_each_axis(sizes: Sizes | None, data_format: str, name: str) -> list[int]:
    """An argument that is one number, one for each spatial axis or one for each axis, in the last of these forms."""
    rank = len(data_format)
    items: list[int] = np.ravel(1 if sizes is None else sizes).tolist()
    if len(items) == rank:
        return items
    require(len(items) in (1, rank - 2), f"`{name}` must be a number, or have {rank - 2} or {rank} items: {items}.")
    spatial = items * (rank - 2) if len(items) == 1 else items
    return [1, 1, *spatial] if data_format[1] == "C" else [1, *spatial, 1]


def window_attrs(data_format: str, padding: Padding, **sizes: Sizes | None) -> dict[str, Any]:
    """The attributes of a convolution or a pool. For one spatial axis, they are those of a 2-D op one row high."""
    lists = {name: _for_each_axis(value, data_format, name) for name, value in sizes.items()}
    amounts = []
    if not isinstance(padding, str):
        require(
            np.array(padding, object).shape == (len(data_format), 2),
            f"`padding` must be 'SAME', 'VALID' or a [before, after] pair for each axis, but is {padding}.",
        )
        amounts = np.ravel(padding).tolist()
    if data_format in FORMATS[1]:
        axis, data_format = data_format.index("W"), data_format.replace("W", "HW")
        lists = {name: [*items[:axis], 1, *items[axis:]] for name, items in lists.items()}
        amounts = amounts and [*amounts[: 2 * axis], 0, 0, *amounts[2 * axis :]]
    kind = padding.upper() if isinstance(padding, str) else "EXPLICIT"
    return {"data_format": data_format, "padding": kind, "explicit_paddings": amounts or None, **lists}


def windowed(
    op_type: str, x: Operand, *others: Operand, data_format: str, name: str | None, attrs: dict[str, Any]
) -> Output:
    """Add a convolution or a pool. One along a single spatial axis runs on an image one row high."""
    if data_format not in FORMATS[1]:
        return apply(op_type, x, *others, name=name, **attrs)
    graph, axis = graph_of(x, others), data_format.index("W")
    with graph.store.transaction():
        result = apply(op_type, apply("ExpandDims", as_output(x, graph), axis), *others, **attrs)
        return apply("Squeeze", result, squeeze_dims=[axis], name=name)


def pooled(
    op_type: str, x: Operand, ksize: Sizes, strides: Sizes, padding: Padding, data_format: str | None, name: str | None
) -> Output:
    """Add a MaxPool or an AvgPool over as many spatial axes as the format, or else the input, has."""
    if data_format is None:
        shape = x.shape if isinstance(x, Output) else np.shape(x)
        require(shape and len(shape) - 2 in FORMATS, "The input must have a known rank of 3 to 5, or a `data_format`.")
        data_format = FORMATS[len(shape or ()) - 2][0]
    data_format = format_among(data_format, [each for pair in FORMATS.values() for each in pair])
    attrs = window_attrs(data_format, padding, ksize=ksize, strides=strides)
    op_type += "3D" if data_format in FORMATS[3] else ""
    return windowed(op_type, x, data_format=data_format, name=name, attrs=attrs)
