"""Checks the arguments of a run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.errors import Error, InvalidArgumentError, suggestion
from jgraph.graph import Output
from jgraph.program import Array, Entry, Value, dtypes, shapes


def feed_checks(entry: Entry) -> list[Callable[[Any], Array]]:
    """For each input, a function that converts a fed value to an array and checks its type and shape."""
    return list(map(_feed_check, entry.inputs, entry.body.parameters))


def _feed_check(name: str, parameter: Value) -> Callable[[Any], Array]:
    dtype, last_shape = parameter.dtype.dtype, None

    def checked(value: Any) -> Array:
        nonlocal last_shape
        if type(value) is not np.ndarray or value.shape != last_shape or value.dtype is not dtype:
            value = _fed_array(name, value, parameter)
            last_shape = None if dtype.hasobject else value.shape
        return value  # type: ignore[no-any-return]

    return checked


def _fed_array(name: str, value: Any, parameter: Value) -> Array:
    try:
        if isinstance(value, Output):
            raise InvalidArgumentError("It is an Output, but a feed must be a value, such as a NumPy array.")
        array = dtypes.as_array(value, parameter.dtype)
        if not shapes.compatible(array.shape, parameter.shape):
            raise InvalidArgumentError(f"Its shape is {list(array.shape)}, but must be {shapes.show(parameter.shape)}.")
    except Error as error:
        raise error.within(f"The value fed to {name!r}") from None
    return array


def check_timeout(timeout: float | None) -> None:
    if timeout is not None and not (isinstance(timeout, int | float | np.number) and timeout > 0):
        raise InvalidArgumentError(f"A timeout must be a positive number of seconds, or None, but is {timeout!r}.")


def port_named(names: list[str], key: str, what: str) -> str:
    """The input or output that `key` names. "x" and "x:0" are the same one, unless the model has both."""
    for name in (key, f"{key}:0", key.removesuffix(":0")):
        if name in names:
            return name
    raise InvalidArgumentError(f"The model has no {what} {key!r}. It has: {', '.join(names)}.{suggestion(key, names)}")
