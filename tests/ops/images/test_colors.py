import itertools

import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops


def both_ways(x):
    return tf.image.rgb_to_hsv(x), tf.image.hsv_to_rgb(x)


def test_grays_ties_and_values_out_of_range():
    check(both_ways, np.array(list(itertools.product([-0.5, 0, 0.3, 1, 2], repeat=3)), np.float32), gradient=False)


@pytest.mark.parametrize(("shape", "dtype"), [((3,), "float64"), ((2, 4, 3), "float16"), ((0, 3), "float32")])
def test_types_and_shapes(shape, dtype):
    check(both_ways, sample(shape, dtype, 0, 1), gradient=False, known=("nothing",))


def test_functions():
    check_function(lambda x: (ops.rgb_to_hsv(x), ops.hsv_to_rgb(x)), both_ways, sample((4, 5, 3), low=0, high=1))


def test_needs_three_channels():
    check_fails(both_ways, sample((2, 4)), match="3 channels")
