import numpy as np
import pytest
from onnx_oracle import ENGINES, imported, one_node

import jgraph as jg

LIKE = np.full((100, 100), 0.25)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "dtype", "mean", "deviation"),
    [
        ("RandomNormal", [], {"shape": [100, 100], "mean": 3.0, "scale": 2.0}, "float32", 3, 2),
        ("RandomNormalLike", [LIKE], {"mean": 5.0}, "float64", 5, 1),
        ("RandomUniform", [], {"shape": [100, 100], "low": 2.0, "high": 8.0}, "float32", 5, 3**0.5),
        ("RandomUniformLike", [LIKE], {"dtype": 1}, "float32", 0.5, 12**-0.5),
        ("Bernoulli", [LIKE], {"dtype": 7}, "int64", 0.25, 3**0.5 / 4),
        ("Multinomial", [np.log([[0.75, 0.25]] * 100)], {"sample_size": 100}, "int32", 0.25, 3**0.5 / 4),
    ],
)
def test_distribution_and_seed(op_type, inputs, attrs, dtype, mean, deviation):
    model, feeds = one_node(op_type, inputs, {**attrs, "seed": 0.0})
    sessions = [jg.Session(imported(model), engine=engine) for engine in ENGINES]
    first, same = (session.run("out0", feeds) for session in sessions)
    assert (first.dtype, first.shape) == (dtype, (100, 100))
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), rel=0.05)
    np.testing.assert_allclose(first, same, atol=1e-5)
    assert not np.array_equal(first, sessions[0].run("out0", feeds))
