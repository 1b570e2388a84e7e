import pytest
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops


@pytest.mark.parametrize("op", [tf.raw_ops.AddV2, tf.raw_ops.Sub, tf.raw_ops.Mul, tf.raw_ops.RealDiv])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize("shapes", [((2, 1, 19), (3, 1)), ((), (0, 2))])
def test_binary(op, dtype, shapes):
    check(lambda x, y: op(x=x, y=y), sample(shapes[0], dtype), sample(shapes[1], dtype, 1, 2))


def test_shapes_must_broadcast():
    check_fails(tf.add, sample((2,)), sample((3,)))


def test_functions():
    check_function(
        lambda x, y: ops.add_n([ops.multiply(x, y), -x]), lambda x, y: x * y - x, sample((3,)), sample((3,), seed=1)
    )
