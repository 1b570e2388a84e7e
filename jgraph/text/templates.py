"""Translates the post-processor of a tokenizer.json, which puts special tokens around a text or a pair of texts."""

from collections.abc import Callable
from typing import NamedTuple

from jgraph.errors import UnimplementedError
from jgraph.program.primitives.tokenizing import FIRST, SECOND
from jgraph.text.components import Component, is_id

# Each entry is an id, FIRST or SECOND, with its type id.
Template = list[tuple[int, int]]
_SEQUENCES = {"A": FIRST, "B": SECOND}


class Templates(NamedTuple):
    single: Template
    pair: Template


_PLAIN = Templates([(FIRST, 0)], [(FIRST, 0), (SECOND, 1)])


def _special_id(processor: Component, name: str) -> int:
    given = processor.get(name, list)
    if len(given) != 2 or not is_id(given[1]):
        processor.malformed(f"needs {name!r} to be a token and its id")
    return int(given[1])


def _bert(processor: Component) -> Templates:
    start, separator = _special_id(processor, "cls"), _special_id(processor, "sep")
    single = [(start, 0), (FIRST, 0), (separator, 0)]
    return Templates(single, [*single, (SECOND, 1), (separator, 1)])


def _roberta(processor: Component) -> Templates:
    single = _bert(processor).single
    return Templates(single, [*single, single[-1], (SECOND, 0), single[-1]])


def _entries(processor: Component, piece: Component) -> Template:
    """Version 1.0 of the file wraps a piece in an object that names its kind, and version 2.0 does not."""
    if piece.has("Sequence"):
        piece = piece.child("Sequence")
        return [(piece.choice("id", _SEQUENCES), piece.get("type_id", int, 0))]
    if piece.has("seq"):
        return [(piece.choice("seq", _SEQUENCES), piece.get("type_id", int, 0))]
    if piece.has("SpecialToken"):
        piece = piece.child("SpecialToken")
        name, known = piece.get("id", str), processor.get("special_tokens", dict)
        ids = Component(f"template's special token {name!r:.60}", known.get(name)).get("ids", list)
    else:
        ids = piece.get("ids", list)
    if not all(map(is_id, ids)):
        processor.malformed("has a special token whose id is not a whole number")
    return [(number, piece.get("type_id", int, 0)) for number in ids]


def _template(processor: Component, name: str, texts: list[int]) -> Template:
    pieces = (Component("template's piece", fields) for fields in processor.get(name, list))
    template = [entry for piece in pieces for entry in _entries(processor, piece)]
    if sorted(number for number, _ in template if number < 0) != sorted(texts):
        processor.lacking(f"with a template {name!r} that does not hold each text once")
    return template


_TRANSLATIONS: dict[str, Callable[[Component], Templates]] = {
    "BertProcessing": _bert,
    "ByteLevel": lambda _: _PLAIN,  # It changes only the offsets of tokens.
    "RobertaProcessing": _roberta,
    "TemplateProcessing": lambda given: Templates(
        _template(given, "single", [FIRST]), _template(given, "pair", [FIRST, SECOND])
    ),
}


def read(file: Component) -> Templates:
    translated = (member.translated(_TRANSLATIONS) for member in file.members("post_processor", "processors"))
    found = [templates for templates in translated if templates != _PLAIN]
    if len(found) > 1:
        raise UnimplementedError("jgraph lacks the post-processor 'Sequence' with several members that add tokens.")
    return found[0] if found else _PLAIN
