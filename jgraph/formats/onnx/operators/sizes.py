"""Arithmetic on sizes, axes and indices, which several families share. Each is an int64 tensor.

A function here adds the fewest ops that what is known allows, and keeps the elements that are known.
"""

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import Node
from jgraph.graph import Output, inference
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import dtypes


def long(x: Output) -> Output:
    return cast_to(x, dtypes.int64)


def scalar(x: Output) -> Output:
    """Exporters often give a vector of one element where a schema asks for a scalar."""
    return x if x.shape == () else ops.reshape(x, [])


def vector(x: Output) -> Output:
    return x if x.shape is not None and len(x.shape) == 1 else ops.reshape(x, [-1])


def known_items(x: Output) -> list[int | None] | None:
    """The elements of an integer tensor, with None for each that only a run decides. None if their count is unknown."""
    return inference.value_of(x).ints()


def constant_items(x: Output) -> list[int] | None:
    """The elements of an integer tensor, if all are known."""
    array = inference.value_of(x).constant
    return None if array is None else array.reshape(-1).tolist()


def listed(node: Node, name: str, index: int) -> Output | None:
    """A list of integers that is an attribute in an operator's old versions, and an input in its new ones."""
    if (given := node.optional(index)) is not None:
        return long(vector(given))
    return None if node.attr(name) is None else node.const(node.attr(name), "int64")


def rank_of(node: Node, x: Output) -> Output:
    return ops.size(node.shape(x), "int64") if x.shape is None else node.const(len(x.shape))


def count_of(x: Output) -> Output:
    return ops.size(x, "int64")


def filled(node: Node, count: Output, value: int) -> Output:
    """A vector of one value."""
    return ops.fill([count], node.const(value))


def is_never_negative(indices: Output) -> bool:
    array = inference.value_of(indices).constant
    return array is not None and bool(np.all(array >= 0))


def from_front(indices: Output, size: Output) -> Output:
    """Indices or axes, of which the negative ones count from the end. One that is out of range stays so."""
    indices = long(indices)
    return indices if is_never_negative(indices) else ops.where(indices < 0, indices + size, indices)


def with_items(base: Output, positions: Output, items: Output) -> Output:
    """A vector with other items at some positions, which may count from the end."""
    count = count_of(base)
    every = ops.range(count)
    checked = ops.gather(every, from_front(positions, count))
    stitched = ops.dynamic_stitch([ops.cast(every, "int32"), ops.cast(checked, "int32")], [base, items])
    return ops.reshape(stitched, [count])  # This keeps the length known even if the positions are not.


def swapped(node: Node, x: Output, first: int | Output, second: int) -> Output:
    """`x` with two axes exchanged."""
    if x.shape is not None and isinstance(first, int):
        order = list(range(len(x.shape)))
        a, b = (node.axis(axis, len(order)) for axis in (first, second))
        order[a], order[b] = b, a
        return x if a == b else ops.transpose(x, order)
    rank = rank_of(node, x)
    pair = from_front(ops.stack([first, node.const(second)]), rank)
    return ops.transpose(x, with_items(ops.range(rank), pair, pair[::-1]))
