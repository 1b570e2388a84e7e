import numpy as np
import pytest
from oracle import check, check_fails, tf

KNOWN = ("nothing", "values")
TEXTS = np.array([text.encode() for text in ("", "a\tb\0", "é日本😀\ufffd", "", "\U0010ffff")], object)
BYTES = np.array([0x09, 0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xE0, 0xE1, 0xED, 0xF0, 0xF4, 0xF5], "u1")
NOISE = np.array([bytes(np.random.default_rng(k).choice(BYTES, k % 23)) for k in range(300)], object)


def decoded(x, **attrs):
    return list(tf.raw_ops.UnicodeDecodeWithOffsets(input=x, input_encoding="UTF-8", **attrs))


@pytest.mark.parametrize("errors", ["replace", "ignore"])
@pytest.mark.parametrize("controls", [False, True])
def test_decoding_any_bytes(errors, controls):
    texts = np.concatenate([TEXTS, NOISE])
    check(lambda x: decoded(x, errors=errors, replace_control_characters=controls), texts, known=KNOWN)


def test_strict_decoding():
    check(lambda x: decoded(x, errors="strict", replace_control_characters=True), TEXTS, known=KNOWN)
    check_fails(lambda x: decoded(x, errors="strict"), NOISE, match="UTF-8")


@pytest.mark.parametrize("texts", [TEXTS, TEXTS[:1], TEXTS[:0]])
def test_splitting_into_characters(texts):
    check(lambda x: tf.strings.unicode_split(tf.reshape(x, [-1]), "UTF-8").to_tensor(), texts, known=KNOWN)


def test_encoding_what_is_no_character():
    def build(codes, **attrs):
        return tf.raw_ops.UnicodeEncode(input_values=codes, input_splits=[0, 3, 9], output_encoding="UTF-8", **attrs)

    codes = [0x7F, -1, 0x80, 0xD800, 0xDFFF, 0xFDD0, 0xFFFE, 0x1FFFF, 0x110000]
    check(build, codes, known=KNOWN)
    check_fails(lambda x: build(x, errors="strict"), codes, match="not characters")


def test_keyed_hash_buckets():
    check(lambda x: tf.strings.to_hash_bucket_strong(x, 2**62, [-3, 2**40]), NOISE.reshape(2, -1), known=KNOWN)


def test_joining_segments():
    def build(x, ids):
        return tf.strings.unsorted_segment_join(x, ids, 4, "-")

    check(build, NOISE[:10].reshape(5, 2), [2, 0, 2, 3, 0], known=KNOWN)
    check_fails(build, TEXTS[:1], [4], match="out of range")
