"""Ops that read or write the slices that rows of coordinates name."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Operand, Operation, Output, apply, define, gradient
from jgraph.ops.arrays.shape_arithmetic import require_early, with_zero_row
from jgraph.ops.gradient_rules import Lazy
from jgraph.ops.row_partitions import coordinates
from jgraph.program import INDICES, Value, dtypes, prims as p

__all__ = [
    "gather_nd",
    "scatter_nd",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
]

_ATTRS: dict[str, Any] = {"Tindices": (dtypes.int16, dtypes.uint16, *INDICES), "bad_indices_policy": ""}
_IDENTITIES = {"minimum": math.inf, "maximum": -math.inf}


def _rows_and_numbers(x: Value, indices: Value, policy: str) -> tuple[Value, Value]:
    """`x` with its indexed axes merged, and the row that each index names. Ignored indices name an added row."""
    if policy not in ("", "DEFAULT", "ERROR", "IGNORE"):
        raise InvalidArgumentError(f"The bad_indices_policy cannot be {policy!r}. It can be: DEFAULT, ERROR, IGNORE.")
    require_early(p.rank(indices) >= 1, "The indices must have a last axis of coordinates, but are a scalar.")
    indices, sizes, depth = p.long(indices), p.shape(x), p.dim(indices, -1)
    require_early(depth <= p.rank(x), "Each index has {} coordinates, but the rank is only {}.", depth, p.rank(x))
    if depth.scalar() == 1 and policy != "IGNORE":
        return x, p.squeeze(indices, -1)
    leading = p.cut(sizes, None, depth)
    products = p.accumulate(p.vector(1, p.cut(leading, None, None, -1)), 0, combine="multiply")
    count, strides = p.item(products, -1), p.cut(products, -2, None, -1)
    rows = p.reshape(x, p.vector(count, p.cut(sizes, depth, None)))
    numbers, inside = p.reduce_sum(indices * strides, -1), (indices >= 0) & (indices < leading)
    if policy == "IGNORE":
        return with_zero_row([rows]), p.select(p.reduce_min(inside, -1), numbers, count)
    require_early(inside, "The indices {} are not all within the shape {}.", indices, sizes)
    return rows, numbers


@define("GatherNd", "params: Tparams, indices: Tindices -> output: Tparams", **_ATTRS)
def lower_gather_nd(params: Value, indices: Value, *, bad_indices_policy: str = "") -> Value:
    return p.gather(*_rows_and_numbers(params, indices, bad_indices_policy))


def lower_scatter_nd(x: Value, indices: Value, updates: Value, combine: str, bad_indices_policy: str = "") -> Value:
    """`x` with the updates combined into it, in order. `combine` is "subtract" or one of `p.scatter`'s."""
    if x.dtype is dtypes.bool_ and combine != "replace":
        counted = lower_scatter_nd(p.long(x), indices, p.long(updates), combine, bad_indices_policy)
        return p.cast(counted, dtypes.bool_)
    if combine == "subtract":
        updates, combine = -updates, "add"
    elif combine in _IDENTITIES and x.dtype.is_floating:  # As in TensorFlow, an update of NaN changes nothing.
        updates = p.select(p.equal(updates, updates), updates, _IDENTITIES[combine])
    rows, numbers = _rows_and_numbers(x, indices, bad_indices_policy)
    result = p.scatter(rows, numbers, updates, combine=combine)
    if bad_indices_policy == "IGNORE":
        result = p.cut(result, None, -1)
    return result if rows is x else p.reshape(result, p.shape(x))


def _with_policy(op: Operation, op_type: str, *operands: Operand) -> Output:
    """An op that treats bad indices as `op` does. The default is left out, since older TensorFlows lack it."""
    return apply(op_type, *operands, bad_indices_policy=op.get_attr("bad_indices_policy") or None)


def _scattered(op: Operation, values: Output) -> Output:
    """The sum of the values at the op's indices, in the shape of its first input."""
    x, indices = op.inputs[:2]
    indices = indices if indices.dtype in INDICES else apply("Cast", indices, DstT="int32")
    # TensorFlow's ScatterNd needs an axis before the coordinates.
    indices, values = (apply("ExpandDims", operand, 0) for operand in (indices, values))
    return _with_policy(op, "ScatterNd", indices, values, apply("Shape", x, out_type=indices.dtype))


gradient("GatherNd")(lambda op, grad: [_scattered(op, grad)])


def gather_nd(params: Operand, indices: Operand, *, name: str | None = None) -> Output:
    """The elements or slices whose coordinates are along the last axis of `indices`."""
    return apply("GatherNd", params, indices, name=name)


@define("ScatterNd", "indices: Tindices, updates: T, shape: Tindices -> output: T", **_ATTRS)
def _scatter_nd(indices: Value, updates: Value, sizes: Value, *, bad_indices_policy: str) -> Value:
    zeros = p.zeros(p.expect_rank(sizes, 1, "the shape"), updates.dtype)
    return lower_scatter_nd(zeros, indices, updates, "add", bad_indices_policy)


gradient("ScatterNd")(lambda op, grad: [None, _with_policy(op, "GatherNd", grad, op.inputs[0])])


def scatter_nd(indices: Operand, updates: Operand, shape: Operand, *, name: str | None = None) -> Output:
    """Zeros of that shape, with each update added at its coordinates."""
    return apply("ScatterNd", indices, updates, shape, name=name)


def _tensor_scatter(combine: str) -> Callable[..., Value]:
    def lower(x: Value, indices: Value, updates: Value, *, bad_indices_policy: str) -> Value:
        return lower_scatter_nd(x, indices, updates, combine, bad_indices_policy)

    return lower


_UPDATED = "tensor: T, indices: Tindices, updates: T -> output: T"
define("TensorScatterUpdate", _UPDATED, **_ATTRS)(_tensor_scatter("replace"))
define("TensorScatterAdd", _UPDATED, **_ATTRS)(_tensor_scatter("add"))
define("TensorScatterSub", _UPDATED, **_ATTRS)(_tensor_scatter("subtract"))
define("TensorScatterMin", _UPDATED, **_ATTRS)(_tensor_scatter("minimum"))
define("TensorScatterMax", _UPDATED, **_ATTRS)(_tensor_scatter("maximum"))

gradient("TensorScatterAdd")(lambda op, grad: [grad, None, lambda: _with_policy(op, "GatherNd", grad, op.inputs[1])])
gradient("TensorScatterSub")(lambda op, grad: [grad, None, lambda: -_with_policy(op, "GatherNd", grad, op.inputs[1])])


@gradient("TensorScatterUpdate")
def _update_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    _, indices, updates = op.inputs
    return [
        lambda: _with_policy(op, op.type, grad, indices, apply("ZerosLike", updates)),
        None,
        lambda: _with_policy(op, "GatherNd", grad, indices),
    ]


@gradient("TensorScatterMin TensorScatterMax")
def _extreme_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    """Values that tie share the gradient equally."""
    x, indices, updates = op.inputs

    @cache
    def shares() -> tuple[Output, Output, Output]:
        pairs = ((x, op.output()), (updates, _with_policy(op, "GatherNd", op.output(), indices)))
        kept, taken = (apply("Cast", apply("Equal", *pair), DstT=grad.dtype) for pair in pairs)
        return grad / (kept + _scattered(op, taken)), kept, taken

    return [
        lambda: shares()[0] * shares()[1],
        None,
        lambda: _with_policy(op, "GatherNd", shares()[0], indices) * shares()[2],
    ]


def tensor_scatter_nd_update(tensor: Operand, indices: Operand, updates: Operand, *, name: str | None = None) -> Output:
    """A copy of `tensor` with the updates at their coordinates. Of repeated ones the last wins."""
    return apply("TensorScatterUpdate", tensor, indices, updates, name=name)


def tensor_scatter_nd_add(tensor: Operand, indices: Operand, updates: Operand, *, name: str | None = None) -> Output:
    """A copy of `tensor` with each update added at its coordinates."""
    return apply("TensorScatterAdd", tensor, indices, updates, name=name)


def tensor_scatter_nd_sub(tensor: Operand, indices: Operand, updates: Operand, *, name: str | None = None) -> Output:
    """A copy of `tensor` with each update subtracted at its coordinates."""
    return apply("TensorScatterSub", tensor, indices, updates, name=name)


def tensor_scatter_nd_min(tensor: Operand, indices: Operand, updates: Operand, *, name: str | None = None) -> Output:
    return apply("TensorScatterMin", tensor, indices, updates, name=name)


def tensor_scatter_nd_max(tensor: Operand, indices: Operand, updates: Operand, *, name: str | None = None) -> Output:
    return apply("TensorScatterMax", tensor, indices, updates, name=name)


@define("UnravelIndex", "indices: Tidx, dims: Tidx -> output: Tidx", Tidx=INDEX)
def _unravel_index(indices: Value, sizes: Value) -> Value:
    positions, sizes = p.long(p.flat(indices)), p.long(p.expect_rank(sizes, 1, "the sizes"))
    require_early(
        p.rank(indices) <= 1, "The indices must be a scalar or a vector, but their shape is {}.", p.shape(indices)
    )
    require_early(sizes > 0, "The sizes must be positive, but are {}.", sizes)
    inside = (positions >= 0) & (positions < p.reduce_prod(sizes))
    require_early(inside, "The indices {} are not all within the shape {}.", indices, sizes)
    result = p.transpose(coordinates(positions, sizes), [1, 0])
    return p.cast(p.reshape(result, p.vector(p.shape(sizes), p.shape(indices))), indices.dtype)
