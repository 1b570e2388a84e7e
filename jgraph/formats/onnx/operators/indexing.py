"""Operators that read or write elements by position, or find positions."""

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import (
    count_of,
    filled,
    from_front,
    is_never_negative,
    long,
    rank_of,
    swapped,
    vector,
)
from jgraph.graph import Output, apply, require_choice
from jgraph.program import dtypes

_SCATTERS = {
    "none": "TensorScatterUpdate",
    "add": "TensorScatterAdd",
    "max": "TensorScatterMax",
    "min": "TensorScatterMin",
}


def _along(node: Node, x: Output, indices: Output, axis: int) -> Output:
    """Indices along an axis of `x`, counted from the front."""
    return indices if is_never_negative(indices) else from_front(indices, node.shape(x)[axis])


@translates("Gather")
def _gather(node: Node) -> Output:
    (x, indices), axis = node.operands, node.attr("axis")
    return ops.gather(x, _along(node, x, indices, axis), axis=axis)


@translates("GatherElements")
def _gather_elements(node: Node) -> Output:
    """With the axis last, each row of indices picks from the same row of the data, which may have more rows."""
    (x, indices), axis = node.operands, node.attr("axis")
    rows, picks = (swapped(node, tensor, axis, -1) for tensor in (x, _along(node, x, indices, axis)))
    if rows.shape is None or picks.shape is None or None in picks.shape[:-1] or rows.shape[:-1] != picks.shape[:-1]:
        sizes = ops.concat([node.shape(picks)[:-1], node.shape(rows)[-1:]], 0)
        rows = ops.slice(rows, filled(node, count_of(sizes), 0), sizes)
    return swapped(node, ops.gather(rows, picks, axis=-1, batch_dims=-1), axis, -1)


def _coordinates(node: Node, x: Output, indices: Output, skipped: int = 0) -> Output:
    """Coordinates in the axes of `x` that follow the skipped ones, counted from the front."""
    return from_front(indices, node.shape(x)[skipped:][: node.shape(indices)[-1]])


@translates("GatherND")
def _gather_nd(node: Node) -> Output:
    (x, indices), shared = node.operands, node.attr("batch_dims", 0)
    indices = _coordinates(node, x, indices, shared)
    if shared == 0:
        return ops.gather_nd(x, indices)
    # The batch axes become one, and a position in it becomes the first coordinate.
    sizes, layout = node.shape(x), node.shape(indices)
    batch, picks = ops.reduce_prod(sizes[:shared], 0), ops.reduce_prod(layout[shared:-1], 0)
    positions = ops.broadcast_to(ops.range(batch)[:, None, None], [batch, picks, 1])
    coordinates = ops.concat([positions, ops.reshape(indices, [batch, picks, layout[-1]])], 2)
    picked = ops.gather_nd(ops.reshape(x, ops.concat([[batch], sizes[shared:]], 0)), coordinates)
    return ops.reshape(picked, ops.concat([layout[:-1], node.shape(picked)[2:]], 0))


def _scattered(node: Node, x: Output, coordinates: Output, updates: Output) -> Output:
    reduction = node.attr("reduction", "none")
    require_choice(reduction, (*_SCATTERS, "mul"), "The reduction")
    if reduction == "mul" and x.dtype is not dtypes.bool_:
        leading = node.shape(x)[: node.shape(coordinates)[-1]]
        count = ops.reduce_prod(leading, 0)
        rows = ops.gather_nd(ops.reshape(ops.range(count), leading), coordinates)
        return x * ops.reshape(apply("UnsortedSegmentProd", updates, rows, count), node.shape(x))
    result = apply(_SCATTERS["min" if reduction == "mul" else reduction], x, coordinates, updates)
    if reduction in ("max", "min") and x.dtype.is_floating:  # Those ops skip an update of NaN, which must win.
        return ops.tensor_scatter_nd_add(result, coordinates, ops.where(ops.is_nan(updates), updates, -0.0))
    return result


@translates("ScatterND")
def _scatter_nd(node: Node) -> Output:
    x, indices, updates = node.operands
    return _scattered(node, x, _coordinates(node, x, indices), updates)


@translates("Scatter ScatterElements")
def _scatter_elements(node: Node) -> Output:
    """An update goes to its own coordinates, but for that along the axis, which its index replaces."""
    (x, indices, updates), axis = node.operands, node.attr("axis")
    own = ops.where(ops.fill(node.shape(indices), True))
    axes = ops.range(rank_of(node, x))
    coordinates = ops.where(
        ops.equal(axes, axes[axis]), ops.reshape(long(_along(node, x, indices, axis)), [-1, 1]), own
    )
    return _scattered(node, x, coordinates, vector(updates))


@translates("TensorScatter")
def _tensor_scatter(node: Node) -> Output:
    cache, update, starts, axis = node.input(0), node.input(1), node.optional(2), node.attr("axis")
    require_choice(node.attr("mode"), ("linear", "circular"), "The mode")
    cache, update = (swapped(node, tensor, axis, 1) for tensor in (cache, update))
    batch, length = ops.unstack(node.shape(update)[:2], 2)
    places = (filled(node, batch, 0) if starts is None else starts)[:, None] + ops.range(length)
    if node.attr("mode") == "circular":
        places %= node.shape(cache)[1]
    coordinates = ops.stack([ops.broadcast_to(ops.range(batch)[:, None], [batch, length]), places], 2)
    return swapped(node, ops.tensor_scatter_nd_update(cache, coordinates, update), axis, 1)


@translates("Compress")
def _compress(node: Node) -> Output:
    (x, condition), axis = node.operands, node.attr("axis")
    chosen = vector(ops.where(vector(condition)))
    return ops.gather(vector(x), chosen) if axis is None else ops.gather(x, chosen, axis=axis)


@translates("NonZero")
def _non_zero(node: Node) -> Output:
    x = node.input(0)
    return ops.transpose(ops.where(ops.not_equal(x, "") if x.dtype is dtypes.string else x), [1, 0])


@translates("Unique")
def _unique(node: Node) -> list[Output]:
    x, axis = node.input(0), node.attr("axis")
    x, axis = (vector(x), 0) if axis is None else (x, axis)
    # Slices compare in the order of their elements, so the other axes must keep their order.
    axes = ops.range(rank_of(node, x))
    slices = ops.transpose(x, ops.concat([axes[axis][None], axes[:axis], axes[axis:][1:]], 0))
    sizes = node.shape(slices)
    groups = apply("JGraphRowRanks", ops.reshape(slices, [sizes[0], ops.reduce_prod(sizes[1:], 0)]))
    distinct, by_appearance = ops.unique(groups, "int64")
    groups, count = groups if node.attr("sorted") else by_appearance, count_of(distinct)
    firsts = apply("UnsortedSegmentMin", ops.range(sizes[0]), groups, count)
    counts = apply("UnsortedSegmentSum", ops.ones_like(groups), groups, count)
    return [ops.gather(x, firsts, axis=axis), firsts, groups, counts]
