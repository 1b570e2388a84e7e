"""Translates the added tokens of a tokenizer.json, which are found in a text before the model sees it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jgraph.program.tokenizer.pipeline import NORMALIZERS
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import characters, messages
from jgraph.text.components import Component
from jgraph.text.models import Model

_FLAGS = {
    "single_word": pb.AddedTokens.SINGLE_WORD,
    "lstrip": pb.AddedTokens.LEFT_STRIP,
    "rstrip": pb.AddedTokens.RIGHT_STRIP,
}


class AddedToken(NamedTuple):
    id: int
    flags: int
    is_normalized: bool


def read(file: Component, model: Model) -> dict[str, AddedToken]:
    """As in Hugging Face, a token has the model's id or else the next free one, whatever id the file states."""
    tokens: dict[str, AddedToken] = {}
    free_id = model.size
    for fields in file.get("added_tokens", list, []):
        token = Component("added token", fields)
        if content := token.get("content", str):
            number = tokens[content].id if content in tokens else model.ids.get(content)
            if number is None:
                number, free_id = free_id, free_id + 1
            flags = sum(flag for name, flag in _FLAGS.items() if token.get(name, bool, False))
            is_normalized = token.get("normalized", bool, not token.get("special", bool, False))
            tokens[content] = AddedToken(number, flags, is_normalized)
    return tokens


def _finding(tokens: Mapping[bytes, AddedToken]) -> list[pb.Step]:
    listed = [tokens[content] for content in messages.in_order(tokens)]
    if not listed:
        return []
    needs_words = any(token.flags & pb.AddedTokens.SINGLE_WORD for token in listed)
    words = characters.named("word_beside_token") if needs_words else characters.CharacterSet()
    message = pb.AddedTokens(
        tokens=messages.vocabulary({content: token.id for content, token in tokens.items()}),
        flags=[token.flags for token in listed],
        classes=messages.table_of_sets(characters.named("space"), words),
    )
    return [pb.Step(added_tokens=message)]


def _normalized(tokens: Mapping[str, AddedToken], steps: Sequence[pb.Step]) -> dict[bytes, AddedToken]:
    """Of the tokens that become the same, the one with the lowest id is kept."""
    kinds = [(step, step.WhichOneof("kind") or "") for step in steps] if tokens else []
    normalizers = [NORMALIZERS[kind](getattr(step, kind)) for step, kind in kinds]
    found: dict[bytes, AddedToken] = {}
    for content, token in sorted(tokens.items(), key=lambda item: item[1].id):
        for normalizer in normalizers:
            content = content and normalizer(content, False, lambda: None)
        found.setdefault(content.encode(), token)
    return found


def around(normalizing: Sequence[pb.Step], tokens: Mapping[str, AddedToken]) -> list[pb.Step]:
    """The normalizer's steps, with a search for some of the tokens before them and for the others after them."""
    before = {content.encode(): token for content, token in tokens.items() if not token.is_normalized}
    after = _normalized({content: token for content, token in tokens.items() if token.is_normalized}, normalizing)
    return [*_finding(before), *normalizing, *_finding(after)]
