"""Operators on strings, and the counting of n-grams."""

import functools
import string

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import MICROSOFT, Node, translates
from jgraph.graph import Output, apply, apply_all
from jgraph.program import Array
from jgraph.program.primitives.checks import require

_CASED_CHARACTERS = 0x20000  # None from here on has a case.
_MOST_SKIPS = 1000


@translates("StringConcat")
def _concat(node: Node) -> Output:
    return apply("Add", node.input(0), node.input(1))


@translates("RegexFullMatch")
def _full_match(node: Node) -> Output:
    return apply("StaticRegexFullMatch", node.input(0), pattern=node.attr("pattern"))


@translates("StringSplit")
def _split(node: Node) -> list[Output]:
    delimiter, limit = node.attr("delimiter", ""), node.attr("maxsplit", -1)
    return list(apply_all("JGraphSplitStrings", node.input(0), delimiter=delimiter, maxsplit=limit))


@translates("Tokenizer", MICROSOFT)
def _tokenizer(node: Node) -> Output:
    separators, pattern, least = node.attr("separators"), node.attr("tokenexp"), node.attr("mincharnum")
    require(bool(separators) != bool(pattern), "It must have either separators or a tokenexp.")
    require(least > 0, "Its mincharnum must be positive.")
    if separators == [""] or pattern == ".":
        separators, pattern = None, "(?s)."
    return apply(
        "JGraphTokenize",
        node.input(0),
        patterns=separators or [pattern],
        are_separators=bool(separators),
        least_length=least,
        padding=node.attr("pad_value"),
        marked=bool(node.attr("mark")),
    )


@functools.cache
def _case_table(*, upper: bool, only_ascii: bool) -> dict[int, int]:
    """The C library's mapping, in which a character always becomes one character, whatever is around it."""

    def changed(letter: str) -> str:
        options = (letter.upper(), letter.title(), letter) if upper else (letter.lower()[0],)
        return next(option for option in options if len(option) == 1)

    letters = string.ascii_letters if only_ascii else map(chr, range(_CASED_CHARACTERS))
    return {ord(letter): ord(other) for letter in letters if (other := changed(letter)) != letter}


def _in_case(node: Node, words: Output, *, upper: bool, only_ascii: bool) -> Output:
    if only_ascii:
        return apply("StringUpper" if upper else "StringLower", words)
    table = _case_table(upper=upper, only_ascii=False)
    splits, codes = apply_all("UnicodeDecode", words, input_encoding="UTF-8", errors="strict")
    found = apply("JGraphFindKeys", node.const(list(table), "int32"), codes)
    shifts = node.const([0, *(new - old for old, new in table.items())], "int32")
    changed = apply("UnicodeEncode", codes + ops.gather(shifts, found + 1), splits, output_encoding="UTF-8")
    return ops.reshape(changed, node.shape(words))


@translates("StringNormalizer")
def _normalizer(node: Node) -> Output:
    x, action, locale = node.input(0), node.attr("case_change_action"), node.attr("locale", "")
    require(action in ("LOWER", "UPPER", "NONE"), f"Its case_change_action cannot be {action!r}.")
    if locale.lower().startswith(("tr", "az")):
        node.refuse(f"The locale {locale!r} has its own rules for the case of letters.")
    upper, only_ascii = action == "UPPER", locale in ("C", "POSIX")
    cased = functools.cache(lambda: _in_case(node, x, upper=upper, only_ascii=only_ascii))
    words, stopwords = x if action == "NONE" else cased(), node.attr("stopwords")
    if not stopwords:
        return words
    compared = x
    if not node.attr("is_case_sensitive"):
        table = _case_table(upper=upper, only_ascii=only_ascii)
        compared, stopwords = cased(), [word.translate(table) for word in stopwords]
    is_kept = apply("JGraphFindKeys", node.const(stopwords, "string"), compared) < 0
    if node.rank(x) != 1:
        words, is_kept = (ops.ensure_shape(each, [1, None])[0] for each in (words, is_kept))
    # If no word is left, the result is one empty string.
    words = ops.concat([words, node.const([""], "string")], 0)
    is_kept = ops.concat([is_kept, ops.logical_not(ops.reduce_any(is_kept, keepdims=True))], 0)
    kept = ops.gather(words, apply("Where", is_kept)[:, 0])
    return kept if node.rank(x) == 1 else ops.expand_dims(kept, 0)


@translates("TfIdfVectorizer")
def _tf_idf(node: Node) -> Output:
    x, mode, columns = node.input(0), node.attr("mode"), np.array(node.attr("ngram_indexes"), np.int64)
    if mode not in ("TF", "IDF", "TFIDF"):
        raise InvalidArgumentError(f"Its mode cannot be {mode!r}.")
    require(columns.size and columns.min() >= 0, "Its ngram_indexes must not be negative.")
    tokens = ops.expand_dims(x, 0) if node.rank(x) == 1 else ops.ensure_shape(x, [None, None])
    found = _found_ngrams(node, tokens, columns)
    rows, width = node.shape(tokens)[0], int(columns.max()) + 1
    cells = ops.where(found < 0, found, found + ops.expand_dims(ops.range(node.const(0), rows) * width, 1))
    counts = apply("UnsortedSegmentSum", ops.ones_like(ops.cast(cells, "float32")), cells, rows * width)
    counts = ops.reshape(counts, ops.stack([rows, node.const(width)]))
    counts = ops.minimum(counts, 1.0) if mode == "IDF" else counts
    if mode != "TF" and node.attr("weights"):
        weights = np.zeros(width, np.float32)
        weights[columns] = node.attr("weights")
        counts = counts * node.const(weights)
    return counts[0] if node.rank(x) == 1 else counts


def _found_ngrams(node: Node, tokens: Output, columns: Array) -> Output:
    """For each row, the column of each of its n-grams, or -1 for one that is not in the pool."""
    if strings := node.attr("pool_strings"):
        pool = np.array(strings, object)
    else:
        pool, tokens = np.array(node.attr("pool_int64s"), np.int64), ops.cast(tokens, "int64")
    if node.attr("max_skip_count") > _MOST_SKIPS:
        node.refuse(f"It may skip at most {_MOST_SKIPS} tokens.")
    vocabulary, pool = np.unique(pool, return_inverse=True)
    ids = apply("JGraphFindKeys", node.const(vocabulary), tokens)
    found, first = [ids[:, :0]], 0
    for length, part in enumerate(np.split(pool, node.attr("ngram_counts"))[1:], 1):
        ngrams = part.reshape(-1, length)
        own_columns, first = columns[first : first + len(ngrams)], first + len(ngrams)
        if len(ngrams) and node.attr("min_gram_length") <= length <= node.attr("max_gram_length"):
            steps = range(1, 2 if length == 1 else node.attr("max_skip_count") + 2)
            found += [_matches(node, ids, ngrams, own_columns, len(vocabulary), step) for step in steps]
    require(first == len(columns), "It must have one of its ngram_indexes for each n-gram.")
    return ops.concat(found, 1)


def _matches(node: Node, ids: Output, ngrams: Array, columns: Array, words: int, step: int) -> Output:
    """The column of the n-gram that starts at each place, with its tokens `step` apart.

    Prefixes are numbered, one token longer each time. A prefix and its next token make one integer, in which -1 for
    either matches nothing.
    """
    prefixes, known = ids, ngrams[:, 0]
    for k in range(1, ngrams.shape[1]):
        keys, known = np.unique(known * (words + 1) + ngrams[:, k], return_inverse=True)
        prefixes = apply("JGraphFindKeys", node.const(keys), prefixes[:, :-step] * (words + 1) + ids[:, k * step :])
    table = np.full(max(words, len(ngrams)) + 1, -1)
    table[known + 1] = columns
    return ops.gather(node.const(table), prefixes + 1)
