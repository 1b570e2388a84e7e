"""Turns an argument of the wrong Python type or value into an error that says what is expected."""

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from jgraph.errors import InvalidArgumentError

_Result = TypeVar("_Result")


def require_type(value: object, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise InvalidArgumentError(f"Expected {expected}, but got {value!r:.80}.")


def require_choice(value: object, allowed: Collection[str], what: str) -> None:
    if value not in allowed:
        raise InvalidArgumentError(f"{what} cannot be {value!r}. It can be: {', '.join(allowed)}.")


def listed(given: Any, kind: Any, expected: str) -> list[Any]:
    """The items of a collection, which must all be of `kind`. One item stands for a list of one."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, kind) else [given]
    for item in items:
        require_type(item, kind, expected)
    return items


def called(builder: Callable[..., _Result], what: str, takes: str, *arguments: Any) -> _Result:
    """What a user's function returns. Its own exceptions pass through."""
    try:
        inspect.signature(builder, follow_wrapped=False).bind(*arguments)
    except TypeError:
        raise InvalidArgumentError(f"{what} must be a function that takes {takes}, but is {builder!r:.80}.") from None
    except ValueError:
        pass  # It is native, and has no signature to check.
    return builder(*arguments)
