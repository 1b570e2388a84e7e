"""Operators that make a tensor from sizes, or read a tensor's sizes."""

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import constant_items, count_of, from_front, long, scalar, vector
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import dtypes


@translates("Shape")
def _shape(node: Node) -> Output:
    sizes, start, end = node.shape(node.input(0)), node.attr("start", 0), node.attr("end")
    return sizes if start == 0 and end is None else sizes[start:end]


@translates("Size")
def _size(node: Node) -> Output:
    return count_of(node.input(0))


@translates("ConstantOfShape")
def _constant_of_shape(node: Node) -> Output:
    return ops.fill(vector(node.input(0)), node.const(node.attr("value", np.zeros(1, np.float32)).reshape(())))


@translates("Range")
def _range(node: Node) -> Output:
    """A step that leads away from the limit gives no elements."""
    start, limit, delta = map(scalar, node.operands)
    dtype = start.dtype
    if dtype.is_integer:
        if (steps := constant_items(delta)) is not None:
            return ops.range(start, (ops.maximum if steps[0] > 0 else ops.minimum)(limit, start), delta)
        return ops.range(start, ops.where(delta > 0, ops.maximum(limit, start), ops.minimum(limit, start)), delta)
    start, limit, delta = (cast_to(x, dtypes.float64) for x in (start, limit, delta))
    # The quotient is infinite for a step of zero, which becomes a negative count, and so an error.
    count = long(ops.maximum(ops.ceil((limit - start) / delta), 0.0))
    return cast_to(start + ops.cast(ops.range(count), "float64") * delta, dtype)


def _diagonals(node: Node, x: Output) -> Output:
    """For each element of a matrix of the last two sizes of `x`, how far it lies above the main diagonal."""
    sizes = node.shape(x)
    return ops.range(sizes[-1]) - ops.range(sizes[-2])[:, None]


@translates("EyeLike")
def _eye_like(node: Node) -> Output:
    x = ops.ensure_shape(node.input(0), [None, None])
    dtype = x.dtype if node.attr("dtype") is None else dtype_of(node.attr("dtype"))
    return ops.cast(ops.equal(_diagonals(node, x), node.attr("k")), dtype)


@translates("Trilu")
def _trilu(node: Node) -> Output:
    x, k = node.input(0), node.optional(1)
    is_kept = ops.greater_equal if node.attr("upper") else ops.less_equal
    zero = node.const(dtypes.zeros((), x.dtype))
    return ops.where(is_kept(_diagonals(node, x), 0 if k is None else scalar(k)), x, zero)


@translates("OneHot")
def _one_hot(node: Node) -> Output:
    indices, depth, values = node.operands
    depth, axis = long(scalar(depth)), node.attr("axis")
    values = ops.ensure_shape(values, [2])
    codes = ops.one_hot(from_front(indices, depth), ops.cast(depth, "int32"), True, False, max(axis, -1))
    if axis < -1:
        # The new axis is last, and moves forward past the axes that are to follow it.
        order = ops.range(count_of(node.shape(codes)))
        codes = ops.transpose(codes, ops.concat([order[:axis], order[-1:], order[axis:-1]], 0))
    return ops.where(codes, values[1], values[0])
