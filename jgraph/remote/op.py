"""The op type of a fused node, whose lowering compiles the subgraph that it holds."""

from typing import Any

import numpy as np

from jgraph.compiler.entries import Request, UnsupportedOpsError, lower_request, optimize_entry
from jgraph.compiler.state import used_state
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.formats.tensorflow.exporting import export_graph_def
from jgraph.formats.tensorflow.fused import FUSED_OP, INFO, Embedded
from jgraph.graph import Attr, Output, define, inference
from jgraph.program import Entry, Program, Shape, Value, ValueType, constant, costs, dtypes, prims as p, tracing, writer
from jgraph.program.primitives.remote import REMOTE
from jgraph.public_graph import Graph
from jgraph.runtime.executors import FusedHere, Subgraph


def compiled_entry(embedded: Embedded) -> Entry | None:
    """The subgraph, compiled; or None if it has ops that jgraph cannot run."""
    try:
        entry = optimize_entry(
            lower_request(Request("run", {x.name: x for x in embedded.inputs}, [(x.name, x) for x in embedded.outputs]))
        )
    except UnsupportedOpsError:
        return None
    if used_state([entry]):
        raise UnimplementedError("Its subgraph uses a variable or a table. Freeze the model, and fuse it again.")
    return entry


def for_executor(embedded: Embedded, entry: Entry | None) -> Subgraph:
    """What an executor is given."""
    return Subgraph(
        [x.name for x in embedded.inputs],
        [x.name for x in embedded.outputs],
        b"" if embedded.parameters else export_graph_def(embedded.graph),
        embedded.parameters,
        b"".join(writer.write(Program([entry]))) if entry else b"",
    )


@define(
    FUSED_OP, "inputs: Tinputs -> outputs: Toutputs", Tinputs=Attr("list(type)"), Toutputs=Attr("list(type)"),
    serialized_remote_fused_graph_execute_info=str,
)  # fmt: skip
def _fused(inputs: list[Value], **attrs: Any) -> list[Value]:
    output_types, attribute = attrs["Toutputs"], attrs[INFO]
    embedded = Embedded.read(attribute, Graph())
    if (len(embedded.inputs), len(embedded.outputs)) != (len(inputs), len(output_types)):
        raise InvalidArgumentError(
            f"It has {len(inputs)} inputs and {len(output_types)} outputs, but its subgraph has "
            f"{len(embedded.inputs)} and {len(embedded.outputs)}."
        )
    types = [ValueType(dtypes.plain(t), _shape(x)) for t, x in zip(output_types, embedded.outputs, strict=True)]
    declared = [*(x.dtype for x in inputs), *(each.dtype for each in types)]
    if not set(declared) <= set(dtypes.STORED):
        raise InvalidArgumentError("A fused node takes and gives only tensors.")
    entry = compiled_entry(embedded) if tracing.compiling() else None
    if entry and [x.dtype for x in (*entry.body.parameters, *entry.body.results)] != declared:
        raise InvalidArgumentError("The types of its inputs and outputs are not those of its subgraph.")
    subgraph = for_executor(embedded, entry) if tracing.compiling() else Subgraph([], [], b"")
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
    return inference.value_of(x).shape if x.op.definition else None
