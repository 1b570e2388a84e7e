"""Reductions, running sums and products, and the positions of the largest elements."""

import math
from collections.abc import Callable

from jgraph import ops
from jgraph.control_flow.builders import while_loop
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import constant_items, count_of, listed, long, rank_of, scalar, swapped
from jgraph.graph import Output, apply
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import dtypes

_SINGLE_OPS = {"ReduceSum": "Sum", "ReduceProd": "Prod", "ReduceMax": "Max", "ReduceMin": "Min"}
_ON_BOOLEANS = {"ReduceMax": "Any", "ReduceMin": "All"}
# What each does to the elements, and then to their sum.
_AROUND_SUM: dict[str, tuple[Callable[[Output], Output] | None, Callable[[Output], Output] | None]] = {
    "ReduceL1": (ops.abs, None),
    "ReduceL2": (ops.square, ops.sqrt),
    "ReduceLogSum": (None, ops.log),
    "ReduceSumSquare": (ops.square, None),
}


def _axes(node: Node) -> Output:
    """An empty list of axes means all of them, unless the node says that it means none."""
    x, axes = node.input(0), listed(node, "axes", 1)
    items = [] if axes is None else constant_items(axes)
    if items is not None and x.shape is not None:
        items = [node.axis(axis, len(x.shape)) for axis in items]
    if items is not None and (items or node.attr("noop_with_empty_axes")):
        return node.const(sorted(set(items)))
    if axes is None or items == []:
        return ops.range(rank_of(node, x))
    if node.attr("noop_with_empty_axes") or axes.shape not in (None, (None,), (0,)):
        return axes
    return ops.concat([axes, ops.range(ops.where(count_of(axes) > 0, 0, rank_of(node, x)))], 0)


def _widened(x: Output, *, as_float: bool) -> Output:
    """`x` in a type that holds the steps on the way to a result."""
    if x.dtype.is_integer:
        return ops.cast(x, "float64") if as_float else x
    return ops.cast(x, "float32") if x.dtype in dtypes.HALVES else x


@translates(" ".join(_SINGLE_OPS))
def _reduce(node: Node) -> Output:
    x = node.input(0)
    op_type = (_ON_BOOLEANS if x.dtype is dtypes.bool_ else _SINGLE_OPS)[node.op_type]
    return apply(op_type, x, _axes(node), keep_dims=bool(node.attr("keepdims")))


@translates("ReduceMean")
def _reduce_mean(node: Node) -> Output:
    """The mean of nothing is 0, as in ONNX Runtime. That of `Mean` is NaN, unless it is an integer."""
    x, axes, keeps = node.input(0), _axes(node), bool(node.attr("keepdims"))
    reduced = constant_items(axes)
    if x.dtype.is_integer or (x.shape is not None and reduced is not None and all(x.shape[axis] for axis in reduced)):
        return apply("Mean", x, axes, keep_dims=keeps)
    wide, sizes = _widened(x, as_float=True), node.shape(x)
    counted = [sizes[axis] for axis in reduced] if reduced else ops.gather(sizes, long(axes) % rank_of(node, x))
    count = ops.reduce_prod(counted)
    return cast_to(ops.reduce_sum(wide, axes, keepdims=keeps) / ops.cast(ops.maximum(count, 1), wide.dtype), x.dtype)


@translates(" ".join(_AROUND_SUM))
def _reduce_around_sum(node: Node) -> Output:
    before, after = _AROUND_SUM[node.op_type]
    x = _widened(node.input(0), as_float=after is not None)
    total = ops.reduce_sum(before(x) if before else x, _axes(node), keepdims=bool(node.attr("keepdims")))
    return cast_to(after(total) if after else total, node.input(0).dtype)


@translates("ReduceLogSumExp")
def _reduce_log_sum_exp(node: Node) -> Output:
    x = node.input(0)
    result = ops.reduce_logsumexp(_widened(x, as_float=True), _axes(node), keepdims=bool(node.attr("keepdims")))
    return cast_to(result, x.dtype)


@translates("ArgMax ArgMin")
def _arg_extreme(node: Node) -> Output:
    x, axis = node.input(0), node.attr("axis")
    if node.attr("select_last_index"):
        found = node.shape(x)[axis] - 1 - apply(node.op_type, ops.reverse(x, axis), axis)
    else:
        found = apply(node.op_type, x, axis)
    return ops.expand_dims(found, axis) if node.attr("keepdims") else found


@translates("CumSum CumProd")
def _cumulative(node: Node) -> Output:
    running = ops.cumsum if node.op_type == "CumSum" else ops.cumprod
    x, axis = node.operands
    return running(x, scalar(axis), exclusive=bool(node.attr("exclusive")), reverse=bool(node.attr("reverse")))


@translates("LogCumSumExp")
def _log_cum_sum_exp(node: Node) -> Output:
    """Each step doubles the stretch that an element covers. One shift for a whole axis would underflow."""
    x, axis = node.input(0), node.attr("axis")
    rows = swapped(node, _widened(x, as_float=True), axis, 0)

    def doubled(_: object, variables: list[Output]) -> list[Output]:
        stretch, totals = variables
        earlier = ops.concat([ops.fill(node.shape(totals[:stretch]), -math.inf * one), totals[:-stretch]], 0)
        return [2 * stretch, ops.reduce_logsumexp(ops.stack([earlier, totals]), 0)]

    one, length = node.const(1, rows.dtype), node.shape(rows)[0]
    totals = while_loop(node.graph, [node.const(1), rows], lambda _, given: given[0] < length, doubled, None, None)[1]
    return cast_to(swapped(node, ops.reshape(totals, node.shape(rows)), axis, 0), x.dtype)


@translates("TopK")
def _top_k(node: Node) -> list[Output]:
    x, axis = node.input(0), node.attr("axis")
    k = node.const(node.attr("k")) if node.opset < 10 else long(scalar(node.input(1)))

    def ordered(values: Output) -> Output:
        # Inverting the bits reverses the order of integers, and cannot overflow.
        return values if node.attr("largest", 1) else ~values if values.dtype.is_integer else -values

    values, indices = ops.top_k(ordered(swapped(node, x, axis, -1)), k, index_type="int64")
    return [swapped(node, ordered(values), axis, -1), swapped(node, indices, axis, -1)]
