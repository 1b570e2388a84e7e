"""The network between the tokens and the pooling or the labels, as an ONNX model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx

from jgraph import files, ops
from jgraph.converters.huggingface.grouping import Tokens
from jgraph.converters.huggingface.repository import Repository
from jgraph.errors import UnimplementedError, errors_within
from jgraph.formats.model_folder import require_inside
from jgraph.formats.onnx.importing import parse_model
from jgraph.formats.onnx.scopes import MainScope
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output

ONNX_FILES = ("onnx/model.onnx", "model.onnx")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class Network:
    model: onnx.ModelProto
    output: str
    folder: Path | None = None  # of its external data

    @property
    def mixes_rows(self) -> bool:
        """Dynamic quantization takes its scale from the whole batch."""
        return any(node.op_type.startswith("DynamicQuantize") for node in self.model.graph.node)

    def __call__(self, tokens: Tokens) -> Output:
        constants = {each.name for each in self.model.graph.initializer}
        declared = {each.name: each.type.tensor_type for each in self.model.graph.input if each.name not in constants}
        if unknown := [name for name in declared if name not in _INPUTS]:
            raise UnimplementedError(
                f"The ONNX model takes {', '.join(unknown)}, but a tokenizer gives only {', '.join(_INPUTS)}. "
                "Export it with those inputs."
            )
        for name, tensor in declared.items():
            if any(size.dim_value > 0 for size in tensor.shape.dim):
                raise UnimplementedError(
                    f"The ONNX model's input {name} has a fixed size. Export it with both of its axes dynamic."
                )
        inputs = {name: ops.cast(tokens[name], dtype_of(tensor.elem_type)) for name, tensor in declared.items()}
        scope = MainScope(tokens["input_ids"].graph, self.model, self.folder)
        return ops.cast(scope.call(self.model.graph, inputs, self.output), "float32")


def stored_network(repository: Repository, outputs: Sequence[str]) -> Network | None:
    """The repository's ONNX model, if it has one that gives any of these outputs. The earlier ones are preferred."""
    for name in filter(repository.has, ONNX_FILES):
        path = repository.path(name)
        with errors_within(repository.name_of(name)):
            model = parse_model(files.read_bytes(path))
        present = {each.name for each in model.graph.output}
        for output in filter(present.__contains__, outputs):
            _fetch_external_data(repository.within(str(Path(name).parent)), model)
            return Network(model, output, path.parent)
    return None


def _fetch_external_data(repository: Repository, model: onnx.ModelProto) -> None:
    graph = model.graph
    tensors = [*graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)]
    for name in {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}:
        require_inside(repository.folder, repository.folder / name)
        repository.path(name)
