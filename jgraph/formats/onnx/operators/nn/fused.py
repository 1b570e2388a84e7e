"""The fused layers that ONNX Runtime's optimizers write, in the domain com.microsoft."""

from collections.abc import Sequence
from typing import Any

from jgraph import ops
from jgraph.formats.onnx.node import MICROSOFT, Node, translates
from jgraph.formats.onnx.operators.nn.activations import ACTIVATIONS
from jgraph.formats.onnx.operators.nn.convolutions import convolve
from jgraph.formats.onnx.operators.nn.normalization import normalize
from jgraph.formats.onnx.operators.nn.shaping import cast, filled, positions, size_of, widened, with_rank
from jgraph.graph import Output

_EPSILON = 1e-12


def _plus(x: Output, other: Output | None) -> Output:
    return x if other is None else x + cast(other, x.dtype)


@translates("Gelu BiasGelu FastGelu", MICROSOFT)
def _gelu(node: Node) -> Output:
    x = node.input(0)
    return cast(ops.gelu(_plus(widened(x), node.optional(1)), node.op_type == "FastGelu"), x.dtype)


@translates("QuickGelu", MICROSOFT)
def _quick_gelu(node: Node) -> Output:
    x = node.input(0)
    return cast(ACTIVATIONS["Swish"].function(widened(x), node.attr("alpha", 1.702)), x.dtype)


@translates("SkipLayerNormalization SkipSimplifiedLayerNormalization", MICROSOFT)
def _skip_normalization(node: Node) -> list[Output | None]:
    x, centers = node.input(0), node.op_type == "SkipLayerNormalization"
    shift, bias = (node.optional(3), node.optional(4)) if centers else (None, node.optional(3))
    # The bias comes first, so that the compiler can fold it into the product that made `x`.
    total = _plus(_plus(widened(x), bias), node.input(1))
    y, *statistics = normalize(total, -1, node.input(2), shift, node.attr("epsilon", _EPSILON), centers=centers)
    mean = cast(statistics[0], "float32") if centers else None
    return [cast(y, x.dtype), mean, cast(statistics[-1], "float32"), cast(total, x.dtype)]


@translates("EmbedLayerNormalization", MICROSOFT)
def _embed_normalization(node: Node) -> list[Output]:
    ids, segments, words = with_rank(node.input(0), 2), node.optional(1), node.input(2)
    mask, places = node.optional(7), node.optional(8)
    places = positions(node, size_of(ids, 1)) if places is None else places
    total = _plus(widened(ops.gather(words, ids)), ops.gather(node.input(3), places))
    if segments is not None:
        total = _plus(total, ops.gather(node.input(4), segments))
    y = normalize(total, -1, node.input(5), node.input(6), node.attr("epsilon", _EPSILON))[0]
    if mask is None:
        lengths = filled(node, [size_of(ids, 0)], 0, "int32")
    else:
        lengths = ops.reduce_sum(ops.cast(ops.equal(mask, 1), "int32"), 1)
    return [cast(y, words.dtype), lengths, cast(total, words.dtype)]


@translates("FusedMatMul TransposeMatMul", MICROSOFT)
def _fused_matmul(node: Node) -> Output:
    operands, flags, dropped = [], [], []
    for x, side, axis in zip(node.operands, "AB", (-2, -1), strict=True):
        rank = node.rank(x)
        flags.append(bool(node.attr(f"trans{side}")) and rank > 1)
        if rank == 1:
            dropped.append(axis)
            operands.append(ops.expand_dims(x, axis))
        else:
            operands.append(
                ops.transpose(x, [*range(1, rank - 1), 0, rank - 1]) if node.attr(f"transBatch{side}") else x
            )
    y = ops.matmul(operands[0], operands[1], transpose_a=flags[0], transpose_b=flags[1]) * node.attr("alpha", 1.0)
    return ops.squeeze(y, dropped) if dropped else y


def _activated(node: Node, x: Output, numbers: Sequence[Any]) -> Output:
    name = node.attr("activation")
    if not name:
        return x
    if name == "Clip":
        low, high = numbers
        return ops.minimum(ops.maximum(x, low), high)
    if name not in ACTIVATIONS:
        node.refuse(f"jgraph lacks its activation {name}.")
    function, defaults = ACTIVATIONS[name]
    given = iter(numbers)
    return function(x, *(default if (number := next(given, None)) is None else number for default in defaults.values()))


@translates("FusedConv", MICROSOFT)
def _fused_conv(node: Node) -> Output:
    y = _plus(convolve(node, node.input(0), node.input(1), node.optional(2)), node.optional(3))
    return _activated(node, y, node.attr("activation_params", []))


@translates("FusedGemm", MICROSOFT)
def _fused_gemm(node: Node) -> Output:
    a, b, c, beta = with_rank(node.input(0), 2), with_rank(node.input(1), 2), node.optional(2), node.attr("beta", 1.0)
    y = ops.matmul(a, b, transpose_a=bool(node.attr("transA")), transpose_b=bool(node.attr("transB")))
    y = _plus(y * node.attr("alpha", 1.0), None if c is None or beta == 0 else c * beta)
    second = "gamma" if node.attr("activation") == "Selu" else "beta"
    return _activated(node, y, [node.attr("activation_alpha"), node.attr(f"activation_{second}")])
