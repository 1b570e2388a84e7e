"""Checks the arguments of a run."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jgraph.errors import Error, InvalidArgumentError
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Operation, Output
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array
from jgraph.program.values import Value


def fed_array(name: str, value: Any, parameter: Value) -> Array:
    """The value as an array that fits the parameter."""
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


def as_tensor(graph: Graph, given: Output | str) -> Output:
    if isinstance(given, str):
        return graph.output(given)
    if not isinstance(given, Output):
        raise InvalidArgumentError(f"Expected an Output or a tensor's name, but got {given!r:.80}.")
    graph._require_own(given.op)
    return given


def as_operation(graph: Graph, given: Operation | Output | str) -> Operation:
    if isinstance(given, Operation):
        graph._require_own(given)
        return given
    return (isinstance(given, str) and graph.operation(given)) or as_tensor(graph, given).op


def as_items(given: Any) -> Iterable[Any]:
    """A collection, or one item that stands for a list of one."""
    return (given,) if isinstance(given, str | Output | Operation) else given
