"""Arithmetic, elementary functions, comparisons, logic and bit operations."""

import math
from functools import partial, reduce

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.counterparts import COUNTERPARTS
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import is_never_negative, long, scalar
from jgraph.graph import Output, apply, require_choice
from jgraph.ops.gradient_rules import cast_to
from jgraph.ops.math.casting import MANTISSA_BITS
from jgraph.program import dtypes

_FOLDED_WITH = {"Max": "Maximum", "Min": "Minimum", "Sum": "AddV2"}


@translates(" ".join(COUNTERPARTS))
def _one_op(node: Node) -> Output:
    return apply(COUNTERPARTS[node.op_type].op_type, *node.operands)


@translates("Max Min Sum")
def _variadic(node: Node) -> Output:
    return reduce(partial(apply, _FOLDED_WITH[node.op_type]), node.operands)


@translates("Mean")
def _mean(node: Node) -> Output:
    return reduce(ops.add, node.operands) / len(node.operands)


@translates("Div")
def _div(node: Node) -> Output:
    return apply("TruncateDiv" if node.input(0).dtype.is_integer else "RealDiv", *node.operands)


@translates("Mod")
def _mod(node: Node) -> Output:
    x, y = node.operands
    if node.attr("fmod"):
        return ops.truncatemod(x, y)
    rest = ops.floormod(x, y)
    # A zero also takes the divisor's sign. Adding -0.0 changes nothing, and adding 0.0 turns -0.0 into 0.0.
    return rest if x.dtype.is_integer else ops.where(y < 0, -(0.0 - rest), rest + 0.0)


@translates("Erf")
def _erf(node: Node) -> Output:
    x = node.input(0)
    return ops.cast(ops.erf(ops.cast(x, "float64")), x.dtype) if x.dtype.is_integer else ops.erf(x)


@translates("IsInf")
def _is_inf(node: Node) -> Output:
    x, positive, negative = node.input(0), node.attr("detect_positive"), node.attr("detect_negative")
    if positive and negative:
        return ops.is_inf(x)
    return ops.equal(x, math.inf if positive else -math.inf if negative else math.nan)


@translates("Pow")
def _pow(node: Node) -> Output:
    """The result has the type of the base, and the exponent may have another."""
    x, y = node.operands
    if x.dtype.is_integer and y.dtype.is_integer:
        return cast_to(_integer_power(long(x), long(y)), x.dtype)
    exponent = node.constant(1)
    if x.dtype.is_floating and exponent is not None and exponent.shape == () and exponent == 3:
        return x * x * x  # The tanh form of GELU has this, and a general power is far slower.
    is_exact = y.dtype is x.dtype or (
        x.dtype.is_floating and exponent is not None and np.array_equal(_rounded(exponent, x.dtype), exponent)
    )
    common = x.dtype if is_exact else dtypes.float64
    return cast_to(ops.pow(cast_to(x, common), cast_to(y, common)), x.dtype)


def _rounded(array: dtypes.Array, dtype: dtypes.DType) -> dtypes.Array:
    with np.errstate(over="ignore"):
        return array.astype(dtype.dtype).astype(np.float64)


def _integer_power(x: Output, y: Output) -> Output:
    """A negative power is a fraction, which rounds to zero unless the base is 1 or -1."""
    if is_never_negative(y):
        return ops.pow(x, y)
    power = ops.pow(x, ops.where(y < 0, y & 1, y))
    return ops.where((y >= 0) | ops.equal(abs(x), 1), power, 0)


@translates("Clip")
def _clip(node: Node) -> Output:
    """A bound that is left out is the largest finite number, and the upper bound wins if the two cross."""
    x = node.input(0)
    for index, name, sign, limit in ((1, "min", -1, ops.maximum), (2, "max", 1, ops.minimum)):
        if (bound := node.optional(index)) is not None:
            x = limit(x, scalar(bound))
        elif x.dtype.is_floating:
            largest = _largest(x.dtype)
            x = limit(x, min(max(node.attr(name, sign * largest), -largest), largest))
    return x


def _largest(dtype: dtypes.DType) -> float:
    digits = MANTISSA_BITS[dtype]
    exponent_bits = 8 * dtype.dtype.itemsize - 1 - digits
    return math.ldexp(2 - 2.0**-digits, 2 ** (exponent_bits - 1) - 1)


@translates("BitShift")
def _bit_shift(node: Node) -> Output:
    """A count that is negative, or at least the type's width, shifts every bit out."""
    x, count = node.operands
    direction, width = node.attr("direction"), 8 * x.dtype.dtype.itemsize
    require_choice(direction, ("LEFT", "RIGHT"), "The direction")
    fits = (count >= 0) & (count < width)
    if direction == "LEFT":
        return ops.where(fits, ops.left_shift(x, count), 0)
    return ops.where(fits, ops.right_shift(x, count), 0 if x.dtype.is_unsigned else ops.right_shift(x, width - 1))
