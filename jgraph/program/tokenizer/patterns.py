"""Finds the matches of a compiled pattern, in time linear in the text."""

import re
from collections.abc import Iterable, Iterator

from jgraph.errors import ResourceExhaustedError
from jgraph.program.tokenizer.tables import CharacterTable, Poll, check, classified, is_within
from jgraph.protos import tokenizer_pb2 as pb

START = 1
MOST_CLASSES = 255
# A search may read far ahead, fail, and read the same text again. It may do so only this often.
_MOST_READINGS = 16
_SPARE_STEPS = 1 << 16


def _any_of(classes: Iterable[int]) -> bytes:
    listed = re.escape(bytes(classes))
    return b"[%b]" % listed if listed else b"(?!)"


class Pattern:
    def __init__(self, message: pb.Pattern) -> None:
        count, entries = message.class_count, list(message.transitions)
        check(0 < count <= MOST_CLASSES and len(entries) % (count + 1) == 0)
        self._rows = [entries[first : first + count + 1] for first in range(0, len(entries), count + 1)]
        check(len(self._rows) > START and is_within(entries, 0, 2 * len(self._rows)))
        self._classes = CharacterTable(message.classes, count).dense()
        self._end = bytes([count])
        # Finds the next place whose first two characters could start a match, far faster than a loop in Python.
        self._opening = re.compile(
            b"|".join(
                _any_of(k for k in range(count) if self._rows[START][k] >> 1 == state)
                + _any_of(k for k, entry in enumerate(self._rows[state]) if entry)
                for state in {entry >> 1 for entry in self._rows[START][:count]} - {0}
            )
            or b"(?!)"
        )

    def matches(self, text: str, poll: Poll) -> Iterator[tuple[int, int]]:
        classes, rows = classified(text, self._classes) + self._end, self._rows
        steps_left, place = _MOST_READINGS * len(text) + _SPARE_STEPS, 0
        while opening := self._opening.search(classes, place):
            start = stop = at = opening.start()
            state = START
            while state and at < len(classes):
                entry = rows[state][classes[at]]
                if entry & 1:
                    stop = at
                state = entry >> 1
                at += 1
            poll()
            steps_left -= at - start
            if steps_left < 0:
                raise ResourceExhaustedError(
                    "A pattern of the tokenizer would take too long on this text. Split the text into shorter ones."
                )
            if stop > start:
                yield start, stop
            place = max(stop, start + 1)
