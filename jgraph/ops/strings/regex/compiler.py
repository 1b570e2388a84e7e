"""Compiles a pattern to the steps that the `regex_replace` primitive runs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.ops.strings.regex import sets
from jgraph.ops.strings.regex.syntax import (
    Alternation,
    Anchor,
    AnyByte,
    Characters,
    Concatenation,
    Group,
    Node,
    Repeat,
    parse,
)
from jgraph.program import Array
from jgraph.program.primitives import regex as machine

_ASCII = 0x80


class Compiled(NamedTuple):
    steps: Array
    edges: Array
    first_bytes: Array
    groups: int


@lru_cache(maxsize=64)
def compiled(pattern: str, *, whole: bool) -> Compiled:
    """With `whole`, only all of a text matches."""
    builder = _Builder()
    try:
        tree, groups = parse(pattern)
        tree = Concatenation((Anchor(machine.TEXT_START), tree, Anchor(machine.TEXT_END))) if whole else tree
        builder.add(machine.MARK, builder.node(tree, builder.add(machine.ACCEPT, 0)))
        first_bytes = np.zeros(256, bool)
        first_bytes |= _find_first_bytes(tree, first_bytes)
    except RecursionError:
        raise UnimplementedError("Its pattern nests too deeply.") from None
    return Compiled(np.array(builder.steps, np.int32), np.array(builder.edges, np.int32), first_bytes, groups)


def _find_first_bytes(node: Node, first_bytes: Array) -> bool:
    """Note the bytes that a match may start with, and tell whether it may be empty."""
    match node:
        case Characters(ranges):
            for first, last in ranges:
                first_bytes[min(first, _ASCII) : last + 1 if last < _ASCII else None] = True
            return False
        case AnyByte():
            first_bytes[:] = True
            return False
        case Concatenation(items):
            return all(_find_first_bytes(item, first_bytes) for item in items)
        case Alternation(items):
            return sum(_find_first_bytes(item, first_bytes) for item in items) > 0
        case Group(item):
            return _find_first_bytes(item, first_bytes)
        case Repeat(item, least):
            return _find_first_bytes(item, first_bytes) or least == 0
    return True


def _may_be_empty(node: Node) -> bool:
    return _find_first_bytes(node, np.zeros(256, bool))


class _Builder:
    """Builds from the end backward, so that each step knows the one that follows it."""

    def __init__(self) -> None:
        self.steps: list[tuple[int, int, int, int]] = []
        self.edges: list[int] = []
        self._sets: dict[sets.Ranges, tuple[int, int]] = {}

    def add(self, kind: int, following: int, a: int = 0, b: int = 0) -> int:
        self.steps.append((kind, following, a, b))
        return len(self.steps) - 1

    def node(self, node: Node, following: int) -> int:
        """Add the steps of a node, and return its first."""
        match node:
            case Characters(ranges):
                return self.add(machine.CHARACTER, following, *self._set(ranges))
            case AnyByte():
                return self.add(machine.BYTE, following)
            case Anchor(kind):
                return self.add(machine.ASSERT, following, kind)
            case Concatenation(items):
                for item in reversed(items):
                    following = self.node(item, following)
                return following
            case Alternation(items):
                first = self.node(items[-1], following)
                for item in reversed(items[:-1]):
                    first = self.add(machine.FORK, self.node(item, following), first)
                return first
            case Group(item, number):
                if number > machine.MAX_GROUP:
                    return self.node(item, following)
                inner = self.node(item, self.add(machine.MARK, following, 2 * number + 1))
                return self.add(machine.MARK, inner, 2 * number)
            case Repeat():
                return self._repeat(node, following)

    def _set(self, ranges: sets.Ranges) -> tuple[int, int]:
        if ranges not in self._sets:
            start = len(self.edges)
            self.edges += [edge for first, last in ranges for edge in (first, last + 1)]
            if ranges and ranges[-1][0] <= _ASCII and ranges[-1][1] == sets.LAST:
                self.edges[-1] = machine.MALFORMED + 1
            self._sets[ranges] = start, len(self.edges)
        return self._sets[ranges]

    def _repeat(self, node: Repeat, following: int) -> int:
        def fork(again: int) -> tuple[int, int, int]:
            return (machine.FORK, again, following) if node.greedy else (machine.FORK, following, again)

        first, required = following, node.least
        if node.most is None:
            loop = self.add(*fork(following))
            first = self.node(node.item, loop)
            self.steps[loop] = (*fork(first), 0)
            if required == 0:
                # A loop that can come round without moving needs a fork of its own to enter by.
                return self.add(*fork(first)) if _may_be_empty(node.item) else loop
            required -= 1
        else:
            for _ in range(node.most - required):
                first = self.add(*fork(self.node(node.item, first)))
        for _ in range(required):
            first = self.node(node.item, first)
        return first
