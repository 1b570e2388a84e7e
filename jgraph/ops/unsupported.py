"""The node that stands for one that an importer could not translate."""

from collections.abc import Sequence
from typing import NamedTuple

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, BaseGraph, Output, ShapeAttr, add_op, define
from jgraph.graph.core import STANDS_FOR
from jgraph.program import DType, Shape, Value, ValueType, tracing

UNSUPPORTED_OP = "JGraphUnsupported"


class Refusal(NamedTuple):
    """The node's type and name, as its own format has them, and why it cannot run."""

    op_type: str
    node: str
    reason: str
    tensor: str = ""  # the name by which a run can feed its result, if it can


@define(UNSUPPORTED_OP, "inputs: Tin -> output: dtype", Tin=Attr("list(type)"), shape=ShapeAttr, reason=str)
def _unsupported(inputs: list[Value], *, dtype: DType, shape: Shape, reason: str) -> Value:
    if tracing.active.get() is None:
        return Value(ValueType(dtype, shape))
    raise UnimplementedError(reason)


def unsupported(
    graph: BaseGraph, refusal: Refusal, inputs: Sequence[Output], dtype: DType, shape: Shape, name: str
) -> Output:
    """A tensor that a run may be fed, but is refused if it needs to compute."""
    attrs = {
        "dtype": dtype,
        "shape": ShapeAttr(shape),
        "reason": refusal.reason,
        STANDS_FOR: [refusal.op_type, refusal.node, refusal.tensor],
    }
    return add_op(UNSUPPORTED_OP, [list(inputs)], attrs, name=name, graph=graph).output()
