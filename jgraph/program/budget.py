"""Holds kernels, and a run of the NumPy engine, to the limits on memory."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from jgraph import limits
from jgraph.program.dtypes import Array

# About what Python spends on one object in a list, however little it holds.
ITEM_BYTES = 128
# Anything smaller is checked once it is made.
LARGE_BYTES = 1 << 16
_LENGTH_BYTES = 4


class Budget:
    """Adds up all that a run allocates. Only when that passes the limit does it count what the run still holds."""

    __slots__ = ("_at_most", "_count_held", "_limits")

    def __init__(self, count_held: Callable[[], int]) -> None:
        self._count_held, self._limits, self._at_most = count_held, limits.current(), 0

    def add(self, values: Iterable[Any]) -> None:
        """Note values that are now among the run's own."""
        allowed = self._limits
        for value in values:
            size = 0
            if type(value) is np.ndarray:
                size = byte_size(value) if value.dtype.hasobject else value.nbytes
                if size > allowed.tensor_bytes or value.ndim > allowed.rank:
                    limits.require_rank(value.ndim)
                    limits.require_tensor_bytes(size)
            self._at_most += size + ITEM_BYTES
        if self._at_most > allowed.run_bytes:
            self.require_room(0)

    def require_room(self, more: int) -> None:
        if self._at_most + more > self._limits.run_bytes:
            self._at_most = self._count_held()
            limits.require("run_bytes", self._at_most + more, "The bytes that the run holds")


# Kernels allocate far from their call, and also outside any run, when constants are folded.
active: ContextVar[Budget | None] = ContextVar("budget", default=None)


def note(values: Iterable[Any]) -> None:
    """Count new values against the budget of the active run, if there is one."""
    if budget := active.get():
        budget.add(values)


def byte_size(array: Array) -> int:
    """The array's size as a file stores it, in which each string also has a length."""
    return _LENGTH_BYTES * array.size + text_bytes(array) if array.dtype.hasobject else array.nbytes


def text_bytes(strings: Array) -> int:
    """The total length of the strings. Elements that a broadcast repeats are visited once."""
    if strings.size and 0 in strings.strides:
        distinct = strings[tuple(slice(None if stride else 1) for stride in strings.strides)]
        return sum(map(len, distinct.flat)) * (strings.size // distinct.size)
    return sum(map(len, strings.flat))


def admit_bytes(count: int) -> None:
    """Refuse so many bytes in one piece, before they are allocated, if the limits do not allow them."""
    if count >= LARGE_BYTES:
        limits.require_tensor_bytes(count)
        if budget := active.get():
            budget.require_room(count)


def admit(shape: Sequence[int], dtype: np.dtype[Any]) -> None:
    """A size of 0 counts as 1, since kernels make indices and take steps along the other axes all the same."""
    limits.require_rank(len(shape))
    admit_bytes(math.prod(filter(None, shape)) * (_LENGTH_BYTES if dtype.hasobject else dtype.itemsize))


def admit_broadcast(dtype: np.dtype[Any], *arrays: Array) -> None:
    rank = max(array.ndim for array in arrays)
    aligned = zip(*((1,) * (rank - array.ndim) + array.shape for array in arrays), strict=True)
    # Shapes that do not broadcast are for the kernel to refuse.
    choices = [set(sizes) - {1} or {1} for sizes in aligned]
    if all(len(each) == 1 for each in choices):
        admit([size for (size,) in choices], dtype)
