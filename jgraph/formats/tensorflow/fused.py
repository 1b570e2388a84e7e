"""How a RemoteFusedGraphExecute node stores its subgraph."""

from collections.abc import Sequence
from typing import NamedTuple

from google.protobuf.message import EncodeError

from jgraph.errors import Error, InvalidArgumentError, ResourceExhaustedError, UnimplementedError
from jgraph.formats.tensorflow.exporting import export_message
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.formats.tensorflow.tensors import write_shape
from jgraph.graph import BaseGraph, Output
from jgraph.graph.attrs import as_bytes
from jgraph.program import ValueType
from jgraph.protos.remote_pb2 import RemoteFusedGraphExecuteInfo

FUSED_OP = "RemoteFusedGraphExecute"
INFO = "serialized_remote_fused_graph_execute_info"


class Embedded(NamedTuple):
    graph: BaseGraph
    inputs: Sequence[Output]
    outputs: Sequence[Output]
    executor: str
    parameters: bytes = b""

    @classmethod
    def read(cls, attribute: str, graph: BaseGraph) -> "Embedded":
        """Import the subgraph into an empty graph."""
        info = parse_binary(as_bytes(attribute), RemoteFusedGraphExecuteInfo)
        try:
            import_message(graph, info.remote_graph)
            inputs, outputs = (
                [*map(graph.output, x)] for x in (info.graph_input_node_name, info.graph_output_node_name)
            )
        except Error as error:
            raise InvalidArgumentError(f"Its subgraph is malformed. {error}") from None
        if any(op.type == FUSED_OP for op in graph.operations()):
            raise UnimplementedError("Its subgraph holds another fused node. Fuse the model again, in one step.")
        return cls(graph, inputs, outputs, info.executor_name, info.serialized_executor_parameters)

    def attribute(self, input_types: Sequence[ValueType], output_types: Sequence[ValueType]) -> str:
        info = RemoteFusedGraphExecuteInfo(
            remote_graph=export_message(self.graph),
            graph_input_node_name=[x.name for x in self.inputs],
            graph_output_node_name=[x.name for x in self.outputs],
            executor_name=self.executor,
            serialized_executor_parameters=self.parameters,
        )
        sides = (
            (input_types, info.default_graph_input_tensor_shape),
            (output_types, info.default_graph_output_tensor_shape),
        )
        for types, described in sides:
            for each in types:
                write_shape(each.shape, described.add(dtype=each.dtype.code).shape)
        try:
            return info.SerializeToString(deterministic=True).decode("utf-8", "surrogateescape")
        except (EncodeError, ValueError):
            raise ResourceExhaustedError("A fused node cannot hold more than 2 GiB. Fuse fewer nodes.") from None
