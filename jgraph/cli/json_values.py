"""Arrays to and from JSON. A number is kept as it was written until the input's dtype is known."""

import base64
import json
import math
from collections import Counter
from decimal import Decimal, DecimalException
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import Array, DType, dtypes

_NOT_FINITE = ("NaN", "Infinity", "-Infinity")
_MOST_AXES = 64


class _Whole(Decimal):
    """Written with no point or exponent, and so meant exactly."""


def parsed(data: str | bytes) -> Any:
    """Raises ValueError for what is not JSON."""
    try:
        return json.loads(
            data, parse_int=_Whole, parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object
        )
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
    except DecimalException:
        raise ValueError("an exponent is too large") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise InvalidArgumentError(f"It has the key {twice[0]!r} twice. Keep one.")
    return dict(pairs)


def as_array(value: Any, dtype: DType) -> Array:
    dtype, (shape, items) = dtypes.plain(dtype), _flattened(value)
    convert = _string if dtype is dtypes.string else _inexact if dtype in dtypes.INEXACT else _exact
    converted: list[Any] = []
    try:
        for item in items:
            converted.append(convert(item, dtype))
    except ValueError as error:
        raise _refusal(items, len(converted), shape, str(error)) from None
    with np.errstate(over="ignore"):
        array = np.array(converted, dtype.dtype)
    for k, (item, held) in enumerate(zip(items, array.tolist(), strict=True) if dtype in dtypes.INEXACT else ()):
        if isinstance(item, Decimal) and item.is_finite() and math.isinf(held.real):
            raise _refusal(items, k, shape, f"which is too large for {dtype}")
        if isinstance(item, _Whole) and item != Decimal(held.real):
            raise _refusal(items, k, shape, f"which {dtype} cannot hold exactly. Add .0 to have it rounded")
    return array.reshape(shape)


def _flattened(value: Any) -> tuple[list[int], list[Any]]:
    shape: list[int] = []
    items = [value]
    while any(isinstance(item, list) for item in items):
        length = next(len(item) for item in items if isinstance(item, list))
        for k, item in enumerate(items):
            if not isinstance(item, list) or len(item) != length:
                raise _refusal(items, k, shape, f"but others at its level are lists of {length}. Make them all alike")
        if len(shape) == _MOST_AXES:
            raise InvalidArgumentError(f"Its lists are nested more than {_MOST_AXES} deep.")
        shape.append(length)
        items = [inner for item in items for inner in item]
    return shape, items


def _refusal(items: list[Any], position: int, shape: list[int], cause: str) -> InvalidArgumentError:
    place = f"Its element {list(map(int, np.unravel_index(position, shape)))}" if shape else "It"
    item = items[position]
    if isinstance(item, list | dict):
        shown = f"a list of {len(item)}" if isinstance(item, list) else f"an object with the keys {list(item)!r:.80}"
    else:
        shown = f"{str(item) if isinstance(item, Decimal) else json.dumps(item):.60}"
    return InvalidArgumentError(f"{place} is {shown}, {cause}.")


def _string(item: Any, dtype: DType) -> bytes:
    try:
        if isinstance(item, str):
            return item.encode()
        if isinstance(item, dict) and list(item) == ["b64"]:
            return base64.b64decode(item["b64"], validate=True)
    except (ValueError, TypeError):
        raise ValueError('which is malformed. Give Unicode text, or bytes as {"b64": "BASE64"}') from None
    raise ValueError("but the input takes strings. Put text in double quotes")


def _inexact(item: Any, dtype: DType) -> complex:
    if isinstance(item, Decimal) or item in _NOT_FINITE:
        return float(item)
    if dtype.is_complex and isinstance(item, str):
        try:
            number = complex(item)
        except ValueError:
            raise ValueError('which is not a complex number, such as "1+2j"') from None
        with np.errstate(over="ignore"):
            if np.isinf(dtype.dtype.type(number)) and "inf" not in item.lower():
                raise ValueError(f"which is too large for {dtype}")
        return number
    raise ValueError(f"but the input takes {dtype} numbers. Write a number, without quotes")


def _exact(item: Any, dtype: DType) -> int:
    if dtype is dtypes.bool_:
        if item not in (0, 1):
            raise ValueError("but the input takes true or false")
        return bool(item)
    if not isinstance(item, Decimal):
        raise ValueError(f"but the input takes {dtype} numbers. Write a number, without quotes")
    limits = np.iinfo(dtype.dtype)
    if not (item.is_finite() and limits.min <= item <= limits.max and item == int(item)):
        raise ValueError(f"but {dtype} holds only whole numbers from {limits.min} to {limits.max}")
    return int(item)


def written(array: Array) -> Any:
    """Nested lists that `as_array` reads back, and that are strict JSON, which has no NaN and no bytes."""
    dtype = dtypes.dtype_of(array)
    if dtype is dtypes.string:
        items = list(map(_text, array.flat))
    elif dtype.is_floating:
        # By way of text, so that the float32 nearest to 0.1 is written as 0.1.
        shortest = (array.astype(np.float32) if dtype is dtypes.bfloat16 else array).astype(str).flat
        items = [x if math.isfinite(x) else json.dumps(x) for x in map(float, shortest)]
    elif dtype.is_complex:
        items = [str(x).strip("()") for x in array.flat]
    else:
        return array.tolist()
    return np.array(items, object).reshape(array.shape).tolist()


def _text(item: bytes) -> Any:
    try:
        return item.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(item).decode()}
