"""Single instructions on which the engines once differed, with nothing known of their shapes."""

import math

import numpy as np
import pytest

import jgraph as jg
from jgraph.program import dtypes, tracing, writer
from jgraph.program.ir import Entry, Program
from jgraph.program.values import PRIMITIVES, ValueType


def run(engine, build, *arrays):
    arrays = {f"x{k}": np.asarray(array) for k, array in enumerate(arrays)}
    body = tracing.subgraph(build, [ValueType(dtypes.dtype_of(array), None) for array in arrays.values()])
    file = b"".join(writer.write(Program([Entry("main", list(arrays), ["y"], body)])))
    return jg.Model.load(file, engine=engine).run(arrays)["y"]


def apply(engine, name, *arrays, **attrs):
    def build(*operands):
        result = PRIMITIVES[name](*operands, **attrs)
        return result[:1] if isinstance(result, list) else [result]

    return run(engine, build, *arrays)


def ones(*shape):
    return np.ones(shape, np.float32)


def test_a_link_that_nothing_uses_does_not_widen_its_chain(engine):
    def build(unused, x):
        PRIMITIVES["negate"](unused)
        return [x * x]

    np.testing.assert_array_equal(run(engine, build, ones(2, 3), 2 * ones(3)), 4 * ones(3), strict=True)


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.complex64])
def test_a_uint64_is_rounded_once(engine, dtype):
    x = np.array([2**62 + 2**38 + 1, 2**63 + 2**39 + 1, 2**63 + 2**39, 2**64 - 1], np.uint64)
    assert apply(engine, "cast", x, dtype=dtype).tolist() == [2**62 + 2**39, 2**63 + 2**40, 2**63, 2**64]


def test_erfc_keeps_its_digits_as_it_falls(engine):
    x = np.linspace(0, 2, 2001)
    np.testing.assert_allclose(apply(engine, "erfc", x), list(map(math.erfc, x)), rtol=6 * np.finfo(float).eps)


@pytest.mark.parametrize("dtype", dtypes.INTEGERS)
def test_the_mean_of_only_padding_is_what_nan_is_cast_to(engine, dtype):
    x = np.ones((1, 1, 40), dtype.dtype)
    means = apply(engine, "pool", x, window=(1,), combine="mean", strides=(1,), dilations=(1,), padding=(1, 0))
    np.testing.assert_array_equal(means[0, 0], apply(engine, "cast", np.full(40, np.nan), dtype=dtype), strict=True)


WINDOW = {"strides": (1,), "dilations": (1,), "padding": ()}
PLAIN = {"transpose_a": False, "transpose_b": False}


@pytest.mark.parametrize(
    ("name", "arrays", "attrs", "words"),
    [
        ("matmul", [ones(2, 3), ones(3, 4), ones(1)], PLAIN, "bias"),
        ("matmul", [ones(2, 3), ones(3, 1), ones(4)], PLAIN, "bias"),
        ("convolve", [ones(1, 5, 2), ones(3, 2, 4), ones(1, 4)], WINDOW, "bias"),
        ("convolve_depthwise", [ones(1, 5, 2), ones(3, 2, 1), ones(1)], WINDOW, "bias"),
        ("patches", [ones(1, 5, 2), ones(2), [3]], WINDOW, "padding value"),
        ("patches", [ones(1, 5, 2), ones(), [[3]]], WINDOW, "window"),
        ("patches", [ones(1, 5, 2), ones(), np.zeros(0, int)], WINDOW, "window|rank"),
        ("overlap_add", [ones(1, 5, 3, 2), [[1, 5, 2]], [3]], WINDOW, "rank of a shape"),
        ("overlap_add", [ones(1, 5, 3, 2), [1, 5, 2], [[3]]], WINDOW, "window"),
        ("split", [ones(3), 0, np.zeros(0, int)], {"count": 1}, "sizes"),
        ("expect_shape", [ones(3), [-7]], {"what": "x"}, "-7"),
    ],
)
def test_operands_that_do_not_fit_are_refused(engine, name, arrays, attrs, words):
    with pytest.raises(jg.InvalidArgumentError, match=words):
        apply(engine, name, *arrays, **attrs)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("combine", "winner"), [("maximum", 0.0), ("minimum", -0.0)])
def test_minus_zero_is_less_than_zero(engine, dtype, combine, winner):
    pairs = np.array([[winner, -winner], [-winner, winner], [-winner, -winner]] * 20, dtype)
    left, right = pairs.T
    for result in (
        apply(engine, combine, left, right),
        apply(engine, "reduce", pairs, 1, combine=combine, keep=False),
        apply(engine, "accumulate", pairs, 1, combine=combine)[:, 1],
        apply(engine, "scatter", left, np.arange(60), right, combine=combine),
    ):
        assert result.tobytes() == np.array([winner, winner, -winner] * 20, dtype).tobytes()
