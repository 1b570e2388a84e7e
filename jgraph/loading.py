"""`load`: opens whatever a user has as a model."""

import os
from collections.abc import Iterable
from pathlib import Path

from jgraph import files
from jgraph.errors import Error, InvalidArgumentError, errors_within
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.locating import locate, tagged, with_saver
from jgraph.formats.tensorflow.sniffing import is_onnx, read_model
from jgraph.formats.tensorflow.training_folder import checkpoint_for, files_in, has_weights
from jgraph.graph import require_type
from jgraph.graph.collector import collector_paused
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel
from jgraph.public_graph import Graph
from jgraph.runtime.restoring import load_meta_graph

HUB_PREFIX = "hf:"
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json")


def load(path: files.PathLike, tags: str | Iterable[str] | None = None, *, task: str | None = None) -> Graph:
    """The graph of an ONNX model, a GraphDef (binary or text), a SavedModel, a training folder, or a checkpoint.

    Variables and tables are ready in every Session, and a SavedModel's signatures are in `signatures`.
    `tags` chooses among a SavedModel's graphs; the default is the only one, or else "serve".

    A Hugging Face model, as "hf:OWNER/NAME", "hf:OWNER/NAME@REVISION" or a folder, gives a graph that takes text.
    Its `task` is "embedding", "rerank" or "classify". The default is the one that the model's files state.
    """
    require_type(path, str | os.PathLike, "a path (the bytes of a GraphDef go to `Graph.import_graph_def`)")
    require_type(task, str | None, "the name of a task")
    if not is_text_model(Path(path), task):
        return _load_file(Path(path), tags)
    if tags is not None:
        raise InvalidArgumentError(f"{path} is a Hugging Face model, which has no tags. Leave them out.")
    return _load_text_model(Path(path), task)


def is_text_model(path: Path, task: str | None) -> bool:
    """Whether to load it as a Hugging Face model. A folder that TensorFlow saved is one only if it is given a task."""
    if task is not None or str(path).startswith(HUB_PREFIX):
        return True

    def has_any(*names: str) -> bool:
        return any(os.path.isfile(path / name) for name in names)

    is_tensorflows = os.path.isdir(path) and (has_any("checkpoint") or files_in(path, ".pb", ".pbtxt", ".meta"))
    has_network = has_any("config.json", "onnx/model.onnx")
    return not is_tensorflows and (has_any("modules.json") or (has_network and has_any(*_TOKENIZER_FILES)))


def _load_text_model(path: Path, task: str | None) -> Graph:
    from jgraph.converters.huggingface.repository import Repository  # These are slow to import.
    from jgraph.converters.huggingface.tasks import require_task, task_graph

    require_task(task)
    name = path.as_posix()
    with errors_within(name), collector_paused():
        if name.startswith(HUB_PREFIX):
            return task_graph(Repository.on_hub(name.removeprefix(HUB_PREFIX)), task)
        return task_graph(Repository.local(path), task)


def _load_file(path: Path, tags: str | Iterable[str] | None) -> Graph:
    file, checkpoint = locate(path)
    data = files.read_bytes(file)
    graph = Graph()
    try:
        if is_onnx(data):
            from jgraph.formats.onnx.importing import import_model, parse_model  # `onnx` is slow to import.

            model = parse_model(data)
            del data  # It is as large as the weights.
            import_model(graph, model, file.parent)
            return graph
        message = read_model(data)
        if isinstance(message, SavedModel):
            variables = file.parent / "variables" / "variables"
            load_meta_graph(graph, tagged(message, tags), file.parent, variables if has_weights(variables) else None)
        elif isinstance(message, MetaGraphDef):
            load_meta_graph(graph, message, file.parent, checkpoint or checkpoint_for(file))
        elif checkpoint:
            load_meta_graph(graph, with_saver(message), file.parent, checkpoint)
        else:
            import_message(graph, message)
    except Error as error:
        raise error.within(str(file)) from None
    return graph
