"""Steps of linear algebra, spectra, random bits and box selection."""

import numpy as np
from differential import samples
from differential.builder import ONE, fixed, shapes_of, step
from differential.comparison import ulps

from jgraph.program.dtypes import COMPLEX, complex128, float16, float32, float64, int32, int64, uint64


def _dominant(b, dtype, dims, diagonal):
    """Whole numbers under a diagonal that is twice the rest of its row, so that the condition number is about 3."""
    arrays = [samples.whole(b.numbers, dtype, shape) for shape in shapes_of(dims)]
    return [array / (12 * max(array.shape[-2], 1)) + diagonal(*array.shape[-2:]) for array in arrays]


@step(3)
def linear_algebra(b):
    dtype, order, batch = b.choice([float64, complex128]), b.dim(17), b.dims(b.randrange(3), 6)
    name = b.choice(["lu", "cholesky", "solve_triangular", "solve_tridiagonal"])
    if name == "solve_tridiagonal":
        arrays = _dominant(b, dtype, (*batch, fixed(3), order), lambda *_: np.array([[0], [1], [0]]))
    else:
        arrays = _dominant(b, dtype, (*batch, order, order), np.eye)
    if name == "lu":  # Shuffled, so that it pivots.
        arrays = [b.numbers.permutation(array, axis=-2) for array in arrays]
    matrix = b.given(arrays, may_be_spoiled=False)
    rhs = b.fresh(dtype, (*b.narrowed(batch), order, b.dim(5)), samples.whole)
    if name == "lu":
        result, rows = b.emit(name, matrix)
        b.keep(rows)
    elif name == "cholesky":
        result = b.emit(name, matrix)
    else:
        flags = ["lower", "unit"] if name == "solve_triangular" else ["pivoting"]
        result = b.emit(name, matrix, rhs, **{flag: b.chance() for flag in flags})
    b.observe(result, ulps(dtype, 3 * max(order), scale=8))


@step(2)
def orthogonal(b):
    """The engines choose the signs of vectors, and a basis for equal values, so only those of QR are compared."""
    dtype, name, rows = b.choice([float64, complex128]), b.choice(["qr", "svd", "eigh"]), b.dim(17)
    columns = rows if name == "eigh" else b.dim(17)
    arrays = _dominant(b, dtype, (*b.dims(b.randrange(3), 6), rows, columns), np.eye)
    matrix, tolerance = b.given(arrays, may_be_spoiled=False), ulps(float64, 3 * max(*rows, *columns), scale=8)
    results = b.emit(name, matrix, **{"full" if name == "qr" else "vectors": b.chance()})
    for result in results if name == "qr" else results[:1]:
        b.observe(result, tolerance)


@step(1)
def fourier(b):
    length = b.dim(520)
    x = b.fresh(b.choice([float32, float64, *COMPLEX]), (*b.dims(b.randrange(3), 6), length), samples.whole)
    y = b.emit("fourier", x, inverse=b.chance())
    # In doubles, a few units of the signal's norm for each halving; and then one rounding.
    inner = ulps(float64, 4 * (1 + max(length).bit_length()), scale=6 * max(length) ** 0.5)
    b.observe(y, inner._replace(relative=ulps(y.dtype, 1).relative))


@step(1)
def random_bits(b):
    b.keep(b.emit("philox", b.fresh(uint64, (ONE,)), b.fresh(uint64, (fixed(2),)), b.pick([int64], range(3))))
    entropy = b.emit("entropy")
    b.keep(b.emit("bit_xor", entropy, entropy))


@step(1)
def boxes(b):
    """Whole corners make every overlap exact. A decay is rounded, so with one only two boxes compete."""
    sigma = b.choice([0, 0, 0.5])
    groups, count = b.dim(3), fixed(2) if sigma else b.dim(33)
    corners = b.fresh(float32, (groups, count, fixed(4)), samples.whole)
    scores = b.fresh(b.choice([float16, float32]), (groups, b.dim(3), count), samples.between(0.0, 1.0))
    settings = [b.number(number, float32) for number in (b.choice([0, 0.3, 1]), -1 if sigma else 0.2, sigma)]
    indices, kept = b.emit("select_boxes", corners, scores, b.given(b.dim(9), int32), *settings)
    b.keep(indices)
    b.observe(kept, ulps(kept.dtype, 4 if sigma else 0))
