"""The front end of speech models: sound from WAV data, its spectrogram and its mel cepstrum."""

import math

import numpy as np

from jgraph.graph import define
from jgraph.ops.signal.axes import fitted
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64, int32
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.signal import decode_wav, fourier

_AS_STORED = -1
_FULL_SCALE = 2**15
_LEAST_ENERGY = 1e-12  # keeps the logarithm of a silent band finite


@define(
    "DecodeWav",
    "contents: string -> audio: float32, sample_rate: int32",
    desired_channels=_AS_STORED,
    desired_samples=_AS_STORED,
)
def _decode_wav(contents: Value, *, desired_channels: int, desired_samples: int) -> tuple[Value, Value]:
    require(min(desired_channels, desired_samples) >= _AS_STORED, "A desired size must be -1, or not negative.")
    samples, rate = decode_wav(contents)
    if desired_samples != _AS_STORED:
        samples = p.transpose(fitted(p.transpose(samples, [1, 0]), desired_samples), [1, 0])
    if desired_channels != _AS_STORED:
        # Missing channels repeat the last one.
        samples = p.gather(samples, p.minimum(p.iota(desired_channels), p.dim(samples, 1) - 1), 1)
    return p.cast(samples, float32) / _FULL_SCALE, p.cast(rate, int32)


def _steps(count: Value | int) -> Value:
    return p.cast(p.iota(count), float64)


@define(
    "AudioSpectrogram", "input: float32 -> spectrogram: float32", window_size=int, stride=int, magnitude_squared=False
)
def _spectrogram(audio: Value, *, window_size: int, stride: int, magnitude_squared: bool) -> Value:
    require(window_size > 1, f"window_size must be at least 2, but is {window_size}.")
    require(stride > 0, f"stride must be positive, but is {stride}.")
    channels = p.transpose(p.cast(p.expect_rank(audio, 2, "the audio"), float64), [1, 0])
    count = p.maximum(p.dim(channels, 1) - window_size + stride, 0) / stride
    frames = p.gather(channels, p.expand_dims(p.iota(count) * stride, 1) + p.iota(window_size), 1)
    hann = 0.5 - 0.5 * p.cos(_steps(window_size) * (2 * math.pi / window_size))
    spectrum = fourier(fitted(frames * hann, 1 << (window_size - 1).bit_length()), inverse=False)
    real, imaginary = p.real(spectrum), p.imag(spectrum)
    power = p.cast(real * real + imaginary * imaginary, float32)
    return power if magnitude_squared else p.sqrt(power)


def _mel(hertz: Value) -> Value:
    return 1127 * p.log1p(hertz / 700)


def _mel_bands(spectrogram: Value, sample_rate: Value, lowest: float, highest: float, bands: int) -> Value:
    """Sums of magnitudes under triangles that are evenly spaced in mels, each reaching its neighbors' peaks."""
    bins = p.dim(spectrogram, 2)
    p.require(bins > 1, "A spectrogram needs at least 2 frequencies, but has {}.", bins)
    p.require(sample_rate > 0, "The sample rate must be positive, but is {}.", sample_rate)
    bin_width = 0.5 * p.cast(sample_rate, float64) / p.cast(bins - 1, float64)
    first, stop = p.long(1.5 + lowest / bin_width), p.long(highest / bin_width) + 1
    p.require(stop <= bins, f"upper_frequency_limit ({highest}) exceeds half the sample rate of {{}}.", sample_rate)
    used = p.iota(p.maximum(stop - first, 0)) + first
    low, high = (_mel(p.constant(np.float64(limit))) for limit in (lowest, highest))
    place = (_mel(p.cast(used, float64) * bin_width) - low) / (high - low) * (bands + 1)
    triangles = p.maximum(1 - p.absolute(p.expand_dims(place, 1) - (_steps(bands) + 1)), 0)
    return p.matmul(p.sqrt(p.cast(p.gather(spectrogram, used, 2), float64)), triangles)


@define(
    "Mfcc",
    "spectrogram: float32, sample_rate: int32 -> output: float32",
    upper_frequency_limit=4000.0,
    lower_frequency_limit=20.0,
    filterbank_channel_count=40,
    dct_coefficient_count=13,
)
def _mfcc(
    spectrogram: Value,
    sample_rate: Value,
    *,
    upper_frequency_limit: float,
    lower_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Value:
    bands, terms = filterbank_channel_count, dct_coefficient_count
    limits = lower_frequency_limit, upper_frequency_limit
    require(0 <= limits[0] < limits[1], f"The frequency limits must rise from zero or more, but are {limits}.")
    require(0 < terms <= bands, f"dct_coefficient_count must be from 1 to the {bands} channels, but is {terms}.")
    spectrogram = p.expect_rank(spectrogram, 3, "the spectrogram")
    energies = _mel_bands(spectrogram, p.expect_rank(sample_rate, 0, "the sample rate"), *limits, bands)
    cosines = p.cos(p.expand_dims(_steps(bands) + 0.5, 1) * (_steps(terms) * (math.pi / bands))) * math.sqrt(2 / bands)
    return p.cast(p.matmul(p.log(p.maximum(energies, _LEAST_ENERGY)), cosines), float32)
