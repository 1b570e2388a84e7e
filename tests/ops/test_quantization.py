import numpy as np
import pytest
from oracle import assert_same, check, check_fails, sample, tf

import jgraph as jg
from jgraph.graph.building import apply

raw = tf.raw_ops
MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")
TYPES = (tf.quint8, tf.qint8, tf.quint16, tf.qint16, tf.qint32)
# Multiples of 1/8 fall on ties for the ranges whose step is 1/4.
VALUES = np.concatenate([sample((240,), low=-40, high=40), np.arange(-300, 300) / 8]).astype(np.float32)
CUBE = sample((2, 3, 4), low=-3, high=3)
LOWS, HIGHS = [-1.0, 0.0, -2.5], [2.0, 1.5, 0.5]


def there_and_back(x, low, high, dtype, round_mode="HALF_AWAY_FROM_ZERO", **attrs):
    levels, *ends = raw.QuantizeV2(input=x, min_range=low, max_range=high, T=dtype, round_mode=round_mode, **attrs)
    levels.set_shape([None] * 3 if "axis" in attrs else None)  # TensorFlow's Dequantize needs the rank for an axis.
    return [levels, *ends, raw.Dequantize(input=levels, min_range=low, max_range=high, **attrs)]


@pytest.mark.parametrize(("low", "high"), [(-32.0, 31.75), (-7.3, 21.1), (3.0, 9.0), (-9.0, -2.0), (0.0, 0.0)])
def test_every_mode_and_type(low, high):
    def build(*operands):
        results = [there_and_back(*operands, dtype, mode=mode) for dtype in TYPES for mode in MODES]
        narrow = {"mode": "SCALED", "narrow_range": True, "round_mode": "HALF_TO_EVEN"}
        return results + [there_and_back(*operands, dtype, **narrow) for dtype in (tf.qint8, tf.qint16)]

    check(build, VALUES, low, high, gradient=False, known=("shapes",))


def test_along_an_axis():
    def build(*operands):
        return [there_and_back(*operands, tf.qint8, mode=mode, axis=1) for mode in ("MIN_COMBINED", "SCALED")]

    check(build, CUBE, LOWS, HIGHS, gradient=False)
    check(build, CUBE[:, :1], LOWS[:1], HIGHS[:1], gradient=False, known=("nothing",))


def test_dequantize_a_constant():
    def build(low, high):
        levels = tf.constant(np.arange(256, dtype=np.uint8), tf.quint8)
        ends = {"input": levels, "min_range": low, "max_range": high}
        return [raw.Dequantize(**ends, mode=mode) for mode in MODES] + [raw.Dequantize(**ends, dtype=tf.bfloat16)]

    check(build, -0.37, 1.9, gradient=False)


@pytest.mark.parametrize(
    ("low", "high", "attrs", "match"),
    [
        (2.0, 1.0, {}, "cannot exceed"),
        (LOWS, HIGHS, {}, "one value"),
        (LOWS, HIGHS, {"axis": 2}, "along axis 2"),
        (0.0, 1.0, {"round_mode": "HALF_TO_EVEN"}, "SCALED"),
    ],
)
def test_quantize_failures(low, high, attrs, match):
    check_fails(lambda *operands: there_and_back(*operands, tf.qint8, **attrs), CUBE, low, high, match=match)


def test_min_first_takes_one_range():
    def build(*operands):
        return there_and_back(*operands, tf.qint8, mode="MIN_FIRST", axis=1)

    check_fails(build, CUBE, LOWS, HIGHS, match="MIN_FIRST", error=jg.UnimplementedError)


LEVELS = [{}, {"narrow_range": True}, {"num_bits": 2}, {"num_bits": 16}]
RANGES = [(-32.0, 31.75), (-0.125, 63.625), (-7.3, 21.1), (3.0, 9.0), (-9.0, -2.0)]


def test_fake_quant_with_args():
    def build(x):
        ranged = [raw.FakeQuantWithMinMaxArgs(inputs=x, min=low, max=high) for low, high in RANGES]
        return ranged + [raw.FakeQuantWithMinMaxArgs(inputs=x, **attrs) for attrs in LEVELS]

    check(build, np.append(VALUES, np.float32([np.inf, -np.inf, np.nan])), known=("nothing", "values"))


@pytest.mark.parametrize(("low", "high"), [*RANGES, (0.0, 0.0)])
def test_fake_quant_with_vars(low, high):
    def build(x, low, high):
        return [raw.FakeQuantWithMinMaxVars(inputs=x, min=low, max=high, **attrs) for attrs in LEVELS]

    check(build, VALUES, low, high, known=("nothing",))


def per_channel(x, low, high):
    return [raw.FakeQuantWithMinMaxVarsPerChannel(inputs=x, min=low, max=high, **attrs) for attrs in LEVELS[:3]]


def test_fake_quant_per_channel():
    lows, highs = np.float32([*RANGES, (0, 0)]).T
    check(per_channel, VALUES.reshape(7, 20, 6), lows, highs)
    check(per_channel, VALUES[:6], lows, highs, known=("nothing",))
    check_fails(per_channel, CUBE, LOWS, HIGHS, match="shape of min")


def test_fake_quant_refuses_bad_attributes():
    check_fails(lambda x: raw.FakeQuantWithMinMaxArgs(inputs=x, num_bits=17), CUBE, match="num_bits")
    check_fails(lambda x: raw.FakeQuantWithMinMaxArgs(inputs=x, min=1, max=1), CUBE, match="less than")


def test_fake_quant_second_gradient():
    graph = jg.Graph()
    x, low, high = graph.constant([-3.0, -0.5, 0.5, 3.0]), graph.constant(-1.0), graph.constant(1.0)
    weights = graph.constant([1.0, 1.0, 1.0, 1.0])
    first = graph.add_gradients([apply("FakeQuantWithMinMaxVars", x, low, high)], [x, low, high], [weights])
    (second,) = graph.add_gradients(first, [weights], [np.float32([1, 2, 3, 4]), np.float32(5), np.float32(6)])
    assert_same(jg.Session(graph, engine="numpy").run(second), np.float32([5, 2, 3, 6]))


def round_trips(x, low, high, **common):
    operands = {"input": x, "input_min": low, "input_max": high, **common}
    options = [{}, {"signed_input": False}, {"narrow_range": True, "num_bits": 3}, {"round_mode": "HALF_UP"}]
    return [
        [raw.QuantizeAndDequantizeV2(**operands, range_given=given, **attrs) for attrs in options]
        + [raw.QuantizeAndDequantizeV3(**operands, range_given=given, num_bits=5)]
        + [raw.QuantizeAndDequantizeV4(**operands, range_given=given)]
        for given in (False, True)
    ]


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("float32", -32, 31.75), ("float32", 0, 0), ("float64", -21.1, 7.3), ("float32", 2, 9)],
)
def test_round_trip(dtype, low, high):
    check(round_trips, *(np.array(value, dtype) for value in (VALUES, low, high)), known=("nothing",))


def test_round_trip_along_an_axis():
    def build(x, low, high):
        # TensorFlow 2.21 takes given ranges along an axis only in version 3 and in the gradient.
        operands = {"input": x, "input_min": low, "input_max": high, "axis": 1}
        given = [raw.QuantizeAndDequantizeV3(**operands, num_bits=4, range_given=flag) for flag in (False, True)]
        return [*given, raw.QuantizeAndDequantizeV2(**operands), raw.QuantizeAndDequantizeV4(**operands)]

    check(build, CUBE, LOWS, HIGHS)


@pytest.mark.parametrize(("low", "bits", "match"), [(2.0, 8, "cannot exceed"), (0.0, 0, "num_bits")])
def test_round_trip_failures(low, bits, match):
    def build(x, low, bits):
        return raw.QuantizeAndDequantizeV3(input=x, input_min=low, input_max=1.0, num_bits=bits)

    check_fails(build, CUBE, low, bits, match=match)
