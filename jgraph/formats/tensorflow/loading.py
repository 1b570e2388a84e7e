"""Opens whatever a user has as a TensorFlow model."""

import os
from collections.abc import Iterable
from pathlib import Path

from jgraph import files
from jgraph.errors import Error, InvalidArgumentError, NotFoundError
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.meta_graph import import_meta_graph
from jgraph.formats.tensorflow.sniffing import read_model
from jgraph.formats.tensorflow.source import SAVED_MODEL_NAMES
from jgraph.formats.tensorflow.training_folder import (
    checkpoint_for,
    checkpoint_named,
    files_in,
    graph_for,
    has_weights,
    latest_checkpoint,
)
from jgraph.graph.arguments import listed, require_type
from jgraph.graph.graph import Graph
from jgraph.protos.graph_pb2 import GraphDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel


def load(path: files.PathLike, tags: str | Iterable[str] | None = None) -> Graph:
    """The graph of a GraphDef (binary or text), a SavedModel, a training folder, or a checkpoint in one.

    Variables and tables are ready in every Session, and a SavedModel's signatures are in `signatures`.
    `tags` chooses among a SavedModel's graphs; the default is the only one, or else "serve".
    """
    require_type(path, str | os.PathLike, "a path (the bytes of a GraphDef go to `Graph.import_graph_def`)")
    file, checkpoint = _located(Path(path))
    data = files.read_bytes(file)
    graph = Graph()
    try:
        message = read_model(data)
        if isinstance(message, SavedModel):
            variables = file.parent / "variables" / "variables"
            import_meta_graph(graph, _tagged(message, tags), file.parent, variables if has_weights(variables) else None)
        elif isinstance(message, MetaGraphDef):
            import_meta_graph(graph, message, file.parent, checkpoint or checkpoint_for(file))
        elif checkpoint:
            import_meta_graph(graph, _with_saver(message), file.parent, checkpoint)
        else:
            import_message(graph, message)
    except Error as error:
        raise error.within(str(file)) from None
    return graph


def model_file(path: Path) -> Path:
    return _located(path)[0]


def _located(path: Path) -> tuple[Path, Path | None]:
    """The file that holds the graph, and the checkpoint's prefix if the path chooses one."""
    if not os.path.isdir(path):
        checkpoint = checkpoint_named(path)
        return (graph_for(checkpoint, path.parent), checkpoint) if checkpoint else (_file_or_meta(path), None)
    if saved_model := _saved_model_in(path):
        return saved_model, None
    if checkpoint := latest_checkpoint(path):
        return graph_for(checkpoint, path), checkpoint
    return _only_graph(path), None


def _file_or_meta(path: Path) -> Path:
    return Path(f"{path}.meta") if not os.path.exists(path) and os.path.isfile(f"{path}.meta") else path


def _saved_model_in(folder: Path) -> Path | None:
    """Here, or in the highest numbered version."""
    versions = sorted((int(child.name), child) for child in folder.glob("*") if child.name.isdecimal())
    places = (folder, *(child for _, child in reversed(versions)))
    return next((place / name for place in places for name in SAVED_MODEL_NAMES if (place / name).is_file()), None)


def _only_graph(folder: Path) -> Path:
    graphs = files_in(folder, ".pb", ".pbtxt", ".meta")
    if len(graphs) > 1:
        raise InvalidArgumentError(f"{folder} holds several graphs: {', '.join(g.name for g in graphs)}. Name one.")
    if not graphs:
        inner = sorted(found.parent for found in folder.glob("*/saved_model.pb*"))
        remedy = f"Did you mean {inner[0]}?" if inner else "Give the folder that holds saved_model.pb, or a graph file."
        raise NotFoundError(f"Could not find SavedModel in {folder}. {remedy}")
    return graphs[0]


def _with_saver(graph_def: GraphDef) -> MetaGraphDef:
    """A graph's only Saver knows which tensor of a checkpoint is which variable. Without one, names are matched."""
    restores = [node.name for node in graph_def.node if node.op == "NoOp" and node.name.endswith("/restore_all")]
    return MetaGraphDef(graph_def=graph_def, saver_def={"restore_op_name": restores[0] if len(restores) == 1 else ""})


def _tagged(saved: SavedModel, tags: str | Iterable[str] | None) -> MetaGraphDef:
    if tags is None and len(saved.meta_graphs) == 1:
        return saved.meta_graphs[0]
    wanted = (
        {"serve"} if tags is None else set(tags.split(",") if isinstance(tags, str) else listed(tags, str, "a tag"))
    )
    for meta in saved.meta_graphs:
        if set(meta.meta_info_def.tags) == wanted:
            return meta
    present = "; ".join(",".join(meta.meta_info_def.tags) for meta in saved.meta_graphs)
    raise NotFoundError(f"It has no graph tagged {','.join(sorted(wanted))}. Choose tags from: {present}.")
