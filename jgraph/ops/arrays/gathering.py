"""Ops that pick slices along an axis, by index, by mask or by partition. Their gradients are dense."""

from collections.abc import Sequence
from functools import partial

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operand, Operation, Output, adding_ops, apply, apply_all, as_output, define, gradient, graph_of
from jgraph.ops.arrays.shape_arithmetic import as_rows, require_early, with_zero_row
from jgraph.ops.gradient_rules import Lazy, cast_to, or_zeros, reshaped_like, shape_of
from jgraph.program import INDICES, Value, dtypes, prims as p, shapes as static

__all__ = ["boolean_mask", "dynamic_partition", "dynamic_stitch", "gather"]


@define(
    "GatherV2",
    "params: Tparams, indices: Tindices, axis: Taxis -> output: Tparams",
    batch_dims=0,
    Tindices=(dtypes.int16, *INDICES),
    Taxis=INDICES,
)
def lower_gather(params: Value, indices: Value, axis: p.Index = 0, *, batch_dims: int = 0) -> Value:
    return p.gather(params, indices, axis, batch_dims)


# TensorFlow checks the indices whatever validate_indices says.
define("Gather", "params: Tparams, indices: Tindices -> output: Tparams", validate_indices=True, Tindices=INDICES)(
    lambda params, indices: p.gather(params, indices)
)


def _product(sizes: Output) -> Output:
    return apply("Prod", sizes, 0)


@gradient("Gather")
def _gather_rows_gradient(op: Operation, grad: Output) -> list[Output]:
    params, indices = op.inputs
    return [reshaped_like(apply("UnsortedSegmentSum", grad, indices, shape_of(params)[0]), params)]


@gradient("GatherV2")
def _gather_gradient(op: Operation, grad: Output) -> list[Output]:
    """With the axes up to the gathered one merged, each slice of the result is a copy of one row."""
    params, *rest = op.inputs
    indices, axis = (cast_to(x, dtypes.int32) for x in rest)
    sizes, batch_dims = shape_of(params), op.get_attr("batch_dims")
    outer, length, row = _product(sizes[:axis]), sizes[axis], sizes[axis:][1:]
    starts = apply("Range", 0, outer, 1) * length
    if batch_dims == 0:
        rows = starts[:, None] + apply("Reshape", indices, [-1])
    else:
        batch_sizes, picks = shape_of(indices)[:batch_dims], _product(shape_of(indices)[batch_dims:])
        batch, between = _product(batch_sizes), _product(sizes[apply("Size", batch_sizes) : axis])
        rows = apply("Reshape", starts, [batch, between, 1]) + apply("Reshape", indices, [batch, 1, picks])
    slices = apply("Reshape", grad, apply("ConcatV2", [shape_of(rows), row], 0))
    return [apply("Reshape", apply("UnsortedSegmentSum", slices, rows, outer * length), sizes)]


def gather(
    params: Operand, indices: Operand, *, axis: Operand | None = None, batch_dims: int = 0, name: str | None = None
) -> Output:
    """The slices at the indices along an axis: by default the first after the `batch_dims` shared with `indices`."""
    with adding_ops(params, indices, axis):
        if axis is None and batch_dims < 0:
            axis = apply("Rank", indices, graph=graph_of(params, indices)) + batch_dims
        return apply(
            "GatherV2", params, indices, batch_dims if axis is None else axis, name=name, batch_dims=batch_dims
        )


def boolean_mask(tensor: Operand, mask: Operand, axis: int = 0, *, name: str | None = None) -> Output:
    """The slices where the mask is true, like NumPy's `tensor[mask]`. The mask covers the axes from `axis` on."""
    with adding_ops(tensor, mask) as graph:
        x, flags = as_output(tensor, graph), as_output(mask, graph, dtypes.bool_)
        if flags.dtype is not dtypes.bool_ or flags.shape == ():
            raise InvalidArgumentError(f"The mask must be bool and have at least one axis, but is {flags!r}.")
        sizes = shape_of(x)
        start = axis if axis >= 0 else apply("Rank", x) + axis
        stop = apply("Rank", flags) + start
        covered = sizes[start:stop]
        if x.shape is not None and flags.shape is not None:
            wanted = x.shape[static.axis(axis, len(x.shape)) :][: len(flags.shape)]
            static.merge(flags.shape, wanted, "The shapes of the mask and of the axes that it covers")
        merged = apply("Reshape", x, apply("ConcatV2", [sizes[:start], [_product(covered)], sizes[stop:]], 0))
        # AddN never broadcasts, so it fails at run time on a mask of the wrong shape.
        counts = apply("AddN", [apply("Cast", flags, DstT="int32"), apply("Fill", covered, 0)])
        chosen = apply("Squeeze", apply("Where", apply("Reshape", counts, [-1])), squeeze_dims=[1])
        return gather(merged, chosen, axis=start, name=name or "boolean_mask")


def _row_shape(data: Value, indices: Value) -> Value:
    return p.cut(p.shape(data), p.rank(indices), None)


@define("DynamicPartition", "data: T, partitions: int32 -> outputs: num_partitions*T")
def _dynamic_partition(data: Value, partitions: Value, *, num_partitions: int) -> list[Value]:
    rows = as_rows(data, p.shape(partitions), _row_shape(data, partitions), "the data, a slice for each partition id,")
    ids = p.reshape(partitions, [-1])
    require_early(
        (ids >= 0) & (ids < num_partitions), f"Partitions must be from 0 to {num_partitions - 1}, but are {{}}.", ids
    )
    return [p.gather(rows, p.positions(p.equal(ids, k))) for k in range(num_partitions)]


@gradient("DynamicPartition")
def _dynamic_partition_gradient(op: Operation, *grads: Output | None) -> list[Output]:
    data, partitions = op.inputs
    numbered = reshaped_like(apply("Range", 0, apply("Size", partitions), 1), partitions)
    origins = dynamic_partition(numbered, partitions, len(grads))
    parts = list(map(or_zeros, grads, op.outputs))
    return [reshaped_like(dynamic_stitch(origins, parts), data)]


def dynamic_partition(
    data: Operand, partitions: Operand, num_partitions: int, *, name: str | None = None
) -> list[Output]:
    """Deal each slice of `data` to the result that its entry in `partitions` numbers."""
    return apply_all("DynamicPartition", data, partitions, name=name, num_partitions=num_partitions)


@define("DynamicStitch ParallelDynamicStitch", "indices: N*int32, data: N*T -> merged: T")
def _dynamic_stitch(indices: list[Value], data: list[Value]) -> Value:
    if not data:
        raise InvalidArgumentError("There must be at least one tensor to stitch.")
    row = _row_shape(data[0], indices[0])
    parts = [
        as_rows(part, p.shape(index), row, "the data, a slice for each index,")
        for index, part in zip(indices, data, strict=True)
    ]
    targets = p.vector(*indices)
    count, length = p.size(targets), p.maximum(p.reduce_max(targets), -1) + 1
    # Gathering, unlike scattering, keeps what is known of the elements of a stitched shape.
    sources = p.scatter(p.broadcast_to(count, p.vector(length)), targets, p.iota(count), combine="replace")
    return p.gather(with_zero_row(parts), sources)


@gradient("DynamicStitch ParallelDynamicStitch")
def _dynamic_stitch_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    indices = op.inputs[: len(op.inputs) // 2]
    return [*(None for _ in indices), *(partial(gather, grad, index) for index in indices)]


def dynamic_stitch(indices: Sequence[Operand], data: Sequence[Operand], *, name: str | None = None) -> Output:
    """A tensor whose row `indices[m][i]` is `data[m][i]`. Of repeated indices the last wins."""
    return apply("DynamicStitch", list(indices), list(data), name=name)
