"""Ops that join tensors along an axis, or cut them apart."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Operand, Operation, Output, ShapeAttr, Trait, adding_ops, define, gradient, types
from jgraph.graph.building import apply, apply_all, as_output, graph_of
from jgraph.ops.arrays.shape_arithmetic import exact_quotient, require_early, with_static_sizes
from jgraph.ops.basic import with_shape
from jgraph.ops.gradient_rules import cast_to, or_zeros
from jgraph.program import Shape, Value, dtypes, prims as p, shapes
from jgraph.program.dtypes import SIGNED

__all__ = ["concat", "split", "stack", "unstack"]


def _require_some(count: int) -> None:
    if count < 1:
        raise InvalidArgumentError(f"There must be at least one part, but there are {count}.")


def _all_gradients(op: Operation, grads: Sequence[Output | None]) -> list[Output]:
    return list(map(or_zeros, grads, op.outputs))


@define("Pack", "values: N*T -> output: T", axis=0)
def _pack(values: list[Value], *, axis: int) -> Value:
    _require_some(len(values))
    common = reduce(lambda a, b: shapes.merge(a, b, "The shapes to stack"), (x.shape for x in values))
    if common is not None:
        values = [p.expect_shape(x, common, "every tensor to stack") if x.rank is None else x for x in values]
    return p.stack(values, axis)


gradient("Pack")(lambda op, grad: apply_all("Unpack", grad, num=len(op.inputs), axis=op.get_attr("axis")))


def stack(values: Sequence[Operand], axis: int = 0, *, name: str | None = None) -> Output:
    """Join tensors of one shape along a new axis."""
    return apply("Pack", values, name=name, axis=axis)


@define("Unpack", "value: T -> output: num*T", axis=0)
def _unpack(x: Value, *, num: int, axis: int) -> list[Value]:
    length = p.dim(x, axis)
    if length.constant is not None or num == 0:
        require_early(
            p.equal(length, num), f"Axis {axis} has size {{}}, so it cannot be unstacked into {num} parts.", length
        )
    return [p.squeeze(part, axis) for part in p.split(x, [1] * num, axis, num)] if num else []


gradient("Unpack")(lambda op, *grads: [stack(_all_gradients(op, grads), op.get_attr("axis"))])


def unstack(value: Operand, num: int | None = None, axis: int = 0, *, name: str | None = None) -> list[Output]:
    """The slices along an axis. `num` is needed only if that axis has no static size."""
    with adding_ops(value) as graph:
        x = as_output(value, graph)
        if num is None and x.shape is not None:
            num = x.shape[shapes.axis(axis, len(x.shape))]
        if num is None:
            raise InvalidArgumentError(f"Axis {axis} of shape {shapes.show(x.shape)} has no static size. Give `num`.")
        return apply_all("Unpack", x, name=name, num=num, axis=axis)


@define("ConcatV2", "values: N*T, axis: Tidx -> output: T", Tidx=INDEX, traits=Trait.CANNOT_FAIL)
def _concat(values: list[Value], axis: Value) -> Value:
    _require_some(len(values))
    return p.concat(values, axis)


define("Concat", "concat_dim: int32, values: N*T -> output: T")(lambda axis, values: _concat(values, axis))


def _split_like(grad: Output, parts: Sequence[Output], axis: Output) -> list[Output]:
    axis = apply("Reshape", cast_to(axis, dtypes.int32), [])
    sizes = stack(apply_all("ShapeN", parts), 1)[axis]
    return apply_all("SplitV", grad, sizes, axis, num_split=len(parts))


gradient("ConcatV2")(lambda op, grad: _split_like(grad, op.inputs[:-1], op.inputs[-1]))
gradient("Concat")(lambda op, grad: [None, *_split_like(grad, op.inputs[1:], op.inputs[0])])


def concat(values: Sequence[Operand], axis: Operand, *, name: str | None = None) -> Output:
    """Join tensors along an axis that they have."""
    if isinstance(values, list | tuple) and len(values) == 1:  # TensorFlow's ConcatV2 needs two.
        return apply("Identity", values[0], graph=graph_of(values, axis), name=name)
    return apply("ConcatV2", values, axis, name=name)


@define("ParallelConcat", "values: N*T -> output: T", shape=ShapeAttr)
def _parallel_concat(values: list[Value], *, shape: Shape) -> Value:
    _require_some(len(values))
    return with_shape(p.stack([p.squeeze(x, 0) for x in values]), shape, "the result")


gradient("ParallelConcat")(lambda op, grad: split(grad, len(op.inputs)))


@define("ConcatOffset", "concat_dim: int32, shape: N*shape_type -> offset: N*shape_type", shape_type=INDEX)
def _concat_offset(axis: Value, sizes: list[Value]) -> list[Value]:
    table = p.expect_rank(_pack(sizes, axis=0), 2, "the stacked shapes")
    rank = p.dim(table, 1)
    along = p.equal(p.iota(rank), p.front_axis(p.scalar(axis), rank))
    require_early(p.reduce_max(along), "Axis {} is out of range for rank {}.", axis, rank)
    p.require(along | p.equal(table, sizes[0]), "The shapes {} may differ only along axis {}.", table, axis)
    lengths = p.select(along, table, 0)
    return _unpack(p.accumulate(lengths, 0, combine="add") - lengths, num=len(sizes), axis=0)


@define("Split", "split_dim: int32, value: T -> output: num_split*T")
def _split(axis: Value, x: Value, *, num_split: int) -> list[Value]:
    _require_some(num_split)
    length = exact_quotient(p.dim(x, axis), num_split, "The size of the axis to split")
    return p.split(x, p.broadcast_to(length, [num_split]), axis, num_split)


@define(
    "SplitV", "value: T, size_splits: Tlen, split_dim: int32 -> output: num_split*T", Tlen=types(SIGNED, dtypes.int64)
)
def _split_by_sizes(x: Value, sizes: Value, axis: Value, *, num_split: int) -> list[Value]:
    _require_some(num_split)
    sizes = p.expect_shape(p.long(sizes), [num_split], "the sizes to split by")
    given = sizes.ints() or [None]
    if None in given or -1 in given:
        is_open = p.equal(sizes, -1)
        require_early(p.reduce_sum(p.long(is_open)) <= 1, "Only one size can be -1, but the sizes are {}.", sizes)
        rest = p.dim(x, axis) - (p.reduce_sum(sizes) + 1)
        known = tuple(None if size == -1 else size for size in given) if len(given) == num_split else None
        sizes = with_static_sizes(p.select(is_open, rest, sizes), known)
    return p.split(x, sizes, axis, num_split)


gradient("Split")(lambda op, *grads: [None, concat(_all_gradients(op, grads), op.inputs[0])])
gradient("SplitV")(lambda op, *grads: [concat(_all_gradients(op, grads), op.inputs[2])])


def split(
    value: Operand, num_or_size_splits: Operand, axis: Operand = 0, *, num: int | None = None, name: str | None = None
) -> list[Output]:
    """Cut an axis into a number of equal parts, or into parts of the given sizes, of which one may be -1."""
    if isinstance(num_or_size_splits, int | np.integer):
        return apply_all("Split", axis, value, name=name, num_split=num_or_size_splits)
    with adding_ops(value, num_or_size_splits, axis) as graph:
        sizes = as_output(num_or_size_splits, graph)
        num = shapes.size(sizes.shape) if num is None else num
        if num is None:
            raise InvalidArgumentError("The number of sizes to split by is not static. Give `num`.")
        return apply_all("SplitV", value, sizes, axis, name=name, num_split=num)
