"""Opens whatever a user has as a TensorFlow model."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from jgraph import files
from jgraph.errors import Error, InvalidArgumentError, NotFoundError
from jgraph.formats.importing import import_message
from jgraph.formats.meta_graph import import_meta_graph
from jgraph.formats.sniffing import read_model
from jgraph.graph.arguments import listed, require_type
from jgraph.graph.graph import Graph
from jgraph.protos.graph_pb2 import GraphDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel

_SAVED_MODEL_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_CHECKPOINT_PART = re.compile(r"\.(index|data-\d+-of-\d+)$")
_LATEST_CHECKPOINT = re.compile(r'^model_checkpoint_path: "(?:.*[/\\])?([^/\\]+)"', re.MULTILINE)


def load(path: files.PathLike, tags: str | Iterable[str] | None = None) -> Graph:
    """The graph of a GraphDef (binary or text), a SavedModel, or a `.meta` file beside its checkpoint.

    Variables and tables are ready in every Session, and a SavedModel's signatures are in `signatures`.
    `tags` chooses among a SavedModel's graphs; the default is the only one, or else "serve".
    """
    require_type(path, str | os.PathLike, "a path (the bytes of a GraphDef go to `Graph.import_graph_def`)")
    file = model_file(Path(path))
    data = files.read_bytes(file)
    graph = Graph()
    try:
        message = read_model(data)
        if isinstance(message, GraphDef):
            import_message(graph, message)
        elif isinstance(message, SavedModel):
            variables = file.parent / "variables" / "variables"
            import_meta_graph(graph, _tagged(message, tags), file.parent, _existing(variables))
        else:
            import_meta_graph(graph, message, file.parent, _checkpoint_beside(file))
    except Error as error:
        raise error.within(str(file)) from None
    return graph


def model_file(path: Path) -> Path:
    if path.is_dir():
        return _file_in(path)
    meta = Path(f"{_CHECKPOINT_PART.sub('', str(path))}.meta")
    return meta if (not path.exists() or _CHECKPOINT_PART.search(path.name)) and meta.is_file() else path


def _file_in(folder: Path) -> Path:
    """A SavedModel here or in the highest numbered version, the latest checkpoint, or the only graph."""
    versions = sorted((int(child.name), child) for child in folder.glob("*") if child.name.isdecimal())
    for candidate in (folder, *(child for _, child in reversed(versions))):
        for name in _SAVED_MODEL_NAMES:
            if (candidate / name).is_file():
                return candidate / name
    if (latest := _latest_checkpoint(folder)) and Path(f"{latest}.meta").is_file():
        return Path(f"{latest}.meta")
    graphs = sorted(child for child in folder.glob("*") if child.suffix in (".pb", ".pbtxt", ".meta"))
    if len(graphs) > 1:
        raise InvalidArgumentError(f"{folder} holds several graphs: {', '.join(g.name for g in graphs)}. Name one.")
    if not graphs:
        inner = sorted(found.parent for found in folder.glob("*/saved_model.pb*"))
        remedy = f"Did you mean {inner[0]}?" if inner else "Give the folder that holds saved_model.pb, or a graph file."
        raise NotFoundError(f"Could not find SavedModel in {folder}. {remedy}")
    return graphs[0]


def _latest_checkpoint(folder: Path) -> Path | None:
    """Only the last part of the recorded path counts, since the folder has often been moved."""
    record = folder / "checkpoint"
    named = record.is_file() and _LATEST_CHECKPOINT.search(files.read_bytes(record).decode(errors="replace"))
    return folder / named[1] if named else None


def _existing(prefix: Path | None) -> Path | None:
    return prefix if prefix and Path(f"{prefix}.index").exists() else None


def _checkpoint_beside(meta: Path) -> Path | None:
    own = meta.with_suffix("")
    if own != meta and own.is_file() and not _existing(own):
        raise InvalidArgumentError(
            f"{own} is a checkpoint of the format before TensorFlow 0.12. Restore and save it once with TensorFlow."
        )
    return _existing(own) or _existing(_latest_checkpoint(meta.parent))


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
