"""The steps that cut a piece of text into smaller ones."""

import re
from collections.abc import Callable, Iterator

from jgraph.program.tokenizer.patterns import Pattern
from jgraph.program.tokenizer.tables import CharacterTable, Poll, Vocabulary, check, is_within
from jgraph.protos import tokenizer_pb2 as pb

# It yields where each piece starts and stops, or the id of a token that is finished. A piece may be empty.
Splitter = Callable[[str, Poll], Iterator[tuple[int, int] | int]]
SPACE, WORD = 1, 2  # the classes of AddedTokens
_ALL_FLAGS = sum(pb.AddedTokens.Flag.values())


def split(message: pb.Split) -> Splitter:
    pattern, behavior = Pattern(message.pattern), message.behavior
    check(behavior in pb.Split.Behavior.values())

    def pieces(text: str, poll: Poll) -> Iterator[tuple[int, int]]:
        done = last_stop = 0
        for start, stop in pattern.matches(text, poll):
            if behavior == pb.Split.MERGED_WITH_PREVIOUS:
                yield done, stop
                done = stop
            elif behavior == pb.Split.MERGED_WITH_NEXT:
                yield done, start
                done = start
            elif behavior == pb.Split.CONTIGUOUS:
                if start > last_stop:
                    yield from ((done, last_stop), (last_stop, start))
                    done = start
                last_stop = stop
            else:
                if behavior != pb.Split.KEPT_ALONE:
                    yield done, start
                if behavior != pb.Split.REMOVED:
                    yield start, stop
                done = stop
        if behavior == pb.Split.CONTIGUOUS:
            yield from ((done, last_stop), (last_stop, len(text)))
        elif behavior != pb.Split.KEPT_ALONE:
            yield done, len(text)

    return pieces


def added_tokens(message: pb.AddedTokens) -> Splitter:
    tokens, flags = Vocabulary(message.tokens), list(message.flags)
    check(len(flags) == len(tokens.ids) and is_within(flags, 0, _ALL_FLAGS + 1))
    classes = CharacterTable(message.classes, WORD + 1)
    initials = re.escape("".join({token[0] for token in tokens.positions}))
    initial = re.compile(f"[{initials}]" if initials else "(?!)")

    def class_at(text: str, at: int) -> int:
        return classes[ord(text[at])] if 0 <= at < len(text) else 0

    def pieces(text: str, poll: Poll) -> Iterator[tuple[int, int] | int]:
        done = place = 0
        while found := initial.search(text, place):
            poll()
            start, place = found.span()
            candidates = (text[start : start + length] for length in tokens.lengths)
            if (token := next(filter(tokens.positions.__contains__, candidates), None)) is None:
                continue
            position, stop = tokens.positions[token], start + len(token)
            flag = flags[position]
            if flag & pb.AddedTokens.SINGLE_WORD and WORD in (class_at(text, start - 1), class_at(text, stop)):
                continue
            while flag & pb.AddedTokens.LEFT_STRIP and start > done and class_at(text, start - 1) == SPACE:
                start -= 1
            while flag & pb.AddedTokens.RIGHT_STRIP and class_at(text, stop) == SPACE:
                stop += 1
            yield from ((done, start), tokens.ids[position])
            done = place = stop
        yield done, len(text)

    return pieces
