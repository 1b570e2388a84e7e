"""Translates the model of a tokenizer.json."""

import math
from typing import Any, NamedTuple

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import messages
from jgraph.text.components import MOST_ID, Component, is_id

_UNKNOWN_PENALTY = 10.0
# Byte-level vocabularies write a byte as itself if it is printable, and the others as the characters from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_CHARACTERS = [chr(0x100 + _UNPRINTABLE.index(byte) if byte in _UNPRINTABLE else byte) for byte in range(256)]


class Model(NamedTuple):
    pipeline: pb.Pipeline  # with no steps yet
    ids: dict[str, int]
    size: int


def score(number: str) -> float:
    """Parses a JSON number as Hugging Face does, which rounds twice. The last bit can decide between two spellings."""
    digits, _, exponent = number.lower().partition("e")
    whole, _, fraction = digits.partition(".")
    significand, power = int(whole + fraction), int(exponent or 0) - len(fraction)
    if abs(significand) >= 1 << 64 or abs(power) > 308:
        return float(number)
    return float(significand) * float(10**power) if power >= 0 else float(significand) / float(10**-power)


def _ids(model: Component) -> dict[str, int]:
    ids = model.get("vocab", dict)
    return ids if all(map(is_id, ids.values())) else model.malformed("has a token whose id is not a whole number")


def _word_piece(model: Component) -> Model:
    ids = _ids(model)
    message = pb.WordPiece(
        vocabulary=messages.vocabulary({token.encode(): number for token, number in ids.items()}),
        unknown_id=ids.get(model.get("unk_token", str), -1),
        prefix=model.get("continuing_subword_prefix", str).encode(),
        max_characters=model.get("max_input_chars_per_word", int, MOST_ID),
    )
    return Model(pb.Pipeline(word_piece=message), ids, len(ids))


def _merges(model: Component, ids: dict[str, int]) -> list[int]:
    merges: list[int] = []
    for merge in model.get("merges", list):
        if isinstance(merge, str) and merge.startswith("#version"):
            continue
        match merge.split(" ") if isinstance(merge, str) else merge:
            case [str(left), str(right)] if left in ids and right in ids and left + right in ids:
                merges += ids[left], ids[right], ids[left + right]
            case _:
                model.malformed(f"has the merge {merge!r:.60}, which is not of two tokens into a third")
    return merges


def _byte_pairs(model: Component) -> Model:
    for option in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
        if model.get(option, object, None):
            model.lacking(f"with {option}")
    ids = _ids(model)
    unknown_id = ids.get(model.get("unk_token", str), -1) if model.has("unk_token") else -1
    for option in ("fuse_unk", "byte_fallback"):
        if model.get(option, bool, False) and not ids.keys() >= set(_BYTE_CHARACTERS):
            model.lacking(f"with {option}")
    byte_ids = [ids.get(character, unknown_id) for character in _BYTE_CHARACTERS]
    message = pb.BytePairs(byte_ids=byte_ids, merges=_merges(model, ids))
    if model.get("ignore_merges", bool, False):
        values = {character: byte for byte, character in enumerate(_BYTE_CHARACTERS)}
        words = {bytes(map(values.__getitem__, token)): k for token, k in ids.items() if values.keys() >= set(token)}
        message.whole_words.CopyFrom(messages.vocabulary(words))
    return Model(pb.Pipeline(byte_pairs=message), ids, len(ids))


def _is_scored(entry: Any) -> bool:
    match entry:
        case [str(), float(value)]:
            return math.isfinite(value)
        case [str(), int(value)]:
            return abs(value) <= MOST_ID
    return False


def _unigram(model: Component) -> Model:
    entries = model.get("vocab", list)
    if not entries or not all(map(_is_scored, entries)):
        model.malformed("needs 'vocab' to be a list of tokens with their scores")
    unknown_id = model.get("unk_id", int, -1)
    if unknown_id >= len(entries):
        model.malformed("has an 'unk_id' that is not in its vocabulary")
    ids = {token: number for number, (token, _) in enumerate(entries)}
    scores = np.array([value for _, value in entries], "<f8")
    vocabulary = messages.vocabulary({token.encode(): number for token, number in ids.items()})
    falls_back = model.get("byte_fallback", bool, False)
    message = pb.Unigram(
        vocabulary=vocabulary,
        unknown_id=unknown_id,
        scores=scores[list(vocabulary.ids)].tobytes(),
        unknown_score=scores.min() - _UNKNOWN_PENALTY,
        byte_ids=[ids.get(f"<0x{byte:02X}>", -1) for byte in range(256)] if falls_back else [],
    )
    return Model(pb.Pipeline(unigram=message), ids, len(entries))


def _kind(model: Component) -> str:
    """Older files do not state it."""
    if model.has("type"):
        return model.get("type", str)
    if model.has("merges"):
        return "BPE"
    return (
        "Unigram"
        if model.has("vocab", list)
        else "WordPiece"
        if model.has("continuing_subword_prefix")
        else "WordLevel"
    )


def translated(model: Component, is_byte_level: bool) -> Model:
    kind, is_byte_level = _kind(model), is_byte_level or model.get("byte_level", bool, False)
    match kind, is_byte_level:
        case "WordPiece", False:
            return _word_piece(model)
        case "BPE", True:
            return _byte_pairs(model)
        case "Unigram", False:
            return _unigram(model)
    detail = " with the pre-tokenizer 'ByteLevel'" if is_byte_level else " on characters" if kind == "BPE" else ""
    raise UnimplementedError(
        f"jgraph lacks the model {kind!r:.60}{detail}. It has WordPiece, byte-level BPE and Unigram."
    )
