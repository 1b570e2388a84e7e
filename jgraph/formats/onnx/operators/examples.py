"""Add and Transpose, as examples. Move them to the modules of their families, and delete this one."""

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.graph import Output


@translates("Add")
def _add(node: Node) -> Output:
    return node.input(0) + node.input(1)


@translates("Transpose")
def _transpose(node: Node) -> Output:
    return ops.transpose(node.input(0), node.attr("perm"))
