"""Quantized operators that are a float operator between a dequantization and a quantization."""

from collections.abc import Sequence
from typing import Any

from onnx import defs, helper

from jgraph import ops
from jgraph.formats.onnx import schemas
from jgraph.formats.onnx.node import MICROSOFT, TRANSLATIONS, Node, translates
from jgraph.formats.onnx.operators.quantization.conversion import centered, saturated
from jgraph.graph import Output

_OPSET = 17


def standard(node: Node, op_type: str, inputs: Sequence[Output], opset: int = _OPSET, **changed: Any) -> Output:
    """The result of one of ONNX's standard operators, given those of the node's attributes that it has too."""
    schema = defs.get_schema(op_type, opset)
    given = {name: value for name, value in {**node.attrs, **changed}.items() if name in schema.attributes}
    proto = helper.make_node(op_type, [], ["result"], **given)
    attrs = schemas.attributes_of(proto.attribute, schema, None)
    results = TRANSLATIONS["", op_type](Node(proto, opset, inputs, attrs, node.scope))
    result = results[0] if isinstance(results, Sequence) else results
    assert isinstance(result, Output)
    return result


def _scalar(node: Node, index: int) -> Output | None:
    x = node.optional(index)
    return None if x is None else ops.reshape(x, node.const([]))


def _dequantized(node: Node, index: int) -> Output:
    """An input that is followed by its scale and its zero point."""
    return centered(node.input(index), _scalar(node, index + 2)) * ops.reshape(node.input(index + 1), node.const([]))


def _quantized(node: Node, x: Output, index: int, like: Output) -> Output:
    """By the scale at that index, and the zero point that follows it."""
    return saturated(x / ops.reshape(node.input(index), node.const([])), _scalar(node, index + 1), like.dtype)


@translates("QLinearAdd QLinearMul", MICROSOFT)
def _binary(node: Node) -> Output:
    a, b = _dequantized(node, 0), _dequantized(node, 3)
    return _quantized(node, a + b if node.op_type == "QLinearAdd" else a * b, 6, node.input(0))


@translates("QLinearSigmoid QLinearLeakyRelu QLinearAveragePool QLinearGlobalAveragePool", MICROSOFT)
def _unary(node: Node) -> Output:
    x, op_type = _dequantized(node, 0), node.op_type.removeprefix("QLinear")
    if node.attr("channels_last"):
        rank = node.rank(x)
        pooled = standard(node, op_type, [ops.transpose(x, [0, rank - 1, *range(1, rank - 1)])])
        return _quantized(node, ops.transpose(pooled, [0, *range(2, rank), 1]), 3, node.input(0))
    return _quantized(node, standard(node, op_type, [x]), 3, node.input(0))


@translates("QLinearSoftmax", MICROSOFT)
def _softmax(node: Node) -> Output:
    result = standard(node, "Softmax", [_dequantized(node, 0)], node.attr("opset"), axis=node.attr("axis", -1))
    return _quantized(node, result, 3, node.input(0))


@translates("QLinearConcat", MICROSOFT)
def _concat(node: Node) -> Output:
    parts = [_dequantized(node, index) for index in range(2, len(node.values), 3)]
    return _quantized(node, ops.concat(parts, node.attr("axis")), 0, node.input(2))


@translates("QLinearWhere", MICROSOFT)
def _where(node: Node) -> Output:
    return _quantized(node, ops.where(node.input(0), _dequantized(node, 1), _dequantized(node, 4)), 7, node.input(1))
