"""Writes jgraph/text/unicode.json, the facts about characters that tokenizers are compiled from.

Hugging Face's `tokenizers` takes them from five versions of Unicode, so no one database agrees with it. This script
asks it about every character instead. What it cannot be asked comes from Unicode 17, which its normal forms and its
grapheme clusters follow. Run it when tests/text/test_unicode.py fails with a new `tokenizers`:

    pip install unicodedata2==17.0.0 regex==2026.1.15
    python scripts/unicode_tables.py
"""

import importlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

regex, tokenizers, unicodedata = map(importlib.import_module, ("regex", "tokenizers", "unicodedata2"))

TARGET = Path(__file__).parents[1] / "jgraph/text/unicode.json"
CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
_BREAK_CLASSES = ("Control", "Extend", "Prepend", "SpacingMark", "Regional_Indicator", "L", "V", "T", "LV", "LVT")
_CLUSTER_PROPERTIES = [
    *(f"GCB={name}" for name in _BREAK_CLASSES),
    *(f"InCB={name}" for name in ("Consonant", "Extend", "Linker")),
    "Extended_Pictographic",
]


def _encoded(context: str, **parts: Any) -> Iterable[tuple[str, list[int]]]:
    """Each character, and its ids when it stands in the context."""
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(parts)).compile()
    for first in range(0, len(CHARACTERS), 1 << 16):
        batch = CHARACTERS[first : first + (1 << 16)]
        encodings = tokenizer.encode_batch([context.format(character) for character in batch])
        yield from zip(batch, (encoding.ids for encoding in encodings), strict=True)


def _changed_by(kind: str, **options: bool) -> dict[str, str]:
    spelling = {"vocab": {f"<0x{byte:02X}>": byte for byte in range(256)}, "merges": [], "byte_fallback": True}
    encoded = _encoded("{}", normalizer={"type": kind, **options}, model=spelling)
    return {character: result for character, ids in encoded if (result := bytes(ids).decode()) != character}


def _removed_by_bert(option: str) -> list[str]:
    options = dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False)
    return [key for key, result in _changed_by("BertNormalizer", **options | {option: True}).items() if not result]


def _giving(count: int, context: str, **parts: Any) -> list[str]:
    """The characters with which the context has so many words."""
    encoded = _encoded(context, model={"vocab": {"?": 0}, "unk_token": "?"}, **parts)
    return [character for character, ids in encoded if len(ids) == count]


def _isolated_by(kind: str, **options: Any) -> list[str]:
    return _giving(3, "a{}a", pre_tokenizer={"type": kind, **options})


def _matching(pattern: str) -> list[str]:
    return _giving(0, "{}", pre_tokenizer={"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed"})


def _sets() -> dict[str, list[str]]:
    flags = dict.fromkeys(("lstrip", "rstrip", "normalized", "special"), False)
    single_word = {"id": 1, "content": "<>", "single_word": True, **flags}
    everything = "".join(CHARACTERS)
    return {
        "L": _matching(r"\p{L}"),
        "N": _matching(r"\p{N}"),
        "Nd": _matching(r"\d"),
        "space": _giving(0, "{}", pre_tokenizer={"type": "WhitespaceSplit"}),
        "control": _removed_by_bert("clean_text"),
        "nonspacing_mark": _removed_by_bert("strip_accents"),
        "mark": list(_changed_by("StripAccents")),
        "punctuation": _isolated_by("BertPreTokenizer"),
        "merged_punctuation": _isolated_by("Punctuation", behavior="Contiguous"),
        "numeric": _isolated_by("Digits"),
        "word": _giving(1, "a{}a", pre_tokenizer={"type": "Whitespace"}),
        "word_beside_token": _giving(1, "<>{}", added_tokens=[single_word]),
        **{name: regex.findall(rf"\p{{{name}}}", everything) for name in _CLUSTER_PROPERTIES},
    }


def _edges(characters: Iterable[str]) -> str:
    """The first code point of each range, and the one after its last."""
    codes = set(map(ord, characters))
    return " ".join(f"{edge:x}" for edge in sorted(codes ^ {code + 1 for code in codes}))


def _written(mapping: dict[str, str]) -> str:
    """Each character and then its replacement. Hangul syllables follow a formula, and are left out."""
    entries = (key + value for key, value in mapping.items() if not "\uac00" <= key <= "\ud7a3")
    return ",".join(" ".join(f"{ord(character):x}" for character in entry) for entry in entries)


def _compositions(decomposed: Iterable[str]) -> dict[str, str]:
    composites = (each for each in decomposed if unicodedata.normalize("NFC", each) == each)
    return {
        each: "".join(chr(int(code, 16)) for code in unicodedata.decomposition(each).split()) for each in composites
    }


def main() -> None:
    canonical = _changed_by("NFD")
    compatible = {key: value for key, value in _changed_by("NFKD").items() if canonical.get(key) != value}
    tables = {
        "about": f"Written by scripts/unicode_tables.py, with tokenizers {tokenizers.__version__}.",
        "sets": {name: _edges(members) for name, members in _sets().items()},
        "mappings": {
            "lowercase": _written(_changed_by("Lowercase")),
            "canonical": _written(canonical),
            "compatible": _written(compatible),
            "composed_of": _written(_compositions(canonical)),
            "combining_class": _written({c: chr(rank) for c in CHARACTERS if (rank := unicodedata.combining(c))}),
        },
    }
    TARGET.write_text(json.dumps(tables, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
