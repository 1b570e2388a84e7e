"""Checks the arguments of a run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.errors import Error, InvalidArgumentError
from jgraph.graph import Output
from jgraph.program import Array, Entry, Value, dtypes, shapes


def feed_checks(entry: Entry) -> list[Callable[[Any], Array]]:
    """For each input, a function that gives a fed value as an array that fits it."""
    return list(map(_feed_check, entry.inputs, entry.body.parameters))


def _feed_check(name: str, parameter: Value) -> Callable[[Any], Array]:
    dtype, last_shape = parameter.dtype.dtype, None

    def checked(value: Any) -> Array:
        nonlocal last_shape
        if type(value) is not np.ndarray or value.shape != last_shape or value.dtype is not dtype or dtype.hasobject:
            value = _fed_array(name, value, parameter)
            last_shape = value.shape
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
