"""The discrete Fourier transform, and reading sound."""

import struct

import numpy as np

from jgraph.program import dtypes
from jgraph.program.dtypes import Array, complex64, complex128, float32, float64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.values import Value, ValueType

_SPECTRUM_TYPES = {float32: complex64, complex64: complex64, float64: complex128, complex128: complex128}


def _spectrum_type(x: Value, *, inverse: bool) -> ValueType:
    dtype = _SPECTRUM_TYPES[common_dtype(x, among=_SPECTRUM_TYPES)]
    require_rank(x, "the signal", 1)
    if x.dtype.is_complex or x.shape is None:
        return ValueType(dtype, x.shape)
    length = x.shape[-1]
    return ValueType(dtype, (*x.shape[:-1], length and length // 2 + 1))


@primitive(_spectrum_type)
def fourier(x: Array, *, inverse: bool) -> Array:
    """Along the last axis, in double precision. The inverse divides by the length.

    Of n real numbers it gives only the first n // 2 + 1 terms, since the others mirror them.
    """
    dtype, length = _SPECTRUM_TYPES[dtypes.dtype_of(x)].dtype, x.shape[-1]
    if length == 0:
        return x.astype(dtype)
    spectrum = (np.fft.ifft if inverse else np.fft.fft)(x.astype(np.complex128))
    if x.dtype.kind == "c":
        return spectrum.astype(dtype)
    # These terms are real, and the sign of rounding noise would choose their phase.
    spectrum.imag[..., [0, 0 if length % 2 else length // 2]] = 0
    return spectrum[..., : length // 2 + 1].astype(dtype)


_CHUNK_HEADER, _FORMAT = struct.Struct("<4sI"), struct.Struct("<HHIIHH")
_PCM = 1
_CUT_SHORT = "The WAV data is cut short."


def _sound_type(contents: Value) -> list[ValueType]:
    common_dtype(contents, among=[dtypes.string])
    require_rank(contents, "the WAV data", 0, 0)
    return [ValueType(dtypes.int16, (None, None)), ValueType(dtypes.int64, ())]


def _format(chunk: bytes) -> tuple[int, int]:
    """The number of channels and the sample rate."""
    require(len(chunk) in (16, 18), "Only WAV data with a plain format chunk can be read. Convert it to 16-bit PCM.")
    encoding, channels, rate, bytes_per_second, bytes_per_frame, bits = _FORMAT.unpack_from(chunk)
    require(encoding == _PCM and bits == 16, "Only 16-bit PCM WAV data can be read. Convert it to that.")
    consistent = channels > 0 and bytes_per_frame == 2 * channels and bytes_per_second == bytes_per_frame * rate
    require(consistent, "The sizes in the WAV data's format chunk disagree.")
    return channels, rate


@primitive(_sound_type)
def decode_wav(contents: Array) -> list[Array]:
    """The samples of 16-bit PCM sound, [frames, channels], and how many frames make a second."""
    data: bytes = contents.item()
    require(data[:4] == b"RIFF" and data[8:12] == b"WAVE", "This is not WAV data: it lacks the RIFF and WAVE marks.")
    at, channels, rate, sounds = 12, 0, 0, []
    while at < len(data):
        require(at + _CHUNK_HEADER.size <= len(data), _CUT_SHORT)
        kind, size = _CHUNK_HEADER.unpack_from(data, at)
        at += _CHUNK_HEADER.size
        if kind == b"fmt " and not channels:
            require(at + size <= len(data), _CUT_SHORT)
            channels, rate = _format(data[at : at + size])
        elif kind == b"data":
            require(channels, "The WAV data has no format chunk before its samples.")
            size -= size % (2 * channels)
            require(at + size <= len(data), _CUT_SHORT)
            sounds.append(np.frombuffer(data, "<i2", size // 2, at).reshape(-1, channels))
        at += size
    require(len(sounds) == 1, f"WAV data must have one chunk of samples, but this has {len(sounds)}.")
    return [sounds[0].astype(np.int16), np.array(rate, np.int64)]
