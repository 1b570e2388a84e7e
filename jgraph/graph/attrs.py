"""Attributes of operations: how they are declared, and the Python form of each kind.

An attribute is an int, float, bool, str, DType, ShapeAttr, array or Function, or a tuple of one of them.
Bytes that are not UTF-8 are kept in a str as surrogates.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jgraph import limits
from jgraph.errors import InvalidArgumentError
from jgraph.program import DType, Shape, dtypes, shapes

REQUIRED: Any = object()
# An attribute with one of these suffixes counts axes. It is held to the rank limit, since the rank may be unknown.
_AXIS_NAMES = ("axis", "_dim", "_dims", "_RANK")


@dataclass(frozen=True)
class ShapeAttr:
    """Tells a shape from a list of ints. A lowering is given the shape itself."""

    dims: Shape


class FunctionAttr:
    """The base class of `Function`. It lets this module recognize a function without importing `core`."""


class Attr(NamedTuple):
    """The declaration of an attribute, with TensorFlow's name for its kind, such as "list(int)"."""

    kind: str
    default: Any = REQUIRED
    allowed: Sequence[Any] | None = None


def choice(*allowed: str, default: str = REQUIRED) -> Attr:
    return Attr("string", default, allowed)


def types(allowed: Sequence[DType], default: DType = REQUIRED) -> Attr:
    return Attr("type", default, allowed)


INDEX = types(dtypes.INDICES, dtypes.int32)
_KINDS = {bool: "bool", int: "int", float: "float", str: "string", DType: "type", ShapeAttr: "shape"}


def declared(shorthand: Any) -> Attr:
    """An Attr from itself, a tuple of allowed dtypes, a Python type (required) or a default value."""
    if isinstance(shorthand, Attr):
        return shorthand
    if isinstance(shorthand, tuple):
        return types(shorthand)
    if isinstance(shorthand, type):
        return Attr("func" if issubclass(shorthand, FunctionAttr) else _KINDS[shorthand])
    kind = _KINDS[type(shorthand)]
    return Attr(kind, _CONVERTERS[kind](shorthand))


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _string(value: Any) -> str:
    return value if isinstance(value, str) else bytes(memoryview(value)).decode("utf-8", "surrogateescape")


def _only(*kinds: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kinds):
            raise TypeError
        return value

    return check


def frozen(array: dtypes.Array) -> dtypes.Array:
    """The array if nothing can change it, or else a read-only copy."""
    if array.flags.writeable or (isinstance(array.base, np.ndarray) and array.base.flags.writeable):
        array = array.copy()
        array.flags.writeable = False
    return array


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": operator.index,
    "float": lambda value: float(dtypes.as_array(_only(int, float, np.number)(value), dtypes.float32)),
    "bool": lambda value: value if type(value) is bool else bool(_only(np.bool_)(value)),
    "string": _string,
    "type": dtypes.as_dtype,
    "shape": lambda value: value if isinstance(value, ShapeAttr) else ShapeAttr(shapes.as_shape(value)),
    "tensor": lambda value: frozen(dtypes.as_array(value)),
    "func": _only(FunctionAttr),
}


def _kind_of(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"list({_kind_of(value[0]) if value else 'int'})"
    if isinstance(value, FunctionAttr):
        return "func"
    item = value.item() if isinstance(value, np.generic) else value
    return _KINDS.get(type(item)) or ("string" if isinstance(item, bytes) else "tensor")


def converted(name: str, value: Any, attr: Attr | None) -> Any:
    """The stored form of a value, checked against its declaration, if there is one."""
    kind = attr.kind if attr else _kind_of(value)
    try:
        if kind.startswith("list("):
            result = items = tuple(map(_CONVERTERS[kind[5:-1]], _only(list, tuple, range, np.ndarray)(value)))
        else:
            result = _CONVERTERS[kind](value)
            items = (result,)
    except (TypeError, KeyError):
        raise InvalidArgumentError(f"The attribute {name!r} must be of kind {kind}, but is {value!r:.80}.") from None
    if kind == "int" and name.endswith(_AXIS_NAMES) and abs(items[0]) > (most := limits.current().rank):
        raise InvalidArgumentError(f"The attribute {name!r} is {result}, out of range for the limit 'rank' of {most}.")
    if attr and attr.allowed is not None:
        for item in items:
            if item not in attr.allowed:
                allowed = ", ".join(map(str, attr.allowed))
                raise InvalidArgumentError(f"The attribute {name!r} cannot be {item}. It can be: {allowed}.")
    return result


def unwrapped(value: Any) -> Any:
    """The stored form, with plain shapes in place of ShapeAttrs."""
    if isinstance(value, tuple) and value and isinstance(value[0], ShapeAttr):
        return tuple(item.dims for item in value)
    return value.dims if isinstance(value, ShapeAttr) else value
