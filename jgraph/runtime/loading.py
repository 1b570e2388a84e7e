"""`load`: opens whatever a user has as a model."""

import os
from collections.abc import Iterable
from pathlib import Path

from jgraph import files
from jgraph.errors import Error
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.locating import locate, tagged, with_saver
from jgraph.formats.tensorflow.sniffing import is_onnx, read_model
from jgraph.formats.tensorflow.training_folder import checkpoint_for, has_weights
from jgraph.graph import require_type
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel
from jgraph.public_graph import Graph
from jgraph.runtime.restoring import load_meta_graph


def load(path: files.PathLike, tags: str | Iterable[str] | None = None) -> Graph:
    """The graph of an ONNX model, a GraphDef (binary or text), a SavedModel, a training folder, or a checkpoint.

    Variables and tables are ready in every Session, and a SavedModel's signatures are in `signatures`.
    `tags` chooses among a SavedModel's graphs; the default is the only one, or else "serve".
    """
    require_type(path, str | os.PathLike, "a path (the bytes of a GraphDef go to `Graph.import_graph_def`)")
    file, checkpoint = locate(Path(path))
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
