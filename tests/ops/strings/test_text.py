"""Joining, splitting, cutting, decoding and hashing."""

import base64

import numpy as np
import pytest
from oracle import check, check_fails, check_function, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops


def strings(*rows):
    return jg.program.dtypes.as_array(rows, jg.program.dtypes.string)


def no_strings(*shape):
    return np.empty(shape, object)


def noise(alphabet, count, longest):
    rng = np.random.default_rng(0)
    picks = (rng.integers(len(alphabet), size=rng.integers(longest + 1)) for _ in range(count))
    return strings(*(b"".join(alphabet[k] for k in pick) for pick in picks))


GRID = strings([b" Ab\0c\t", "", "Éa ß "], [b"\x80\xffZ", " \v\n", "x"])
MESS = noise([b"a", b"B", b" ", b"\t", b",", b";", b"\0", b"\x80", b"\xe2", "é".encode(), "語".encode()], 60, 8)
SHAPED = [GRID, MESS, np.array(b" Ab", object), no_strings(0), no_strings(2, 0)]


def test_hash_buckets_of_every_length():
    texts = strings(*map(np.random.default_rng(0).bytes, range(260)))
    check(lambda x: [tf.strings.to_hash_bucket_fast(x, n) for n in (1, 1000, 2**63 - 1)], texts, known=("nothing",))


@pytest.mark.parametrize("texts", SHAPED)
def test_each_string(texts):
    def build(x):
        cases = [op(input=x, encoding=name) for op in (raw.StringLower, raw.StringUpper) for name in ("", "utf-8")]
        lengths = [tf.strings.length(x, unit=unit) for unit in ("BYTE", "UTF8_CHAR")]
        return cases, lengths, tf.strings.strip(x), tf.strings.to_hash_bucket_fast(x, 7)

    check(build, texts)


def test_unicode_case():
    letters = [
        *(c.encode() for c in "ΣΣΩʰ.' 1İßǅŉ\u0301𐐀"),
        b"\xed\xa0",
        b"\x80",
        b"\xf0\x90",
        b"\xe0",
        b"\xc0",
        b"\xf4",
    ]
    alphabets = strings("".join(map(chr, range(1, 0x2000))))
    texts = np.concatenate([noise(letters, 400, 5), alphabets])
    check(lambda x: [tf.strings.lower(x, "utf-8"), tf.strings.upper(x, "utf-8")], texts, known=("nothing",))


def test_join():
    def build(a, b):
        return tf.strings.join([a, b, a], "\0-"), tf.strings.join([b, a]), tf.strings.join([b]), tf.strings.join([b, b])

    check(build, GRID, np.array(b"s", object))


@pytest.mark.parametrize("axes", [0, [-1], [0, 2], [2, 0], [2, 1, 0], np.zeros(0, np.int32)])
def test_reduce_join(axes):
    def build(x, empty, axes):
        options = [(x, False, ""), (x, True, ", "), (empty, False, "-")]
        return [raw.ReduceJoin(inputs=y, reduction_indices=axes, keep_dims=k, separator=s) for y, k, s in options]

    check(build, MESS.reshape(3, 4, 5), no_strings(2, 3, 0), axes, known=("nothing", "values"))


@pytest.mark.parametrize("texts", [MESS, no_strings(0), strings("", "")])
def test_split(texts):
    def build(x):
        old = [raw.StringSplit(input=x, delimiter=d, skip_empty=s) for d in ("", " ", ",;\0") for s in (True, False)]
        return old, [raw.StringSplitV2(input=x, sep=s, maxsplit=n) for s in ("", ",", "é") for n in (-1, 0, 1, 2)]

    check(build, texts, known=("nothing",))


@pytest.mark.parametrize("mark", ["", "aa"])
def test_split_at_a_fed_mark(mark):
    def build(x, mark):
        return raw.StringSplit(input=x, delimiter=mark), raw.StringSplitV2(input=x, sep=mark)

    check(build, ["aaab aaaa", "", "b"], mark)


@pytest.mark.parametrize(
    ("words", "splits"),
    [
        (MESS[:9], np.int64([0, 0, 1, 3, 9])),
        (MESS[:2], np.int32([0, 2])),
        (no_strings(0), [0, 0]),
        (no_strings(0), [0]),
    ],
)
def test_ngrams(words, splits):
    def build(data, splits):
        options = [([2], 0, False), ([3, 1], -1, True), ([5, 6], 1, True), ([4], 0, True), ([2, 3], 5, False)]
        return [
            raw.StringNGrams(
                data=data, data_splits=splits, separator="|", ngram_widths=widths, left_pad="<", right_pad=">>",
                pad_width=pad, preserve_short_sequences=preserve,
            )
            for widths, pad, preserve in [*options, ([], 1, True)]
        ]  # fmt: skip

    check(build, words, splits, known=("nothing", "values"))


@pytest.mark.parametrize(
    ("texts", "position", "length"),
    [
        (strings("héllo", b"\x80\x80ab", "語語語"), 1, 2),
        (["héllo", "abc"], np.int64(-3), np.int64(2**40)),
        (["héllo", "a", "abc"], 1, -1),
        ([["héllo", ""], ["ab", "語"]], [[-2, 0], [2, 0]], [[1, 5], [1, 0]]),
        ([["héllo", "xyz"], ["abc", "語é."]], [0, -1], [2, 2]),
        ("héllo", [0, 1, 5], [1, 2, 3]),
        (no_strings(0), 3, 1),
    ],
)
def test_substr(texts, position, length):
    def build(*operands):
        return [tf.strings.substr(*operands, unit=unit) for unit in ("BYTE", "UTF8_CHAR")]

    check(build, texts, position, length, known=("nothing", "shapes"))


@pytest.mark.parametrize("texts", [strings([bytes(range(32))], [bytes(range(64, 96))]), strings("", ""), no_strings(0)])
def test_decode_raw(texts):
    kinds = [*map(str, jg.program.dtypes.INEXACT), "int8", "int16", "int32", "int64", "uint8", "uint16"]
    check(lambda x: [tf.io.decode_raw(x, t, little) for t in kinds for little in (True, False)], texts, known=["ranks"])


def test_decode_base64():
    padded = [base64.urlsafe_b64encode(np.random.default_rng(n).bytes(n)) for n in (*range(8), 200)]
    check(tf.io.decode_base64, strings(padded, [text.rstrip(b"=") for text in padded]))
    check(tf.io.decode_base64, no_strings(0), known=("nothing",))


def bigrams(data, splits):
    return raw.StringNGrams(
        data=data, data_splits=splits, separator="", ngram_widths=[2], left_pad="", right_pad="", pad_width=0,
        preserve_short_sequences=False,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("build", "inputs"),
    [
        (lambda a, b: tf.strings.join([a, b]), (["a"], ["b", "c"])),
        (lambda a, b: tf.strings.join([a, b]), (["a"], [["b"]])),
        (lambda x, axes: raw.ReduceJoin(inputs=x, reduction_indices=axes), (GRID, [0, -2])),
        (lambda x, axes: raw.ReduceJoin(inputs=x, reduction_indices=axes), (GRID, [2])),
        (lambda x: raw.StringSplit(input=x, delimiter=" "), (GRID,)),
        (lambda x, sep: raw.StringSplitV2(input=x, sep=sep), (["a"], [" "])),
        (tf.strings.substr, ("abc", 4, 1)),
        (tf.strings.substr, ("abc", -4, 1)),
        (tf.strings.substr, ("abc", [0, 1], 1)),
        (lambda *x: tf.strings.substr(*x, unit="UTF8_CHAR"), ("é", 2, 1)),
        (lambda *x: tf.strings.substr(*x, unit="UTF8_CHAR"), ("abc", -2, -2)),
        (lambda x: tf.io.decode_raw(x, "uint8"), (["a", "abc"],)),
        (lambda x: tf.io.decode_raw(x, "int32"), (["ab", "cd"],)),
        *((tf.io.decode_base64, (text,)) for text in ("Q", "QQ=", "Q===", "+/+/", "QQ=A", "QUJD\n")),
        *((bigrams, (["a", "b"], splits)) for splits in ([0, 1], [1, 2], [0, 3, 2])),
    ],
)
def test_failures(build, inputs):
    check_fails(build, *inputs)


def test_functions():
    def ours(x):
        return [
            ops.string_join([x, "!"], "-"), ops.string_length(x, unit="UTF8_CHAR"), ops.string_lower(x),
            ops.string_split(x), ops.string_split(x, "b", 1), ops.string_to_hash_bucket_fast(x, 9), ops.substr(x, 1, 2),
            ops.reduce_join(x, separator="+"), ops.reduce_join(x, 0, keepdims=True),
            ops.regex_replace(x, "b+", r"<\0>"),
            ops.string_to_number(ops.as_string(ops.string_length(x), width=3, fill="0"), "int64"),
        ]  # fmt: skip

    def theirs(x):
        s = tf.strings
        return [
            s.join([x, "!"], "-"), s.length(x, unit="UTF8_CHAR"), s.lower(x),
            raw.StringSplitV2(input=x, sep=""), raw.StringSplitV2(input=x, sep="b", maxsplit=1),
            s.to_hash_bucket_fast(x, 9), s.substr(x, 1, 2),
            s.reduce_join(x, separator="+"), s.reduce_join(x, 0, keepdims=True), s.regex_replace(x, "b+", r"<\0>"),
            s.to_number(s.as_string(s.length(x), width=3, fill="0"), "int64"),
        ]  # fmt: skip

    check_function(ours, theirs, ["Abb c", "é b b"])


def test_known_sizes_are_kept():
    x = jg.Graph().placeholder("string", [None, 4])
    alike = [ops.string_lower(x), ops.substr(x, 0, 1), ops.string_join([x, x]), ops.regex_replace(x, "a", "")]
    assert {y.shape for y in alike} == {(None, 4)}
    assert [ops.reduce_join(x, 0).shape, ops.reduce_join(x, 0, keepdims=True).shape] == [(4,), (1, 4)]
    assert [y.shape for y in ops.string_split(ops.reduce_join(x, 1))] == [(None, 2), (None,), (2,)]
