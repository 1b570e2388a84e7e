"""Pieces that the neural network ops share."""

from collections.abc import Callable
from typing import Any

from jgraph.graph.building import apply
from jgraph.graph.operation import Operation, Output
from jgraph.program import dtypes
from jgraph.program import prims as p
from jgraph.program.primitives.checks import require_rank
from jgraph.program.values import Value


def widened(x: Value) -> Value:
    """16-bit floats as float32, so that a composition rounds only once."""
    return p.cast(x, dtypes.float32) if x.dtype in dtypes.HALVES else x


def expect_least_rank(x: Value, least: int, what: str) -> None:
    require_rank(x, what, least)
    if x.rank is None:
        p.require(
            p.rank(x) >= least, f"The rank of {what} must be at least {least}, but its shape is {{}}.", p.shape(x)
        )


def attrs_of(op: Operation, names: str) -> dict[str, Any]:
    """Some of an op's attributes, to hand on to the ops of its gradient."""
    return {name: op.get_attr(name) for name in names.split()}


def cast_to(x: Output, dtype: dtypes.DType) -> Output:
    return x if x.dtype is dtype else apply("Cast", x, DstT=dtype)


def along_last_axis(x: Output, axis: int, build: Callable[[Output, str | None], Output], name: str | None) -> Output:
    """Apply an op that works on the last axis to another one. `build` takes its operand and a name."""
    if axis == -1:
        return build(x, name)
    axes = apply("Range", 0, apply("Rank", x), 1)
    chosen, last = axes[axis], axes[-1]
    swap = apply("SelectV2", apply("Equal", axes, last), chosen, axes)
    swap = apply("SelectV2", apply("Equal", axes, chosen), last, swap)
    return apply("Transpose", build(apply("Transpose", x, swap), None), swap, name=name)
