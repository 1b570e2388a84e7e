"""Patterns of op types, and the rules that are written with them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from jgraph.graph import Operation, Output, require_type

if TYPE_CHECKING:
    from jgraph.rewrite.editor import Editor


class Match(NamedTuple):
    """A node that fits a pattern, the output by which it was reached, and the matches of its inputs."""

    op: Operation
    output: Output
    inputs: tuple["Match", ...]


class Pattern:
    """A node of one of the types in "A|B", or of any for "*". If inputs are given, it has exactly those."""

    def __init__(self, op_types: str, *inputs: "Pattern | str") -> None:
        require_type(op_types, str, 'op types such as "Add|AddV2", or "*"')
        self._types = None if op_types == "*" else frozenset(op_types.split("|"))
        self._inputs = [each if isinstance(each, Pattern) else Pattern(each) for each in inputs]

    def allows_type(self, op_type: str) -> bool:
        return self._types is None or op_type in self._types

    def match(self, x: Output, is_replaceable: Callable[[Operation], bool]) -> Match | None:
        """A node that is not replaceable matches only a bare "*"."""
        op = x.op
        if self._types is None and not self._inputs:
            return Match(op, x, ())
        if not self.allows_type(op.type):
            return None
        if (self._inputs and len(self._inputs) != len(op.inputs)) or not is_replaceable(op):
            return None
        inputs = []
        for pattern, given in zip(self._inputs, op.inputs, strict=False):
            if (found := pattern.match(given, is_replaceable)) is None:
                return None
            inputs.append(found)
        return Match(op, x, tuple(inputs))


Rule = tuple[Pattern, Callable[["Editor", Match], None]]
