"""Each component of a tokenizer.json, in a small file, beside Hugging Face's library."""

import base64
import math
import struct

import numpy as np
import pytest
from text.seeded_texts import seeded_texts
from text.tokenizer_oracle import (
    BERT_NORMALIZER,
    BYTE_LEVEL,
    METASPACE,
    added,
    byte_pairs,
    bytes_model,
    check,
    saved,
    spelling,
    unigram,
    word_piece,
)

from jgraph.text import models

tokenizers = pytest.importorskip("tokenizers")

BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
LLAMA_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"  # noqa: E501


@pytest.fixture(scope="module", params=[60, pytest.param(5000, marks=pytest.mark.long)])
def count(request):
    return request.param


def kind(name, **fields):
    return {"type": name, **fields}


def normalizers(*members):
    return kind("Sequence", normalizers=list(members))


def pre_tokenizers(*members):
    return kind("Sequence", pretokenizers=list(members))


def split(pattern, behavior="Isolated", invert=False):
    return kind("Split", pattern={"Regex": pattern}, behavior=behavior, invert=invert)


def charsmap(rules):
    """A precompiled character map, whose double array gives each node a block of its own."""
    prefixes = sorted({key.encode()[:size] for key in rules for size in range(len(key.encode()) + 1)})
    bases = {prefix: 256 * (k + 1) for k, prefix in enumerate(prefixes)}
    units, texts = [0] * 256 * (len(prefixes) + 1), b""
    for prefix, base in bases.items():
        place = bases[prefix[:-1]] ^ prefix[-1] if prefix else 0
        units[place] = (place ^ base) << 10 | (prefix[-1] if prefix else 0)
    for key, replacement in rules.items():
        data = key.encode()
        units[bases[data[:-1]] ^ data[-1]] |= 0x100
        units[bases[data]] = 1 << 31 | len(texts)
        texts += replacement.encode() + b"\0"
    return base64.b64encode(struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + texts).decode()


RULES = {"a": "<a>", "e\u0301": "é", "\r": " ", "ª": "", "ª\u0300": "hidden", "™": "TM", "\u0301": "'", "\u0600": "#"}
CLUSTERS = ["a\u0301", "a\u0301\u0301", "a\u0301\u0301\u0301", "e\u0301\u0300", "ª\u0300", "\u0600a", "©\u200d™\u0301"]
NORMALIZERS = [
    BERT_NORMALIZER,
    BERT_NORMALIZER | {"lowercase": False, "strip_accents": True, "clean_text": False},
    BERT_NORMALIZER | {"strip_accents": False, "handle_chinese_chars": False},
    *map(kind, ["NFC", "NFD", "NFKC", "Nmt"]),
    normalizers(kind("NFKD"), normalizers(kind("StripAccents"), kind("Lowercase"))),
    kind("Precompiled", precompiled_charsmap=charsmap(RULES)),
    normalizers(kind("Strip", strip_left=True, strip_right=False), kind("Prepend", prepend="▁")),
    normalizers(
        kind("Strip", strip_left=False, strip_right=True), kind("Replace", pattern={"String": ".."}, content="")
    ),
    kind("Replace", pattern={"Regex": " {2,}"}, content="$0▁"),
    kind("Replace", pattern={"Regex": r"\s{2,}|[\n\r\t]"}, content=" "),
]
PRE_TOKENIZERS = [
    *map(kind, ["BertPreTokenizer", "Whitespace", "WhitespaceSplit"]),
    *(kind("Punctuation", behavior=behavior) for behavior in BEHAVIORS[::2]),
    *(kind("Digits", individual_digits=flag) for flag in (False, True)),
    kind("CharDelimiterSplit", delimiter="é"),
    METASPACE,
    *(kind("Metaspace", replacement="▁", prepend_scheme=scheme, split=False) for scheme in ("first", "never")),
    pre_tokenizers(kind("WhitespaceSplit"), METASPACE, kind("Digits", individual_digits=True)),
    *(split(r"[ae]|\d+", behavior, invert) for behavior in BEHAVIORS for invert in (False, True)),
    split(LLAMA_WORDS),
    split(r"(a|aa)(?=a)|[^\x00-\x7f]{2,3}|\..?|(?:th|t)he?"),
]


@pytest.mark.parametrize("normalizer", NORMALIZERS, ids=lambda given: given["type"])
def test_normalizer(normalizer, count, tmp_path):
    check(saved(tmp_path, bytes_model(), normalizer=normalizer), CLUSTERS + seeded_texts(count, extra=CLUSTERS))


@pytest.mark.parametrize("pre_tokenizer", PRE_TOKENIZERS, ids=lambda given: given["type"])
def test_pre_tokenizer(pre_tokenizer, count, tmp_path):
    texts = seeded_texts(count)
    check(saved(tmp_path, spelling(texts), pre_tokenizer=pre_tokenizer, added_tokens=[added("<s>")]), texts)


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize(
    ("model", "pre_tokenizer"),
    [
        (lambda: word_piece(max_input_chars_per_word=5), kind("BertPreTokenizer")),
        (byte_pairs, BYTE_LEVEL | {"add_prefix_space": True}),
        (lambda: byte_pairs(ignore_merges=True, merges=[]), BYTE_LEVEL),
        (byte_pairs, BYTE_LEVEL | {"use_regex": False}),
        (unigram, pre_tokenizers(kind("WhitespaceSplit"), METASPACE)),
        (lambda: unigram(byte_fallback=True), METASPACE),
    ],
)
def test_model(model, pre_tokenizer, is_saved_again, count, tmp_path):
    """The first version of the file need not name its model. The library saves the second version."""
    fields = {name: value for name, value in model().items() if name != "type"}
    path = saved(tmp_path, fields, pre_tokenizer=pre_tokenizer, added_tokens=[added("<mask>", lstrip=True)])
    if is_saved_again:
        tokenizers.Tokenizer.from_file(str(path)).save(str(path))
    check(path, seeded_texts(count))


def test_added_tokens(count, tmp_path):
    tokens = [
        added("<s>", special=True),
        added("<mask>", lstrip=True, normalized=True),
        added("[SEP]", rstrip=True),
        added("[MASK]", lstrip=True, rstrip=True),
        added("the", single_word=True),
        added("aa", single_word=True, normalized=True),
        added("<s>>"),
        added("Crème Brûlée", normalized=True),
        added("CREME BRULEE", normalized=True),
        added("東京", normalized=True),
        added("\u200b", normalized=True),
        added("  ", lstrip=True),
        added("[SEP]", lstrip=True),
    ]
    path = saved(tmp_path, word_piece(), normalizer=BERT_NORMALIZER, pre_tokenizer=METASPACE, added_tokens=tokens)
    extra = ["<s>>", "crème brûlée", "the", "AA", "the_", "the²", " [MASK]   <MASK> "]
    check(path, extra + seeded_texts(count, extra=extra))


def test_scores_are_rounded_as_the_oracle_rounds_them(tmp_path):
    """A tie goes to the whole word. These numbers differ in their last bit, but are read as equal."""
    whole, part = next(
        (low, high)
        for high in np.random.default_rng(0).uniform(-15, -9, 200).tolist()
        if models.score(repr(low := math.nextafter(high, -99))) == models.score(repr(high))
    )
    vocab = [["<unk>", 0.0], ["a", part], ["b", 0.0], ["ab", whole]]
    check(saved(tmp_path, kind("Unigram", vocab=vocab, unk_id=0)), ["ab"])
