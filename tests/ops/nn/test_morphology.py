import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops

GEOMETRIES = [("SAME", (1, 1), (1, 1)), ("SAME", (2, 3), (3, 2)), ("VALID", (2, 1), (1, 2))]


def attrs(padding, strides, rates):
    return {"padding": padding, "strides": [1, *strides, 1], "rates": [1, *rates, 1]}


def dilated(x, filters):
    return [tf.raw_ops.Dilation2D(input=x, filter=filters, **attrs(*geometry)) for geometry in GEOMETRIES]


def with_backprops(x, filters):
    """Integers have no gradient, but they have the ops."""
    y = dilated(x, filters)[1]
    operands = {"input": x, "filter": filters, "out_backprop": tf.ones_like(y), **attrs(*GEOMETRIES[1])}
    return y, tf.raw_ops.Dilation2DBackpropInput(**operands), tf.raw_ops.Dilation2DBackpropFilter(**operands)


def test_dilation():
    check(dilated, sample((2, 7, 8, 3)), sample((2, 3, 3)), known=("nothing", "shapes"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "x",
    [
        sample((1, 6, 7, 2), "uint8", 250, 255),
        sample((1, 6, 7, 2), "int64"),
        sample((1, 6, 7, 2), "bfloat16"),
        sample((0, 6, 7, 2), "float64"),
        np.random.default_rng(0).choice(np.float32([np.nan, -np.inf, -np.inf, np.nan, 1]), (2, 6, 7, 2)),
    ],
    ids=["overflow", "ties", "bfloat16", "empty", "not finite"],
)
def test_types_and_edges(x):
    check(with_backprops, x, sample((3, 2, 2), x.dtype, 0, 3), gradient=False, known=("ranks",))


def test_function():
    check_function(
        lambda x, filters: ops.dilation2d(x, filters, 2, "SAME", dilations=[1, 2]),
        lambda x, filters: tf.nn.dilation2d(x, filters, [1, 2, 2, 1], "SAME", "NHWC", [1, 1, 2, 1]),
        sample((1, 5, 6, 2)),
        sample((2, 2, 2)),
    )


def test_channels_must_match():
    check_fails(dilated, sample((1, 5, 5, 2)), sample((2, 2, 3)), match="filter")
