import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, run_exported, sample, tf

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply

raw = tf.raw_ops
SUFFIXES = {1: "", 2: "2D", 3: "3D"}


def transform(name, rank):
    return getattr(raw, name + SUFFIXES[rank])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex(dtype):
    def build(x):
        return [transform(name, rank)(input=x) for name in ("FFT", "IFFT") for rank in SUFFIXES]

    # TensorFlow's gradient of an inverse transform divides by the length in single precision.
    check(build, sample((2, 3, 4, 5), dtype), gradient=dtype == "complex64")


@pytest.mark.parametrize("length", [1, 15, 16, 20, 202])
def test_the_real_terms_of_a_real_signal_have_no_noise_in_their_phase(engine, length):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, length])
    spectrum = jg.Session(graph, engine=engine).run(apply("RFFT", x, [length]), {x: sample((50, length))})
    imaginary = spectrum.imag[:, [0] if length % 2 else [0, -1]]
    assert not imaginary.any()
    assert not np.signbit(imaginary).any()


def test_lengths():
    signals = [sample(shape, "complex128") for shape in [(1,), (2,), (3,), (64,), (65,), (2, 1009), (0, 4), (3, 0)]]
    check(lambda *xs: [raw.FFT(input=x) for x in xs], *signals, known=("nothing",))


def test_a_long_prime_length(engine):
    graph, signal = jg.Graph(), sample((100_003,), "complex128")
    x = graph.placeholder("complex128", None)
    assert_same(jg.Session(graph, engine=engine).run(ops.fft(x), {x: signal}), np.fft.fft(signal))


@pytest.mark.parametrize("lengths", [[6], [7], [3, 4], [4, 5]])
def test_real_and_gradients(lengths):
    def build(signal, spectrum, fft_length):
        forward, inverse = (transform(name, len(lengths)) for name in ("RFFT", "IRFFT"))
        return forward(input=signal, fft_length=fft_length), inverse(input=spectrum, fft_length=fft_length)

    spectrum = sample((2, *lengths[:-1], lengths[-1] // 2 + 1), "complex64")
    check(build, sample((2, *lengths)), spectrum, lengths, known=("nothing", "values"))


@pytest.mark.parametrize("lengths", [[1], [2], [5], [2, 1], [3, 6], [2, 3, 5]])
def test_real_crops(lengths):
    def build(signal, spectrum, fft_length):
        forward, inverse = (transform(name, len(lengths)) for name in ("RFFT", "IRFFT"))
        return (
            forward(input=signal, fft_length=fft_length, Tcomplex=tf.complex128),
            inverse(input=spectrum, fft_length=fft_length, Treal=tf.float64),
        )

    signal, spectrum = sample((3, 4, 7), "float64"), sample((3, 4, 7), "complex128")
    check(build, signal, spectrum, lengths, gradient=False, known=("ranks",))


@pytest.mark.parametrize("lengths", [[5], [3, 6], [2, 3, 4]])
@pytest.mark.parametrize(("name", "dtype"), [("RFFT", "float64"), ("IRFFT", "complex128")])
def test_the_gradient_of_a_cropping_transform_is_its_adjoint(name, dtype, lengths):
    """TensorFlow's own gradients fail on inputs that are longer than `fft_length`."""
    graph, value = jg.Graph(), sample((3, 4, 7), dtype)
    x = graph.placeholder(dtype, None)
    y = apply(name + SUFFIXES[len(lengths)], x, lengths, Treal="float64", Tcomplex="complex128")
    fetches = [y, *graph.add_gradients([y], [x], [y])]
    result, back = jg.Session(graph, engine="numpy").run(fetches, {x: value})
    assert_same(np.vdot(back, value).real, np.vdot(result, result).real)
    assert_same(run_exported(graph, fetches, {x: value})[1], back)


@pytest.mark.parametrize(("real", "complex_"), [("float32", "complex64"), ("float64", "complex128")])
def test_functions(real, complex_):
    def calling(module):
        def build(x, z):
            lengths = (None, [4], [13])
            both = [module.rfft(x, n) for n in lengths] + [module.irfft(z, n) for n in lengths]
            return [module.fft(z), module.ifft(z), *both]

        return build

    check_function(calling(ops), calling(tf.signal), sample((2, 7), real), sample((2, 5), complex_))


def test_static_shapes():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 10])
    spectra = ops.rfft(x), ops.rfft(x, [16]), ops.rfft(graph.placeholder("float32", [3, None]), [16])
    assert [y.shape for y in spectra] == [(None, 6), (None, 9), (3, 9)]
    assert [y.shape for y in (ops.irfft(spectra[0]), ops.irfft(spectra[0], [7]))] == [(None, 10), (None, 7)]


@pytest.mark.parametrize(
    ("name", "dtype", "lengths", "match"),
    [
        ("RFFT", "float32", [5], "Pad the input"),
        ("IRFFT", "complex64", [8], "Pad the input"),
        ("RFFT", "float32", [-1], "negative"),
        ("RFFT", "float32", [2, 2], "fft_length"),
        ("RFFT2D", "float32", [2, 2], "rank"),
    ],
)
def test_failures(name, dtype, lengths, match):
    check_fails(lambda x, n: getattr(raw, name)(input=x, fft_length=n), sample((4,), dtype), lengths, match=match)
