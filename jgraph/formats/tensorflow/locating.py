"""Finds the graph and the checkpoint that a path means."""

import os
from collections.abc import Iterable
from pathlib import Path

from jgraph import files
from jgraph.errors import InvalidArgumentError, NotFoundError, UnimplementedError
from jgraph.formats.tensorflow.sniffing import CHUNKED, other_kind
from jgraph.formats.tensorflow.source import SAVED_MODEL_NAMES
from jgraph.formats.tensorflow.training_folder import checkpoint_named, files_in, graph_for, latest_checkpoint
from jgraph.graph import listed
from jgraph.protos.graph_pb2 import GraphDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel

_CHUNKED_NAME = "saved_model.cpb"
_BESIDE_SAVED_MODEL = ("fingerprint.pb", "keras_metadata.pb")
_OTHER_MODELS = (".gguf", ".h5", ".joblib", ".keras", ".pkl", ".pt", ".pth", ".safetensors", ".tflite")
_SNIFFED_BYTES = 512


def locate(path: Path) -> tuple[Path, Path | None]:
    """The file that holds the graph, and the checkpoint's prefix if the path chooses one."""
    if not os.path.isdir(path):
        checkpoint = checkpoint_named(path)
        return (
            (graph_for(checkpoint, path.parent), checkpoint) if checkpoint else (_unchunked(_file_or_meta(path)), None)
        )
    if saved_model := _saved_model_in(path):
        return _unchunked(saved_model), None
    if checkpoint := latest_checkpoint(path):
        return graph_for(checkpoint, path), checkpoint
    return _only_graph(path), None


def _file_or_meta(path: Path) -> Path:
    return Path(f"{path}.meta") if not os.path.exists(path) and os.path.isfile(f"{path}.meta") else path


def _saved_model_in(folder: Path) -> Path | None:
    """The SavedModel file in the folder, or else in its subfolder with the highest version number."""
    versions = sorted((int(child.name), child) for child in folder.glob("*") if child.name.isdecimal())
    places = (folder, *(child for _, child in reversed(versions)))
    names = (*SAVED_MODEL_NAMES, _CHUNKED_NAME)
    return next((place / name for place in places for name in names if (place / name).is_file()), None)


def _unchunked(file: Path) -> Path:
    if file.name == _CHUNKED_NAME and os.path.isfile(file):
        raise UnimplementedError(f"{file} is {CHUNKED}")
    if file.name in _BESIDE_SAVED_MODEL and os.path.isfile(file.with_name(SAVED_MODEL_NAMES[0])):
        raise InvalidArgumentError(f"{file} only describes the SavedModel beside it. Give jgraph {file.parent}.")
    return file


def _only_graph(folder: Path) -> Path:
    graphs = [x for x in files_in(folder, ".pb", ".pbtxt", ".meta", ".onnx") if x.name not in _BESIDE_SAVED_MODEL]
    if len(graphs) > 1:
        raise InvalidArgumentError(f"{folder} holds several graphs: {', '.join(g.name for g in graphs)}. Name one.")
    if not graphs:
        inner = sorted(found.parent for found in folder.glob("*/saved_model.pb*"))
        remedy = f"Did you mean {inner[0]}?" if inner else "Give the folder that holds saved_model.pb, or a graph file."
        for other in files_in(folder, *_OTHER_MODELS)[:1]:
            if what := other_kind(files.read_bytes(other, _SNIFFED_BYTES)):
                remedy += f" Its file {other.name} is {what}"
        raise NotFoundError(f"Could not find SavedModel in {folder}. {remedy}")
    return graphs[0]


def with_saver(graph_def: GraphDef) -> MetaGraphDef:
    """A graph's only Saver knows which tensor of a checkpoint is which variable. Without one, names are matched."""
    restores = [node.name for node in graph_def.node if node.op == "NoOp" and node.name.endswith("/restore_all")]
    return MetaGraphDef(graph_def=graph_def, saver_def={"restore_op_name": restores[0] if len(restores) == 1 else ""})


def tagged(saved: SavedModel, tags: str | Iterable[str] | None) -> MetaGraphDef:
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
