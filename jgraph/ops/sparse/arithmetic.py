"""Arithmetic between a sparse tensor and a dense one."""

from collections.abc import Callable

from jgraph.graph import Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, shape_of, summed_to
from jgraph.ops.row_partitions import flat_positions
from jgraph.ops.sparse.tensors import checked_in_range
from jgraph.program import INDICES, NUMBERS, Value, prims as p


@define(
    "SparseTensorDenseAdd", "a_indices: Tindices, a_values: T, a_shape: Tindices, b: T -> output: T", T=NUMBERS,
    Tindices=INDICES,
)  # fmt: skip
def _add(indices: Value, values: Value, sizes: Value, dense: Value) -> Value:
    indices, values, sizes = checked_in_range(indices, values, sizes)
    dense = p.expect_shape(dense, sizes, "the dense operand")
    return p.reshape(p.scatter(p.flat(dense), flat_positions(indices, sizes), values, combine="add"), p.shape(dense))


gradient("SparseTensorDenseAdd")(lambda op, grad: [None, lambda: apply("GatherNd", grad, op.inputs[0]), None, grad])


def _with_dense(combine: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Only the dense operand is broadcast, and the result is the sparse one's new values."""

    def lower(indices: Value, values: Value, sizes: Value, dense: Value) -> Value:
        indices, values, sizes = checked_in_range(indices, values, sizes)
        misfit, missing = "Cannot broadcast the dense shape {} to the sparse {}.", p.size(sizes) - p.rank(dense)
        p.require(missing >= 0, misfit, p.shape(dense), sizes)
        own = p.vector(p.filled(missing, 1), p.shape(dense))
        p.require(p.equal(own, 1) | p.equal(own, sizes), misfit, p.shape(dense), sizes)
        return combine(values, p.gather(p.flat(dense), flat_positions(p.minimum(indices, own - 1), own)))

    return lower


for _name, _combine in (("Add", p.add), ("Mul", p.multiply), ("Div", p.divide)):
    define(
        f"SparseDenseCwise{_name}", "sp_indices: int64, sp_values: T, sp_shape: int64, dense: T -> output: T", T=NUMBERS
    )(_with_dense(_combine))


@gradient("SparseDenseCwiseMul SparseDenseCwiseDiv")
def _scaling_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    indices, values, sizes, dense = op.inputs

    def scaled(x: Output) -> Output:
        return apply(op.type, indices, x, sizes, conj(dense))

    def for_dense() -> Output:
        terms = grad * conj(values) if op.type.endswith("Mul") else scaled(-grad * conj(op.output()))
        return summed_to(shape_of(dense), apply("ScatterNd", indices, terms, sizes))

    return [None, lambda: scaled(grad), None, for_dense]


@define(
    "SparseReduceSum", "input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32 -> output: T",
    keep_dims=False, T=NUMBERS,
)  # fmt: skip
def _reduce_sum(indices: Value, values: Value, sizes: Value, axes: Value, *, keep_dims: bool) -> Value:
    indices, values, sizes = checked_in_range(indices, values, sizes)
    rank, axes = p.size(sizes), p.long(p.flat(axes))
    p.require((axes >= -rank) & (axes < rank), "The axes {} are out of range for rank {}.", axes, rank)
    is_reduced = p.reduce_max(p.equal(p.expand_dims(p.front_axis(axes, rank), 1), p.iota(rank)), 0)
    kept = p.select(is_reduced, 1, sizes)
    blank = p.zeros(p.vector(p.reduce_prod(kept)), values.dtype)
    totals = p.scatter(blank, flat_positions(p.select(is_reduced, 0, indices), kept), values, combine="add")
    return p.reshape(totals, kept if keep_dims else p.gather(sizes, p.positions(~is_reduced)))


@gradient("SparseReduceSum")
def _reduce_sum_gradient(op: Operation, grad: Output) -> list[Output | None]:
    indices, values, sizes, axes = op.inputs
    kept = shape_of(apply(op.type, indices, values, sizes, axes, keep_dims=True))
    return [
        None,
        apply("SparseDenseCwiseAdd", indices, apply("ZerosLike", values), sizes, apply("Reshape", grad, kept)),
    ]
