"""Translates SentencePiece's precompiled character map."""

import base64
import functools
from collections.abc import Iterator

import numpy as np

from jgraph.program.dtypes import Array
from jgraph.program.tokenizer.normalizers import CLUSTER_BYTES
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import messages, pattern_syntax, patterns
from jgraph.text.components import Component

# SentencePiece's own rules for NFKC have under 10,000 keys that are short enough to apply.
_MOST_PREFIXES = 100_000
# Extended grapheme clusters, from table 1b of Unicode's annex 29.
_CLUSTER = r"""
    \r\n | [\r\n\p{Control}] | \p{Prepend}* (
        \p{L}* (\p{V}+ | \p{LV} \p{V}* | \p{LVT}) \p{T}* | \p{L}+ | \p{T}+
        | \p{Regional_Indicator}{2}
        | \p{Pictograph} (\p{Extend}* \u200d \p{Pictograph})*
        | \p{Consonant} ([\p{InConjunct}\p{Linker}]* \p{Linker} [\p{InConjunct}\p{Linker}]* \p{Consonant})+
        | [^\r\n\p{Control}]
    ) [\p{Extend}\u200d\p{SpacingMark}]*
"""
_BREAK_CLASSES = ("Control", "Extend", "Prepend", "SpacingMark", "Regional_Indicator", "L", "V", "T", "LV", "LVT")
_PROPERTIES = {name: f"GCB={name}" for name in _BREAK_CLASSES} | {
    "Pictograph": "Extended_Pictographic",
    "Consonant": "InCB=Consonant",
    "InConjunct": "InCB=Extend",
    "Linker": "InCB=Linker",
}


@functools.cache
def _clusters() -> pb.Pattern:
    """A cluster of one character gets the same rule whether or not it is matched, so it is skipped."""
    return patterns.compiled(pattern_syntax.parse("".join(_CLUSTER.split()), _PROPERTIES), shortest=2)


def _offsets(units: Array) -> Array:
    offsets: Array = units >> 10 << ((units & 0x200) >> 6)
    return offsets


def _short_keys(units: Array) -> Iterator[tuple[bytes, int]]:
    """The keys of a Darts double array that can apply, and their values. A key hides those that start with it."""
    labels = np.arange(1, 256)
    prefixes, bases = [b""], _offsets(units[:1])
    for _ in range(CLUSTER_BYTES - 1):
        if len(prefixes) > _MOST_PREFIXES:
            raise ValueError("too many keys")
        places = bases[:, None] ^ labels
        parents, columns = np.nonzero(units[places] & 0x800000FF == labels)
        places = places[parents, columns]
        keys = [
            prefixes[k] + bytes([label]) for k, label in zip(parents.tolist(), labels[columns].tolist(), strict=True)
        ]
        bases, is_key = places ^ _offsets(units[places]), units[places] & 0x100 != 0
        yield from zip(
            (keys[k] for k in np.flatnonzero(is_key)), (units[bases[is_key]] & 0x7FFFFFFF).tolist(), strict=True
        )
        prefixes, bases = [keys[k] for k in np.flatnonzero(~is_key)], bases[~is_key]


def _rules(charsmap: bytes) -> dict[str, str]:
    """The map is the size of a double array, the array, and the replacements, each of which ends with a zero."""
    size = int.from_bytes(charsmap[:4], "little")
    units, texts = np.frombuffer(charsmap, "<u4", size // 4, 4).astype(np.int64), charsmap[4 + size :] + b"\0"
    return {key.decode(): texts[start : texts.index(0, start)].decode() for key, start in _short_keys(units)}


def steps(component: Component) -> list[pb.Step]:
    encoded = component.get("precompiled_charsmap", str, "")
    if not encoded:
        return []
    try:
        rules = _rules(base64.b64decode(encoded, validate=True))
    except (ValueError, IndexError):
        component.malformed("has a damaged character map")
    numbers = {replacement: k for k, replacement in enumerate(dict.fromkeys(rules.values()))}
    keys = messages.vocabulary({key.encode(): numbers[replacement] for key, replacement in rules.items()})
    replacements = messages.strings([replacement.encode() for replacement in numbers])
    return [pb.Step(cluster_map=pb.ClusterMap(clusters=_clusters(), keys=keys, replacements=replacements))]
