"""Compiles a pattern to the steps that the `regex_replace` primitive runs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.ops.strings.regex import sets
from jgraph.ops.strings.regex.syntax import AnyByte, Chain, Characters, Choice, Group, Node, Place, Repeat, parse
from jgraph.program import Array
from jgraph.program.primitives import regex as machine

_ASCII = 0x80


class Compiled(NamedTuple):
    steps: Array
    edges: Array
    openers: Array
    groups: int


@lru_cache(maxsize=64)
def compiled(pattern: str, *, whole: bool) -> Compiled:
    """With `whole`, only all of a text matches."""
    builder = _Builder()
    try:
        tree, groups = parse(pattern)
        tree = Chain((Place(machine.TEXT_START), tree, Place(machine.TEXT_END))) if whole else tree
        builder.add(machine.MARK, builder.node(tree, builder.add(machine.ACCEPT, 0)))
        openers = np.zeros(256, bool)
        openers |= _find_openers(tree, openers)
    except RecursionError:
        raise UnimplementedError("Its pattern nests too deeply.") from None
    return Compiled(np.array(builder.steps, np.int32), np.array(builder.edges, np.int32), openers, groups)


def _find_openers(node: Node, openers: Array) -> bool:
    """Note the bytes that a match may start with, and tell whether it may be empty."""
    match node:
        case Characters(ranges):
            for first, last in ranges:
                openers[min(first, _ASCII) : last + 1 if last < _ASCII else None] = True
            return False
        case AnyByte():
            openers[:] = True
            return False
        case Chain(items):
            return all(_find_openers(item, openers) for item in items)
        case Choice(items):
            return sum(_find_openers(item, openers) for item in items) > 0
        case Group(item):
            return _find_openers(item, openers)
        case Repeat(item, least):
            return _find_openers(item, openers) or least == 0
    return True


def _may_be_empty(node: Node) -> bool:
    return _find_openers(node, np.zeros(256, bool))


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
            case Place(kind):
                return self.add(machine.ASSERT, following, kind)
            case Chain(items):
                for item in reversed(items):
                    following = self.node(item, following)
                return following
            case Choice(items):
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
