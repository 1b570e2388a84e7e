"""Templates, truncation and padding."""

import itertools

import numpy as np
import pytest
from text.seeded_texts import seeded_texts
from text.tokenizer_oracle import BERT_PROCESSING, added, check, saved, strings, tokenizing, unpadded

import jgraph as jg

tokenizers = pytest.importorskip("tokenizers")

WORDS = ["[CLS]", "[SEP]", "[UNK]", *"abcdefghij", "<pad>"]
MODEL = {
    "vocab": {word: k for k, word in enumerate(WORDS)},
    "unk_token": "[UNK]",
    "continuing_subword_prefix": "",
    "max_input_chars_per_word": 100,
}
PARTS = {"pre_tokenizer": {"type": "WhitespaceSplit"}, "post_processor": BERT_PROCESSING}
START, END = {"SpecialToken": {"id": "start", "type_id": 2}}, {"SpecialToken": {"id": "end", "type_id": 1}}
A, B = {"Sequence": {"id": "A", "type_id": 1}}, {"Sequence": {"id": "B", "type_id": 3}}
TEMPLATE = {
    "type": "TemplateProcessing",
    "single": [A, END],
    "pair": [START, A, END, B],
    "special_tokens": {"start": {"ids": [0, 5]}, "end": {"ids": [1]}},
}


def of_length(length):
    return " ".join(itertools.islice(itertools.cycle("abcdefghij"), length))


@pytest.mark.parametrize(
    "processor",
    [
        None,
        BERT_PROCESSING,
        BERT_PROCESSING | {"type": "RobertaProcessing"},
        {"type": "Sequence", "processors": [{"type": "ByteLevel"}, TEMPLATE]},
    ],
)
def test_templates(processor, tmp_path):
    path = saved(tmp_path, MODEL, post_processor=processor)
    check(path, ["", "abc"])
    check(path, ["", "abc", "a", ""], ["", "de", "", "b"])


@pytest.mark.parametrize("direction", ["Left", "Right"])
@pytest.mark.parametrize("max_length", [3, 8, 9])
def test_the_longer_text_is_truncated_first(direction, max_length, tmp_path):
    truncation = {"max_length": max_length, "strategy": "LongestFirst", "stride": 0, "direction": direction}
    path = saved(tmp_path, MODEL, **PARTS, truncation=truncation)
    texts = [*map(of_length, range(11)), "abcdefghij a", "a abcdefghijabc"]
    check(path, texts)
    check(path, *map(list, zip(*itertools.product(texts, texts), strict=True)))


@pytest.mark.parametrize(("strategy", "order"), [("OnlyFirst", 1), ("OnlySecond", -1)])
def test_only_one_text_is_truncated(strategy, order, engine, tmp_path):
    path = saved(tmp_path, MODEL, **PARTS, truncation={"max_length": 8, "strategy": strategy, "stride": 0})
    check(path, *[[of_length(9), "a", of_length(9)], ["a", "b", of_length(4)]][::order], engines=[engine])
    g, outputs = tokenizing(path, has_pairs=True)
    with pytest.raises(jg.InvalidArgumentError, match="cannot reach the maximum length"):
        jg.Session(g, engine=engine).run(
            outputs, dict(zip(["text", "pair"][::order], [["a"], [of_length(5)]], strict=True))
        )


def test_max_length_overrides_the_file(tmp_path):
    path = saved(tmp_path, MODEL, **PARTS, truncation={"max_length": 4, "strategy": "LongestFirst", "stride": 0})
    assert jg.text.Tokenizer.load(path).max_length == 4
    check(path, [of_length(9)], max_length=7)
    g, outputs = tokenizing(path, max_length=int(1e30))
    assert jg.Session(g).run(outputs["input_ids"], {"text": [of_length(9)]}).shape == (1, 11)


@pytest.mark.parametrize(("max_length", "message"), [(1, "too short for the 2 special"), (-1, "-1"), (2.5, "2.5")])
def test_a_bad_max_length_is_refused(max_length, message, tmp_path):
    g, tokenizer = jg.Graph(), jg.text.Tokenizer.load(saved(tmp_path, MODEL, **PARTS))
    text = g.placeholder("string", [None])
    before = g.to_graph_def()
    with pytest.raises(jg.InvalidArgumentError, match=message):
        tokenizer(text, max_length=max_length)
    assert g.to_graph_def() == before


@pytest.mark.parametrize("direction", ["Left", "Right"])
def test_rows_are_padded_to_the_longest(direction, engine, tmp_path):
    padding = {"strategy": "BatchLongest", "direction": direction, "pad_id": 7, "pad_type_id": 2, "pad_token": "e"}
    texts = ["a b c", "", "d"]
    oracle = tokenizers.Tokenizer.from_file(str(saved(tmp_path, MODEL, **PARTS, padding=padding)))
    expected = oracle.compile().encode_batch(texts)
    g, outputs = tokenizing(saved(tmp_path, MODEL, **PARTS, padding=padding | {"strategy": {"Fixed": 20}}))
    results = jg.Session(g, engine=engine).run(outputs, {"text": texts})
    for name, field in (("input_ids", "ids"), ("attention_mask", "attention_mask"), ("token_type_ids", "type_ids")):
        assert results[name].dtype == np.int64
        assert results[name].tolist() == [getattr(encoding, field) for encoding in expected]


def test_the_pad_id_is_found_and_can_be_changed(tmp_path):
    assert jg.text.Tokenizer.load(saved(tmp_path, MODEL, added_tokens=[added("[PAD]")])).pad_id == len(WORDS)
    tokenizer, g = jg.text.Tokenizer.load(saved(tmp_path, MODEL)), jg.Graph()
    assert (tokenizer.pad_id, tokenizer.pad_left, tokenizer.max_length) == (WORDS.index("<pad>"), False, None)
    tokenizer.pad_id, tokenizer.pad_left, tokenizer.max_length = 99, True, 2
    assert jg.Session(g).run(tokenizer(g.constant(["abc", "d"]))["input_ids"]).tolist() == [[3, 4], [99, 6]]


def test_texts_have_any_shape_and_pairs_are_broadcast(engine, tmp_path):
    tokenizer, g = jg.text.Tokenizer.load(saved(tmp_path, MODEL, **PARTS)), jg.Graph()
    text, query = g.placeholder("string", None), g.placeholder("string", [])
    single, paired = tokenizer(text)["input_ids"], tokenizer(query, text)["input_ids"]
    assert tokenizer(query, g.placeholder("string", [3]))["input_ids"].shape == (3, None)
    session = jg.Session(g, engine=engine)
    assert session.run(single, {text: "a"}).tolist() == [0, 3, 1]
    assert session.run(single, {text: [["a"], ["b"]]}).tolist() == [[[0, 3, 1]], [[0, 4, 1]]]
    assert session.run(single, {text: strings([])}).shape == (0, 2)
    assert session.run(paired, {query: "a", text: ["b", "c"]}).tolist() == [[0, 3, 1, 4, 1], [0, 3, 1, 5, 1]]


def test_ids_do_not_depend_on_the_batch(engine, tmp_path):
    g, outputs = tokenizing(saved(tmp_path, MODEL, **PARTS), max_length=9)
    session, texts = jg.Session(g, engine=engine), strings(seeded_texts(20))
    alone = [unpadded(session.run(outputs, {"text": [text]}))[0] for text in texts]
    assert unpadded(session.run(outputs, {"text": texts})) == alone
