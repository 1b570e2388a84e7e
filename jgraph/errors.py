"""jgraph's errors: one class per TensorFlow status code in use."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self


class Error(Exception):
    """The base of every error that jgraph raises. `code` is TensorFlow's status code."""

    code: ClassVar[int] = 2

    def within(self, place: str) -> Self:
        """The same error, with the node or file that it concerns named first."""
        return type(self)(f"{place}: {self}")


class CancelledError(Error):
    """A run was interrupted."""

    code = 1


class InvalidArgumentError(Error, ValueError):
    """An argument, a graph or a file is malformed, or operands do not fit an op."""

    code = 3


class DeadlineExceededError(Error, TimeoutError):
    """A run took longer than its timeout."""

    code = 4


class NotFoundError(Error, LookupError):
    """A node, a file or an entry point does not exist."""

    code = 5


class PermissionDeniedError(Error):
    """A file cannot be read or written."""

    code = 7


class ResourceExhaustedError(Error):
    """Memory or disk space ran out, or a size limit was passed."""

    code = 8


class FailedPreconditionError(Error):
    """An object is closed, a variable has no value, or the machine lacks something."""

    code = 9


class OutOfRangeError(Error):
    """An index passed its end in user code, or a GraphDef is too large for Java."""

    code = 11


class UnimplementedError(Error):
    """The graph is valid, but needs something that jgraph does not do."""

    code = 12


class InternalError(Error):
    """A fault in jgraph itself."""

    code = 13


class DataLossError(Error):
    """A file is truncated or damaged."""

    code = 15


@contextmanager
def errors_within(place: str) -> Iterator[None]:
    """An error in the block names this node or file first."""
    try:
        yield
    except Error as error:
        raise error.within(place) from None


def error_for(code: int, message: str) -> Error:
    """The error with the given status code."""
    return next((kind for kind in Error.__subclasses__() if kind.code == code), Error)(message)


_USER_CODE_ERRORS: tuple[tuple[Any, type[Error]], ...] = (
    (NotImplementedError, UnimplementedError),
    (IndexError, OutOfRangeError),
    ((ValueError, TypeError), InvalidArgumentError),
    ((KeyError, FileNotFoundError, ImportError), NotFoundError),
    (PermissionError, PermissionDeniedError),
    (MemoryError, ResourceExhaustedError),
)


def from_user_code(error: BaseException) -> Error:
    """The error of the nearest status code, with the exception's message and, if users wrote any of it, traceback."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    if isinstance(error, Error) and all(name.startswith("jgraph.") for name in modules):
        return error_for(error.code, str(error))
    nearest = next((ours for theirs, ours in _USER_CODE_ERRORS if isinstance(error, theirs)), Error)
    trace = "".join(
        traceback.format_exception(error.with_traceback(error.__traceback__ and error.__traceback__.tb_next))
    )
    return error_for(
        error.code if isinstance(error, Error) else nearest.code, f"{type(error).__name__}: {error}\n{trace.rstrip()}"
    )


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" sentence with a leading space, or nothing when no name is close."""
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
