"""The settings in a model's JSON files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from jgraph.errors import InvalidArgumentError, UnimplementedError

_T = TypeVar("_T")
_D = TypeVar("_D")
_KINDS: dict[type, str] = {bool: "true or false", int: "an integer", str: "text", list: "a list", dict: "an object"}


@dataclass(frozen=True)
class Settings:
    """One JSON object. Its errors name the file, and a null counts as a setting that is absent."""

    file: str
    values: Mapping[str, Any]

    @staticmethod
    def of(file: str, value: Any) -> "Settings":
        if not isinstance(value, dict):
            raise InvalidArgumentError(f"{file} has {value!r:.40} in place of an object. Get the model again.")
        return Settings(file, value)

    def get(self, key: str, kind: type[_T], default: _D) -> _T | _D:
        value = self.values.get(key)
        if value is None:
            return default
        if type(value) is not kind:
            self.reject(key, _KINDS[kind])
        return value

    def count(self, key: str) -> int | None:
        value = self.get(key, int, None)
        if value is not None and value < 1:
            self.reject(key, "positive")
        return value

    def part(self, key: str) -> "Settings":
        return Settings(self.file, self.get(key, dict, {}))

    def choice(self, key: str, choices: Mapping[str, _T], default: _T) -> _T:
        name = self.get(key, str, None)
        if name is not None and name not in choices:
            self.refuse(key)
        return default if name is None else choices[name]

    def require_only(self, known: Collection[str], usual: Mapping[str, Any] | None = None) -> None:
        """Refuse any other setting that is in use, unless it has its usual value."""
        for key, value in self.values.items():
            if key not in known and value and value != (usual or {}).get(key):
                self.refuse(key)

    def require_unused(self, *keys: str) -> None:
        self.require_only(self.values.keys() - keys)

    def reject(self, key: str, expected: str) -> NoReturn:
        raise InvalidArgumentError(
            f"In {self.file}, {key!r} must be {expected}, but is {self.values.get(key)!r:.80}. Correct the file."
        )

    def refuse(self, key: str) -> NoReturn:
        raise UnimplementedError(
            f"{self.file} sets {key!r} to {self.values[key]!r:.120}, which jgraph cannot follow. Choose another model."
        )
