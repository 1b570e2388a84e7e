"""The models, which turn a word into ids."""

import heapq
import math
from collections.abc import Callable
from itertools import groupby

import numpy as np

from jgraph.errors import InvalidArgumentError, ResourceExhaustedError
from jgraph.program.tokenizer import tables
from jgraph.program.tokenizer.tables import Poll, Vocabulary, check, is_within
from jgraph.protos import tokenizer_pb2 as pb

Model = Callable[[str, Poll], list[int]]
# BPE and Unigram need many times a word's size in memory, and BPE's time is not quite linear in it.
MOST_WORD_BYTES = 1 << 20
_BYTES = 256
_GONE = -1


def _unknown(unknown_id: int) -> int:
    if unknown_id < 0:
        raise InvalidArgumentError("The text has a word that the vocabulary cannot spell, and it has no unknown token.")
    return unknown_id


def _bytes_of(word: str) -> bytes:
    data = word.encode()
    if len(data) > MOST_WORD_BYTES:
        raise ResourceExhaustedError(
            f"The text has a word of {len(data)} bytes, and the most is {MOST_WORD_BYTES}. Shorten or divide the word."
        )
    return data


def word_piece(message: pb.WordPiece) -> Model:
    vocabulary, prefix = Vocabulary(message.vocabulary), tables.text_of(message.prefix)
    unknown_id, max_characters = message.unknown_id, message.max_characters
    longest = max(vocabulary.lengths, default=0)
    check(unknown_id >= -1 and max_characters >= 0)

    def encode(word: str, poll: Poll) -> list[int]:
        if len(word) > max_characters:
            return [_unknown(unknown_id)]
        ids, start = [], 0
        while start < len(word):
            poll()
            for stop in range(min(len(word), start + longest), start, -1):
                if (found := vocabulary.id_of(prefix + word[start:stop] if start else word[:stop])) is not None:
                    break
            else:
                return [_unknown(unknown_id)]
            ids.append(found)
            start = stop
        return ids

    return encode


def byte_pairs(message: pb.BytePairs) -> Model:
    byte_ids = list(message.byte_ids)
    check(len(byte_ids) == _BYTES and is_within(byte_ids, -1))
    merges = tables.triples(message.merges)
    ranks = {(left, right): rank for rank, (left, right, _) in enumerate(merges)}
    whole_words = dict(zip(tables.byte_tokens(message.whole_words), message.whole_words.ids, strict=True))

    def encode(word: str, poll: Poll) -> list[int]:
        data = _bytes_of(word)
        if data in whole_words:
            return [whole_words[data]]
        # A linked list of tokens, with one that never merges at each end.
        ids = [_GONE, *(byte_ids[byte] for byte in data if byte_ids[byte] >= 0), _GONE]
        before, after = list(range(-1, len(ids) - 1)), list(range(1, len(ids) + 1))
        queue: list[tuple[int, int]] = []

        def offer(left: int) -> None:
            if (rank := ranks.get((ids[left], ids[after[left]]))) is not None:
                heapq.heappush(queue, (rank, left))

        for place in range(1, len(ids) - 1):
            offer(place)
        while queue:
            poll()
            rank, left = heapq.heappop(queue)
            right = after[left]
            if (ids[left], ids[right]) == merges[rank][:2]:
                ids[left], ids[right] = merges[rank][2], _GONE
                after[left], before[after[right]] = after[right], left
                offer(before[left])
                offer(left)
        return [each for each in ids if each != _GONE]

    return encode


def unigram(message: pb.Unigram) -> Model:
    vocabulary, byte_ids = Vocabulary(message.vocabulary), list(message.byte_ids)
    unknown_id, unknown_score = message.unknown_id, message.unknown_score
    check(len(message.scores) == 8 * len(vocabulary.ids) and unknown_id >= -1)
    check(len(byte_ids) in (0, _BYTES) and is_within(byte_ids, -1))
    scores = np.frombuffer(message.scores, "<f8").tolist()
    check(all(map(math.isfinite, [*scores, unknown_score])))
    longest = max(vocabulary.lengths, default=1)

    def best_path(word: str, poll: Poll) -> list[tuple[str, int]]:
        """Viterbi's algorithm. For each place, `best` holds the score, and the start and id of the last token."""
        best = {0: (0.0, 0, 0)}
        for start in range(len(word)):
            poll()
            for stop in range(start + 1, min(len(word), start + longest) + 1):
                if (position := vocabulary.positions.get(word[start:stop])) is not None:
                    score, token = best[start][0] + scores[position], vocabulary.ids[position]
                elif stop == start + 1:
                    score, token = best[start][0] + unknown_score, unknown_id
                else:
                    continue
                if stop not in best or score > best[stop][0]:
                    best[stop] = score, start, token if token >= 0 else _unknown(token)
        path, stop = [], len(word)
        while stop:
            _, start, token = best[stop]
            path.append((word[start:stop], token))
            stop = start
        return path[::-1]

    def spelled(text: str) -> list[int]:
        if (found := vocabulary.id_of(text)) is not None:
            return [found]
        ids = [byte_ids[byte] for byte in text.encode()] if byte_ids else [-1]
        return [unknown_id] if -1 in ids else ids

    def encode(word: str, poll: Poll) -> list[int]:
        _bytes_of(word)
        ids: list[int] = []
        for is_unknown, run in groupby(best_path(word, poll), lambda step: step[1] == unknown_id):
            texts, tokens = zip(*run, strict=True)
            ids += spelled("".join(texts)) if is_unknown else tokens
        return ids

    return encode
