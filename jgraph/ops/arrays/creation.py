"""Ops that make tensors: filled ones, sequences and one-hot codes.

A function here needs `graph=` only if none of its arguments is an Output.
"""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Trait, adding_ops, apply, as_output, define, gradient, graph_of, types, zero_gradient
from jgraph.graph.core import BaseGraph, Operand, Operation, Output
from jgraph.ops.arrays.shape_arithmetic import require_early
from jgraph.ops.gradient_rules import cast_to, reshaped_like, sum_all
from jgraph.program import FLOATS, INTEGERS, REALS, DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives.lists import list_zeros

__all__ = ["eye", "fill", "linspace", "one_hot", "ones", "ones_like", "range", "zeros", "zeros_like"]


@define("Fill", "dims: index_type, value: T -> output: T", index_type=INDEX)
def _fill(dims: Value, value: Value) -> Value:
    return p.broadcast_to(p.scalar(value), dims)


@gradient("Fill")
def _fill_gradient(op: Operation, grad: Output) -> list[Output | None]:
    return [None, reshaped_like(sum_all(grad), op.inputs[1])]


def fill(dims: Operand, value: Operand, *, graph: BaseGraph | None = None, name: str | None = None) -> Output:
    """A tensor of the shape `dims`, whose every element is `value`."""
    return apply("Fill", [dims] if isinstance(dims, int) else dims, value, graph=graph, name=name)


def zeros(
    shape: Operand, dtype: DTypeLike = "float32", *, graph: BaseGraph | None = None, name: str | None = None
) -> Output:
    return fill(shape, dtypes.zeros((), dtypes.as_dtype(dtype)), graph=graph, name=name)


def ones(
    shape: Operand, dtype: DTypeLike = "float32", *, graph: BaseGraph | None = None, name: str | None = None
) -> Output:
    return fill(shape, dtypes.as_array(1, dtypes.as_dtype(dtype)), graph=graph, name=name)


@define("Empty", "shape: int32 -> output: dtype", init=False, stateful=True)
def _empty(sizes: Value, *, dtype: DType) -> Value:
    return p.zeros(p.expect_rank(sizes, 1, "the shape"), dtype)


@define("ZerosLike", "x: T -> y: T", traits=Trait.CANNOT_FAIL)
def _zeros_like(x: Value) -> Value:
    return list_zeros(x) if x.dtype is dtypes.variant else p.zeros_like(x)


def zeros_like(input: Operand, dtype: DTypeLike | None = None, *, name: str | None = None) -> Output:
    """Zeros, in the shape of a tensor."""
    if dtype is None:
        return apply("ZerosLike", input, name=name)
    with adding_ops(input):
        return zeros(apply("Shape", input), dtype, name=name)


define("OnesLike", "x: T -> y: T", T=(*dtypes.NUMBERS, dtypes.bool_), traits=Trait.CANNOT_FAIL)(
    lambda x: p.full(p.shape(x), 1, x.dtype)
)


def ones_like(input: Operand, dtype: DTypeLike | None = None, *, name: str | None = None) -> Output:
    """Ones, in the shape of a tensor."""
    if dtype is None:
        return apply("OnesLike", input, name=name)
    with adding_ops(input):
        return ones(apply("Shape", input), dtype, name=name)


@define("Range", "start: Tidx, limit: Tidx, delta: Tidx -> output: Tidx", Tidx=types(REALS, dtypes.int32))
def _range(start: Value, limit: Value, delta: Value) -> Value:
    start, limit, delta = map(p.scalar, (start, limit, delta))
    require_early(p.not_equal(delta, 0), "The step of a range cannot be zero.")
    leads_there = p.select(delta > 0, start <= limit, start >= limit)
    require_early(leads_there, "A range from {} never reaches {} by steps of {}.", start, limit, delta)
    if start.dtype in dtypes.SIGNED and start.scalar() == 0 and delta.scalar() == 1:
        count = p.long(p.maximum(limit, 0))
    elif start.dtype.is_integer:
        # The span between two int64s may fit only in a uint64.
        low, high, step = (
            p.cast(x, dtypes.uint64)
            for x in (p.minimum(start, limit), p.maximum(start, limit), p.absolute(p.long(delta)))
        )
        count = p.long(
            high - low if step.scalar() == 1 else p.select(p.not_equal(high, low), (high - low - 1) / step + 1, 0)
        )
    else:
        count = p.long(p.ceil(p.absolute((limit - start) / delta)))
    offsets = p.cast(p.iota(count), start.dtype)
    offsets = offsets if delta.scalar() == 1 else offsets * delta
    return offsets if start.scalar() == 0 else start + offsets


def range(
    start: Operand,
    limit: Operand | None = None,
    delta: Operand = 1,
    dtype: DTypeLike | None = None,
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """The numbers from `start` up to but not including `limit`. `range(n)` starts at 0."""
    bounds = [0, start, delta] if limit is None else [start, limit, delta]
    graph = graph_of(*bounds) if graph is None else graph
    wanted = _shared_dtype(bounds) if dtype is None else dtypes.as_dtype(dtype)
    with graph.store.transaction():
        operands = [as_output(bound, graph, wanted) for bound in bounds]
        if dtype is not None:
            operands = [cast_to(x, wanted) for x in operands]
        return apply("Range", *operands, graph=graph, name=name)


def eye(
    num_rows: Operand,
    num_columns: Operand | None = None,
    batch_shape: Operand | None = None,
    dtype: DTypeLike = "float32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """An identity matrix, or one for each position of `batch_shape`. It is square unless `num_columns` is given."""
    sizes = {"num_rows": num_rows, "num_columns": num_rows if num_columns is None else num_columns}
    with adding_ops(num_rows, num_columns, batch_shape, graph=graph) as target:
        for argument, size in sizes.items():
            is_tensor = isinstance(size, Output) and size.dtype.is_integer and not size.shape
            if not (is_tensor or (isinstance(size, int | np.integer) and size >= 0)):
                raise InvalidArgumentError(f"{argument} must be one integer of at least 0, but is {size!r:.80}.")
        rows, columns = (cast_to(as_output(size, target), dtypes.int32) for size in sizes.values())
        is_diagonal = apply("Equal", range(rows)[:, None], range(columns))
        if batch_shape is not None:
            batch = cast_to(as_output(batch_shape, target, dtypes.int32), dtypes.int32)
            is_diagonal = apply("BroadcastTo", is_diagonal, apply("ConcatV2", [batch, [rows, columns]], 0))
        return apply("Cast", is_diagonal, DstT=dtypes.as_dtype(dtype), name=name or "eye")


def _shared_dtype(operands: list[Any]) -> DType:
    """The type of the first tensor or array, or else one that holds all the Python values."""
    typed = next((x for x in operands if hasattr(x, "dtype")), None)
    if typed is not None:
        return dtypes.as_dtype(typed.dtype)
    return dtypes.dtype_of(dtypes.as_array([item for x in operands for item in np.ravel(x).tolist()]))


@define("LinSpace", "start: T, stop: T, num: Tidx -> output: T", T=FLOATS, Tidx=INDEX)
def _linspace(start: Value, stop: Value, num: Value) -> Value:
    start, stop, num = (p.expect_rank(x, 0, "each of start, stop and num") for x in (start, stop, p.long(num)))
    require_early(num > 0, "The number of points must be positive, but is {}.", num)
    k = p.iota(num)
    inner = start + (stop - start) / p.cast(num - 1, start.dtype) * p.cast(k, start.dtype)
    return p.select(p.equal(k, 0), start, p.select(p.equal(k, num - 1), stop, inner))


def linspace(
    start: Operand,
    stop: Operand,
    num: Operand,
    *,
    axis: int = 0,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """`num` evenly spaced points from `start` to `stop`, both included, along a new axis. It is differentiable."""
    graph = graph_of(start, stop, num) if graph is None else graph
    dtype = _shared_dtype([start, stop])
    dtype = dtype if dtype.is_floating else dtypes.float64
    with graph.store.transaction():
        ends = [as_output(end, graph, dtype) for end in (start, stop)]
        first, last = (apply("Cast", end, DstT=dtype) if end.dtype.is_integer else end for end in ends)
        count = as_output(num, graph)
        span = apply("ExpandDims", last - first, -1)
        first, last = (apply("ExpandDims", end, -1) for end in (first, last))
        k, steps = range(count), apply("Maximum", count - 1, 1)
        inner = first + span / apply("Cast", steps, DstT=dtype) * apply("Cast", k, DstT=dtype)
        points = apply("SelectV2", apply("Equal", k, steps), last, inner)
        rank = apply("Rank", points)
        axes, position = range(rank - 1), axis if axis >= 0 else rank + axis
        order = apply("ConcatV2", [axes[:position], [rank - 1], axes[position:]], 0)
        return apply("Transpose", points, order, name=name or "linspace")


@define(
    "OneHot",
    "indices: TI, depth: int32, on_value: T, off_value: T -> output: T",
    axis=-1,
    TI=types(INTEGERS, dtypes.int64),
)
def _one_hot(indices: Value, depth: Value, on_value: Value, off_value: Value, *, axis: int) -> Value:
    if axis < -1:
        raise InvalidArgumentError(f"The axis must be -1 or count from the front, but is {axis}.")
    depth, on_value, off_value = (
        p.expect_rank(x, 0, "each of depth, on_value and off_value") for x in (depth, on_value, off_value)
    )
    require_early(depth >= 0, "The depth cannot be negative, but is {}.", depth)
    spaced, classes = p.expand_dims(p.long(indices), axis), p.iota(depth)
    if axis >= 0:
        classes = p.reshape(classes, p.vector(depth, p.filled(p.rank(spaced) - (axis + 1), 1)))
    return p.select(p.equal(spaced, classes), on_value, off_value)


def one_hot(
    indices: Operand,
    depth: Operand,
    on_value: Operand | None = None,
    off_value: Operand | None = None,
    axis: int = -1,
    dtype: DTypeLike | None = None,
    *,
    name: str | None = None,
) -> Output:
    """`on_value` (1) at each index along a new axis, and `off_value` (0) elsewhere, or if the index is out of range."""
    given = [value for value in (on_value, off_value) if value is not None]
    wanted = dtypes.as_dtype(dtype) if dtype is not None else _shared_dtype(given) if given else dtypes.float32
    on, off = 1 if on_value is None else on_value, dtypes.zeros((), wanted) if off_value is None else off_value
    return apply("OneHot", indices, depth, on, off, name=name, axis=axis, T=wanted)


# As in TensorFlow, nothing flows to the bounds of a sequence or to the values of a one-hot code.
zero_gradient("ZerosLike OnesLike Range LinSpace OneHot")
