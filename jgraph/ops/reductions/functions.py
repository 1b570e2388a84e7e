"""The functions that reduce along axes. With `axis=None`, they reduce every axis."""

import math
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Operand, Output, adding_ops, apply, as_output
from jgraph.ops.gradient_rules import reshaped_like
from jgraph.program import DTypeLike

__all__ = [
    "argmax",
    "argmin",
    "norm",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
]


def _reduce(op_type: str, operand: Operand, axis: Operand | None, keepdims: bool, name: str | None = None) -> Output:
    with adding_ops(operand, axis) as graph:
        x = as_output(operand, graph)
        axes: Any = axis
        if axis is None and x.shape is not None:
            axes = np.arange(len(x.shape), dtype=np.int32)
        elif axis is None and keepdims:
            axes = apply("Range", 0, apply("Rank", x), 1)
        elif axis is None:
            x, axes = apply("Reshape", x, [-1]), 0  # So the result is known to be a scalar.
        return apply(op_type, x, axes, name=name, keep_dims=keepdims)


def reduce_sum(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """The sum of the elements along some axes."""
    return _reduce("Sum", input_tensor, axis, keepdims, name)


def reduce_mean(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """The mean along some axes. The mean of integers is an integer, rounded toward zero."""
    return _reduce("Mean", input_tensor, axis, keepdims, name)


def reduce_prod(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """The product of the elements along some axes."""
    return _reduce("Prod", input_tensor, axis, keepdims, name)


def reduce_max(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """The largest element along some axes."""
    return _reduce("Max", input_tensor, axis, keepdims, name)


def reduce_min(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """The smallest element along some axes."""
    return _reduce("Min", input_tensor, axis, keepdims, name)


def reduce_all(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """Whether all the elements along some axes are true."""
    return _reduce("All", input_tensor, axis, keepdims, name)


def reduce_any(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """Whether any element along some axes is true."""
    return _reduce("Any", input_tensor, axis, keepdims, name)


def reduce_logsumexp(
    input_tensor: Operand, axis: Operand | None = None, *, keepdims: bool = False, name: str | None = None
) -> Output:
    """`log(sum(exp(x)))`, without overflow."""
    with adding_ops(input_tensor, axis) as graph:
        x = as_output(input_tensor, graph)
        largest = _reduce("Max", x, axis, True)
        shift = apply("StopGradient", apply("SelectV2", apply("IsFinite", largest), largest, 0))
        rest = apply("Log", _reduce("Sum", apply("Exp", x - shift), axis, keepdims))
        return apply("AddV2", rest, reshaped_like(shift, rest), name=name)


def norm(
    tensor: Operand,
    ord: str | float = "euclidean",
    axis: int | tuple[int, int] | None = None,
    *,
    keepdims: bool = False,
    name: str | None = None,
) -> Output:
    """The norm of vectors along one axis, of matrices along a pair, or of all the elements as one vector.

    `ord` is "euclidean" or a positive number, `math.inf` included. For matrices it is "euclidean" or "fro",
    1 or `math.inf`.
    """
    axes: Any = list(axis) if isinstance(axis, tuple | list) else axis
    of_matrices = isinstance(axes, list)
    if of_matrices:
        if len(axes) != 2:
            raise InvalidArgumentError(f"The axis of a norm must be None, an integer or a pair, but is {axis!r:.80}.")
        if ord == 2:
            raise UnimplementedError("ord=2 for matrices needs singular values, which are not supported. Use 'fro'.")
        if ord not in ("euclidean", "fro", 1, math.inf):
            raise InvalidArgumentError(f"For matrices, ord must be 'euclidean', 'fro', 1 or inf, but is {ord!r:.80}.")
    elif ord != "euclidean" and (isinstance(ord, str) or not ord > 0):
        raise InvalidArgumentError(f"For vectors, ord must be 'euclidean' or a positive number, but is {ord!r:.80}.")
    with adding_ops(tensor) as graph:
        x = as_output(tensor, graph)
        if isinstance(ord, str) or ord == 2:
            return _reduce("EuclideanNorm", x, axes, keepdims, name)
        sizes = abs(x)
        if of_matrices:
            return _reduce("Max", _reduce("Sum", sizes, axes[0 if ord == 1 else 1], True), axes, keepdims, name)
        if ord in (1, math.inf):
            return _reduce("Sum" if ord == 1 else "Max", sizes, axes, keepdims, name)
        return apply("Pow", _reduce("Sum", sizes**ord, axes, keepdims), 1 / ord, name=name)


def argmax(
    input: Operand, axis: Operand | None = None, *, output_type: DTypeLike = "int64", name: str | None = None
) -> Output:
    """The position of the first largest element along an axis. As in TensorFlow, None is axis 0."""
    return apply("ArgMax", input, 0 if axis is None else axis, name=name, output_type=output_type)


def argmin(
    input: Operand, axis: Operand | None = None, *, output_type: DTypeLike = "int64", name: str | None = None
) -> Output:
    """The position of the first smallest element along an axis. As in TensorFlow, None is axis 0."""
    return apply("ArgMin", input, 0 if axis is None else axis, name=name, output_type=output_type)
