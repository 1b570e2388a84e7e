"""Random draws. A seed makes them repeatable, but ONNX does not say which numbers it gives."""

import struct

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output, apply
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import DType, dtypes


def _seeds(node: Node) -> dict[str, int]:
    """The second is never zero, since two zeros mean no seed."""
    seed = node.attr("seed")
    return {} if seed is None else {"seed": int.from_bytes(struct.pack("<f", seed), "little"), "seed2": 1}


def _result_dtype(node: Node) -> DType:
    return node.input(0).dtype if node.attr("dtype") is None else dtype_of(node.attr("dtype"))


def _drawn(node: Node, op_type: str, dtype: DType) -> Output:
    shape = node.shape(node.input(0)) if node.values else node.const(node.attr("shape"), "int64")
    return apply(op_type, shape, name=None, graph=None, dtype=dtype, **_seeds(node))


@translates("RandomNormal RandomNormalLike")
def _normal(node: Node) -> Output:
    return ops.add(_drawn(node, "RandomStandardNormal", _result_dtype(node)) * node.attr("scale"), node.attr("mean"))


@translates("RandomUniform RandomUniformLike")
def _uniform(node: Node) -> Output:
    low, high = node.attr("low"), node.attr("high")
    return ops.add(_drawn(node, "RandomUniform", _result_dtype(node)) * (high - low), low)


@translates("Bernoulli")
def _bernoulli(node: Node) -> Output:
    chance = cast_to(node.input(0), dtypes.float64)
    return ops.cast(_drawn(node, "RandomUniform", dtypes.float64) < chance, _result_dtype(node))


@translates("Multinomial")
def _multinomial(node: Node) -> Output:
    logits, count = node.input(0), node.attr("sample_size")
    return apply("Multinomial", logits, count, name=None, graph=None, output_dtype=_result_dtype(node), **_seeds(node))
