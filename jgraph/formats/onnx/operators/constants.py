"""Constant and Identity."""

from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.values import OnnxValue
from jgraph.graph import Output

_TYPES = {"float": "float32", "int": "int64", "string": "string"}


@translates("Constant")
def _constant(node: Node) -> Output:
    ((name, value),) = node.attrs.items()
    return node.const(value, _TYPES.get(name.removeprefix("value_").removesuffix("s")))


@translates("Identity")
def _identity(node: Node) -> OnnxValue | list[None]:
    return [None] if node.values[0] is None else node.values[0]
