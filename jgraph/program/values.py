"""Values of a program, and what is known of them before it runs."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from jgraph.errors import InternalError, InvalidArgumentError
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array, DType
from jgraph.program.shapes import Shape

# Stands for an unknown element in a partly known integer tensor, such as a shape.
UNKNOWN = -(2**31)


class ValueType(NamedTuple):
    """A tensor's type and shape. A list has the dtype `variant`, and a cell has `resource`."""

    dtype: DType
    shape: Shape
    element: "ValueType | None" = None  # what a list or a cell holds, when known
    cell: str | None = None  # the name of a cell that outlives the run; "" for one that does not
    by_reference: bool = False  # a TF1 variable, which ordinary ops read without being told to

    def __str__(self) -> str:
        return f"{self.dtype}{shapes.show(self.shape)}"


# The element of a list that has none yet, and the type of a result that is never used.
NOTHING = ValueType(dtypes.from_code(0), None)


def join(a: ValueType, b: ValueType) -> ValueType:
    """What is known of a value that has either type."""
    if a == b or b is NOTHING:
        return a
    if a is NOTHING:
        return b
    if a.dtype is not b.dtype:
        raise InvalidArgumentError(f"A value cannot be both {a.dtype} and {b.dtype}. Cast one of them.")
    cell = a.cell if a.cell == b.cell else None
    return ValueType(a.dtype, shapes.join(a.shape, b.shape), join_elements(a.element, b.element), cell, a.by_reference)


def join_elements(a: ValueType | None, b: ValueType | None) -> ValueType | None:
    if a is None or b is None or not (a.dtype is b.dtype or a is NOTHING or b is NOTHING):
        return None
    return join(a, b)


def _operator(name: str, *, reflected: bool = False) -> Callable[..., "Value"]:
    def apply(*operands: Any) -> "Value":
        result: Value = PRIMITIVES[name](*(reversed(operands) if reflected else operands))
        return result

    return apply


# Filled as primitives are declared.
PRIMITIVES: dict[str, Any] = {}


class Value:
    """A result of an instruction, a parameter or a constant. Its operators emit element-wise primitives."""

    __slots__ = ("constant", "deviation", "dtype", "hint", "shape", "type")
    __array_ufunc__ = None

    def __init__(self, value_type: ValueType, constant: Array | None = None) -> None:
        self.type = value_type
        self.dtype = value_type.dtype
        self.shape = value_type.shape
        self.constant = constant
        self.hint = constant  # the elements, with UNKNOWN for those that only the run decides
        self.deviation: Array | None = None  # for a batch norm's result, the standard deviation of each channel

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    def ints(self) -> list[int | None] | None:
        """What is known of the elements of a small integer tensor, flattened."""
        if self.constant is not None:
            return list(self.constant.reshape(-1).tolist())
        if self.hint is not None:
            return [None if item == UNKNOWN else item for item in self.hint.reshape(-1).tolist()]
        count = shapes.size(self.shape)
        return None if count is None or count > MAX_HINT_SIZE else [None] * count

    def scalar(self) -> Any:
        """The only element of a constant, or None if it is not a constant."""
        if shapes.size(self.shape) not in (None, 1):
            raise InvalidArgumentError(f"Expected a single value, but the shape is {shapes.show(self.shape)}.")
        return None if self.constant is None else self.constant.item()

    def __bool__(self) -> NoReturn:
        raise InternalError("A program value has no truth value before it runs.")

    def __repr__(self) -> str:
        return f"<Value {self.type}>"

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __lt__, __gt__ = _operator("less"), _operator("less", reflected=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", reflected=True)
    __and__, __or__, __xor__ = _operator("bit_and"), _operator("bit_or"), _operator("bit_xor")
    __neg__, __invert__ = _operator("negate"), _operator("bit_not")


MAX_HINT_SIZE = 256


def constant(value: Any, dtype: DType | None = None) -> Value:
    """A constant. Python integers are int64, the type of every size and index that primitives make."""
    if dtype is None and not isinstance(value, np.ndarray | np.generic):
        plain = np.asarray(value)
        dtype = dtypes.int64 if plain.dtype.kind == "i" or plain.size == 0 else None
    if dtype in dtypes.HALVES and type(value) in (int, float):
        with np.errstate(over="ignore"):  # As in TensorFlow's kernels, a bound beyond the type's range is infinite.
            value = np.asarray(float(value)).astype(dtype.dtype)
    array = dtypes.as_array(value, dtype)
    return Value(ValueType(dtypes.dtype_of(array), array.shape), array)
