"""Gives names to the anonymous tables that a TensorFlow 2 model owns.

An anonymous table is new each time that its op runs. TensorFlow's loader runs the ops that make a model's resources
only once, whereas here they are part of every run. With a name, such a table lasts from one run to the next.
"""

from jgraph.graph.ordering import reachable
from jgraph.protos.graph_pb2 import NodeDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef
from jgraph.protos.tensor_pb2 import DT_RESOURCE

_NAMED = {
    f"Anonymous{kind}": f"{kind}V2"
    for kind in ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")
}


def name_anonymous_tables(meta: MetaGraphDef) -> None:
    if not meta.HasField("object_graph_def"):
        return
    # The top level has no name. In a model that was loaded and saved again, it calls a function to make a resource.
    scopes = {function.signature.name: function.node_def for function in meta.graph_def.library.function}
    scopes[""] = meta.graph_def.node

    def makers(scope: str) -> list[str]:
        return [node.attr["f"].func.name for node in scopes.get(scope, ()) if _makes_resource(node)]

    for scope in reachable([""], makers):
        for node in scopes.get(scope, ()):
            if node.op in _NAMED:
                node.op = _NAMED[node.op]
                node.attr["shared_name"].s = f"{node.name}/{scope}".removesuffix("/").encode()


def _makes_resource(node: NodeDef) -> bool:
    return "f" in node.attr and "Tout" in node.attr and list(node.attr["Tout"].list.type) == [DT_RESOURCE]
