"""Products and convolutions of float32 inputs by int8 weights, each column of which has a scale."""

from typing import Any, Unpack

import numpy as np

from jgraph.program import budget, shapes
from jgraph.program.dtypes import Array, float32, int8
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require
from jgraph.program.primitives.products import Clamp, matmul
from jgraph.program.primitives.windows import Ints, convolve
from jgraph.program.values import Value, ValueType


def _as_floats(weights: Value, scales: Value) -> Value:
    common_dtype(weights, among=[int8])
    require(shapes.size(weights.shape) != 0, "A quantized product needs some weights.")
    return Value(ValueType(common_dtype(scales, among=[float32]), weights.shape))


def _dequantized(weights: Array, scales: Array) -> Array:
    budget.admit(weights.shape, scales.dtype)
    return np.asarray(weights * scales)


def _matmul_type(a: Value, b: Value, bias: Value, scales: Value, **attrs: Any) -> ValueType:
    result = matmul.infer(a, _as_floats(b, scales), bias, **attrs)
    if b.shape is not None:
        columns = (*b.shape[:-2], b.shape[-2 if attrs["transpose_b"] else -1])
        shapes.merge(scales.shape, columns, "The shapes of the scales and of the weights' columns")
    assert isinstance(result, ValueType)
    return result


@primitive(_matmul_type, flops=matmul.flops)
def quantized_matmul(
    a: Array, b: Array, bias: Array, scales: Array, *, transpose_a: bool, transpose_b: bool, **clamp: Unpack[Clamp]
) -> Any:
    """`matmul`, where `b` is int8, and each column of each of its matrices is multiplied by a scale."""
    right = _dequantized(b, np.expand_dims(scales, -1 if transpose_b else -2))
    return matmul.compute(a, right, bias, transpose_a=transpose_a, transpose_b=transpose_b, **clamp)


def _convolve_type(x: Value, filters: Value, bias: Value, scales: Value, **attrs: Any) -> ValueType:
    result = convolve.infer(x, _as_floats(filters, scales), bias, **attrs)
    shapes.merge(scales.shape, (filters.shape or (None,))[-1:], "The shapes of the scales and of a row of results")
    assert isinstance(result, ValueType)
    return result


@primitive(_convolve_type, flops=convolve.flops)
def quantized_convolve(
    x: Array,
    filters: Array,
    bias: Array,
    scales: Array,
    *,
    strides: Ints,
    dilations: Ints,
    padding: Ints,
    **clamp: Unpack[Clamp],
) -> Any:
    """`convolve`, where the filters are int8, and those of each output are multiplied by a scale."""
    taps = _dequantized(filters, scales)
    return convolve.compute(x, taps, bias, strides=strides, dilations=dilations, padding=padding, **clamp)
