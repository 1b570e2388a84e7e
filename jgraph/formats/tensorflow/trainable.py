"""Marks the variables that a MetaGraph says are not trainable, on their nodes, where every copy keeps the mark."""

from collections.abc import Iterator, Mapping

from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.graph import Trait, traits_of
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.protos.graph_pb2 import NodeDef
from jgraph.protos.object_graph_pb2 import CollectedVariable, SavedObjectGraph
from jgraph.protos.saved_model_pb2 import MetaGraphDef

_TRAINABLE = "trainable_variables"


def mark_not_trainable(meta: MetaGraphDef, object_nodes: Mapping[int, NodeDef]) -> None:
    fixed = [object_nodes[k] for k in _fixed_objects(meta.object_graph_def) if k in object_nodes]
    for node in (*fixed, *_fixed_by_collections(meta)):
        if Trait.VARIABLE in traits_of(node.op):
            node.attr[NOT_TRAINABLE].b = True


def _fixed_objects(objects: SavedObjectGraph) -> Iterator[int]:
    """The variables of a frozen Keras layer still call themselves trainable. Only their owner's lists tell."""
    children = {k: {x.local_name: x.node_id for x in each.children} for k, each in enumerate(objects.nodes)}
    for k, each in enumerate(objects.nodes):
        if each.HasField("variable") and not each.variable.trainable:
            yield k
        lists = {name: set(children.get(x, {}).values()) for name, x in children[k].items() if "variables" in name}
        yield from lists.get("non_trainable_variables", ())
        if _TRAINABLE in lists:
            yield from lists.get("variables", set()) - lists[_TRAINABLE]


def _fixed_by_collections(meta: MetaGraphDef) -> list[NodeDef]:
    """TensorFlow 1 trains one collection, which a file lacks if it is empty or was left out."""
    if _TRAINABLE in meta.collection_def:
        trained = _collected(meta, _TRAINABLE)
        return [node for node in meta.graph_def.node if node.name not in trained]
    trainable = _collected(meta, "variables") | _collected(meta, "local_variables")
    return [node for node in meta.graph_def.node if not trainable.get(node.name, True)]


def _collected(meta: MetaGraphDef, key: str) -> dict[str, bool]:
    """The names of a collection's nodes, and whether each calls itself trainable."""
    if key not in meta.collection_def:
        return {}
    collection = meta.collection_def[key]
    variables = [parse_binary(data, CollectedVariable) for data in collection.bytes_list.value]
    variables += [CollectedVariable(variable_name=name) for name in collection.node_list.value]
    return {variable.variable_name.partition(":")[0]: variable.trainable for variable in variables}
