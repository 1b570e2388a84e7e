"""Convolutions and pools give ONNX Runtime's results."""

import numpy as np
import pytest
from onnx_oracle import Const, check, check_refused, sample


@pytest.mark.parametrize(
    ("image", "weights", "attrs"),
    [
        ((2, 3, 9), (4, 3, 3), {"pads": [2, 1], "dilations": [2], "strides": [2]}),
        ((2, 3, 9), (6, 1, 4), {"group": 3, "auto_pad": "SAME_LOWER"}),
        ((2, 4, 7, 6), (6, 2, 3, 2), {"group": 2, "pads": [1, 0, 3, 1], "strides": [2, 1]}),
        ((1, 4, 7, 6), (4, 1, 3, 3), {"group": 4, "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
        ((1, 2, 7, 8), (3, 2, 2, 1), {"auto_pad": "SAME_LOWER", "strides": [2, 3]}),
        ((0, 2, 5, 5), (3, 2, 3, 3), {"auto_pad": "VALID"}),
        ((1, 2, 4, 5, 4), (4, 1, 2, 3, 2), {"group": 2, "pads": [1, 0, 1, 0, 1, 1], "dilations": [2, 1, 1]}),
    ],
)
def test_conv(image, weights, attrs):
    check("Conv", sample(image), sample(weights), sample(weights[:1]), **attrs)
    check("Conv", sample(image), Const(sample(weights)), **attrs)


def test_conv_checks_its_groups():
    check_refused("Conv", sample((1, 4, 5)), sample((2, 2, 3)), match="for 2 channels")


@pytest.mark.parametrize(
    ("image", "weights", "attrs"),
    [
        ((2, 3, 5), (3, 2, 4), {"strides": [2], "pads": [1, 2]}),
        ((2, 3, 5), (3, 1, 4), {"strides": [2], "group": 3}),
        ((1, 4, 3, 4), (4, 3, 3, 2), {"group": 2, "strides": [2, 3], "output_padding": [1, 2], "pads": [1, 0, 1, 1]}),
        ((1, 4, 3, 4), (4, 1, 3, 2), {"group": 2, "dilations": [2, 1]}),
        ((1, 2, 3, 4), (2, 2, 3, 4), {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ((1, 2, 3, 4), (2, 2, 3, 1), {"strides": [2, 2], "auto_pad": "SAME_LOWER"}),
        ((1, 2, 3, 4), (2, 2, 3, 3), {"strides": [3, 2], "output_shape": [10, 8]}),
        ((1, 2, 2, 3, 2), (2, 2, 2, 2, 3), {"strides": [2, 1, 2], "pads": [0, 1, 0, 1, 0, 0]}),
    ],
)
def test_conv_transpose(image, weights, attrs):
    bias = sample((weights[1] * attrs.get("group", 1),))
    check("ConvTranspose", sample(image), Const(sample(weights)), bias, **attrs)


def test_col2im():
    attrs = {"strides": [2, 1], "pads": [1, 0, 0, 1], "dilations": [1, 2]}
    check("Col2Im", sample((2, 12, 6)), Const([5, 5]), Const([2, 3]), **attrs)


POOLS = [
    ((2, 3, 8), {"kernel_shape": [3], "strides": [2], "pads": [1, 1], "ceil_mode": 1}),
    ((1, 2, 5, 6), {"kernel_shape": [2, 3], "strides": [2, 2], "pads": [1, 0, 1, 1], "ceil_mode": 1}),
    ((2, 2, 7, 6), {"kernel_shape": [2, 3], "dilations": [2, 1], "strides": [2, 2], "pads": [1, 1, 0, 1]}),
    ((1, 2, 5, 6), {"kernel_shape": [2, 3], "strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    ((1, 2, 4, 5, 3), {"kernel_shape": [2, 2, 2], "strides": [1, 2, 2], "pads": [1, 0, 0, 0, 0, 1], "ceil_mode": 1}),
]


@pytest.mark.parametrize(("shape", "attrs"), POOLS)
def test_pools(shape, attrs):
    x = sample(shape)
    check("MaxPool", x.round(), outputs=2, storage_order=len(shape) % 2, **attrs)
    check("MaxPool", sample(shape, "int8", -128, 0), **attrs)
    check("AveragePool", x, **attrs)
    check("AveragePool", x, count_include_pad=1, **attrs)
    check("LpPool", x, p=3, **attrs)


@pytest.mark.parametrize("op_type", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
def test_global_pools(op_type):
    check(op_type, sample((2, 3, 4, 5)))


def test_max_unpool():
    x, indices = sample((1, 2, 2, 2)), np.arange(8).reshape(1, 2, 2, 2) * 4 + 1
    check("MaxUnpool", x, indices, kernel_shape=[2, 2], strides=[2, 2])
    check("MaxUnpool", x, indices, Const([1, 2, 5, 5]), kernel_shape=[2, 2], strides=[2, 2])
