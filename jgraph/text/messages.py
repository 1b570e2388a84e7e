"""Builds the tables of protos/tokenizer.proto."""

from collections.abc import Mapping, Sequence

import numpy as np

from jgraph.program.dtypes import Array
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text.characters import CharacterSet, range_starts


def table(starts: Array, values: Array) -> pb.CharacterTable:
    changes = np.diff(values, prepend=-1) != 0
    return pb.CharacterTable(starts=starts[changes].tolist(), values=values[changes].tolist())


def table_of_sets(*sets: CharacterSet) -> pb.CharacterTable:
    """A character's value is the number of the first set that holds it, counted from 1, or else 0."""
    starts = range_starts(sets)
    return table(starts, np.select([each.holds(starts) for each in sets], list(range(1, len(sets) + 1))))


def table_of_values(values: Mapping[str, int]) -> pb.CharacterTable:
    by_code = {ord(character): value for character, value in values.items()}
    starts = sorted({0, *by_code, *(code + 1 for code in by_code)})
    return table(np.array(starts), np.array([by_code.get(start, 0) for start in starts]))


def strings(items: Sequence[bytes]) -> pb.Strings:
    return pb.Strings(data=b"".join(items), lengths=list(map(len, items)))


def vocabulary(ids: Mapping[bytes, int]) -> pb.Vocabulary:
    tokens = in_order(ids)
    return pb.Vocabulary(tokens=strings(tokens), ids=[ids[token] for token in tokens])


def in_order(ids: Mapping[bytes, object]) -> list[bytes]:
    """The tokens as a Vocabulary lists them."""
    return sorted(filter(None, ids))
