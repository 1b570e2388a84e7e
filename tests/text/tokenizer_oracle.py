"""Compares both engines with Hugging Face's `tokenizers`, and makes small tokenizer files to do it with."""

import functools
import json
import os
import random
from collections import Counter

import numpy as np
import pytest
from text.seeded_texts import SPECIAL, seeded_texts

import jgraph as jg
from jgraph.text.models import _BYTE_CHARACTERS

ENGINES = ("numpy", "jvm")
BERT_NORMALIZER = {
    "type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True
}  # fmt: skip
BERT_PROCESSING = {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 1]}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
METASPACE = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}


def download(model):
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(model, "tokenizer.json")
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"Hugging Face cannot be reached: {error}")


def added(content, **flags):
    defaults = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    return {"id": 0, "content": content, **defaults, **flags}


def saved(folder, model, **parts):
    path = folder / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "added_tokens": [], **parts, "model": model}), "utf-8")
    return path


@functools.cache
def _common_pieces():
    text = " ".join(seeded_texts(200, seed=1)).replace(" ", " ▁")
    counts = Counter(word[k : k + size] for word in text.split() for size in (1, 2, 3) for k in range(len(word)))
    return [piece for piece, _ in counts.most_common(700)]


def word_piece(**options):
    tokens = dict.fromkeys([*SPECIAL, *_common_pieces(), *("##" + piece for piece in _common_pieces())])
    model = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {"type": "WordPiece", "vocab": {token: k for k, token in enumerate(tokens)}, **model, **options}


def unigram(byte_fallback=False):
    rng = random.Random(0)
    tokens = [*SPECIAL, *_common_pieces(), *(f"<0x{byte:02X}>" for byte in range(0xF0))]
    vocab = [[token, -10 * rng.random()] for token in tokens]
    return {"type": "Unigram", "vocab": vocab, "unk_id": tokens.index("<unk>"), "byte_fallback": byte_fallback}


def byte_pairs(**options):
    vocab, merges = dict.fromkeys([*SPECIAL, *_BYTE_CHARACTERS]), []
    for piece in _common_pieces():
        token, *rest = (_BYTE_CHARACTERS[byte] for byte in piece.replace("▁", " ").encode())
        for character in rest:
            merges += [] if token + character in vocab else [[token, character]]
            vocab[token := token + character] = None
    return {"type": "BPE", "vocab": {token: k for k, token in enumerate(vocab)}, "merges": merges, **options}


def spelling(texts):
    """A model whose ids show every character of these texts, and where each word starts."""
    vocab = dict.fromkeys("".join(texts) + "▁")
    tokens = dict.fromkeys(["[UNK]", *vocab, *("##" + character for character in vocab)])
    return word_piece(vocab={token: k for k, token in enumerate(tokens)}, max_input_chars_per_word=10**6)


def bytes_model():
    """A model whose ids are the bytes of the text."""
    return {"type": "Unigram", "vocab": [[f"<0x{k:02X}>", 0.0] for k in range(256)] + [["<unk>", 0.0]]} | {
        "unk_id": 256,
        "byte_fallback": True,
    }


def oracle(path, max_length=None):
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.padding = None
    if max_length is not None:
        tokenizer.truncation = Truncation(max_length=max_length)
    return tokenizer.compile()


def tokenizing(path, has_pairs=False, max_length=None):
    """A graph with the inputs "text" and perhaps "pair", and its outputs."""
    g = jg.Graph()
    inputs = [g.placeholder("string", [None], name=name) for name in ("text", "pair")[: 1 + has_pairs]]
    return g, jg.text.Tokenizer.load(path)(*inputs, max_length=max_length)


def strings(texts):
    return np.array([text.encode() for text in texts], object)


def unpadded(results, name="input_ids"):
    return [row[mask == 1].tolist() for row, mask in zip(results[name], results["attention_mask"], strict=True)]


def check(path, texts, pairs=None, max_length=None, engines=ENGINES):
    g, outputs = tokenizing(path, pairs is not None, max_length)
    inputs = texts if pairs is None else list(zip(texts, pairs, strict=True))
    expected = oracle(path, max_length).encode_batch(inputs)
    for engine in engines:
        with jg.Session(g, engine=engine) as session:
            for first in range(0, len(texts), 1000):
                batch = slice(first, first + 1000)
                feeds = {"text": strings(texts[batch])} | ({} if pairs is None else {"pair": strings(pairs[batch])})
                results = session.run(outputs, feeds)
                rows = zip(unpadded(results), unpadded(results, "token_type_ids"), strict=True)
                for given, row, encoding in zip(inputs[batch], rows, expected[batch], strict=True):
                    assert row == (encoding.ids, encoding.type_ids), f"{engine}: {given!a}"
