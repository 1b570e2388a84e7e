"""The subgraph that a fused node holds: its stored form, and its lowering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from google.protobuf.message import EncodeError

from jgraph.compiler.entries import Request, UnsupportedOpsError, draft, finish
from jgraph.compiler.state import used_state
from jgraph.errors import Error, InvalidArgumentError, ResourceExhaustedError, UnimplementedError
from jgraph.formats.tensorflow.exporting import export_message
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.formats.tensorflow.tensors import write_shape
from jgraph.graph import inference
from jgraph.graph.attrs import as_bytes
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Output
from jgraph.program import costs, dtypes, tracing, writer
from jgraph.program import prims as p
from jgraph.program.dtypes import DType
from jgraph.program.ir import Entry, Program
from jgraph.program.primitives.remote import REMOTE
from jgraph.program.shapes import Shape
from jgraph.program.values import Value, ValueType, constant
from jgraph.protos.remote_pb2 import RemoteFusedGraphExecuteInfo
from jgraph.remote.op import FUSED_OP
from jgraph.runtime.executors import FusedHere, Subgraph


class Embedded(NamedTuple):
    graph: Graph
    inputs: Sequence[Output]
    outputs: Sequence[Output]
    executor: str
    parameters: bytes = b""

    @classmethod
    def read(cls, attribute: str) -> "Embedded":
        info, graph = parse_binary(as_bytes(attribute), RemoteFusedGraphExecuteInfo), Graph()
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

    def entry(self) -> Entry | None:
        """The subgraph, compiled; or None if it has ops that jgraph cannot run."""
        try:
            entry = finish(draft(Request("run", {x.name: x for x in self.inputs}, [(x.name, x) for x in self.outputs])))
        except UnsupportedOpsError:
            return None
        if used_state([entry]):
            raise UnimplementedError("Its subgraph uses a variable or a table. Freeze the model, and fuse it again.")
        return entry

    def subgraph(self, entry: Entry | None) -> Subgraph:
        """What an executor is given."""
        return Subgraph(
            [x.name for x in self.inputs],
            [x.name for x in self.outputs],
            b"" if self.parameters else self.graph.to_graph_def(),
            self.parameters,
            b"".join(writer.write(Program([entry]))) if entry else b"",
        )


def lower_fused(inputs: Sequence[Value], output_types: Sequence[DType], attribute: str) -> list[Value]:
    embedded = Embedded.read(attribute)
    if (len(embedded.inputs), len(embedded.outputs)) != (len(inputs), len(output_types)):
        raise InvalidArgumentError(
            f"It has {len(inputs)} inputs and {len(output_types)} outputs, but its subgraph has "
            f"{len(embedded.inputs)} and {len(embedded.outputs)}."
        )
    types = [ValueType(dtypes.plain(t), _shape(x)) for t, x in zip(output_types, embedded.outputs, strict=True)]
    declared = [*(x.dtype for x in inputs), *(each.dtype for each in types)]
    if not set(declared) <= set(dtypes.STORED):
        raise InvalidArgumentError("A fused node takes and gives only tensors.")
    entry = embedded.entry() if tracing.compiling() else None
    if entry and [x.dtype for x in (*entry.body.parameters, *entry.body.results)] != declared:
        raise InvalidArgumentError("The types of its inputs and outputs are not those of its subgraph.")
    subgraph = embedded.subgraph(entry) if tracing.compiling() else Subgraph([], [], b"")
    blobs = [constant(np.array(blob, object)) for blob in (subgraph.compiled, subgraph.graph_def, subgraph.parameters)]
    attrs = {
        "executor": FusedHere(embedded.executor) if isinstance(attribute, FusedHere) else embedded.executor,
        "dtypes": tuple(each.dtype.code for each in types),
        "inputs": ",".join(subgraph.inputs),
        "outputs": ",".join(subgraph.outputs),
        "flops": sum(map(costs.flops, entry.body.instructions)) if entry else 0,
    }
    results = REMOTE.emit([*inputs, *blobs], attrs, [each._replace(shape=None) for each in types])
    # What follows is compiled for these shapes, so an executor is held to them.
    return [
        x if each.shape is None else p.expect_shape(x, each.shape, f"the executor's result {k}")
        for k, (x, each) in enumerate(zip(results, types, strict=True))
    ]


def _shape(x: Output) -> Shape:
    return inference.value_of(x).shape if x.op._definition else None
