"""Reads the values that `--feed` gives: files and literals, with or without the names of the inputs."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from jgraph import files
from jgraph.cli import json_values
from jgraph.errors import Error, InvalidArgumentError, NotFoundError, errors_within
from jgraph.program import Array, DType, dtypes

_LITERAL = re.compile(r'\s*([\[{"]|(-?\d[\d.eE+-]*|true|false|null|NaN|-?Infinity)\s*$)')
_NPY, _ZIP = b"\x93NUMPY", b"PK"
_NAMELESS = "arr_0"  # what `numpy.savez` calls an array that was given no name
_UNREADABLE = (
    ValueError, EOFError, SyntaxError, TokenError, MemoryError, OverflowError, RuntimeError, OSError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip
_USAGE = "Give a .npy, .npz or JSON file, or a literal such as --feed x=[1,2] or --feed 'x=\"text\"'."


class Feed(NamedTuple):
    name: str | None
    value: Any  # an array, or parsed JSON
    source: str

    def as_array(self, dtype: DType) -> Array:
        """Floats may round, but no other change of value is made."""
        with errors_within(f"The value fed to {self.name!r} from {self.source}"):
            if not isinstance(self.value, np.ndarray):
                return json_values.as_array(self.value, dtype)
            return dtypes.as_array(self.value, dtype)


def read(flags: Sequence[str]) -> list[Feed]:
    return [feed for flag in flags for feed in _read_flag(flag)]


def by_name(feeds: Sequence[Feed], inputs: Callable[[list[str]], Collection[str]]) -> dict[str, Feed]:
    """A feed with no name is for the one input that is left. `inputs` lists them all, given the names that are fed."""
    named: dict[str, Feed] = {}
    for feed in sorted(feeds, key=lambda feed: feed.name is None):
        name = feed.name
        if name is None:
            taken = {each.removesuffix(":0") for each in named}
            left = [each for each in inputs(list(named)) if each.removesuffix(":0") not in taken]
            if len(left) != 1:
                choice = f"one of {', '.join(left)}. Write --feed NAME=VALUE" if left else "no input: none is left"
                raise InvalidArgumentError(f"The value from {feed.source} has no name, and could be for {choice}.")
            (name,) = left
        if name in named:
            raise InvalidArgumentError(f"--feed names {name!r} twice. Feed it once.")
        named[name] = feed._replace(name=name)
    return named


def _read_flag(flag: str) -> list[Feed]:
    is_bare = "=" not in flag or os.path.isfile(os.path.expanduser(flag)) or _LITERAL.match(flag)
    name, text = (None, flag) if is_bare else flag.split("=", 1)
    if name == "" or not text:
        raise InvalidArgumentError(f"--feed {flag} is not of the form NAME=VALUE. {_USAGE}")
    source, content = _content(text)
    if not isinstance(content, dict):
        return [Feed(name, content, source)]
    if name is None:
        return [Feed(None if list(content) == [_NAMELESS] else key, value, source) for key, value in content.items()]
    return [Feed(name, _member(content, name, source), source)]


def _member(content: Mapping[str, Any], name: str, source: str) -> Any:
    for key in (name, f"{name}:0", name.removesuffix(":0")):
        if key in content:
            return content[key]
    if list(content) == ["b64"]:
        return content
    if len(content) != 1:
        raise NotFoundError(f"There is no {name!r} in {source}, which has: {', '.join(content) or 'nothing'}.")
    return next(iter(content.values()))


def _content(text: str) -> tuple[str, Any]:
    """A description of where a feed comes from, and its content: one value, or a dict of them."""
    path = Path(os.path.expanduser(text))
    data: str | bytes
    if text == "-":
        source, data = "standard input", files.read_standard_input()
    elif os.path.exists(path):
        source, data = text, files.read_bytes(path)
    elif _LITERAL.match(text):
        source, data = "the command line", text
    else:
        raise NotFoundError(f"Cannot read {text}: there is no such file. {_USAGE}")
    try:
        if isinstance(data, bytes) and data.startswith((_NPY, _ZIP)):
            return source, _numpy_content(data)
        return source, json_values.parsed(data)
    except Error as error:
        raise error.within(source if isinstance(data, bytes) else f"--feed {text:.60}") from None
    except ValueError as error:
        is_literal = isinstance(data, str)
        what = f"{text:.60} is not JSON" if is_literal else f"{source} is not a .npy file, a .npz file or JSON"
        remedy = "If it is JSON, save it as UTF-8." if isinstance(error, UnicodeError) else _USAGE
        raise InvalidArgumentError(f"{what} ({error}). {remedy}") from None


def _numpy_content(data: bytes) -> Array | dict[str, Array]:
    try:
        if data.startswith(_NPY):
            return _array(data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}
    except _UNREADABLE as error:
        raise InvalidArgumentError(
            f"It does not hold arrays of numbers or strings ({error}). Save them with `numpy.save` or `numpy.savez`, "
            "and strings with the dtype str or bytes."
        ) from None
    if len(arrays) < len(names):
        raise InvalidArgumentError("It has two arrays of one name. Keep one.")
    return arrays


def _array(data: bytes) -> Array:
    array: Array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    return array
