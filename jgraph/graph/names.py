"""Checks node names, and finds free ones."""

import re
from collections.abc import Container, Sequence
from typing import Protocol
from urllib.parse import unquote

from jgraph.errors import InvalidArgumentError

_VALID_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*\Z")
_ESCAPED = "onnx."
_ESCAPED_BYTES = re.compile(rb"[^A-Za-z0-9_./]|/\Z")


def escaped(name: str) -> str:
    """A valid node name that stands for any text, and for no other: "a:0" becomes "onnx.a-3a0"."""
    encoded = name.encode(errors="surrogatepass")
    return _ESCAPED + _ESCAPED_BYTES.sub(lambda found: b"-%02x" % found[0][0], encoded).decode()


def unescaped(name: str) -> str | None:
    """The text that `escaped` made this name from, or None if it is an ordinary name."""
    text = unquote(name.removeprefix(_ESCAPED).replace("-", "%"))
    return text if escaped(text) == name else None


def node_name_for(name: str) -> str:
    """The name of the node that makes an ONNX tensor. ONNX allows any text, but a GraphDef does not."""
    return name if _VALID_NAME.match(name) and not name.startswith(_ESCAPED) else escaped(name)


def spellings(name: str) -> tuple[str, ...]:
    """The node names that a user may mean, from the likeliest to the least."""
    return node_name_for(name), name, escaped(name)


def check_name(name: str) -> None:
    if not isinstance(name, str) or not _VALID_NAME.match(name):
        raise InvalidArgumentError(
            f"{name!r} is not a valid node name. Use letters, digits and _ . / -, and start with a letter or digit."
        )


class _Named(Protocol):
    name: str


class Names:
    """Numbers repeated names and scopes. It remembers where each search ended, so that building stays linear."""

    def __init__(self) -> None:
        self.claimed_scopes: set[str] = set()
        self.forget_searches()

    def forget_searches(self) -> None:
        """Call it when a node is removed, since that frees its name."""
        self._last_given: dict[str, tuple[int, str]] = {}  # for each name, its latest number and numbered form
        self._scope_suffixes: dict[str, int] = {}
        self._used_scopes: set[str] = set()  # the names of the first `_scanned` nodes, and all their prefixes
        self._scanned = 0

    def free_name(self, name: str, taken: Container[str]) -> str:
        """The name, with a number added if it is taken."""
        if name not in taken:
            return name
        suffix, numbered = self._last_given.get(name, (0, name))
        while numbered in taken:
            suffix += 1
            numbered = f"{name}_{suffix}"
        self._last_given[name] = suffix, numbered
        return numbered

    def claim_scope(self, scope: str, nodes: Sequence[_Named | None], *, exact: bool) -> str:
        """See `NodeStore.claim_scope`."""
        for node in filter(None, nodes[self._scanned :]):
            prefix = node.name
            while prefix and prefix not in self._used_scopes:
                self._used_scopes.add(prefix)
                prefix = prefix.rpartition("/")[0]
        self._scanned = len(nodes)
        if exact and scope in self._used_scopes:
            raise InvalidArgumentError(f"The prefix {scope!r} is in use by nodes of the graph. Choose another.")
        claimed, suffix = scope, self._scope_suffixes.get(scope, 1)
        while not exact and (claimed in self._used_scopes or claimed in self.claimed_scopes):
            claimed, self._scope_suffixes[scope] = f"{scope}_{suffix}", suffix
            suffix += 1
        self.claimed_scopes.add(claimed)
        return claimed
