"""Element types, and the conversion of Python values to arrays."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from jgraph.errors import InvalidArgumentError, UnimplementedError, suggestion

Array: TypeAlias = npt.NDArray[Any]

_BY_NAME: dict[str, "DType"] = {}
_BY_CODE: dict[int, "DType"] = {}
_BY_NUMPY: dict[np.dtype[Any], "DType"] = {}


class DType:
    """An element type. It equals its name and its NumPy type: `x.dtype == "float32"`."""

    def __init__(self, name: str, code: int, kind: str, numpy: Any = None) -> None:
        self.name = name
        self.code = code
        self.is_floating = kind == "float"
        self.is_complex = kind == "complex"
        self.is_integer = kind in ("signed", "unsigned")
        self.is_unsigned = kind == "unsigned"
        self._hash = hash(name)
        self._numpy: np.dtype[Any] | None = None if numpy is None else np.dtype(numpy)
        _BY_NAME[name] = _BY_CODE[code] = self
        if self._numpy is not None:
            _BY_NUMPY.setdefault(self._numpy, self)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of arrays of this type. NumPy itself looks for this name."""
        if self._numpy is None and self is bfloat16:
            import ml_dtypes  # It takes longer to import than all of jgraph, so it waits until it is needed.

            _BY_NUMPY[np.dtype(ml_dtypes.bfloat16)] = self
            self._numpy = np.dtype(ml_dtypes.bfloat16)
        if self._numpy is None:
            raise UnimplementedError(f"Values of type {self.name} cannot be held in an array.")
        return self._numpy

    @property
    def limits(self) -> Any:
        """NumPy's `iinfo` or `finfo` of it."""
        if self is bfloat16:
            import ml_dtypes

            return ml_dtypes.finfo(self.dtype)  # type: ignore[no-untyped-call]
        return np.iinfo(self.dtype) if self.is_integer else np.finfo(self.dtype)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self is other
        if isinstance(other, str):
            return self.name == other
        if not isinstance(other, np.dtype | type):
            return False
        _notice_bfloat16()
        return self._numpy is not None and self._numpy == other

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


DTypeLike: TypeAlias = DType | str | np.dtype[Any] | type

float32 = DType("float32", 1, "float", np.float32)
float64 = DType("float64", 2, "float", np.float64)
int32 = DType("int32", 3, "signed", np.int32)
uint8 = DType("uint8", 4, "unsigned", np.uint8)
int16 = DType("int16", 5, "signed", np.int16)
int8 = DType("int8", 6, "signed", np.int8)
string = DType("string", 7, "other", object)
complex64 = DType("complex64", 8, "complex", np.complex64)
int64 = DType("int64", 9, "signed", np.int64)
bool_ = DType("bool", 10, "other", np.bool_)
bfloat16 = DType("bfloat16", 14, "float")  # NumPy lacks it: see `DType.dtype`.
uint16 = DType("uint16", 17, "unsigned", np.uint16)
complex128 = DType("complex128", 18, "complex", np.complex128)
float16 = DType("float16", 19, "float", np.float16)
resource = DType("resource", 20, "other")
variant = DType("variant", 21, "other")
uint32 = DType("uint32", 22, "unsigned", np.uint32)
uint64 = DType("uint64", 23, "unsigned", np.uint64)
qint8 = DType("qint8", 11, "other", np.int8)
quint8 = DType("quint8", 12, "other", np.uint8)
qint32 = DType("qint32", 13, "other", np.int32)
qint16 = DType("qint16", 15, "other", np.int16)
quint16 = DType("quint16", 16, "other", np.uint16)

HALVES = (float16, bfloat16)
FLOATS = (*HALVES, float32, float64)
COMPLEX = (complex64, complex128)
INEXACT = (*FLOATS, *COMPLEX)
SIGNED = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
INTEGERS = (*SIGNED, *UNSIGNED)
INDICES = (int32, int64)
REALS = (*FLOATS, *INTEGERS)
NUMBERS = (*REALS, *COMPLEX)
QUANTIZED = (qint8, quint8, qint16, quint16, qint32)
STORED = (*NUMBERS, bool_, string)

_NAMED_ONLY = {
    24: "float8_e5m2", 25: "float8_e4m3fn", 26: "float8_e4m3fnuz", 27: "float8_e4m3b11fnuz", 28: "float8_e5m2fnuz",
    29: "int4", 30: "uint4", 31: "int2", 32: "uint2", 33: "float4_e2m1fn",
}  # fmt: skip
_REFERENCE_OFFSET = 100
_FLAT = (str, bytes, bytearray, memoryview, range)
_EXACT_IN_FLOAT64 = 2**53  # Larger integers may round.
_ALIASES = {"float": float32, "double": float64, "half": float16, "int": int32, "str": string, "bytes": string}


def _notice_bfloat16() -> None:
    """Register the NumPy type once `ml_dtypes` has been imported. Until then, nobody has an array of it."""
    if "ml_dtypes" in sys.modules:
        _ = bfloat16.dtype


def _of_numpy(numpy: np.dtype[Any]) -> DType | None:
    if found := _BY_NUMPY.get(numpy):
        return found
    _notice_bfloat16()
    return _BY_NUMPY.get(numpy)


def from_code(code: int) -> DType:
    """The type with TensorFlow's number. jgraph can name some that it cannot compute with, and numbers the rest."""
    code %= _REFERENCE_OFFSET
    return _BY_CODE.get(code) or DType(_NAMED_ONLY.get(code, f"type{code}"), code, "other")


def plain(dtype: DType) -> DType:
    """The type that a program computes with: a quantized type is its integers."""
    return _BY_NUMPY[dtype.dtype] if dtype in QUANTIZED else dtype


def as_dtype(value: DTypeLike) -> DType:
    if isinstance(value, DType):
        return value
    name = value.__name__ if value in (float, int, str, bytes) and isinstance(value, type) else value
    if isinstance(name, str) and name in _NAMED_ONLY.values():
        raise UnimplementedError(f"jgraph cannot compute with {name}. Use a wider type.")
    if isinstance(name, str) and (named := _BY_NAME.get(name) or _ALIASES.get(name)):
        return named
    try:
        numpy = np.dtype(value) if value is not None else np.dtype("V")
    except (TypeError, ValueError):
        numpy = np.dtype("V")
    if numpy.kind in "SUT":
        return string
    if found := _of_numpy(numpy.newbyteorder("=")):
        return found
    raise InvalidArgumentError(
        f"{value!r} is not a dtype, such as 'float32', 'int64', 'bool' or 'string'.{suggestion(str(value), _BY_NAME)}"
    )


def dtype_of(array: Array) -> DType:
    return _of_numpy(array.dtype) or _BY_NUMPY[array.dtype]


def as_array(value: Any, dtype: DType | None = None) -> Array:
    """Convert a Python value or an array. Floats may round, but no other change of value is made.

    Without `dtype`, an array keeps its type, and Python numbers are float32, int32 or, if need be, int64.
    """
    if type(value) in (int, float) and (number := _plain_number(value, dtype)) is not None:
        return number
    if type(value) is not np.ndarray:
        _require_unmasked(value)
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        found = _of_numpy(value.dtype)
        if found is not None and (dtype is None or found is dtype):
            return np.asarray(value)
    if dtype is string:
        return _as_strings(value)
    try:
        array = np.asarray(value)
    except UnicodeError:  # NumPy tried to make text of a list that mixes text and bytes.
        array = np.array(value, object)
    except (ValueError, TypeError) as error:
        raise InvalidArgumentError(f"{value!r:.80} is not a rectangular array of one type: {error}") from None
    if array.dtype.kind in "SUTO" and dtype is None:
        return _as_strings(value)
    source = _BY_NUMPY.get(array.dtype) or as_dtype(array.dtype)
    if source is float64 and (dtype is None or plain(dtype).is_integer) and _may_have_rounded(array, value):
        integers = _as_integers(value, dtype)
        if integers is not None:
            return integers
    if dtype is None:
        dtype = source if hasattr(value, "dtype") or _holds_arrays(value) else _default_type(array, source)
    return _converted(array, source, plain(dtype), value)


def _plain_number(value: float, dtype: DType | None) -> Array | None:
    """The usual scalar, which is too small to overflow and so needs no check."""
    if dtype is None:
        dtype = int32 if type(value) is int else float32
    fits = dtype is float32 or dtype is float64 or (type(value) is int and (dtype is int32 or dtype is int64))
    return np.array(value, dtype.dtype) if fits and -(2**31) <= value < 2**31 else None


def _require_unmasked(value: Any) -> None:
    """Refuse masked elements, since NumPy would drop the mask and use the values beneath it."""
    masked = sys.modules.get("numpy.ma")  # Nobody has such an array before importing it.
    pending, seen = [[value]] if masked else [], set[int]()
    while masked and pending:
        items = pending.pop()
        kinds = set(map(type, items))
        if any(issubclass(kind, masked.MaskedArray) for kind in kinds) and any(map(masked.is_masked, items)):
            raise InvalidArgumentError(
                "It has masked elements, which a tensor cannot hold. Choose their value with the array's `filled`."
            )
        if nested := {kind for kind in kinds if issubclass(kind, Sequence) and not issubclass(kind, _FLAT)}:
            inner = {id(item): item for item in items if type(item) in nested and id(item) not in seen}
            seen.update(inner)
            pending += inner.values()


def _may_have_rounded(array: Array, value: Any) -> bool:
    """Whether NumPy may have changed an integer, to give it one type with the numbers beside it."""
    return not hasattr(value, "dtype") and bool((np.abs(array) >= _EXACT_IN_FLOAT64).any())


def _as_integers(value: Any, dtype: DType | None) -> Array | None:
    """The numbers, converted one by one. None if no type is asked for and some are floats."""
    items = np.array(value, object)
    numbers = [x.item() if isinstance(x, np.generic | np.ndarray) else x for x in items.flat]
    if dtype is None and not all(isinstance(x, int) for x in numbers):
        return None
    dtype = plain(dtype or (int64 if min(numbers) < 0 else uint64))
    bounds = np.iinfo(dtype.dtype)
    is_as_given = isinstance(value, Sequence | float)  # A table's columns have been promoted already.
    if not (is_as_given and all(bounds.min <= x <= bounds.max and x == int(x) for x in numbers)):
        raise _inexact(value, dtype)
    return np.array(list(map(int, numbers)), dtype.dtype).reshape(items.shape)


def _holds_arrays(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return hasattr(value, "dtype")


def _default_type(array: Array, source: DType) -> DType:
    if source is int64 and np.array_equal(array.astype(np.int32), array):
        return int32
    return float32 if source is float64 else source


def _converted(array: Array, source: DType, dtype: DType, value: Any) -> Array:
    if source is string or (source.is_complex and not dtype.is_complex):
        raise _inexact(value, dtype)
    with np.errstate(all="ignore"):
        converted = array.astype(dtype.dtype)
        if not (dtype.is_floating or dtype.is_complex):
            if not (np.array_equal(converted, array) and _is_in_range(array, source, dtype)):
                raise _inexact(value, dtype)
        elif source is not dtype and np.isinf(converted).any():
            _require_no_overflow(array, converted, dtype)
    return converted


def _is_in_range(array: Array, source: DType, dtype: DType) -> bool:
    """Some processors convert the float 2**63 to the largest int64, which then compares equal to it."""
    if not (source.is_floating and dtype.is_integer and array.size):
        return True
    return float(array.max()) <= np.iinfo(dtype.dtype).max


def _require_no_overflow(array: Array, converted: Array, dtype: DType) -> None:
    for part in (np.real, np.imag) if dtype.is_complex else (np.asarray,):
        overflowed = np.isinf(part(converted)) & np.isfinite(part(array))
        if overflowed.any():
            raise InvalidArgumentError(
                f"{array[overflowed][0]} is too large for {dtype}, and would become infinite. "
                "Clip it, use a wider type, or give infinity itself."
            )


def _inexact(value: Any, dtype: DType) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{value!r:.80} cannot be held exactly as {dtype}. Give a value of that type, or cast the other operand."
    )


def _as_strings(value: Any) -> Array:
    array = np.array(value, dtype=object, order="C")
    flat = array.reshape(-1)
    for position, item in enumerate(flat):
        if isinstance(item, str):
            try:
                flat[position] = item.encode("utf-8", "surrogateescape")
            except UnicodeEncodeError:
                raise InvalidArgumentError(f"{item!r:.80} has half of a surrogate pair, so it is not text.") from None
        elif isinstance(item, bytes | bytearray):
            flat[position] = bytes(item)
        else:
            raise InvalidArgumentError(f"{item!r:.80} is not a string, and {value!r:.80} is not an array of numbers.")
    return array


def zeros(shape: tuple[int, ...], dtype: DType) -> Array:
    return np.full(shape, b"", object) if dtype is string else np.zeros(shape, dtype.dtype)
