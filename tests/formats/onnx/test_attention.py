"""Attention, and the fused layers of com.microsoft, give ONNX Runtime's results."""

from functools import partial

import numpy as np
import pytest
from onnx_oracle import Const, check, check_refused, sample

check_fused = partial(check, domain="com.microsoft")


def samples(*shapes):
    return [sample(shape, low=-1, high=1, seed=seed) for seed, shape in enumerate(shapes)]


def test_attention():
    q, k, v, past_k, past_v = samples((2, 4, 3, 8), (2, 2, 3, 8), (2, 2, 3, 6), (2, 2, 2, 8), (2, 2, 2, 6))
    check("Attention", q, k, v, sample((3, 5)), past_k, past_v, opset=23, outputs=3, is_causal=1, softcap=2.0)
    check("Attention", q, k, v, np.tri(3, k=-1, dtype=bool), opset=23, scale=0.3)
    check("Attention", q, k, v, None, None, None, np.int64([2, 3]), opset=24)
    check("Attention", *samples((2, 3, 8), (2, 5, 4), (2, 5, 6)), opset=23, q_num_heads=2, kv_num_heads=1)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embeddings(interleaved):
    x, joined, cos, sin = samples((2, 2, 3, 8), (2, 3, 16), (9, 2), (9, 2))
    ids, attrs = sample((2, 3), "int64", 0, 8), {"interleaved": interleaved, "rotary_embedding_dim": 4, "num_heads": 2}
    check("RotaryEmbedding", x, cos, sin, ids, opset=23, **attrs)
    check("RotaryEmbedding", joined, cos[ids], sin[ids], opset=23, **attrs)
    check_fused("RotaryEmbedding", x, ids, cos, sin, **attrs)
    check_fused("RotaryEmbedding", Const(joined), np.int64([2]), Const(cos), Const(sin), interleaved=interleaved)


MASKS = [None, np.int32([2, 3]), np.int32([3, 3, 1, 0]), np.int32([[1, 0, 1], [0, 0, 0]]), np.int32([np.tri(3)] * 2)]


@pytest.mark.parametrize("mask", MASKS)
def test_fused_attention(mask):
    x, weights, bias, extra = samples((2, 3, 5), (5, 22), (22,), (1, 2, 3, 3))
    attrs = {"num_heads": 2, "mask_filter_value": -20.0}
    check_fused("Attention", x, weights, bias, mask, None, extra, qkv_hidden_sizes=[8, 8, 6], **attrs)
    if np.shape(mask) != (4,):  # Only Attention takes the starts of the rows.
        check_fused("MultiHeadAttention", *samples((2, 3, 8), (2, 3, 8), (2, 3, 6)), bias, mask, extra, **attrs)


def test_fused_attention_with_a_past():
    x, weights, bias, past = samples((2, 3, 8), (8, 24), (24,), (2, 2, 2, 4, 4))
    attrs = {"num_heads": 2, "unidirectional": 1}
    check_fused("Attention", x, weights, bias, None, past, outputs=2, **attrs)
    check_fused("MultiHeadAttention", x, x * 2, -x, bias, None, None, *past, outputs=3, scale=0.3, **attrs)
    check_fused("MultiHeadAttention", x, *past, bias, num_heads=2)
    check_refused("Attention", x, weights, bias, domain="com.microsoft", do_rotary=1, match="do_rotary", **attrs)


@pytest.mark.parametrize(
    ("queries", "room", "lengths", "attrs"),
    [
        (3, 0, [3, 3], {"do_rotary": 1, "softcap": 1.5}),
        (1, 4, [5, 5], {"do_rotary": 1, "rotary_interleaved": 1, "local_window_size": 2}),
        (1, 6, [3, 5], {"scale": 0.5}),
        (2, 3, [5], {}),
    ],
)
def test_group_query_attention(queries, room, lengths, attrs):
    batch = len(lengths)
    q, k, v = samples(*((batch, queries, heads * 16) for heads in (4, 2, 2)))
    caches = [*samples((batch, 2, room, 16), (batch, 2, room, 16)), np.int32(lengths) - 1, np.int32(max(lengths))]
    angles = samples((8, 8), (8, 8)) if "do_rotary" in attrs else []
    attrs = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3, **attrs}
    check_fused("GroupQueryAttention", q, k, v, *caches, *angles, **attrs)
    check_fused("GroupQueryAttention", np.concatenate([q, k, v], -1), None, None, *caches, *angles, **attrs)


@pytest.mark.parametrize(("queries", "room"), [(3, 0), (1, 2)])
def test_group_query_attention_with_positions_and_a_bias(queries, room):
    operands = samples((2, queries, 32), *[(2, queries, 16)] * 2, *[(2, 1, room, 16)] * 2)
    cos, sin, bias = samples((9, 8), (9, 8), (1, 2, queries, 3))
    rest = np.int32([2, 2]), np.int32(3), cos, sin, np.int64([[2, 1, 4], [5, 0, 3]])[:, :queries], bias
    check_fused("GroupQueryAttention", *operands, *rest, outputs=3, num_heads=2, kv_num_heads=1, do_rotary=1)


def test_causal_attention_to_a_longer_sequence():
    for queries in (1, 2):
        check_fused(
            "MultiHeadAttention", *samples((2, queries, 8), (2, 4, 8), (2, 4, 8)), num_heads=2, unidirectional=1
        )


def test_fused_normalizations():
    x, skip, scale, shift, bias = samples((2, 3, 4), (2, 3, 4), (4,), (4,), (4,))
    check_fused("SkipLayerNormalization", x, skip, scale, shift, bias)
    check_fused("SkipSimplifiedLayerNormalization", x, skip[0], scale, bias, epsilon=0.1)
    scale, shift = Const(scale), Const(shift)
    ids, tables = sample((2, 3), "int32", 0, 4), [Const(table) for table in samples((5, 4), (6, 4), (2, 4))]
    check_fused(
        "EmbedLayerNormalization", ids, ids % 2, *tables, scale, shift, np.int32([[1, 1, 0], [1, 0, 0]]), outputs=3
    )
    check_fused("EmbedLayerNormalization", ids, None, *tables[:2], None, scale, shift, None, ids, outputs=2)


def test_fused_activations():
    x, bias = samples((2, 3, 4), (4,))
    for op_type, *operands in (("Gelu", x), ("QuickGelu", x), ("BiasGelu", x, bias), ("FastGelu", x, bias)):
        check_fused(op_type, *operands)


def test_fused_products():
    check_fused("FusedMatMul", *samples((2, 4, 3), (5, 4)), transA=1, transB=1, alpha=0.5)
    check_fused("FusedMatMul", *samples((3, 2, 4), (5, 2, 4)), transBatchA=1, transBatchB=1, transB=1)
    check_fused(
        "FusedGemm", *samples((3, 4), (5, 4), (5,)), transB=1, beta=2.0, activation="LeakyRelu", activation_alpha=0.2
    )
    operands = samples((1, 2, 4, 4), (3, 2, 3, 3), (3,), (1, 3, 2, 2))
    check_fused("FusedConv", *operands, activation="Clip", activation_params=[0.0, 1.0])
