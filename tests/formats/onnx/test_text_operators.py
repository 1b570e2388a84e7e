"""Operators on strings give ONNX Runtime's results."""

import numpy as np
import pytest
from onnx_oracle import check, check_model, check_refused, one_node, sample

TEXTS = np.array(["aab  éabb c", "", " it's a,b,,c ", "b"])
TOKENIZER = {"domain": "com.microsoft", "pad_value": "#"}


@pytest.mark.parametrize(
    "attrs",
    [
        {"tokenexp": "[a-zé]+", "mincharnum": 3},
        {"tokenexp": r"\b\w\w+\b"},
        {"tokenexp": r"\w+(?:'\w+)?|[^\w\s]"},
        {"tokenexp": "b*"},
        {"tokenexp": "z"},
        {"separators": [""]},
        {"separators": [" ", "b+|,"], "mincharnum": 2},
    ],
)
@pytest.mark.parametrize("mark", [0, 1])
def test_tokenizer(attrs, mark):
    check("Tokenizer", TEXTS.reshape(2, 2) if mark else TEXTS, mark=mark, **{"mincharnum": 1, **TOKENIZER, **attrs})


@pytest.mark.parametrize("pattern", ["a|ab", "a+?", "a?(ab)?"])
def test_a_pattern_whose_first_match_is_not_its_longest_is_refused(pattern):
    check_refused("Tokenizer", TEXTS, tokenexp=pattern, mark=0, mincharnum=1, match="several ways", **TOKENIZER)


@pytest.mark.parametrize(
    "attrs", [{}, {"maxsplit": 0}, {"maxsplit": 1}, {"delimiter": ","}, {"delimiter": "b", "maxsplit": 1}]
)
def test_split(attrs):
    check("StringSplit", TEXTS.reshape(2, 2), outputs=2, **attrs)


def test_concat_and_match():
    check("StringConcat", TEXTS, TEXTS[:2, None])
    check("RegexFullMatch", TEXTS, pattern="a.*c|b?")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("action", ["LOWER", "UPPER", "NONE"])
def test_normalizer(locale, action):
    words, attrs = np.array(["Éİß ΑΣ ᾳ", "The", "é", "a"]), {"locale": locale, "case_change_action": action}
    check("StringNormalizer", words, stopwords=["THE", "É"], **attrs)
    attrs |= {"stopwords": ["The"], "is_case_sensitive": 1}
    check_model(*one_node("StringNormalizer", [words[None, 1:2]], attrs))


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shape", "least", "skips"), [((3, 60), 1, 2), ((60,), 2, 0), ((2, 2), 1, 3), ((2, 0), 1, 0)])
def test_ngrams(mode, shape, least, skips):
    attrs = {"ngram_counts": [0, 2, 6], "ngram_indexes": [5, 0, 1, 3, 2, 7], "weights": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]}
    attrs |= {"mode": mode, "min_gram_length": least, "max_gram_length": 3, "max_skip_count": skips}
    pool, tokens = [1, 2, 0, 1, 1, 1, 2, 0, 1, 2, 0, 2], sample(shape, "int32", 0, 3)
    check("TfIdfVectorizer", tokens, pool_int64s=pool, **attrs)
    check("TfIdfVectorizer", tokens.astype(str), pool_strings=list(map(str, pool)), **attrs)
