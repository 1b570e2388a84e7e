"""Imports a MetaGraph with its signatures, checkpoint, assets and init ops."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from jgraph.errors import Error
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.importing import add_initializers, grouped_ops, import_message
from jgraph.formats.tensorflow.model_folder import read_inside
from jgraph.formats.tensorflow.object_graph import object_nodes
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.formats.tensorflow.saved_gradients import attach_saved_gradients
from jgraph.formats.tensorflow.tensors import write_tensor
from jgraph.formats.tensorflow.trainable import mark_not_trainable
from jgraph.graph.graph import Graph, Signature
from jgraph.graph.operation import Operation, Output
from jgraph.program.dtypes import Array
from jgraph.protos.saved_model_pb2 import AssetFileDef, MetaGraphDef, TensorInfo
from jgraph.protos.tensor_pb2 import DT_STRING
from jgraph.runtime.initial_state import pin_state
from jgraph.runtime.restoring import Restorer

_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op", "table_initializer")


class _Files:
    def __init__(self, folder: Path, checkpoint: Checkpoint | None) -> None:
        self._folder, self._checkpoint = folder, checkpoint

    def tensor(self, name: str, slice_spec: str) -> Array | None:
        return self._checkpoint.tensor(name, slice_spec) if self._checkpoint else None

    def asset(self, name: str) -> bytes:
        return read_inside(self._folder, self._folder / "assets" / name, "assets")


def import_meta_graph(graph: Graph, meta: MetaGraphDef, folder: Path, checkpoint: Path | None) -> None:
    has_assets = _name_assets(meta)
    weights = Checkpoint(checkpoint, folder) if checkpoint else None
    nodes = object_nodes(meta, weights)
    mark_not_trainable(meta, nodes)
    attach_saved_gradients(meta, nodes)
    import_message(graph, meta.graph_def)
    for name, signature in sorted(meta.signature_def.items()):
        if not name.startswith("__saved_model_"):
            graph.signatures[name] = Signature(_tensors(graph, signature.inputs), _tensors(graph, signature.outputs))
    restorer = Restorer(_Files(folder, weights))
    if checkpoint and meta.saver_def.restore_op_name:
        restorer.run(_operation(graph, meta.saver_def.restore_op_name))
    elif checkpoint:
        restorer.restore_by_name(graph)
    init_ops = grouped_ops(_operation(graph, name) for name in _init_op_names(meta))
    if has_assets:
        graph._nodes.initializers.clear()
        init_ops = restorer.run_with_assets(init_ops)
    later = [*graph._nodes.initializers, *init_ops]
    graph._nodes.initializers.clear()
    pin_state(graph, restorer.values())
    add_initializers(graph, later)


def _operation(graph: Graph, name: str) -> Operation:
    return graph._required(name.removeprefix("^").partition(":")[0])


def _init_op_names(meta: MetaGraphDef) -> list[str]:
    if _INIT_SIGNATURE in meta.signature_def:
        return [info.name for info in meta.signature_def[_INIT_SIGNATURE].outputs.values()]
    present = (meta.collection_def[key] for key in _INIT_COLLECTIONS if key in meta.collection_def)
    return next((list(collection.node_list.value) for collection in present), [])


def assets_of(meta: MetaGraphDef) -> list[AssetFileDef]:
    packed = meta.collection_def["saved_model_assets"].any_list.value
    return [*meta.asset_file_def, *(parse_binary(item.value, AssetFileDef) for item in packed)]


def tensor_names(info: TensorInfo) -> list[str]:
    """Those of a sparse or ragged tensor's parts, or the one name of a tensor or an op."""
    return [name for _, name in _parts("", info)] or [info.name] * bool(info.name)


def _name_assets(meta: MetaGraphDef) -> bool:
    """Turn each tensor that TensorFlow would feed with an asset's path into a constant of its name."""
    names = {asset.tensor_info.name.removesuffix(":0"): asset.filename for asset in assets_of(meta)}
    for node in meta.graph_def.node if names else ():
        if node.name in names:
            node.op = "Const"
            node.ClearField("input")
            node.ClearField("attr")
            node.attr["dtype"].type = DT_STRING
            write_tensor(np.array(names[node.name].encode(), object), node.attr["value"].tensor)
    return bool(names)


def _tensors(graph: Graph, infos: Mapping[str, TensorInfo]) -> dict[str, Output]:
    try:
        return {key: graph.output(name) for item in sorted(infos.items()) for key, name in _parts(*item)}
    except Error as error:
        raise error.within("A signature names a tensor that is missing") from None


def _parts(key: str, info: TensorInfo) -> Iterator[tuple[str, str]]:
    """A sparse or ragged tensor is several, each under the key and its own name or number."""
    if info.HasField("coo_sparse"):
        for part in ("indices", "values", "dense_shape"):
            yield f"{key}/{part}", getattr(info.coo_sparse, f"{part}_tensor_name")
    elif info.HasField("composite_tensor"):
        for k, component in enumerate(info.composite_tensor.components):
            yield from _parts(f"{key}/{k}", component)
    elif info.dtype:  # An op that is only run has none.
        yield key, info.name
