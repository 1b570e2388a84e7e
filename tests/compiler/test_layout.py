"""A channels-first network keeps a transpose only where it begins and where it ends."""

import numpy as np
import pytest
from as_written import run_as_written

import jgraph as jg
from jgraph import ops


def sample(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape).astype("float32")


def conv(x):
    return ops.conv2d(x, sample(3, 3, x.shape[1], 4), 1, "SAME", data_format="NCHW")


def primitives(build, shape):
    """The names in the compiled program, once it is seen to give what the graph gives without any pass."""
    g, value = jg.Graph(), sample(2, 3, 6, 5)
    x = g.placeholder("float32", shape, name="x")
    y = build(conv(x))
    expected = run_as_written(g, y, {x: value})
    for engine in ("numpy", "jvm"):
        got = jg.Session(g, engine=engine).run(y, {x: value})
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4, strict=True)
    return [step.primitive.name for step in jg.compile(g, feeds={"x": x}, fetches={"y": y}).program.walk()]


BETWEEN = {
    "residual sum": lambda x: ops.relu(conv(ops.relu(x)) + x),
    "pool": lambda x: ops.max_pool2d(x, 2, 2, "SAME", data_format="NCHW"),
    "pad": lambda x: ops.pad(x, [[0, 0], [1, 0], [0, 2], [1, 3]], constant_values=2.0),
    "concat": lambda x: ops.concat([x, conv(x)], -3),
    "split": lambda x: ops.subtract(*ops.split(x, 2, axis=1)),
    "slice": lambda x: x[:, 1:, ::-2],
    "slice after an ellipsis": lambda x: x[1:, ..., 1:4],
    "gather": lambda x: ops.gather(x, [0, 0, 1, 3], axis=2) * sample(4, 1),
    "gate": lambda x: x * ops.sigmoid(conv(ops.reduce_mean(x, [2, 3], keepdims=True))),
    "shape": lambda x: x * ops.cast(ops.shape(x)[2], "float32"),
}


@pytest.mark.parametrize("shape", [(2, 3, 6, 5), (None, 3, None, None)])
@pytest.mark.parametrize("between", BETWEEN)
def test_transposes_cancel(between, shape):
    assert primitives(lambda x: conv(BETWEEN[between](x)), shape).count("transpose") == 2


@pytest.mark.parametrize(
    ("axes", "keep", "left"), [([2, 3], True, 1), ([-1, 2], False, 1), ([1], False, 1), ([0], False, 2)]
)
def test_a_reduction_may_end_the_need_for_one(axes, keep, left):
    assert primitives(lambda x: ops.reduce_max(x, axes, keepdims=keep), (None, 3, 6, 5)).count("transpose") == left


def test_a_batch_norm_folds_though_two_layers_read_it():
    def build(x):
        y = ops.relu((x - sample(4, 1, 1)) * (sample(4, 1, 1) + 2) + 0.5)
        return conv(y) + y

    assert primitives(build, (None, 3, 6, 5)) == ["transpose", "convolve", "convolve", "add", "transpose"]


def test_an_image_is_not_transposed_for_a_gate_alone():
    def build(x):
        return ops.reduce_max(x, [2, 3], keepdims=True) * ops.reshape(ops.reduce_max(x, 3), [2, 4, 3, 2])

    assert primitives(build, (2, 3, 6, 5)).count("transpose") == 2


def test_pixels_become_a_sequence_without_one():
    names = primitives(lambda x: ops.transpose(ops.reshape(x, [-1, 4, 30]), [0, 2, 1]), (None, 3, 6, 5))
    assert names == ["transpose", "convolve", "reshape"]


def test_a_transpose_that_puts_the_channels_last_stays():
    def build(x):
        sequence = ops.transpose(ops.reshape(x, [2, 8, 15]), [0, 2, 1])
        return ops.exp(sequence) @ sample(8, 8) + sequence

    assert primitives(build, (2, 3, 6, 5)).count("transpose") == 3
