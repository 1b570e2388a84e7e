"""What the layers share: arithmetic on sizes that may be unknown, and changes of layout and of precision."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node
from jgraph.graph import Operand, Output
from jgraph.program import dtypes

Size: TypeAlias = int | Output  # an int64 scalar where only a run decides it


def size_of(x: Output, axis: int) -> Size:
    known = x.shape[axis] if x.shape else None
    return ops.shape(x, "int64")[axis] if known is None else known


def sizes_of(x: Output, rank: int) -> list[Size]:
    x = with_rank(x, rank)
    return [size_of(x, axis) for axis in range(rank)]


def with_rank(x: Output, rank: int) -> Output:
    """`x`, checked to have the rank that its operator requires."""
    if x.shape is not None and len(x.shape) != rank:
        raise InvalidArgumentError(f"An input of rank {len(x.shape)} must have rank {rank}.")
    return ops.ensure_shape(x, [None] * rank) if x.shape is None else x


def vector(sizes: Sequence[Size]) -> Operand:
    return ops.stack(list(sizes)) if any(isinstance(size, Output) for size in sizes) else np.array(sizes, np.int64)


def reshaped(x: Output, *sizes: Size) -> Output:
    return ops.reshape(x, vector(sizes))


def product(sizes: Sequence[Size]) -> Size:
    return sizes[0] * product(sizes[1:]) if sizes else 1


def larger(a: Size, b: Size) -> Size:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else ops.maximum(a, b)


def smaller(a: Size, b: Size) -> Size:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else ops.minimum(a, b)


def is_zero(size: Size) -> bool:
    return isinstance(size, int) and size == 0


def as_tensor(node: Node, size: Size, dtype: dtypes.DTypeLike = "int64") -> Output:
    return cast(size, dtype) if isinstance(size, Output) else node.const(size, dtype)


def positions(node: Node, count: Size, dtype: dtypes.DTypeLike = "int64") -> Output:
    """0, 1, ... count - 1."""
    return cast(ops.range(node.const(0), as_tensor(node, count), node.const(1)), dtype)


def filled(node: Node, sizes: Sequence[Size], value: float, dtype: dtypes.DTypeLike) -> Output:
    return ops.fill(vector(sizes), node.const(value, dtype))


def axes_from(node: Node, x: Output, axis: int) -> Operand:
    """An axis and all those after it."""
    if x.shape is not None:
        return np.arange(len(x.shape), dtype=np.int32)[axis:]
    return ops.range(axis, 0 if axis < 0 else ops.rank(x), graph=node.graph)


def along(x: Output, axis: int, rank: int) -> Output:
    """A vector, shaped to broadcast along one axis of a tensor."""
    return reshaped(x, size_of(x, 0), *[1] * (rank - 1 - axis)) if axis < rank - 1 else x


def channels_last(x: Output, rank: int) -> Output:
    return ops.transpose(x, [0, *range(2, rank), 1])


def channels_first(x: Output, rank: int) -> Output:
    return ops.transpose(x, [0, rank - 1, *range(1, rank - 1)])


def cast(x: Output, dtype: dtypes.DTypeLike) -> Output:
    return x if x.dtype == dtype else ops.cast(x, dtype)


def widened(x: Output) -> Output:
    """16-bit floats as float32, so that a composition rounds only once."""
    return ops.cast(x, "float32") if x.dtype in dtypes.HALVES else x


def checked(node: Node, x: Output, condition: Output, message: str) -> Output:
    """`x`, once a condition is seen to hold."""
    if node.scope.constant_of(condition):
        return x
    with node.graph.control_dependencies([ops.assert_(condition, [message])]):
        return ops.identity(x)


def chosen(node: Node, name: str, *choices: str, default: str | None = None) -> str:
    """An attribute that must be one of a few strings."""
    value: str = node.attr(name, default)
    if value not in choices:
        raise InvalidArgumentError(f"Its attribute {name!r} must be one of {', '.join(choices)}, but is {value!r}.")
    return value
