"""The steps that rewrite a piece of text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from jgraph.program import budget
from jgraph.program.tokenizer import tables
from jgraph.program.tokenizer.patterns import Pattern
from jgraph.program.tokenizer.tables import CharacterTable, Poll, Vocabulary, check, classified
from jgraph.protos import tokenizer_pb2 as pb

# SentencePiece's rules apply to a whole cluster only if it has fewer bytes than this.
CLUSTER_BYTES = 6
_COMBINING_CLASSES = 256
_CHUNK = 1 << 14
_MARKS = re.compile(rb"[^\0]{2,}")


class Normalizer(Protocol):
    def __call__(self, text: str, is_first: bool, poll: Poll) -> str:
        """`is_first` tells whether the whole text starts with this piece."""


def _joined(parts: Iterable[str], poll: Poll) -> str:
    """Joins the parts, unless they grow past a limit."""
    kept, size, admitted = [], 0, 0
    for part in parts:
        kept.append(part)
        size += len(part)
        if size - admitted >= _CHUNK:
            budget.admit_bytes(admitted := size)
            poll()
    return "".join(kept)


def _chunks(text: str, start: int, stop: int) -> Iterator[str]:
    return (text[first : min(first + _CHUNK, stop)] for first in range(start, stop, _CHUNK))


class _Translation(dict[int, str]):
    """A table for `str.translate` that is filled as characters are met."""

    def __init__(self, replacement_of: Callable[[int], str]) -> None:
        self._replacement_of = replacement_of

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._replacement_of(code))


def character_map(message: pb.CharacterMap) -> Normalizer:
    replacements, surrounds = tables.strings(message.replacements), message.surrounds
    table = CharacterTable(message.table, len(replacements) + 1)

    def replacement_of(code: int) -> str:
        if not (value := table[code]):
            return chr(code)
        replacement = replacements[value - 1]
        return replacement + chr(code) + replacement if surrounds else replacement

    translation = _Translation(replacement_of)
    return lambda text, is_first, poll: _joined((c.translate(translation) for c in _chunks(text, 0, len(text))), poll)


def cluster_map(message: pb.ClusterMap) -> Normalizer:
    clusters, keys = Pattern(message.clusters), Vocabulary(message.keys)
    replacements = tables.strings(message.replacements)
    check(max(keys.ids, default=-1) < len(replacements))
    rules = {key: replacements[keys.ids[position]] for key, position in keys.positions.items()}
    translation = _Translation(lambda code: rules.get(chr(code), chr(code)))

    def rule_for(cluster: str) -> str | None:
        if len(cluster.encode()) >= CLUSTER_BYTES:
            return None
        return next((rules[cluster[:size]] for size in range(1, len(cluster) + 1) if cluster[:size] in rules), None)

    def parts(text: str, poll: Poll) -> Iterator[str]:
        done = 0
        for start, stop in clusters.matches(text, poll):
            if (replacement := rule_for(text[start:stop])) is not None:
                yield from (chunk.translate(translation) for chunk in _chunks(text, done, start))
                yield replacement
                done = stop
        yield from (chunk.translate(translation) for chunk in _chunks(text, done, len(text)))

    return lambda text, is_first, poll: _joined(parts(text, poll), poll)


def reorder(message: pb.CharacterTable) -> Normalizer:
    classes = CharacterTable(message, _COMBINING_CLASSES).dense()

    def parts(text: str) -> Iterator[str]:
        done = 0
        for marks in _MARKS.finditer(classified(text, classes)):
            yield text[done : marks.start()]
            done = marks.end()
            yield "".join(sorted(text[marks.start() : done], key=lambda mark: classes[ord(mark)]))
        yield text[done:]

    return lambda text, is_first, poll: _joined(parts(text), poll)


def compose(message: pb.Compose) -> Normalizer:
    classes = CharacterTable(message.combining_classes, _COMBINING_CLASSES).dense()
    check(all(map(tables.is_character, message.pairs)))
    composites = {chr(a) + chr(b): chr(composite) for a, b, composite in tables.triples(message.pairs)}
    seconds = {pair[1] for pair in composites}

    def parts(text: str) -> Iterator[str]:
        starter, last_class = "", -1
        marks: list[str] = []
        for character in text:
            rank = classes[ord(character)]
            if last_class < rank and (composite := composites.get(starter + character)):
                starter = composite
            elif rank:
                marks.append(character)
                last_class = rank
            else:
                yield starter + "".join(marks)
                starter, marks, last_class = character, [], -1
        yield starter + "".join(marks)

    return lambda text, is_first, poll: text if seconds.isdisjoint(text) else _joined(parts(text), poll)


def replace(message: pb.Replace) -> Normalizer:
    pattern, content = Pattern(message.pattern), tables.text_of(message.content)

    def parts(text: str, poll: Poll) -> Iterator[str]:
        done = 0
        for start, stop in pattern.matches(text, poll):
            yield text[done:start] + content
            done = stop
        yield text[done:]

    return lambda text, is_first, poll: _joined(parts(text, poll), poll)


def strip(message: pb.Strip) -> Normalizer:
    spaces, left, right = CharacterTable(message.spaces, 2).dense(), message.left, message.right

    def stripped(text: str, is_first: bool, poll: Poll) -> str:
        classes = classified(text, spaces)
        start = len(text) - len(classes.lstrip(b"\1")) if left else 0
        return text[start : len(classes.rstrip(b"\1")) if right else None]

    return stripped


def prepend(message: pb.Prepend) -> Normalizer:
    prefix, unless_present, only_first = tables.text_of(message.prefix), message.unless_present, message.only_first

    def prepended(text: str, is_first: bool, poll: Poll) -> str:
        is_spared = (unless_present and text.startswith(prefix)) or (only_first and not is_first)
        return text if is_spared else prefix + text

    return prepended
