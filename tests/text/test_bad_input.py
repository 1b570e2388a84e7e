"""Files that are wrong or that need what jgraph lacks, and texts that are invalid or huge."""

import json
import random

import numpy as np
import pytest
from text.seeded_texts import seeded_texts
from text.small_tokenizers import small_tokenizers
from text.tokenizer_oracle import (
    BERT_NORMALIZER,
    BYTE_LEVEL,
    METASPACE,
    byte_pairs,
    bytes_model,
    check,
    download,
    saved,
    strings,
    tokenizing,
    unigram,
    word_piece,
)

import jgraph as jg
from jgraph.graph import apply

Tokenizer = jg.text.Tokenizer


def replacing(pattern, content=""):
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def run(path, texts, engine, timeout=None, **options):
    g, outputs = tokenizing(path, **options)
    with jg.Session(g, engine=engine) as session:
        return session.run(outputs["input_ids"], {"text": texts}, timeout=timeout)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"normalizer": {"type": "Sequence", "normalizers": [{"type": "Rot13"}]}}, "normalizer 'Rot13'"),
        ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "pre-tokenizer 'UnicodeScripts'"),
        ({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [BYTE_LEVEL, METASPACE]}}, "'ByteLevel' with another"),
        ({"pre_tokenizer": BYTE_LEVEL}, "'Unigram' with the pre-tokenizer 'ByteLevel'"),
        ({"post_processor": {"type": "Shuffle"}}, "post-processor 'Shuffle'"),
        ({"model": {"type": "WordLevel", "vocab": {}}}, "model 'WordLevel'"),
        ({"model": {"type": "BPE", "vocab": {}, "merges": []}}, "'BPE' on characters"),
        ({"model": {"type": "BPE", "byte_level": True, "dropout": 0.1}}, "with dropout"),
        ({"version": "3.0"}, "version '3.0'"),
        ({"normalizer": {"type": "Sequence", "normalizers": [{"type": "Nmt"}] * 65}}, "more than 64 steps"),
        *(
            ({"normalizer": replacing(pattern)}, named)
            for pattern, named in [
                (r"(a)\1", r"'Replace'.*at position 3"),
                ("(?<=a)b", "at position 0"),
                ("a+?", "at position 2"),
                ("^a", "at position 0"),
                ("[a&&b]", "at position 2"),
                ("(a", "an unfinished part"),
                (r"\p{Han}", "Han"),
                ("a*", "may be empty"),
                ("(a*)+b", "repeat of what may be empty"),
                ("(a{999}){999}", "too complex"),
                ("(" * 99 + "a" + ")" * 99, "deep"),
            ]
        ),
    ],
)
def test_what_is_lacking_is_refused_by_name(parts, named, tmp_path):
    with pytest.raises(jg.UnimplementedError, match=f"tokenizer.json: .*{named}"):
        Tokenizer.load(saved(tmp_path, **{"model": bytes_model()} | parts))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"model": {"vocab": ', "not valid JSON"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"model_max_length": 512}', "not a tokenizer"),
        (b'{"model": {"vocab": [["a", NaN]]}}', "tokens with their scores"),
        (b'{"model": {"vocab": [["\\ud800", 1]]}}', "lone surrogate"),
        (b'{"model": {"vocab": {"a": 0}, "merges": ["a b"], "byte_level": true}}', "merge 'a b'"),
        (
            b'{"model": {"vocab": [["a", 1]]}, "normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAB"}}',
            "damaged character map",
        ),
    ],
    ids=lambda given: given[:20],
)
def test_a_malformed_file_is_refused(content, message, tmp_path):
    (path := tmp_path / "tokenizer.json").write_bytes(content)
    with pytest.raises(jg.InvalidArgumentError, match=f"tokenizer.json: .*{message}"):
        Tokenizer.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(jg.NotFoundError, match=r"absent\.json"):
        Tokenizer.load(tmp_path / "absent.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved(encoding, tmp_path):
    path = saved(tmp_path, word_piece())
    expected = run(path, ["é哈"], "numpy")
    path.write_text(json.dumps(json.loads(path.read_text()), ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert run(path, ["é哈"], "numpy").tolist() == expected.tolist()


@pytest.mark.parametrize("fault", [b"\xff", b"\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf0\x9f"])
def test_invalid_utf8_is_refused_even_past_the_maximum_length(fault, engine, tmp_path):
    with pytest.raises(jg.InvalidArgumentError, match=r"not valid UTF-8 at byte 2000, after '🙂{7}'"):
        run(saved(tmp_path, bytes_model()), [b"fine", "🙂".encode() * 500 + fault], engine, max_length=4)


@pytest.mark.parametrize("text", ["a\ud800", "a\udc80"])
def test_a_lone_surrogate_is_refused(text, engine, tmp_path):
    with pytest.raises(jg.InvalidArgumentError, match="surrogate"):
        run(saved(tmp_path, bytes_model()), [text], engine)


@pytest.mark.parametrize("model", [unigram, lambda: byte_pairs(byte_level=True)])
def test_a_huge_word_is_refused(model, engine, tmp_path):
    with pytest.raises(jg.ResourceExhaustedError, match="a word of 1048577 bytes"):
        run(saved(tmp_path, model()), ["a" * (2**20 + 1)], engine)


def test_a_word_that_cannot_be_spelled_needs_an_unknown_token(engine, tmp_path):
    for model in (word_piece(unk_token="absent"), unigram() | {"unk_id": None}):
        with pytest.raises(jg.InvalidArgumentError, match="no unknown token"):
            run(saved(tmp_path, model), ["\U0010ffff"], engine)


def test_no_pattern_backtracks_without_bound(engine, tmp_path):
    path = saved(tmp_path, bytes_model(), normalizer=replacing("(a|aa)+b"))
    assert run(path, ["a" * 60 + "c", "a" * 100_000 + "b"], engine).shape == (2, 61)
    with pytest.raises(jg.ResourceExhaustedError, match="would take too long"):
        run(path, ["a" * 10_000], engine)


def test_a_text_cannot_grow_past_the_limits(engine, tmp_path):
    normalizer = {"type": "Sequence", "normalizers": [replacing("a", "a" * 100)] * 9}
    jg.limits.configure(tensor_bytes=1 << 20)
    try:
        with pytest.raises(jg.ResourceExhaustedError, match="tensor_bytes"):
            run(saved(tmp_path, bytes_model(), normalizer=normalizer), ["a"], engine)
    finally:
        jg.limits.configure(tensor_bytes=None)


def test_a_timeout_ends_a_tokenizer_that_would_run_for_years(engine, tmp_path):
    """Each pair of steps doubles the words, and the last step removes them all."""
    apart = {"type": "Split", "pattern": {"Regex": "."}}
    marks = [[METASPACE | {"replacement": chr(0x100 + k), "split": False}, apart] for k in range(20)]
    members = [*(member for pair in marks for member in pair), apart | {"behavior": "Removed"}]
    path = saved(tmp_path, bytes_model(), pre_tokenizer={"type": "Sequence", "pretokenizers": members})
    with pytest.raises(jg.DeadlineExceededError):
        run(path, ["a" * 10**6], engine, timeout=0.05)


@pytest.mark.parametrize("count", [100, pytest.param(3000, marks=pytest.mark.long)])
def test_a_damaged_tokenizer_gives_ids_or_a_clear_error(count, engine):
    g, rng = jg.Graph(), random.Random(0)
    compiled = g.placeholder("uint8", [None])
    ids = apply("JGraphTokenIds", compiled, [g.constant(strings(seeded_texts(8)))], template=[-1], type_ids=[0])
    session, refused = jg.Session(g, engine=engine), 0
    for _ in range(count):
        damaged = np.array(rng.choice(small_tokenizers()))
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 1, 2, 0x7F, 0x80, 0xFF, rng.randrange(256)])
        try:
            assert len(session.run(ids, {compiled: damaged})) == 8
        except jg.InvalidArgumentError as error:
            assert "compiled tokenizer is not valid" in str(error), error
            refused += 1
    assert 0 < refused < count


def test_a_long_run_of_marks_is_sorted(tmp_path):
    check(saved(tmp_path, bytes_model(), normalizer=BERT_NORMALIZER), ["a" + "\U0001d16d\u0301\U0001d165" * 500])


@pytest.mark.long
@pytest.mark.parametrize(
    "model", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
)
def test_a_text_of_100_megabytes(model, engine):
    passage = "The quick brown fox, Crème brûlée. "
    expected = run(download(model), [passage * 100], engine, max_length=64)
    assert run(download(model), [passage * 2_700_000], engine, max_length=64).tolist() == expected.tolist()
