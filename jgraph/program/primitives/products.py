"""Matrix products. A compiler may give them, and convolutions, a bias and a clamp to finish with."""

import math
from typing import TypedDict, Unpack

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import shapes
from jgraph.program.costs import elements
from jgraph.program.dtypes import NUMBERS, Array, DType, float32, int8, int32, uint8
from jgraph.program.ir import Instruction
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank, widened
from jgraph.program.values import Value, ValueType

# A few tenths of a second each. NumPy multiplies integers without BLAS.
_FLOAT_TERMS_AT_ONCE, _INTEGER_TERMS_AT_ONCE = 1 << 33, 1 << 27


class Clamp(TypedDict, total=False):
    low: float
    high: float


def finished(result: Array, bias: tuple[Array, ...], low: float = -np.inf, high: float = np.inf) -> Array:
    """The result plus a bias along its last axis, if there is one, clamped."""
    if bias:
        result = result + bias[0]
    return result if (low, high) == (-np.inf, np.inf) else np.clip(result, low, high)


def multiply_in_pieces(left: Array, right: Array) -> Array:
    """`left @ right`. A long one is done some rows at a time, since Python hears Ctrl-C only between NumPy's calls."""
    at_once = _INTEGER_TERMS_AT_ONCE if left.dtype.kind in "iu" else _FLOAT_TERMS_AT_ONCE
    if left.size * right.size <= at_once:
        whole: Array = left @ right
        return whole
    batch, (rows, depth) = np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2:]
    result = np.empty((*batch, rows, right.shape[-1]), np.result_type(left, right))
    step = max(at_once // (math.prod(batch) * depth * right.shape[-1]), 1)
    for first in range(0, rows, step):
        np.matmul(left[..., first : first + step, :], right, out=result[..., first : first + step, :])
    return result


def require_bias(bias: tuple[Value, ...], columns: int | None) -> None:
    for each in bias:
        shapes.merge(each.shape, (columns,), "The shapes of the bias and of a row of results")


def _matmul_type(a: Value, b: Value, *bias: Value, transpose_a: bool, transpose_b: bool, **clamp: float) -> ValueType:
    dtype = common_dtype(a, b, *bias, among=NUMBERS)
    require_rank(a, "the left matrix", 2)
    require_rank(b, "the right matrix", 2)
    if a.shape is None or b.shape is None:
        return ValueType(dtype, None)
    rows, left = reversed(a.shape[-2:]) if transpose_a else a.shape[-2:]
    right, columns = reversed(b.shape[-2:]) if transpose_b else b.shape[-2:]
    if not shapes.compatible((left,), (right,)):
        raise InvalidArgumentError(
            f"Cannot multiply shapes {shapes.show(a.shape)} and {shapes.show(b.shape)}: "
            f"the inner sizes are {left} and {right}."
        )
    require_bias(bias, columns)
    return ValueType(dtype, (*(shapes.broadcast(a.shape[:-2], b.shape[:-2]) or ()), rows, columns))


def _matmul_flops(step: Instruction) -> int:
    depth = (step.operands[1].shape or (1, 1))[-1 if step.attrs.get("transpose_b") else -2]
    return 2 * elements(step.results[0]) * (depth or 1)


@primitive(_matmul_type, traits=Trait.PRODUCT | Trait.CANNOT_FAIL, flops=_matmul_flops)
def matmul(a: Array, b: Array, *bias: Array, transpose_a: bool, transpose_b: bool, **clamp: Unpack[Clamp]) -> Array:
    """Over the last two axes. The others broadcast."""
    left, right = (
        widened(x).swapaxes(-1, -2) if flip else widened(x) for x, flip in ((a, transpose_a), (b, transpose_b))
    )
    return finished(multiply_in_pieces(left, right), bias, **clamp).astype(a.dtype, copy=False)


def _require_sum_type(*operands: Value, dtype: DType) -> None:
    require(dtype in (int32, float32), f"An integer product cannot give {dtype}.")


def _integer_matmul_type(a: Value, b: Value, a_zero: Value, b_zero: Value, *, dtype: DType) -> ValueType:
    _require_sum_type(dtype=dtype)
    matrices = [Value(ValueType(int32, x.shape)) for x in (a, b)]
    shape = _matmul_type(*matrices, transpose_a=False, transpose_b=False).shape
    for x, zero, depth_axis in ((a, a_zero, -1), (b, b_zero, -2)):
        common_dtype(x, zero, among=(int8, uint8))
        if x.shape is not None and zero.shape is not None:
            lines = list(x.shape)
            lines[depth_axis] = 1
            pairs = zip(reversed(zero.shape), reversed(lines), strict=False)
            require(
                len(zero.shape) <= len(lines) and all(own in (1, None, size) or size is None for own, size in pairs),
                f"Zero points of shape {shapes.show(zero.shape)} do not fit a matrix of shape {shapes.show(x.shape)}.",
            )
    return ValueType(dtype, shape)


@primitive(_integer_matmul_type, flops=_matmul_flops, verify=_require_sum_type)
def integer_matmul(a: Array, b: Array, a_zero: Array, b_zero: Array, *, dtype: DType) -> Array:
    """`(a - a_zero) @ (b - b_zero)` for 8-bit matrices, summed exactly, wrapped to int32, and then cast to `dtype`.

    The zero points broadcast to their matrix. Each row of `a` has one, and so has each column of `b`.
    """
    exact = multiply_in_pieces(a.astype(np.float64) - a_zero, b.astype(np.float64) - b_zero)
    return exact.astype(np.int64).astype(np.int32).astype(dtype.dtype, copy=False)
