"""Per-thread state for building a graph: the current context, and the undo log.

It is kept in dicts by thread id, because JPype resets a `threading.local` on every call from Java.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import Any, Generic, NamedTuple, TypeVar

_Value = TypeVar("_Value", bound=NamedTuple)
_Logs = dict[int, list[Callable[[], Any]]]


class PerThread(Generic[_Value]):
    """A named tuple that each thread can change for the length of a `with` block."""

    def __init__(self, default: _Value) -> None:
        self._default = default
        self._by_thread: dict[int, _Value] = {}

    def current(self) -> _Value:
        return self._by_thread.get(get_ident(), self._default)

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        thread, outer = get_ident(), self.current()
        self._by_thread[thread] = outer._replace(**changes)
        try:
            yield
        finally:
            if outer is self._default:
                del self._by_thread[thread]
            else:
                self._by_thread[thread] = outer


class Transaction:
    """Undoes what the thread did inside the block, if the block fails. Nested ones share a log."""

    __slots__ = ("_logs", "_start")

    def __init__(self, logs: _Logs) -> None:
        self._logs = logs

    def __enter__(self) -> None:
        thread = get_ident()
        log = self._logs.get(thread)
        self._start = None if log is None else len(log)
        if log is None:
            self._logs[thread] = []

    def __exit__(self, failure: object, error: object, traceback: object) -> None:
        log = self._logs.pop(get_ident()) if self._start is None else self._logs[get_ident()]
        while failure and len(log) > (self._start or 0):
            log.pop()()


class UndoLog:
    """Lets a change of several steps fail and leave the graph as it was."""

    def __init__(self) -> None:
        self._logs: _Logs = {}

    def transaction(self) -> Transaction:
        return Transaction(self._logs)

    def on_failure(self, undo: Callable[[], Any]) -> None:
        """Call `undo` if the thread is in a transaction, and that fails."""
        if (log := self._logs.get(get_ident())) is not None:
            log.append(undo)
