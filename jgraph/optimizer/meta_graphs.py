"""Optimizes a serialized MetaGraphDef, as TensorFlow's TF_OptimizeGraph does."""

from collections.abc import Iterator
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

from jgraph.errors import Error, InvalidArgumentError
from jgraph.formats.tensorflow.importing import import_message
from jgraph.formats.tensorflow.meta_graph import assets_of, tensor_names
from jgraph.graph import Operation, Output, Trait, require_type
from jgraph.optimizer.cluster import Cluster
from jgraph.optimizer.config import settings_of
from jgraph.optimizer.config_forms import UnreadableMessageError
from jgraph.optimizer.optimizing import optimized
from jgraph.protos.optimizer_pb2 import VariableDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef
from jgraph.public_graph import Graph
from jgraph.rewrite.graph_editor import Endpoints

_Message = TypeVar("_Message", bound=Message)
_VARIABLES = ("variables", "local_variables", "model_variables", "trainable_variables", "moving_average_variables")


def optimize_graph(
    cluster: Cluster | None,
    rewriter_config: bytes,
    metagraph: bytes,
    verbose: bool = False,
    graph_id: str = "graph_to_optimize",
) -> bytes:
    """The optimized GraphDef of a serialized MetaGraphDef. Bytes that do not parse are a TypeError.

    `rewriter_config` is a serialized ConfigProto, which TensorFlow passes today, or RewriterConfig.
    The fetches are the collection "train_op" and the signatures' outputs, and the feeds are the signatures'
    inputs and the placeholders. What the collections and the saver name is kept. A cluster of None is this machine.
    """
    require_type(cluster, Cluster | None, "a `jgraph.optimizer.Cluster`")
    settings = settings_of(rewriter_config)
    meta, graph = _parsed(metagraph, MetaGraphDef), Graph()
    try:
        import_message(graph, meta.graph_def)
        ends = _endpoints(graph, meta)
    except Error as error:
        raise InvalidArgumentError(f"The MetaGraphDef {graph_id!r}: {error}") from None
    graph.store.initializers.clear()  # The caller runs its own init ops, by the names that they have.
    if verbose:
        print(f"Optimizing {graph_id}")
    return optimized(graph, ends, settings, cluster, print if verbose else None).to_graph_def()


def _parsed(data: bytes, kind: type[_Message]) -> _Message:
    try:
        return kind.FromString(data)
    except (DecodeError, TypeError):
        raise UnreadableMessageError(
            f"The {kind.DESCRIPTOR.name} could not be parsed as a protocol buffer. Pass its `SerializeToString()`."
        ) from None


def _endpoints(graph: Graph, meta: MetaGraphDef) -> Endpoints:
    signatures = meta.signature_def.values()
    fetched = [*meta.collection_def["train_op"].node_list.value]
    fetched += [name for s in signatures for info in s.outputs.values() for name in tensor_names(info)]
    if not fetched:
        raise InvalidArgumentError('It has no fetches. Add them to the collection "train_op", or give it a signature.')
    fed = [name for s in signatures for info in s.inputs.values() for name in tensor_names(info)]
    fed += [meta.saver_def.filename_tensor_name, *(asset.tensor_info.name for asset in assets_of(meta))]
    feeds = [graph.output(name) for name in fed if name]
    feeds += [op.output_at(0) for op in graph.operations() if op.has_trait(Trait.PLACEHOLDER)]
    # Collections also hold text that names no node.
    others = [name for name in _kept_names(meta) if graph.operation(_node_name(name))]
    named = [_named(graph, name) for name in (*fetched, *others)]
    targets = [*(x for x in named if isinstance(x, Operation)), *graph.store.initializers]
    targets += [op for op in graph.operations() if op.name == "init_all_tables"]
    return Endpoints(list(dict.fromkeys(feeds)), [x for x in named if isinstance(x, Output)], targets)


def _kept_names(meta: MetaGraphDef) -> Iterator[str]:
    yield from (meta.saver_def.save_tensor_name, meta.saver_def.restore_op_name)
    for key, collection in meta.collection_def.items():
        yield from collection.node_list.value
        for data in collection.bytes_list.value if key in _VARIABLES else ():
            yield from (name for _, name in _parsed(data, VariableDef).ListFields())


def _node_name(name: str) -> str:
    return name.removeprefix("^").partition(":")[0]


def _named(graph: Graph, name: str) -> Operation | Output:
    op = graph.store.named(_node_name(name))
    return graph.output(name.removeprefix("^")) if op.outputs else op
