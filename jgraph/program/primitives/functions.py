"""Primitives that call a Python callable or a Java function, by name."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self
from weakref import WeakValueDictionary

import numpy as np

from jgraph.errors import InvalidArgumentError, NotFoundError, from_user_code
from jgraph.program import dtypes as types
from jgraph.program.dtypes import Array
from jgraph.program.primitive import Effect, Primitive
from jgraph.program.primitives.checks import require
from jgraph.program.values import Value, ValueType

# These start the names of objects of a running process. Any other name is that of a Java service.
PYTHON, JAVA = "python:", "java:"
_python_names: "WeakValueDictionary[str, PythonName]" = WeakValueDictionary()


class PythonName(str):
    """A name that keeps its callable findable for as long as a node or a program holds it."""

    function: Callable[..., Any]

    def __new__(cls, name: str, function: Callable[..., Any]) -> Self:
        self = super().__new__(cls, name)
        self.function, _python_names[name] = function, self
        return self


def call_python(name: str, arrays: Sequence[Array], codes: Sequence[int]) -> list[Array]:
    """The callable's results, as arrays of those types."""
    known = _python_names.get(name)
    if known is None:
        raise NotFoundError("Its Python callable is gone: it lasts only as long as the graph that it was added to.")
    try:
        returned = known.function(*(np.array(array) for array in arrays))
    except Exception as error:
        raise from_user_code(error) from error
    results = [returned] if len(codes) == 1 else [] if returned is None else returned
    if not isinstance(results, list | tuple) or len(results) != len(codes) or any(x is None for x in results):
        raise InvalidArgumentError(f"The function returned {returned!r:.80}, but the node has {len(codes)} outputs.")
    return [np.array(types.as_array(x, types.from_code(code))) for x, code in zip(results, codes, strict=True)]


class _Run(Protocol):
    def call_java(self, name: str, arrays: Sequence[Array]) -> list[Array]: ...


def _result_types(*operands: Value, name: str, dtypes: tuple[int, ...]) -> list[ValueType]:
    results = [ValueType(types.from_code(code), None) for code in dtypes]
    used = {x.dtype for x in operands} | {x.dtype for x in results}
    require(used <= set(types.STORED), "A function takes and gives only tensors.")
    return results


def _call(run: _Run, *arrays: Array, name: str, dtypes: tuple[int, ...]) -> list[Array]:
    if name.startswith(PYTHON):
        return call_python(name, arrays, dtypes)
    results = run.call_java(name, arrays)
    given, wanted = [types.dtype_of(x) for x in results], [types.from_code(code) for code in dtypes]
    require(given == wanted, f"The function returned values of types {given}, which must be {wanted}.")
    return results


call_function = Primitive[list[Value]]("call_function", _result_types, _call, Effect.WRITES, takes_run=True)
call_pure_function = Primitive[list[Value]]("call_pure_function", _result_types, _call, takes_run=True)
