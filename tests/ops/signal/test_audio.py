import struct

import pytest
from oracle import check, check_fails, sample, tf

raw = tf.raw_ops


def chunk(kind, data):
    return kind + struct.pack("<I", len(data)) + data


def form(channels=2, rate=8000, bits=16, encoding=1, extra=b""):
    frame = channels * bits // 8
    return chunk(b"fmt ", struct.pack("<HHIIHH", encoding, channels, rate, rate * frame, frame, bits) + extra)


def wav(*chunks):
    return chunk(b"RIFF", b"".join([b"WAVE", *chunks]))


SOUND = chunk(b"data", sample((12,), "int16", -32768, 32767).tobytes())


def decoded(contents):
    sizes = [(-1, -1), (1, 4), (4, 20), (-1, 0)]
    return [raw.DecodeWav(contents=contents, desired_channels=c, desired_samples=n) for c, n in sizes]


@pytest.mark.parametrize(
    "contents",
    [
        wav(form(), SOUND),
        wav(chunk(b"JUNK", b"1234"), form(3, 44100, extra=b"\0\0"), chunk(b"LIST", b"ab"), SOUND, chunk(b"id3 ", b"")),
        wav(form(1), chunk(b"data", b"")),
    ],
    ids=["plain", "other chunks", "empty"],
)
def test_decode_wav(contents):
    check(decoded, contents, known=("nothing", "values"))


@pytest.mark.parametrize(
    ("contents", "match"),
    [
        (b"RIF", "not WAV"),
        (wav(form(bits=8), SOUND), "16-bit"),
        (wav(form(encoding=3), SOUND), "16-bit"),
        (wav(form(extra=bytes(24)), SOUND), "plain format"),
        (wav(form(0), SOUND), "disagree"),
        (wav(form(), SOUND)[:-3], "cut short"),
        (wav(form())[:-3], "cut short"),
        (wav(form(), SOUND, b"abc"), "cut short"),
        (wav(SOUND, form()), "no format"),
        (wav(form()), "has 0"),
        (wav(form(), SOUND, SOUND), "has 2"),
        ([wav(form(), SOUND)], "rank"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_wav(contents, match):
    check_fails(decoded, contents, match=match)


def spectrograms(x):
    windows = [(16, 16, False), (20, 7, True), (2, 9, False), (50, 1, True), (51, 3, False), (90, 3, False)]
    return [raw.AudioSpectrogram(input=x, window_size=w, stride=s, magnitude_squared=m) for w, s, m in windows]


def test_spectrogram():
    check(lambda x: spectrograms(x)[:4], sample((50, 2)), gradient=False)
    check(spectrograms, sample((50, 1)), gradient=False, known=("nothing",))


def cepstra(spectrogram, rate):
    few = {"filterbank_channel_count": 7, "dct_coefficient_count": 7}
    limits = {"lower_frequency_limit": 0, "upper_frequency_limit": 1234.5}
    return [raw.Mfcc(spectrogram=spectrogram, sample_rate=rate, **attrs) for attrs in ({}, few, limits)]


def test_mfcc():
    check(cepstra, sample((2, 3, 257), low=0, high=9), 16000, gradient=False)


@pytest.mark.parametrize(("shape", "rate"), [((1, 2, 129), 8000), ((1, 2, 65), 44100), ((1, 0, 33), 16000)])
def test_mfcc_at_the_top_frequency_and_with_empty_bands(shape, rate):
    check(cepstra, sample(shape, low=0, high=9), rate, gradient=False, known=("nothing",))


@pytest.mark.parametrize(
    ("shape", "rate", "match"), [((2, 33), 16000, "shape"), ((1, 2, 1), 16000, "2 frequencies"), ((1, 2, 9), 0, "rate")]
)
def test_mfcc_failures(shape, rate, match):
    check_fails(cepstra, sample(shape, low=0), rate, match=match)
