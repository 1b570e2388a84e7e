"""Matrix products. A compiler may give them, and convolutions, a bias and a clamp to finish with."""

import math
from typing import TypedDict, Unpack

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import shapes
from jgraph.program.costs import elements
from jgraph.program.dtypes import NUMBERS, Array
from jgraph.program.ir import Instruction
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import common_dtype, require_rank, widened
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
    depth = (step.operands[1].shape or (1, 1))[-1 if step.attrs["transpose_b"] else -2]
    return 2 * elements(step.results[0]) * (depth or 1)


@primitive(_matmul_type, traits=Trait.PRODUCT | Trait.CANNOT_FAIL, flops=_matmul_flops)
def matmul(a: Array, b: Array, *bias: Array, transpose_a: bool, transpose_b: bool, **clamp: Unpack[Clamp]) -> Array:
    """Over the last two axes. The others broadcast."""
    left, right = (
        widened(x).swapaxes(-1, -2) if flip else widened(x) for x, flip in ((a, transpose_a), (b, transpose_b))
    )
    return finished(multiply_in_pieces(left, right), bias, **clamp).astype(a.dtype, copy=False)
