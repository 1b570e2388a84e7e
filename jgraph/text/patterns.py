"""Compiles a parsed pattern to a deterministic automaton, which finds what a backtracking search would find."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.program.tokenizer.patterns import MOST_CLASSES
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import messages
from jgraph.text.characters import CharacterSet, range_starts
from jgraph.text.pattern_syntax import Choice, Lookahead, Node, Repeat

# An automaton can have exponentially many states, so building one stops after so many steps.
_MOST_WORK = 1_000_000
_ACCEPT = 0


@dataclass
class _Place:
    """A state of the nondeterministic automaton. Without a test, it leads to each successor, in order of preference."""

    successors: list[int]
    test: int | None = None  # the number of a set
    looks_ahead: bool = False
    is_negated: bool = False


def literal(text: str) -> Node:
    return Choice([[CharacterSet.of(character) for character in text]])


def compiled(node: Node, shortest: int = 1) -> pb.Pattern:
    """A match of fewer than `shortest` characters counts as none."""
    return _Builder().pattern(node, shortest)


class _Builder:
    def __init__(self) -> None:
        self._places = [_Place([])]
        self._sets: dict[CharacterSet, int] = {}
        self._work = 0

    def pattern(self, node: Node, shortest: int) -> pb.Pattern:
        start = self._lowered(node, _ACCEPT)
        # A class is all the characters that belong to the same sets.
        starts = range_starts(self._sets)
        members, classes = np.unique([each.holds(starts) for each in self._sets], axis=1, return_inverse=True)
        columns = [*members.T.tolist(), [False] * len(self._sets)]
        self._spend(0 if len(columns) <= MOST_CLASSES + 1 else _MOST_WORK)

        # A state is the places that a search may be at, and how many characters it still lacks to be long enough.
        states: list[tuple[tuple[int, ...], int]] = [((), 0), ((start,), shortest)]
        numbers = {state: number for number, state in enumerate(states)}
        transitions = []
        for places, lacking in states:
            for column in columns:
                following, accepts = self._step(places, column)
                state = following, max(lacking - 1, 0) if following else 0
                if numbers.setdefault(state, len(states)) == len(states):
                    states.append(state)
                transitions.append(2 * numbers[state] + (accepts and not lacking))
        table = messages.table(starts, classes.reshape(-1))
        return pb.Pattern(classes=table, class_count=len(columns) - 1, transitions=transitions)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise UnimplementedError("The pattern is too complex for jgraph to match in linear time.")

    def _add(self, place: _Place) -> int:
        self._spend(100)
        self._places.append(place)
        return len(self._places) - 1

    def _number(self, members: CharacterSet) -> int:
        return self._sets.setdefault(members, len(self._sets))

    def _lowered(self, node: Node, after: int) -> int:
        """The place that matches the node, and then goes to `after`."""
        if isinstance(node, CharacterSet):
            return self._add(_Place([after], self._number(node)))
        if isinstance(node, Lookahead):
            return self._add(_Place([after], self._number(node.characters), True, node.is_negated))
        if isinstance(node, Repeat):
            return self._sequence([node.body] * node.least, self._optional_repeats(node, after))
        return self._add(_Place([self._sequence(sequence, after) for sequence in node.alternatives]))

    def _sequence(self, nodes: Sequence[Node], after: int) -> int:
        for node in reversed(nodes):
            after = self._lowered(node, after)
        return after

    def _optional_repeats(self, node: Repeat, after: int) -> int:
        if node.most is None:
            loop = self._add(_Place([]))
            self._places[loop].successors += [self._lowered(node.body, loop), after]
            return loop
        first = after
        for _ in range(node.most - node.least):
            first = self._add(_Place([self._lowered(node.body, first), after]))
        return first

    def _step(self, places: Sequence[int], memberships: Sequence[bool]) -> tuple[tuple[int, ...], bool]:
        """The places after a character, and whether a match ends before it. A match drops the less preferred places."""
        pending, seen = list(reversed(places)), set()
        following: dict[int, None] = {}
        while pending and (number := pending.pop()) != _ACCEPT:
            if number in seen:
                continue
            seen.add(number)
            place = self._places[number]
            if place.test is None or (place.looks_ahead and memberships[place.test] != place.is_negated):
                pending += reversed(place.successors)
            elif not place.looks_ahead and memberships[place.test]:
                following[place.successors[0]] = None
        self._spend(len(seen) + 1)
        return tuple(following), bool(places) and number == _ACCEPT
