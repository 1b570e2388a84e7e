import numpy as np
import pytest
from oracle import check, sample, tf

INEXACT = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
EVERY = [*INEXACT, "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def casts(targets, **attrs):
    return lambda x: [tf.raw_ops.Cast(x=x, DstT=target, **attrs) for target in targets]


@pytest.mark.parametrize("source", EVERY)
def test_every_pair(source):
    check(casts(EVERY), sample((19,), source, 0, 100), known=("nothing",), gradient=False)


def test_negative_and_wide_numbers():
    check(casts(["int8", "int32", "int64", "bool"]), [-2.7, -0.5, 0.0, 2.7])
    check(casts(EVERY[2:]), np.int64([-1, 300, 2**40 + 5]), known=("nothing",))


@pytest.mark.parametrize("source", ["float32", "complex128"])
def test_gradients(source):
    check(casts(["float64", "complex128", "int32"]), sample((3,), source), known=("nothing",))


@pytest.mark.parametrize("source", INEXACT[2:])
def test_truncation(source):
    x = np.append(sample((40,), source), [np.nan, np.inf]).astype(source)
    targets = INEXACT[:4] if source == "float64" else INEXACT  # TensorFlow wipes the mantissa on the way to complex64
    check(casts(targets, Truncate=True), x, known=("nothing",), gradient=False, tolerance=1e-30)
