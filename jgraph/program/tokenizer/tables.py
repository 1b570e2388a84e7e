"""Reads and checks the tables of a compiled tokenizer."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.protos import tokenizer_pb2 as pb

CODE_POINTS = 0x110000
NOT_VALID = "The compiled tokenizer is not valid. Build or compile the model again."
# Raises if the run must end. Long loops call it.
Poll = Callable[[], None]


def check(condition: object) -> None:
    if not condition:
        raise InvalidArgumentError(NOT_VALID)


def text_of(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise InvalidArgumentError(NOT_VALID) from None


def is_within(values: Sequence[int], least: int, limit: int = 1 << 31) -> bool:
    return least <= min(values, default=least) and max(values, default=least) < limit


def is_character(code: int) -> bool:
    return 0 <= code < CODE_POINTS and not 0xD800 <= code < 0xE000


def triples(values: Sequence[int]) -> list[tuple[int, int, int]]:
    check(len(values) % 3 == 0 and is_within(values, 0))
    return list(zip(values[::3], values[1::3], values[2::3], strict=True))


def byte_strings(message: pb.Strings) -> list[bytes]:
    data, lengths = message.data, list(message.lengths)
    check(is_within(lengths, 0) and sum(lengths) == len(data))
    return [data[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0))]


def strings(message: pb.Strings) -> list[str]:
    return list(map(text_of, byte_strings(message)))


def byte_tokens(message: pb.Vocabulary) -> list[bytes]:
    listed = byte_strings(message.tokens)
    check(len(listed) == len(message.ids) and is_within(message.ids, 0))
    check(all(a < b for a, b in pairwise([b"", *listed])))
    return listed


class Vocabulary:
    """Tokens, each known by its position in the message."""

    def __init__(self, message: pb.Vocabulary) -> None:
        self.positions = {text_of(token): position for position, token in enumerate(byte_tokens(message))}
        self.ids = list(message.ids)
        # In characters, the longest first.
        self.lengths = sorted(set(map(len, self.positions)), reverse=True)

    def id_of(self, token: str) -> int | None:
        position = self.positions.get(token)
        return None if position is None else self.ids[position]


class CharacterTable:
    def __init__(self, message: pb.CharacterTable, limit: int) -> None:
        """Every value must be under the limit."""
        self._starts, self._values = list(message.starts), list(message.values)
        check(self._starts[:1] == [0] and len(self._starts) == len(self._values) and is_within(self._values, 0, limit))
        check(all(a < b for a, b in pairwise([*self._starts, CODE_POINTS])))

    def __getitem__(self, code: int) -> int:
        return self._values[bisect_right(self._starts, code) - 1]

    def dense(self) -> bytes:
        """A byte for each code point, which `str.translate` takes."""
        return np.repeat(np.array(self._values, np.uint8), np.diff([*self._starts, CODE_POINTS])).tobytes()


def classified(text: str, dense: bytes) -> bytes:
    """The value of each character in a dense table."""
    return text.translate(dense).encode("latin-1")
