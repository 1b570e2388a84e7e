"""Fourier transforms over the last one, two or three axes."""

from functools import partial

import numpy as np

from jgraph.graph import Operand, Operation, Output, apply, as_output, define, gradient, graph_of, types
from jgraph.ops.gradient_rules import shape_of
from jgraph.ops.signal.axes import fitted, head, swapped_with_last
from jgraph.program import COMPLEX, DType, Value, prims as p
from jgraph.program.dtypes import complex64, complex128, float32, float64, int32
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.conversion import part_dtype
from jgraph.program.primitives.signal import fourier

__all__ = ["fft", "ifft", "irfft", "rfft"]

_SUFFIXES = {1: "", 2: "2D", 3: "3D"}
_COMPLEX, _REAL = types(COMPLEX, complex64), types((float32, float64), float32)


def _transformed(x: Value, axes: range, inverse: bool) -> Value:
    for axis in axes:
        x = swapped_with_last(fourier(swapped_with_last(x, axis), inverse=inverse), axis)
    return x


def _lengths(fft_length: Value, rank: int) -> list[Value]:
    lengths = p.long(p.expect_shape(fft_length, [rank], "fft_length"))
    p.require(lengths >= 0, "fft_length cannot be negative, but is {}.", lengths)
    return [p.item(lengths, k) for k in range(rank)]


def _cropped(x: Value, sizes: list[Value]) -> Value:
    """The start of each of the last axes."""
    p.expect_least_rank(x, len(sizes), "the input")
    for axis, size in enumerate(sizes, -len(sizes)):
        message = f"Axis {axis} needs {{}} elements for this fft_length, but the shape is {{}}. Pad the input."
        p.require(p.dim(x, axis) >= size, message, size, p.shape(x))
        x = head(x, size, axis)
    return x


def _require_one_precision(real: DType, complex_: DType) -> None:
    require(part_dtype(complex_) is real, f"Treal and Tcomplex must be equally precise, not {real} and {complex_}.")


def _define_transforms(rank: int, suffix: str) -> None:
    def complex_transform(x: Value, inverse: bool) -> Value:
        p.expect_least_rank(x, rank, "the input")
        return _transformed(x, range(-rank, 0), inverse)

    for prefix, inverse in (("", False), ("I", True)):
        signature = "input: Tcomplex -> output: Tcomplex"
        define(f"{prefix}FFT{suffix}", signature, Tcomplex=_COMPLEX)(partial(complex_transform, inverse=inverse))

    @define(f"RFFT{suffix}", "input: Treal, fft_length: int32 -> output: Tcomplex", Treal=_REAL, Tcomplex=_COMPLEX)
    def from_real(x: Value, fft_length: Value, *, Tcomplex: DType) -> Value:
        _require_one_precision(x.dtype, Tcomplex)
        return _transformed(_cropped(x, _lengths(fft_length, rank)), range(-1, -rank - 1, -1), inverse=False)

    @define(f"IRFFT{suffix}", "input: Tcomplex, fft_length: int32 -> output: Treal", Treal=_REAL, Tcomplex=_COMPLEX)
    def to_real(x: Value, fft_length: Value, *, Treal: DType) -> Value:
        _require_one_precision(Treal, x.dtype)
        *outer, length = _lengths(fft_length, rank)
        bins = p.minimum(length / 2 + 1, length)
        half = _transformed(_cropped(x, [*outer, bins]), range(-rank, -1), inverse=True)
        # A term and its missing mirror image have the same real part, so one counts for both.
        doubled = p.iota(bins) * 2
        counts = p.cast(p.select((doubled > 0) & (doubled < length), p.long(2), 1), x.dtype)
        return p.real(fourier(fitted(half * counts, length), inverse=True))

    def volume(signal: Output, dtype: DType) -> Output:
        return apply("Cast", apply("Prod", shape_of(signal)[-rank:], 0), DstT=dtype)

    gradient(f"FFT{suffix}")(lambda op, grad: [apply(f"IFFT{suffix}", grad) * volume(grad, grad.dtype)])
    gradient(f"IFFT{suffix}")(lambda op, grad: [apply(f"FFT{suffix}", grad) / volume(grad, grad.dtype)])

    @gradient(f"RFFT{suffix}")
    def from_real_gradient(op: Operation, grad: Output) -> list[Output]:
        x, lengths = op.inputs
        whole = _padded(grad, _with_last(grad, lengths, rank))
        signal = apply("Real", apply(f"IFFT{suffix}", whole), Tout=x.dtype) * volume(whole, x.dtype)
        return [_padded(signal, shape_of(x))]

    @gradient(f"IRFFT{suffix}")
    def to_real_gradient(op: Operation, grad: Output) -> list[Output]:
        x, lengths = op.inputs
        half = apply(f"RFFT{suffix}", grad, lengths, Tcomplex=x.dtype)
        doubled = apply("Range", 0, shape_of(half)[-1], 1) * 2
        counts = apply("Cast", (doubled > 0) & (doubled < lengths[-1]), DstT=grad.dtype) + 1
        return [_padded(half * apply("Cast", counts / volume(grad, grad.dtype), DstT=x.dtype), shape_of(x))]


for _rank, _suffix in _SUFFIXES.items():
    _define_transforms(_rank, _suffix)


def _with_last(x: Output, sizes: Output, count: int) -> Output:
    """The shape of `x`, with other sizes for its last `count` axes."""
    return apply("ConcatV2", [shape_of(x)[:-count], sizes], 0)


def _padded(x: Output, shape: Output) -> Output:
    """`x` with zeros at the end of each axis that is shorter than in `shape`."""
    missing = apply("Maximum", shape - shape_of(x), 0)
    return apply("Pad", x, apply("Pack", [apply("ZerosLike", missing), missing], axis=1))


def fft(input: Operand, *, name: str | None = None) -> Output:
    """The discrete Fourier transform of the last axis, which is complex and may have any length."""
    return apply("FFT", input, name=name)


def ifft(input: Operand, *, name: str | None = None) -> Output:
    """The inverse of `fft`."""
    return apply("IFFT", input, name=name)


def _real_transform(op_type: str, input_tensor: Operand, fft_length: Operand | None, name: str | None) -> Output:
    graph, inverse = graph_of(input_tensor, fft_length), op_type == "IRFFT"
    with graph.store.transaction():
        x = as_output(input_tensor, graph, complex64 if inverse else float32)
        size = shape_of(x)[-1:]
        if fft_length is None:
            lengths = apply("Maximum", 2 * (size - 1), 0) if inverse else size
        else:
            lengths = as_output(fft_length, graph, int32)
            missing = apply("Maximum", (lengths // 2 + 1 if inverse else lengths) - size, 0)
            x = apply("ConcatV2", [x, apply("Fill", _with_last(x, missing, 1), np.zeros((), x.dtype.dtype))], -1)
        real, complex_ = (float64, complex128) if x.dtype in (float64, complex128) else (float32, complex64)
        return apply(op_type, x, lengths, name=name, Treal=real, Tcomplex=complex_)


def rfft(input_tensor: Operand, fft_length: Operand | None = None, *, name: str | None = None) -> Output:
    """The first n // 2 + 1 terms of the Fourier transform of a real last axis.

    With `fft_length`, which is [n], the axis is first cut short or padded with zeros.
    """
    return _real_transform("RFFT", input_tensor, fft_length, name)


def irfft(input_tensor: Operand, fft_length: Operand | None = None, *, name: str | None = None) -> Output:
    """The inverse of `rfft`. Without `fft_length`, which is [n], the signal's length is taken to be even."""
    return _real_transform("IRFFT", input_tensor, fft_length, name)
