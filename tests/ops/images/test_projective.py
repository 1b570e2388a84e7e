import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

MODES = [(how, fill) for how in ("NEAREST", "BILINEAR") for fill in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")]
TRANSFORMS = np.float32(
    [
        [0.8, -0.6, 2.1, 0.6, 0.8, -1.3, 0, 0],  # a rotation
        [1, 0, -1.5, 0, 1, 0.5, 0, 0],  # halves, which round away from zero
        [7.3, 1, -31, -2, 9.1, -17, 0.01, 0.02],  # many periods away
        [1, 0.2, 0, 0.1, 1, 0, -0.25, 0],  # a column at infinity
    ]
)


def transformed(images, transforms, size, fill=7.5, modes=MODES):
    operands = {"images": images, "transforms": transforms, "output_shape": size, "fill_value": fill}
    return [tf.raw_ops.ImageProjectiveTransformV3(**operands, interpolation=a, fill_mode=b) for a, b in modes]


def test_every_mode():
    check(transformed, sample((4, 5, 7, 2)), TRANSFORMS, [6, 9], 7.5, gradient=False, known=("nothing",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((2, 6, 5, 3), "uint8"),
        ((2, 1, 4, 1), "int64"),
        ((1, 4, 1, 1), "float16"),
        ((1, 3, 3, 1), "float64"),
        ((0, 3, 3, 1), "bfloat16"),
        ((1, 0, 3, 1), "int32"),
    ],
)
def test_types_and_sizes(shape, dtype):
    modes = [("NEAREST", "WRAP"), ("BILINEAR", "CONSTANT"), ("BILINEAR", "REFLECT")]
    images = sample(shape, dtype, 0, 255)
    check(lambda *x: transformed(*x, modes=modes), images, TRANSFORMS[:1], [4, 3], gradient=False, known=("ranks",))


def test_gradient_of_both_versions():
    def both(images):
        operands = {"images": images, "transforms": TRANSFORMS[:2], "output_shape": [4, 6]}
        older = tf.raw_ops.ImageProjectiveTransformV2(**operands, interpolation="BILINEAR")
        return older, transformed(*operands.values(), modes=[("BILINEAR", "REFLECT")])

    check(both, sample((2, 5, 7, 2)), known=("nothing", "values"))


def test_function():
    def theirs(images, transforms):
        return transformed(images, transforms, [5, 7], 0.0, [("BILINEAR", "CONSTANT")])

    check_function(ops.projective_transform, theirs, sample((4, 5, 7, 2)), TRANSFORMS)
    images = jg.Graph().placeholder("uint8", [None, 5, 7, 3])
    assert ops.projective_transform(images, TRANSFORMS[:1]).shape == (None, 5, 7, 3)
    with pytest.raises(jg.InvalidArgumentError, match="fill mode"):
        ops.projective_transform(images, TRANSFORMS, fill_mode="mirror")


@pytest.mark.parametrize(
    ("transforms", "size", "match"),
    [(TRANSFORMS[:3], [2, 2], "one transform"), (TRANSFORMS[:, :6], [2, 2], "shape"), (TRANSFORMS, [2, 0], "positive")],
)
def test_failures(transforms, size, match):
    check_fails(lambda *x: transformed(*x, modes=MODES[:1]), sample((4, 3, 3, 1)), transforms, size, match=match)
