"""Adds an ONNX model to a graph: its inputs, its nodes and its signature."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from jgraph.errors import DataLossError, InvalidArgumentError
from jgraph.formats.onnx.scopes import MainScope
from jgraph.graph import BaseGraph, Signature
from jgraph.graph.collector import collector_paused
from jgraph.program.ir import DEFAULT_ENTRY

_DEFAULTS_CAN_BE_FED = 4  # Before this version of the format, every initializer had to be listed as an input.


def parse_model(data: bytes) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        raise DataLossError("The ONNX model is truncated or damaged. Get the file again.") from None
    if not (model.graph.output and model.opset_import):
        raise DataLossError("The ONNX model lacks its outputs or its opsets, so it may be truncated. Get it again.")
    if not _has_valid_text(model):
        raise DataLossError("The ONNX model has a name that is not UTF-8, so it is damaged. Get the file again.")
    return model


def _has_valid_text(model: onnx.ModelProto) -> bool:
    """Protobuf gives bytes in place of a string that it cannot decode."""
    pending = [model]
    while pending:
        message = pending.pop()
        for field in message.DESCRIPTOR.fields:
            if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE) and field.name != "doc_string":
                value = getattr(message, field.name)
                if field.type == field.TYPE_MESSAGE:
                    pending += [value] * message.HasField(field.name) if field.has_presence else value
                elif not all(isinstance(text, str) for text in ([value] if field.has_presence else value)):
                    return False
    return True


@collector_paused()
def import_model(graph: BaseGraph, model: onnx.ModelProto, folder: Path | None) -> None:
    """Fill an empty graph, and give it a default signature. `folder` is where the model's external data lies."""
    if any(not each.name for each in (*model.graph.input, *model.graph.output)):
        raise InvalidArgumentError("One of the model's inputs or outputs has no name. Export the model again.")
    graph.metadata.update({entry.key: entry.value for entry in model.metadata_props})
    scope = MainScope(graph, model, folder)
    declared = {each.name: each.type for each in model.graph.input}
    scope.add_initializers(model.graph, declared if model.ir_version >= _DEFAULTS_CAN_BE_FED else {})
    inputs = scope.add_inputs(declared)
    scope.add_nodes(model.graph.node, [*model.graph.value_info, *model.graph.output])
    outputs = {each.name: scope.fetchable(each.name) for each in model.graph.output}
    graph.signatures[DEFAULT_ENTRY] = Signature(inputs, outputs)
