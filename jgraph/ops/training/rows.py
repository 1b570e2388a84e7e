"""Ops that read or write some of a variable's rows, as embeddings do."""

from typing import Any

from jgraph.graph import DEFINITIONS, Operation, Output, Trait, apply, apply_op, define, gradient
from jgraph.ops.arrays.gather_scatter_nd import lower_gather_nd
from jgraph.ops.row_partitions import row_shape
from jgraph.ops.variables import load, store
from jgraph.program import INDICES, NUMBERS, DType, Value, prims as p
from jgraph.program.dtypes import STORED
from jgraph.program.primitives.checks import require

_GATHER = "resource: resource, indices: Tindices -> output: dtype"


# TensorFlow checks the indices whatever validate_indices says.
@define(
    "ResourceGather",
    _GATHER,
    batch_dims=0,
    validate_indices=True,
    Tindices=INDICES,
    stateful=True,
    traits=Trait.READ_ONLY,
)
def _gather(variable: Value, indices: Value, *, batch_dims: int, dtype: DType) -> Value:
    require(batch_dims >= 0, f"batch_dims cannot be negative, but is {batch_dims}.")
    return p.gather(load(variable, dtype), indices, batch_dims, batch_dims)


@define("ResourceGatherNd", _GATHER, Tindices=INDICES, stateful=True, traits=Trait.READ_ONLY)
def _gather_nd(variable: Value, indices: Value, *, dtype: DType) -> Value:
    return lower_gather_nd(load(variable, dtype), indices)


@gradient("ResourceGather ResourceGatherNd")
def _gather_gradient(op: Operation, grad: Output) -> Any:
    """That of the same gather from the variable's whole value, so it is dense."""
    variable, indices = op.inputs
    value = apply("ReadVariableOp", variable, dtype=grad.dtype)
    if op.type == "ResourceGather":
        batch_dims = op.get_attr("batch_dims")
        plain = apply_op("GatherV2", value, indices, batch_dims, batch_dims=batch_dims)
    else:
        plain = apply_op("GatherNd", value, indices)
    rule = DEFINITIONS[plain.type].gradient
    assert rule is not None
    return rule(plain, grad)


def _define_scatter(name: str, combine: str, among: tuple[DType, ...]) -> None:
    @define(
        f"Scatter{name}", "ref: &T, indices: Tindices, updates: T -> output_ref: &T", T=among, Tindices=INDICES,
        use_locking=name == "Update", stateful=True,
    )  # fmt: skip
    def by_reference(variable: Value, indices: Value, updates: Value) -> Value:
        value = load(variable, updates.dtype)

        def for_every_row() -> list[Value]:
            return [p.broadcast_to(p.scalar(updates), p.vector(p.shape(indices), row_shape(value)))]

        rows = updates if updates.rank else p.cond(p.equal(p.rank(updates), 0), for_every_row, lambda: [updates])[0]
        return store(variable, p.scatter(value, indices, -rows if name == "Sub" else rows, combine=combine))

    @define(
        f"ResourceScatter{name}", "resource: resource, indices: Tindices, updates: dtype ->", dtype=among,
        Tindices=INDICES, stateful=True,
    )  # fmt: skip
    def by_handle(variable: Value, indices: Value, updates: Value) -> None:
        by_reference(variable, indices, updates)


_define_scatter("Update", "replace", STORED)
_define_scatter("Add", "add", NUMBERS)
_define_scatter("Sub", "add", NUMBERS)
