"""The rewrites that pipelines and optimizer configs can name."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any, TypeVar

from jgraph.errors import InvalidArgumentError, NotFoundError, from_user_code, suggestion
from jgraph.rewrite.editor import Editor

ENTRY_POINTS = "jgraph.rewrites"
Rewrite = Callable[[Editor], None]
_Function = TypeVar("_Function", bound=Callable[..., None])
_REWRITES: dict[str, Callable[..., None]] = {}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def register(name: str) -> Callable[[_Function], _Function]:
    """A decorator that names a function of an Editor, for `transform` and for `optimize`'s config.

    Its keyword-only parameters are its arguments. Their annotations may be str, int, float or bool, a list of
    one of those for an argument that repeats, or one of those or None.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise InvalidArgumentError(f'{name!r:.80} cannot name a rewrite. Write `@register("my_rewrite")`.')

    def add(function: _Function) -> _Function:
        present = _REWRITES.get(name, function)
        if _qualified_name(present) != _qualified_name(function):
            raise InvalidArgumentError(
                f"The rewrite {name!r} is already {_qualified_name(present)}. Choose another name."
            )
        _REWRITES[name] = function
        return function

    return add


def _qualified_name(function: Callable[..., None]) -> str:
    return f"{function.__module__}.{getattr(function, '__qualname__', '')}"


def bind_rewrite(name: str, arguments: Mapping[str, Sequence[str]], *, others: Sequence[str] = ()) -> Rewrite:
    """The rewrite with its arguments, given as text. `others` are the arguments that the caller handles."""
    function = _find(name)
    parameters = {
        k: p for k, p in inspect.signature(function, eval_str=True).parameters.items() if p.kind is p.KEYWORD_ONLY
    }
    known = [*parameters, *others]
    for key in arguments:
        if key not in known:
            hint = suggestion(key, known) or f" It takes: {', '.join(known) or 'none'}."
            raise InvalidArgumentError(f"{name} has no argument {key!r}.{hint}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InvalidArgumentError(f"{name} needs the argument {key!r}. Write {name}({key}=...).")
    given = {k: parse_argument(name, k, arguments[k], p.annotation) for k, p in parameters.items() if k in arguments}
    return partial(function, **given)


def parse_argument(name: str, key: str, texts: Sequence[str], annotation: Any) -> Any:
    """The value of the argument `key` of the rewrite `name`, from each text that was given for it."""
    kind = next(iter(typing.get_args(annotation)), annotation)
    repeats = typing.get_origin(annotation) in (list, Sequence)
    if len(texts) != 1 and not repeats:
        raise InvalidArgumentError(f"{name} takes {key!r} once, but it is given {len(texts)} times.")
    try:
        values = [_BOOLEANS[x.lower()] if kind is bool else kind(x) if kind in (int, float) else x for x in texts]
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "an integer", float: "a number"}[kind]
        raise InvalidArgumentError(
            f"{name}'s argument {key!r} must be {expected}, but is {', '.join(texts)!r}."
        ) from None
    if kind is int and not all(-(2**63) <= int(x) < 2**63 for x in texts):
        raise InvalidArgumentError(f"{name}'s argument {key!r} must fit in 64 bits, but is {', '.join(texts)!r}.")
    return values if repeats else values[0]


def _find(name: str) -> Callable[..., None]:
    if name in _REWRITES:
        return _REWRITES[name]
    installed = metadata.entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = sorted({*_REWRITES, *installed.names})
        hint = suggestion(name, known) or f" There are: {', '.join(known)}."
        raise NotFoundError(f"There is no transform or pass named {name!r}.{hint}")
    try:
        return _REWRITES.setdefault(name, installed[name].load())
    except Exception as error:
        raise from_user_code(error).within(f"The entry point {name!r} of {ENTRY_POINTS}") from error
