"""A timeout ends each kind of large product from within."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

ONES = [1, 1, 1, 1]


def conv(x, w):
    return ops.nn.conv2d(x, w, ONES, "SAME")


def pool(x, _):
    return ops.nn.max_pool(x, [1, 31, 31, 1], ONES, "SAME")


def attention(x, y):
    return ops.softmax(ops.matmul(x, y, transpose_b=True)) @ y


# The type, the shapes of the two inputs, and the work.
PRODUCTS = {
    "float32": ("float32", [8192, 512], [512, 4096], ops.matmul),
    "float64": ("float64", [4096, 512], [512, 4096], ops.matmul),
    "float16": ("float16", [4096, 512], [512, 4096], ops.matmul),
    "int32": ("int32", [4096, 512], [512, 4096], ops.matmul),
    "complex": ("complex64", [2048, 256], [256, 2048], ops.matmul),
    "transposed": (
        "float32",
        [512, 8192],
        [4096, 512],
        lambda x, y: ops.matmul(x, y, transpose_a=True, transpose_b=True),
    ),
    "many small": ("float32", [256, 1, 8, 2048], [1, 256, 2048, 8], ops.matmul),
    "convolution": ("float32", [1, 128, 128, 32], [31, 31, 32, 32], conv),
    "float64 convolution": ("float64", [1, 128, 128, 32], [31, 31, 32, 32], conv),
    "winograd": ("float32", [1, 128, 128, 256], [], lambda x, _: conv(x, np.ones((3, 3, 256, 512), "float32"))),
    "grouped": ("float32", [1, 128, 128, 32], [63, 63, 8, 32], conv),
    "depthwise": (
        "float32",
        [1, 128, 128, 32],
        [31, 31, 32, 1],
        lambda x, w: ops.nn.depthwise_conv2d(x, w, ONES, "SAME"),
    ),
    "3d": ("float32", [1, 32, 32, 32, 16], [11, 11, 11, 16, 16], lambda x, w: ops.nn.conv3d(x, w, [1] * 5, "SAME")),
    "filter gradient": (
        "float32",
        [1, 64, 64, 16],
        [31, 31, 16, 16],
        lambda x, w: x.graph.add_gradients([conv(x, w)], [w], [x])[0],
    ),
    "pooling": ("float32", [1, 128, 128, 32], [], pool),
    "float64 pooling": ("float64", [1, 128, 128, 32], [], pool),
    "attention": ("float32", [1, 8192, 64], [1, 8192, 64], attention),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_a_timeout_ends_a_large_product(kind):
    dtype, left, right, work = PRODUCTS[kind]
    g = jg.Graph()
    x, y = g.placeholder(dtype, left), g.placeholder(dtype, right)
    feeds = {x: np.ones(left, dtype), y: np.ones(right, dtype)}
    # The node is named only if its kernel was stopped, and not the run after that kernel had ended.
    with jg.Session(g, engine="jvm") as session, pytest.raises(jg.DeadlineExceededError, match=r"^Node .*timeout"):
        session.run(work(x, y), feeds, timeout=0.001)
