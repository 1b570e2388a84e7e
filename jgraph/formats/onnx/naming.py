"""Chooses the names of the nodes that stand for a model's tensors."""

import onnx

from jgraph.graph.names import escaped, node_name_for


class Naming:
    """Each tensor of the main graph is the first output of a node, which `Graph.output` finds by the tensor's name."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._names = {name for node in graph.node for name in node.output}
        self._names.update(each.name for each in (*graph.input, *graph.initializer))
        self._names.update(each.values.name for each in graph.sparse_initializer)
        self._scopes = {name[:k] for name in self._names for k, letter in enumerate(name) if letter == "/"}

    def node(self, tensor: str) -> str:
        # If the model has both "a" and "a:0", there must be no node "a", whose output would be called "a:0".
        return escaped(tensor) if f"{tensor}:0" in self._names else node_name_for(tensor)

    def scope(self, tensor: str) -> str:
        """For the other ops that make the tensor. No tensor of the model has a name inside this scope."""
        return f"{escaped(tensor)}-" if tensor in self._scopes else node_name_for(tensor)
