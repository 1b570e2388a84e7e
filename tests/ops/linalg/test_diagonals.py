import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
NOTHING = ("nothing",)


@pytest.mark.parametrize(
    ("shape", "k", "align"),
    [
        ((2, 3, 4), 0, "RIGHT_LEFT"),
        ((4, 3), [-2], "LEFT_RIGHT"),
        ((2, 3, 4), [-2, 3], "RIGHT_LEFT"),
        ((4, 3), [-3, 1], "LEFT_RIGHT"),
        ((3, 3), [1, 2], "RIGHT_RIGHT"),
        ((3, 4), [-1, 2], None),
        ((2, 0, 3), 0, "LEFT_LEFT"),
    ],
)
def test_bands(shape, k, align):
    version, attrs = ("V3", {"align": align}) if align else ("V2", {})
    make, part, write = (getattr(raw, f"Matrix{name}{version}") for name in ("Diag", "DiagPart", "SetDiag"))
    packed = sample(tuple(part(input=sample(shape), k=k, padding_value=0, **attrs).shape), seed=1)

    def build(x, packed):
        return [
            part(input=x, k=k, padding_value=7, **attrs),
            write(input=x, diagonal=packed, k=k, **attrs),
            make(diagonal=packed, k=k, num_rows=shape[-2], num_cols=shape[-1], padding_value=7, **attrs),
        ]

    def with_fed_band(x, packed, k):
        return [
            part(input=x, k=k, padding_value=7, **attrs),
            write(input=x, diagonal=packed, k=k, **attrs),
            make(diagonal=packed, k=k, num_rows=-1, num_cols=-1, padding_value=7, **attrs),
            make(diagonal=packed, k=k, num_rows=shape[-2], num_cols=-1, padding_value=7, **attrs),
        ]

    # TensorFlow's gradients of V2 align a band as V3 does by default, unlike V2 itself.
    check(build, sample(shape), packed, known=("shapes",), gradient=version == "V3")
    check(with_fed_band, sample(shape), packed, k, known=NOTHING, gradient=False)


@pytest.mark.parametrize("dtype", ["float32", "bool", "complex64"])
def test_main_diagonals(dtype):
    def build(x, v):
        return raw.MatrixDiag(diagonal=v), raw.MatrixDiagPart(input=x), raw.MatrixSetDiag(input=x, diagonal=v)

    check(build, sample((2, 3, 4), dtype), sample((2, 3), dtype), known=("nothing", "shapes"))


def test_tensor_diagonals():
    check(lambda v, x: [raw.Diag(diagonal=v), raw.DiagPart(input=x)], sample((2, 3)), sample((2, 3, 2, 3)))


def test_band_part():
    x = sample((2, 3, 4))
    x[0, 2, 0] = np.nan
    bands = [(0, -1), (-1, 0), (1, 2), (3, 4), (-1, -1)]
    check(lambda x, k: [tf.linalg.band_part(x, k, k), [tf.linalg.band_part(x, *band) for band in bands]], x, 0)


@pytest.mark.parametrize(
    ("op", "shapes", "message"),
    [
        (lambda x: tf.linalg.diag_part(x, k=2), [(2, 2)], "out of range"),
        (lambda x: tf.linalg.diag_part(x, k=(1, 0)), [(2, 2)], "lower diagonal first"),
        (tf.linalg.diag_part, [(2,)], "rank"),
        (tf.linalg.set_diag, [(2, 3), (3,)], "diagonals"),
        (lambda x: tf.linalg.diag(x, k=1, num_rows=4, num_cols=4), [(2,)], "rows and columns"),
        (lambda x: tf.linalg.diag(x, k=(0, 1)), [(3, 2)], "diagonals"),
        (lambda x: tf.linalg.band_part(x, 3, 0), [(2, 2)], "num_lower"),
        (lambda x: raw.Diag(diagonal=x), [()], "rank"),
        (lambda x: raw.DiagPart(input=x), [(2, 3)], "shape"),
    ],
)
def test_bad_shapes(op, shapes, message):
    check_fails(op, *map(sample, shapes), match=message)


def test_functions():
    def build(m, x, v):
        return [
            [m.diag(v), m.diag(x, k=(-1, 1), padding_value=2, align="LEFT_RIGHT"), m.diag(v, k=1, num_rows=5)],
            [m.diag_part(x), m.diag_part(x, k=(0, 2), padding_value=1), m.set_diag(x, v), m.band_part(x, 1, 0)],
        ]

    check_function(lambda *x: build(ops, *x), lambda *x: build(tf.linalg, *x), sample((3, 4)), sample((3,)))


def test_static_shapes():
    graph = jg.Graph()
    x, v = graph.placeholder("float32", [None, 3, 4]), graph.placeholder("float32", [None, 3])
    assert ops.diag(v, k=1).shape == (None, 4, 4)
    assert ops.diag_part(x, k=(0, 1)).shape == (None, 2, 3)
    assert ops.set_diag(x, v).shape == ops.band_part(x, 0, 1).shape == (None, 3, 4)
