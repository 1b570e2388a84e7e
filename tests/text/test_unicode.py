"""The tables in jgraph/text/unicode.json agree with the installed `tokenizers` on every character."""

import pytest
from text.tokenizer_oracle import BERT_NORMALIZER, added, bytes_model, check, saved, word_piece

pytestmark = pytest.mark.long
# No other plane has characters that differ from each other.
CHARACTERS = [chr(code) for code in (*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE1000))]


def in_context(context):
    return ["".join(map(context.format, CHARACTERS[k : k + 16])) for k in range(0, len(CHARACTERS), 16)]


@pytest.mark.parametrize("kind", ["BertNormalizer", "Lowercase", "NFC", "NFKD", "Nmt", "StripAccents"])
def test_normalizers(kind, tmp_path):
    path = saved(tmp_path, bytes_model(), normalizer=BERT_NORMALIZER | {"type": kind})
    check(path, in_context("a\u0301{}\u0323"), engines=["jvm"])


@pytest.mark.parametrize(
    "pre_tokenizer",
    [
        *({"type": kind} for kind in ("BertPreTokenizer", "Whitespace", "Digits", "Punctuation")),
        {"type": "Punctuation", "behavior": "MergedWithNext"},
        {"type": "Split", "pattern": {"Regex": r"\p{L}+|\d+|\s"}},
    ],
)
def test_pre_tokenizers(pre_tokenizer, tmp_path):
    path = saved(tmp_path, word_piece(), pre_tokenizer=pre_tokenizer)
    check(path, in_context("a{0}a 1{0}1 "), engines=["jvm"])


def test_the_neighbours_of_added_tokens(tmp_path):
    tokens = [added("<s>", single_word=True), added("<mask>", lstrip=True)]
    check(saved(tmp_path, bytes_model(), added_tokens=tokens), in_context(" <s>{0}<mask>"), engines=["jvm"])
