"""Element-wise primitives. Operands broadcast as in NumPy, and never change type."""

import math
import operator
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from jgraph.program import budget, dtypes, shapes
from jgraph.program.dtypes import FLOATS, INEXACT, INTEGERS, NUMBERS, REALS, STORED, Array, DType, bool_
from jgraph.program.primitive import Primitive, Trait, can_hint, hint_of, primitive, with_hint
from jgraph.program.primitives.checks import common_dtype, require, widened
from jgraph.program.primitives.combining import combined
from jgraph.program.values import UNKNOWN, Value, ValueType

_BITS = (*INTEGERS, bool_)
_TRAITS = Trait.ELEMENTWISE | Trait.CANNOT_FAIL


def elementwise(
    name: str,
    kernel: Callable[..., Any],
    among: Collection[DType],
    result: DType | None = None,
    *,
    traits: Trait = Trait.NONE,
    identity: float | None = None,
) -> Primitive[Value]:
    """Declare a primitive of one or two operands of one type."""
    allowed = frozenset(among)

    def infer(x: Value, *others: Value) -> ValueType:
        dtype = common_dtype(x, *others, among=allowed)
        return ValueType(result or dtype, shapes.broadcast(x.shape, others[0].shape) if others else x.shape)

    def unary(x: Array) -> Array:
        return np.asarray(kernel(widened(x)), result.dtype if result else x.dtype)

    def binary(x: Array, y: Array) -> Array:
        dtype = result.dtype if result else x.dtype
        if x.ndim and y.ndim and x.nbytes * y.size >= budget.LARGE_BYTES and x.shape != y.shape:
            budget.admit_broadcast(dtype, x, y)
        return np.asarray(kernel(widened(x), widened(y)), dtype)

    count = kernel.nin if isinstance(kernel, np.ufunc) else kernel.__code__.co_argcount
    compute, traits = unary if count == 1 else binary, traits | _TRAITS
    return Primitive(name, infer, compute, same_type=slice(None), self_checking=True, traits=traits, identity=identity)


def in_double(function: Callable[[float], float]) -> Callable[[Array], Array]:
    """A kernel from a function of a Python float."""
    each = np.frompyfunc(function, 1, 1)
    return lambda x: np.asarray(each(x.astype(np.float64)), np.float64)


def _add(x: Array, y: Array) -> Any:
    if x.dtype.hasobject:
        budget.admit_bytes(sum(map(budget.text_bytes, np.broadcast_arrays(x, y))))
    return np.add(x, y)


def _divide(x: Array, y: Array) -> Any:
    return (x - _remainder(x, y)) // y if x.dtype.kind in "iu" else x / y


def _remainder(x: Array, y: Array) -> Any:
    require(x.dtype.kind not in "iu" or np.broadcast(x, y).size == 0 or y.all(), "Integer division by zero.")
    return np.fmod(x, y)


def _power(x: Array, y: Array) -> Any:
    require(x.dtype.kind != "i" or not (y < 0).any(), "Integers cannot be raised to negative powers. Cast to float.")
    # NumPy takes a single exponent of one half for a square root, which differs at -0 and -inf.
    result = np.power(x, y)
    return np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), result) if x.dtype.kind == "f" else result


def _shift_count(y: Array) -> Array:
    return np.asarray(np.clip(y, 0, y.dtype.itemsize * 8 - 1), y.dtype)


def _sigmoid(x: Array) -> Any:
    decay = np.exp(-np.abs(x))
    return np.where(x < 0, decay, 1) / (1 + decay)


negate = elementwise("negate", np.negative, NUMBERS, traits=Trait.INVOLUTION)
absolute = elementwise("absolute", np.abs, REALS, traits=Trait.IDEMPOTENT)
floor = elementwise("floor", np.floor, FLOATS, traits=Trait.IDEMPOTENT)
ceil = elementwise("ceil", np.ceil, FLOATS, traits=Trait.IDEMPOTENT)
rint = elementwise("rint", np.rint, FLOATS, traits=Trait.IDEMPOTENT)
sqrt = elementwise("sqrt", np.sqrt, FLOATS)
exp = elementwise("exp", np.exp, FLOATS)
expm1 = elementwise("expm1", np.expm1, FLOATS)
log = elementwise("log", np.log, FLOATS)
log1p = elementwise("log1p", np.log1p, FLOATS)
sin = elementwise("sin", np.sin, FLOATS)
cos = elementwise("cos", np.cos, FLOATS)
tanh = elementwise("tanh", np.tanh, FLOATS)
sigmoid = elementwise("sigmoid", _sigmoid, FLOATS)
erf = elementwise("erf", in_double(math.erf), FLOATS)
erfc = elementwise("erfc", in_double(math.erfc), FLOATS)
bit_not = elementwise("bit_not", np.invert, _BITS, traits=Trait.INVOLUTION)

add = elementwise("add", _add, (*NUMBERS, dtypes.string), traits=Trait.COMMUTATIVE, identity=-0.0)
subtract = elementwise("subtract", np.subtract, NUMBERS, identity=0.0)
multiply = elementwise("multiply", np.multiply, NUMBERS, traits=Trait.COMMUTATIVE, identity=1)
# Integers round toward zero.
divide = elementwise("divide", _divide, (*INEXACT, *INTEGERS), traits=Trait.FAILS_ON_INTEGERS, identity=1)
# It has the sign of the dividend.
remainder = elementwise("remainder", _remainder, REALS, traits=Trait.FAILS_ON_INTEGERS)
power = elementwise("power", _power, REALS, traits=Trait.FAILS_ON_INTEGERS)
atan2 = elementwise("atan2", np.arctan2, FLOATS)
# NaN wins, here and in minimum. To both, -0 is less than 0.
maximum = elementwise("maximum", lambda x, y: combined("maximum", operator.call, x, y), REALS, traits=Trait.IDEMPOTENT)
minimum = elementwise("minimum", lambda x, y: combined("minimum", operator.call, x, y), REALS, traits=Trait.IDEMPOTENT)
bit_and = elementwise("bit_and", np.bitwise_and, _BITS, traits=Trait.COMMUTATIVE, identity=-1)
bit_or = elementwise("bit_or", np.bitwise_or, _BITS, traits=Trait.COMMUTATIVE, identity=0)
bit_xor = elementwise("bit_xor", np.bitwise_xor, _BITS, traits=Trait.COMMUTATIVE, identity=0)
shift_left = elementwise("shift_left", lambda x, y: x << _shift_count(y), INTEGERS)
shift_right = elementwise("shift_right", lambda x, y: x >> _shift_count(y), INTEGERS)
equal = elementwise("equal", np.equal, STORED, bool_, traits=Trait.COMMUTATIVE)
less = elementwise("less", np.less, REALS, bool_)
less_equal = elementwise("less_equal", np.less_equal, REALS, bool_)


def _select_type(condition: Value, x: Value, y: Value) -> ValueType:
    common_dtype(condition, among=[bool_])
    return ValueType(common_dtype(x, y), shapes.broadcast(condition.shape, shapes.broadcast(x.shape, y.shape)))


def _decided(condition: Value, x: Value, y: Value) -> Value | None:
    if condition.constant is None or condition.shape != ():
        return None
    chosen, other = (x, y) if condition.constant else (y, x)
    return chosen if other.shape == () or (shapes.known(other.shape) and other.shape == chosen.shape) else None


def _with_chosen_hints(condition: Value, x: Value, y: Value) -> Value | None:
    """A choice between partly known sizes. An element is known if its condition and the chosen operand's are."""
    operands = (condition, x, y)
    if condition.hint is None or all(v.constant is not None for v in operands) or not all(map(can_hint, operands)):
        return None
    flags, first, second = map(hint_of, operands)
    (result,) = select.emit(operands, {}, [_select_type(*operands)])
    hint = np.where(flags == UNKNOWN, UNKNOWN, np.where(flags, first, second))
    return with_hint(result, hint) if result.constant is None and can_hint(result) else result


def _simplify_select(*operands: Value) -> Value | None:
    decided = _decided(*operands)
    return _with_chosen_hints(*operands) if decided is None else decided


@primitive(_select_type, simplify=_simplify_select, same_type=slice(1, 3), self_checking=True, traits=_TRAITS)
def select(condition: Array, x: Array, y: Array) -> Array:
    if condition.size * x.nbytes * y.size >= budget.LARGE_BYTES:
        budget.admit_broadcast(x.dtype, condition, x, y)
    return np.where(condition, x, y)
