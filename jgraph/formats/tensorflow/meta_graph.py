"""Imports a MetaGraph with its signatures, and finds its assets and init ops."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from jgraph.errors import errors_within
from jgraph.formats.tensorflow.anonymous_tables import name_anonymous_tables
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.object_graph import object_nodes
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.formats.tensorflow.saved_gradients import attach_saved_gradients
from jgraph.formats.tensorflow.tensors import write_tensor
from jgraph.formats.tensorflow.traced_calls import add_call_signatures
from jgraph.formats.tensorflow.trainable import mark_not_trainable
from jgraph.graph import BaseGraph, Output, Signature
from jgraph.protos.saved_model_pb2 import AssetFileDef, MetaGraphDef, TensorInfo
from jgraph.protos.tensor_pb2 import DT_STRING, TensorProto

_RESERVED = "__saved_model_"
_INIT_SIGNATURE = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op", "table_initializer")


def import_meta_graph(graph: BaseGraph, meta: MetaGraphDef, weights: Checkpoint | None) -> None:
    """Add its nodes and signatures. Nothing is restored yet."""
    _name_assets(meta)
    name_anonymous_tables(meta)
    nodes = object_nodes(meta, weights)
    mark_not_trainable(meta, nodes)
    attach_saved_gradients(meta, nodes)
    if all(name.startswith(_RESERVED) for name in meta.signature_def):
        add_call_signatures(meta, nodes)
    _apply_defaults(meta)
    import_message(graph, meta.graph_def, op_list=meta.meta_info_def.stripped_op_list.op)
    for name, signature in sorted(meta.signature_def.items()):
        if not name.startswith(_RESERVED):
            graph.signatures[name] = Signature(_tensors(graph, signature.inputs), _tensors(graph, signature.outputs))


def init_op_names(meta: MetaGraphDef) -> list[str]:
    if _INIT_SIGNATURE in meta.signature_def:
        return [info.name for info in meta.signature_def[_INIT_SIGNATURE].outputs.values()]
    present = (meta.collection_def[key] for key in _INIT_COLLECTIONS if key in meta.collection_def)
    return next((list(collection.node_list.value) for collection in present), [])


def assets_of(meta: MetaGraphDef) -> list[AssetFileDef]:
    packed = meta.collection_def["saved_model_assets"].any_list.value
    return [*meta.asset_file_def, *(parse_binary(item.value, AssetFileDef) for item in packed)]


def tensor_names(info: TensorInfo) -> list[str]:
    """The names of a sparse or ragged tensor's parts, or the one name of a tensor or an op."""
    return [name for _, name in _parts("", info)] or [info.name] * bool(info.name)


def _name_assets(meta: MetaGraphDef) -> None:
    """Turn each tensor that TensorFlow would feed with an asset's path into a constant of its name."""
    names = {asset.tensor_info.name.removesuffix(":0"): asset.filename for asset in assets_of(meta)}
    for node in meta.graph_def.node if names else ():
        if node.name in names:
            node.op = "Const"
            node.ClearField("input")
            node.ClearField("attr")
            node.attr["dtype"].type = DT_STRING
            write_tensor(np.array(names[node.name].encode(), object), node.attr["value"].tensor)


def _apply_defaults(meta: MetaGraphDef) -> None:
    """Give a plain placeholder the default that its signatures agree on. TensorFlow's own saver does that itself."""
    stated: dict[str, list[TensorProto | None]] = defaultdict(list)
    for signature in meta.signature_def.values():
        for key, info in signature.inputs.items():
            stated[info.name.removesuffix(":0")].append(signature.defaults.get(key))
    for node in [node for node in meta.graph_def.node if node.op == "Placeholder" and node.name in stated]:
        default, *others = stated[node.name]
        if default is not None and all(other == default for other in others):
            constant = meta.graph_def.node.add(name=f"{node.name}/signature_default", op="Const")
            constant.attr["dtype"].type = default.dtype
            constant.attr["value"].tensor.CopyFrom(default)
            node.op = "PlaceholderWithDefault"
            node.input.insert(0, constant.name)
            if "shape" not in node.attr:
                node.attr["shape"].shape.unknown_rank = True


def _tensors(graph: BaseGraph, infos: Mapping[str, TensorInfo]) -> dict[str, Output]:
    with errors_within("A signature names a tensor that is missing"):
        return {key: graph.output(name) for item in sorted(infos.items()) for key, name in _parts(*item)}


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
