"""Takes a text through the steps and the model of a compiled tokenizer."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError

from jgraph.errors import InvalidArgumentError
from jgraph.program.tokenizer import models, normalizers, splitters
from jgraph.program.tokenizer.normalizers import Normalizer
from jgraph.program.tokenizer.splitters import Splitter
from jgraph.program.tokenizer.tables import NOT_VALID, Poll, check
from jgraph.protos import tokenizer_pb2 as pb

MOST_STEPS = 64
NORMALIZERS: dict[str, Callable[[Any], Normalizer]] = {
    "character_map": normalizers.character_map,
    "cluster_map": normalizers.cluster_map,
    "reorder": normalizers.reorder,
    "compose": normalizers.compose,
    "replace": normalizers.replace,
    "strip": normalizers.strip,
    "prepend": normalizers.prepend,
}
_SPLITTERS: dict[str, Callable[[Any], Splitter]] = {"split": splitters.split, "added_tokens": splitters.added_tokens}
_MODELS: dict[str, Callable[[Any], models.Model]] = {
    "word_piece": models.word_piece,
    "byte_pairs": models.byte_pairs,
    "unigram": models.unigram,
}

# It gives the ids of a piece that is not empty. It is told whether the whole text starts with that piece.
_Encoder = Callable[[str, bool, Poll], Iterable[int]]


def _normalizing(normalizer: Normalizer, rest: _Encoder) -> _Encoder:
    def encode(text: str, is_first: bool, poll: Poll) -> Iterable[int]:
        text = normalizer(text, is_first, poll)
        return rest(text, is_first, poll) if text else ()

    return encode


def _splitting(splitter: Splitter, rest: _Encoder) -> _Encoder:
    def encode(text: str, is_first: bool, poll: Poll) -> Iterator[int]:
        for piece in splitter(text, poll):
            if isinstance(piece, int):
                yield piece
            elif piece[0] < piece[1]:
                yield from rest(text[piece[0] : piece[1]], is_first and piece[0] == 0, poll)

    return encode


class Pipeline:
    def __init__(self, compiled: bytes) -> None:
        try:
            message = pb.Pipeline.FromString(compiled)
        except DecodeError:
            raise InvalidArgumentError(NOT_VALID) from None
        kind = message.WhichOneof("model") or ""
        check(kind and len(message.steps) <= MOST_STEPS)
        model = _MODELS[kind](getattr(message, kind))
        self._encode: _Encoder = lambda word, is_first, poll: model(word, poll)
        for step in reversed(message.steps):
            check(kind := step.WhichOneof("kind") or "")
            if kind in NORMALIZERS:
                self._encode = _normalizing(NORMALIZERS[kind](getattr(step, kind)), self._encode)
            else:
                self._encode = _splitting(_SPLITTERS[kind](getattr(step, kind)), self._encode)

    def ids(self, text: str, poll: Poll) -> Iterable[int]:
        """A word is encoded only when its ids are asked for."""
        return self._encode(text, True, poll) if text else ()
