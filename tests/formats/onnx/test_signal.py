import numpy as np
import pytest
from onnx_oracle import Const, sample
from onnx_variants import case, check_variants, names

REAL, COMPLEX = sample((2, 12, 1)), sample((2, 5, 3, 2))


def number(value, dtype="int64"):
    return Const(value, dtype)


def inverse_of_one_side(length):
    return [np.fft.irfft(COMPLEX[..., 0] + 1j * COMPLEX[..., 1], length, 1)[..., None].astype("float32")]


CASES = [
    case("DFT", REAL, onesided=1),
    case("DFT", REAL, number(7), onesided=1, opset=17),
    case("DFT", COMPLEX, number(8), number(-3)),
    case("DFT", COMPLEX, inverse=1, axis=2, opset=17),
    case("DFT", COMPLEX, None, number(1), inverse=1, onesided=1, expected=inverse_of_one_side(8)),
    case("DFT", COMPLEX, number(11), number(1), inverse=1, onesided=1, expected=inverse_of_one_side(11)),
    case("STFT", REAL, number(3), Const(sample((5,)))),
    case("STFT", REAL, number(2), None, number(4), onesided=0),
    *(case(f"{name}Window", number(9), periodic=k % 2) for k, name in enumerate(("Hann", "Hamming", "Blackman"))),
    case("MelWeightMatrix", *map(number, (20, 128, 16000)), number(20, "float32"), number(7600, "float32")),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=names(CASES))
def test_operator(op_type, inputs, attrs):
    check_variants(op_type, *inputs, tolerance=1e-4, **attrs)
