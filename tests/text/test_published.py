"""The tokenizers of published models, beside Hugging Face's library."""

import pytest
from text.seeded_texts import seeded_texts
from text.tokenizer_oracle import check, download

FOUR = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]
OTHERS = [
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "Xenova/all-MiniLM-L6-v2",
    "google-t5/t5-small",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]


@pytest.mark.slow
@pytest.mark.parametrize("model", [*FOUR, OTHERS[0]])
def test_a_few_texts(model):
    check(download(model), seeded_texts(2000))


@pytest.mark.long
@pytest.mark.parametrize("model", FOUR)
def test_many_texts(model):
    check(download(model), seeded_texts(100_000))


@pytest.mark.long
@pytest.mark.parametrize("model", FOUR)
def test_every_character(model):
    codes = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    texts = ["".join(f"a{chr(code)}b " for code in codes[k : k + 32]) for k in range(0, len(codes), 32)]
    check(download(model), texts)


@pytest.mark.long
@pytest.mark.parametrize("model", FOUR + OTHERS)
def test_pairs_and_the_file_as_it_is_saved_today(model, tmp_path):
    from tokenizers import Tokenizer

    Tokenizer.from_file(download(model)).save(str(tmp_path / "tokenizer.json"))
    check(download(model), seeded_texts(3000, seed=2), seeded_texts(3000, seed=3), max_length=64)
    check(tmp_path / "tokenizer.json", seeded_texts(3000, seed=4))
