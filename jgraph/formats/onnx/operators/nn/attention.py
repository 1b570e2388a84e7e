"""Attention and rotary embeddings. With the heads apart, a tensor is [batch, heads, positions, size of a head]."""

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    as_tensor,
    cast,
    filled,
    is_zero,
    larger,
    positions,
    reshaped,
    size_of,
    sizes_of,
    widened,
    with_rank,
)
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Output
from jgraph.program import DType, dtypes


def split_heads(x: Output, heads: int | None) -> Output:
    """From [batch, positions, heads * size]."""
    if not heads:
        raise InvalidArgumentError("With inputs of rank 3, it needs the number of heads.")
    batch, length, width = sizes_of(x, 3)
    return ops.transpose(reshaped(x, batch, length, heads, width // heads), [0, 2, 1, 3])


def joined_heads(x: Output) -> Output:
    batch, heads, length, size = sizes_of(x, 4)
    return reshaped(ops.transpose(x, [0, 2, 1, 3]), batch, length, heads * size)


def grouped_product(a: Output, b: Output, *, transpose_b: bool = False) -> Output:
    """A product for each head of `a`, where neighbouring heads may share one of `b`."""
    (batch, heads, rows, depth), shared = sizes_of(a, 4), size_of(b, 1)
    if isinstance(heads, int) and isinstance(shared, int) and heads == shared:
        return ops.matmul(a, b, transpose_b=transpose_b)
    y = ops.matmul(reshaped(a, batch, shared, heads // shared * rows, depth), b, transpose_b=transpose_b)
    return reshaped(y, batch, heads, rows, size_of(y, 3))


def scaled_scores(node: Node, queries: Output, keys: Output, scale: float | None) -> Output:
    queries = widened(queries)
    factor = ops.rsqrt(as_tensor(node, size_of(queries, 3), queries.dtype)) if scale is None else scale
    return grouped_product(queries, widened(keys), transpose_b=True) * factor


def capped(node: Node, scores: Output) -> Output:
    cap = node.attr("softcap", 0)
    return ops.tanh(scores / cap) * cap if cap > 0 else scores


def distances(node: Node, queries: Size, keys: Size, offset: Size) -> Output:
    """How far each key lies behind each query. The first query has the position `offset`, in each row of the batch."""
    start = reshaped(offset, -1, 1, 1, 1) if isinstance(offset, Output) and offset.shape != () else offset
    return positions(node, queries)[:, None] + start - positions(node, keys)


def as_bias(node: Node, allowed: Output, dtype: DType, penalty: float = -np.inf) -> Output:
    return ops.where(allowed, node.const(0, dtype), penalty)


def _mask_bias(node: Node, mask: Output, keys: Size, dtype: DType) -> Output:
    bias = as_bias(node, mask, dtype) if mask.dtype is dtypes.bool_ else cast(mask, dtype)
    if node.opset < 24 or bias.shape == () or is_zero(missing := larger(keys - size_of(bias, -1), 0)):
        return bias
    return ops.concat([bias, filled(node, [*sizes_of(bias, node.rank(bias))[:-1], missing], -np.inf, dtype)], -1)


def _biases(node: Node, scores: Output, offset: Size) -> list[Output]:
    """What the mask, the lengths, causality and the window each add to the scores."""
    (queries, keys), dtype = sizes_of(scores, 4)[2:], scores.dtype
    mask, lengths = node.optional(3), node.optional(6)
    biases = [] if mask is None else [_mask_bias(node, mask, keys, dtype)]
    if lengths is not None:
        offset = lengths - queries
        biases.append(as_bias(node, positions(node, keys) < reshaped(lengths, -1, 1, 1, 1), dtype))
    behind, ahead = (
        node.attr("left_window_size", -1),
        0 if node.attr("is_causal") else node.attr("right_window_size", -1),
    )
    if behind >= 0:
        biases.append(as_bias(node, distances(node, queries, keys, offset) <= behind, dtype))
    if ahead >= 0:
        biases.append(as_bias(node, distances(node, queries, keys, offset) >= -ahead, dtype))
    return biases


@translates("Attention")
def _attention(node: Node) -> list[Output | None]:
    q, k, v = (node.input(index) for index in range(3))
    is_joined = node.rank(q) == 3
    if is_joined:
        q, k, v = (split_heads(x, node.attr(f"{kind}_num_heads")) for x, kind in ((q, "q"), (k, "kv"), (v, "kv")))
    offset: Size = 0
    if (past := node.optional(4)) is not None:
        offset, k, v = size_of(past, 2), ops.concat([past, k], 2), ops.concat([node.input(5), v], 2)
    stages = [scaled_scores(node, q, k, node.attr("scale"))]
    scores = capped(node, stages[0])
    stages += [scores, scores]
    unseeing = None
    if biases := _biases(node, scores, offset):
        bias = sum(biases[1:], biases[0])
        stages[2] = scores + bias if node.wants(3) else scores
        if any(node.optional(index) is not None for index in (3, 6)) or node.attr("left_window_size", -1) >= 0:
            # A query that may see no key gives zeros.
            unseeing = ops.reduce_all(ops.equal(bias, -np.inf), None if bias.shape == () else -1, keepdims=True)
            bias = ops.where(unseeing, 0, bias)
        scores = scores + bias
    precision = dtype_of(node.attr("softmax_precision")) if node.attr("softmax_precision") else scores.dtype
    weights = cast(ops.softmax(cast(scores, precision)), scores.dtype)
    y = grouped_product(weights, cast(v, weights.dtype))
    if unseeing is not None:
        y, weights = ops.where(unseeing, 0, y), ops.where(unseeing, 0, weights)
    shown = cast([*stages, weights][node.attr("qk_matmul_output_mode")], q.dtype) if node.wants(3) else None
    return [cast(joined_heads(y) if is_joined else y, q.dtype), k, v, shown]


def rotated(x: Output, cos: Output, sin: Output, *, interleaved: bool) -> Output:
    """Turn pairs of features, with the heads apart. The angles are [batch, positions, pairs]; other features stay."""
    wide, pairs, (*outer, size) = widened(x), size_of(cos, -1), sizes_of(x, 4)
    cos, sin = (ops.expand_dims(widened(with_rank(each, 3)), 1) for each in (cos, sin))
    end = pairs * 2
    a, b = (wide[..., 0:end:2], wide[..., 1:end:2]) if interleaved else (wide[..., :pairs], wide[..., pairs:end])
    parts = [cos * a - sin * b, sin * a + cos * b]
    if interleaved:
        parts = [reshaped(ops.stack(parts, -1), *outer, end)]
    if not is_zero(size - end):
        parts.append(wide[..., end:])
    return cast(reshaped(ops.concat(parts, -1), *outer, size), x.dtype)


@translates("RotaryEmbedding")
def _rotary_embedding(node: Node) -> Output:
    x, cos, sin = (node.input(index) for index in range(3))
    is_joined = node.rank(x) == 3
    heads = split_heads(x, node.attr("num_heads")) if is_joined else x
    if (ids := node.optional(3)) is not None:
        cos, sin = ops.gather(cos, ids), ops.gather(sin, ids)
    pairs = (node.attr("rotary_embedding_dim") or size_of(heads, 3)) // 2
    cos, sin = (reshaped(each, *sizes_of(each, 3)[:2], pairs) for each in (cos, sin))
    y = rotated(heads, cos, sin, interleaved=bool(node.attr("interleaved")))
    return joined_heads(y) if is_joined else y
