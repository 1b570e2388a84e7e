import numpy as np
import pytest
from oracle import check, check_fails, sample, tf

raw = tf.raw_ops
FLOATS = ["float32", "float64", "float16", "bfloat16"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
EDGES = np.array([0, -0.0, 1, -1, 0.1, 2.5, -4, np.inf, -np.inf, np.nan], np.float32)
SUMS_AND_PRODUCTS = [raw.AddV2, raw.Sub, raw.Mul, raw.Div]
GUARDED = [raw.DivNoNan, raw.Xdivy, raw.Xlogy, raw.Xlog1py, raw.MulNoNan]
WHOLE_QUOTIENTS = [raw.FloorDiv, raw.FloorMod, raw.TruncateDiv]


def each(ops):
    return lambda x, y: [op(x=x, y=y) for op in ops]


@pytest.mark.parametrize("shapes", [((2, 1, 19), (3, 1)), ((), (0, 2))])
def test_broadcasting(shapes):
    ops = [*SUMS_AND_PRODUCTS, *GUARDED, raw.Add, raw.RealDiv, raw.SquaredDifference, raw.FloorMod]
    check(each(ops), sample(shapes[0]), sample(shapes[1], low=1))


@pytest.mark.parametrize("dtype", FLOATS[1:])
def test_floats(dtype):
    ops = [*SUMS_AND_PRODUCTS, *GUARDED, *WHOLE_QUOTIENTS, raw.RealDiv, raw.SquaredDifference]
    x, y = sample((19,), dtype), sample((19,), dtype, 1, 2, seed=1)
    check(each(ops), x, y, known=("nothing",), gradient=dtype == "float64")


def test_complex():
    x, y = sample((2, 5), "complex128"), sample((5,), "complex128")
    check(each([*SUMS_AND_PRODUCTS, raw.RealDiv, raw.SquaredDifference, raw.DivNoNan]), x, y, known=("nothing",))
    check(each(GUARDED), x, y, known=("nothing",), gradient=False)  # TensorFlow's gradients omit the conjugate


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers(dtype):
    limits = np.iinfo(dtype)
    x = np.array([0, 7, -7, 6, -6, limits.min + 1, limits.max // 2]).astype(dtype)[:, None]
    y = np.array([1, 2, -2, 3, -3, 100]).astype(dtype)
    ops = [*SUMS_AND_PRODUCTS, *WHOLE_QUOTIENTS]
    if dtype in ("int32", "int64"):
        ops += [raw.Mod, raw.TruncateMod, raw.SquaredDifference]
    check(lambda x, y: [*each(ops)(x, y), raw.Square(x=x)], x, y, known=("nothing",))


def test_zeros_infinities_and_nan():
    ops = [*GUARDED, *WHOLE_QUOTIENTS, raw.Mod, raw.TruncateMod, raw.Pow, raw.Maximum, raw.Minimum]
    check(each(ops), EDGES[:, None], EDGES, known=("nothing",), gradient=False)


@pytest.mark.parametrize("op", GUARDED)
def test_gradients_at_a_guarded_zero(op):
    check(each([op]), [0.0, 0.0, 3.0, 2.0], [0.0, 2.0, 0.0, 1.0], known=("nothing",))


def test_powers():
    check(each([raw.Pow]), [[0.0], [-2.0], [1.5]], [1.0, 2.0, 3.0])
    check(lambda x: [x**2.0, x**0.5], sample((5,), low=0))
    check(each([raw.Pow]), [[0], [-3], [7]], [0, 1, 2, 15], known=("nothing", "values"))
    check(each([raw.Pow]), sample((7,), "complex128"), sample((2, 1), "complex128"), known=("nothing",))
    check(each([raw.Pow]), np.complex64([0, 0, -8]), np.complex64([2, 1 + 1j, 0]), gradient=False, known=("nothing",))


def test_sums_of_many():
    check(lambda *xs: raw.AddN(inputs=xs), *(sample((2, 3), seed=k) for k in range(3)))
    check(lambda *xs: raw.AccumulateNV2(inputs=xs, shape=[2, 3]), sample((2, 3)), sample((2, 3), seed=1))


@pytest.mark.parametrize(
    ("build", "x", "y", "message"),
    [
        (tf.add, [1.0, 2.0], [1.0, 2.0, 3.0], "broadcast"),
        (lambda x, y: raw.AddN(inputs=[x, y]), [1.0, 2.0], [1.0], "shape"),
        (each([raw.Pow]), [2], [-1], "negative powers"),
        *[(each([op]), [1, 2], [1, 0], "by zero") for op in (*WHOLE_QUOTIENTS, raw.Div, raw.Mod)],
    ],
)
def test_failures(build, x, y, message):
    check_fails(build, x, y, match=message)
