"""The forms of attention that ONNX Runtime's optimizers write, in the domain com.microsoft."""

from collections.abc import Sequence

from jgraph import ops
from jgraph.formats.onnx.node import MICROSOFT, Node, translates
from jgraph.formats.onnx.operators.nn.attention import (
    as_bias,
    capped,
    distances,
    grouped_product,
    joined_heads,
    rotated,
    scaled_scores,
    split_heads,
)
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    as_tensor,
    cast,
    checked,
    filled,
    larger,
    positions,
    reshaped,
    size_of,
    sizes_of,
    with_rank,
)
from jgraph.graph import Output


def _refuse_options(node: Node, attrs: Sequence[str], inputs: range) -> None:
    for name in attrs:
        if node.attr(name) not in (None, 0, "NONE"):
            node.refuse(f"jgraph lacks its option {name!r}.")
    for index in inputs:
        if node.optional(index) is not None:
            node.refuse(f"jgraph lacks its optional input {index}.")


def _allowed_keys(node: Node, mask: Output, batch: Size, keys: Size) -> Output:
    """A mask has a flag for each key, or for each query and key. Or it lists the rows' ends, and then any starts."""
    rank = node.rank(mask)
    if rank > 3:
        node.refuse("jgraph lacks its masks of rank 4.")
    if rank > 1:
        return (mask[:, None, None] if rank == 2 else mask[:, None]) > 0
    fits = as_tensor(node, size_of(mask, 0)) <= batch * 2
    mask = checked(node, mask, fits, "jgraph lacks attention masks of cumulative lengths.")
    bounds = ops.concat([mask, filled(node, [batch], 0, mask.dtype)], 0)
    ends, starts = (reshaped(part, batch, 1, 1, 1) for part in (bounds[:batch], bounds[batch : batch * 2]))
    places = positions(node, keys, mask.dtype)
    return (places >= starts) & (places < ends)


def _attended(
    node: Node, q: Output, k: Output, v: Output, mask: Output | None, bias: Output | None, past: Size
) -> Output:
    scores = scaled_scores(node, q, k, node.attr("scale") or None)
    batch, _, queries, keys = sizes_of(scores, 4)
    if bias is not None:
        scores = scores + cast(bias, scores.dtype)
    if mask is not None:
        penalty = node.attr("mask_filter_value", -10000.0)
        scores = scores + as_bias(node, _allowed_keys(node, mask, batch, keys), scores.dtype, penalty)
    if node.attr("unidirectional"):
        # The last query sees every key, even if there are more keys than queries.
        allowed = (distances(node, queries, keys, past) >= 0) | (positions(node, queries)[:, None] >= queries - 1)
        scores = scores + as_bias(node, allowed, scores.dtype)
    return cast(joined_heads(grouped_product(ops.softmax(scores), cast(v, scores.dtype))), q.dtype)


@translates("Attention", MICROSOFT)
def _attention(node: Node) -> list[Output | None]:
    _refuse_options(node, ["do_rotary", "past_present_share_buffer"], range(6, 7))
    x, weights, bias, past = with_rank(node.input(0), 3), node.input(1), node.optional(2), node.optional(4)
    sizes = node.attr("qkv_hidden_sizes") or 3
    projected = [x @ part for part in ops.split(weights, sizes, axis=1)]
    if bias is not None:
        projected = [each + part for each, part in zip(projected, ops.split(bias, sizes), strict=True)]
    q, k, v = (split_heads(each, node.attr("num_heads")) for each in projected)
    if past is not None:
        k, v = ops.concat([past[0], k], 2), ops.concat([past[1], v], 2)
    y = _attended(node, q, k, v, node.optional(3), node.optional(5), 0 if past is None else size_of(past, 3))
    return [y, ops.stack([k, v]) if node.wants(1) else None]


@translates("MultiHeadAttention", MICROSOFT)
def _multi_head_attention(node: Node) -> list[Output]:
    _refuse_options(node, [], range(8, 10))
    if node.optional(2) is None:
        node.refuse("jgraph lacks its packed inputs, which are for GPUs.")
    operands, bias, past = [node.input(index) for index in range(3)], node.optional(3), node.optional(6)
    width = size_of(operands[0], 2)
    cuts = [slice(None, width), slice(width, width * 2), slice(width * 2, None)]
    # Keys and values that come with their heads apart have had their bias.
    q, k, v = (
        x if node.rank(x) == 4 else split_heads(x if bias is None else x + bias[cut], node.attr("num_heads"))
        for x, cut in zip(operands, cuts, strict=True)
    )
    if past is not None:
        k, v = ops.concat([past, k], 2), ops.concat([node.input(7), v], 2)
    return [_attended(node, q, k, v, node.optional(4), node.optional(5), 0 if past is None else size_of(past, 2)), k, v]


@translates("RotaryEmbedding", MICROSOFT)
def _rotary_embedding(node: Node) -> Output:
    _refuse_options(node, ["is_packed_batching"], range(0))
    x, ids, cos, sin = node.operands
    is_joined, pairs = node.rank(x) == 3, node.attr("rotary_embedding_dim", 0) // 2 or size_of(cos, 1)
    heads = x
    if is_joined:
        count = node.attr("num_heads") or size_of(x, 2) // (pairs * 2)
        heads = split_heads(x, count) if isinstance(count, int) else node.refuse("The number of its heads is unknown.")
    if node.rank(ids) < 2:  # It is the first position.
        ids = reshaped(ids, 1, 1) + positions(node, size_of(heads, 2), ids.dtype)
    cos, sin = (ops.gather(each, ids)[..., :pairs] for each in (cos, sin))
    y = rotated(heads, cos, sin, interleaved=bool(node.attr("interleaved")))
    return joined_heads(y) if is_joined else y


def _cached(node: Node, past: Output | None, new: Output, offsets: Output, total: Size) -> Output:
    """Each row's first `offsets` entries of the past, then the new ones, and then zeros."""
    batch, heads, length, size = sizes_of(new, 4)
    room = 0 if past is None else size_of(past, 2)
    entries = ops.concat(
        [*([] if past is None else [past]), new, filled(node, [batch, heads, 1, size], 0, new.dtype)], 2
    )
    places, starts = positions(node, larger(total, room)), offsets[:, None]
    sources = ops.where(places < starts, places, ops.minimum(places - starts, length) + room)
    return ops.gather(entries, sources, axis=2, batch_dims=1)


@translates("GroupQueryAttention", MICROSOFT)
def _group_query_attention(node: Node) -> list[Output]:
    lacking = ["kv_cache_bit_width", "k_quant_type", "v_quant_type", "sliding_window_cache", "qk_output"]
    _refuse_options(node, lacking, range(11, len(node.values)))
    if node.attr("smooth_softmax") == 1 or node.attr("causal", 1) != 1:
        node.refuse("jgraph has only its causal form, with the plain softmax.")
    heads, shared = node.attr("num_heads"), node.attr("kv_num_heads")
    if node.optional(1) is None:
        q, k, v = ops.split(split_heads(node.input(0), heads + 2 * shared), [heads, shared, shared], axis=1)
    else:
        q, k, v = (split_heads(node.input(index), count) for index, count in enumerate((heads, shared, shared)))
    queries, total = size_of(q, 2), ops.cast(reshaped(node.input(6)), "int64")
    lengths = ops.cast(reshaped(node.input(5), size_of(q, 0)), "int64") + 1
    # A first prompt has no past, though its rows may be padded at the end.
    offsets = ops.where(ops.equal(total, queries), 0, lengths - queries)
    if node.attr("do_rotary"):
        ids = offsets[:, None] + positions(node, queries)
        if (given := node.optional(9)) is not None:
            # Of a first prompt, ONNX Runtime reads only the first position.
            ids = ops.where(ops.equal(total, queries), ids + given[0, 0], given[:, :queries])
        cos, sin = ops.gather(node.input(7), ids), ops.gather(node.input(8), ids)
        q, k = (rotated(x, cos, sin, interleaved=bool(node.attr("rotary_interleaved"))) for x in (q, k))
    k, v = _cached(node, node.optional(3), k, offsets, total), _cached(node, node.optional(4), v, offsets, total)
    scores = capped(node, scaled_scores(node, q, k[:, :, :total], node.attr("scale") or None))
    if (bias := node.optional(10)) is not None:
        scores = scores + cast(bias, scores.dtype)[..., :total]
    behind, window = distances(node, queries, total, offsets), node.attr("local_window_size", -1)
    allowed = (behind >= 0) & (behind < window) if window >= 0 else behind >= 0
    y = grouped_product(ops.softmax(ops.where(allowed, scores, float("-inf"))), cast(v[:, :, :total], scores.dtype))
    return [cast(joined_heads(y), q.dtype), k, v]
