"""The node that stands for a subgraph which an executor runs. `jgraph.remote` makes, lowers and differentiates it."""

from collections.abc import Sequence

from jgraph.graph.attrs import Attr
from jgraph.graph.definition import define
from jgraph.graph.seam import upper
from jgraph.program.dtypes import DType
from jgraph.program.values import Value

FUSED_OP = "RemoteFusedGraphExecute"
INFO = "serialized_remote_fused_graph_execute_info"


@define(
    FUSED_OP, "inputs: Tinputs -> outputs: Toutputs", Tinputs=Attr("list(type)"), Toutputs=Attr("list(type)"),
    serialized_remote_fused_graph_execute_info=str,
)  # fmt: skip
def _fused(
    inputs: list[Value], *, Toutputs: Sequence[DType], serialized_remote_fused_graph_execute_info: str
) -> list[Value]:
    results: list[Value] = upper.lower_fused(inputs, Toutputs, serialized_remote_fused_graph_execute_info)
    return results
