"""What makes large graphs quick to build must change no answer."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


def test_ops_that_are_nearly_alike_get_their_own_shapes():
    g = jg.Graph()
    x, fed = g.placeholder("float32", [2, 3, 4]), g.placeholder("float32", [None, 6])
    for _ in range(2):
        assert [ops.reduce_sum(x, axis).shape for axis in (0, 1, [0, 1])] == [(3, 4), (2, 4), (4,)]
        assert ops.reduce_sum(x, 0, keepdims=True).shape == (1, 3, 4)
        assert [(x @ np.ones((4, n), np.float32)).shape for n in (5, 6)] == [(2, 3, 5), (2, 3, 6)]
        assert [ops.reshape(x, ops.shape(like)).shape[1] for like in (fed, ops.transpose(fed))] == [6, None]
        with pytest.raises(jg.InvalidArgumentError, match="inner sizes"):
            x @ np.ones((5, 5), np.float32)


def test_weights_that_an_op_hands_on_stay_known():
    g = jg.Graph()
    x = g.placeholder("float32", [5])
    for sizes in ([1, 2, 3, 4, 5], [5, 4, 3, 2, 1]):
        chosen = ops.where(True, g.constant(sizes, dtype="float32"), x)
        assert ops.zeros(ops.cast(chosen, "int32")).shape == tuple(sizes)


@pytest.mark.parametrize("dtype", [None, "float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("number", [0, -0.0, 0.1, 1e-50, 1e39, 2**24 + 1, -(2**31), 2**31, float("nan")])
def test_a_number_converts_as_it_does_in_a_list(number, dtype):
    def converted(value):
        try:
            with np.errstate(all="raise"):
                array = jg.Graph().constant(value, dtype=dtype).op.get_attr("value")
        except jg.InvalidArgumentError:
            return None
        return array.dtype, array.tobytes()

    assert converted(number) == converted([number])


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was(enabled):
    g = jg.Graph()
    x, other = g.placeholder("float32", [], name="x"), g.placeholder("float32", [])
    (gc.enable if enabled else gc.disable)()
    try:
        (slope,) = g.add_gradients([x * x], [x])
        jg.Graph().import_graph_def(g.to_graph_def())
        assert jg.Session(g, engine="numpy").run(slope, {x: 3.0}) == 6
        with pytest.raises(jg.InvalidArgumentError, match="does not depend"):
            g.add_gradients([x], [other])
        assert gc.isenabled() is enabled
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "check",
    [
        "jg.Session(g, engine='numpy').run(g.constant(1.5, dtype='bfloat16') * 2) == 3",
        "g.constant(np.ones(2, __import__('ml_dtypes').bfloat16)).dtype == 'bfloat16'",
        "g.placeholder('bfloat16').dtype == __import__('ml_dtypes').bfloat16",
    ],
)
@pytest.mark.slow
def test_bfloat16_is_loaded_by_its_first_use(check):
    code = f"import numpy as np, jgraph as jg; g = jg.Graph(); assert {check}"
    subprocess.run([sys.executable, "-c", code], check=True)
