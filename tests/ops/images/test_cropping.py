import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

IMAGES = sample((2, 5, 7, 3))
BOXES = np.array([[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 1.2, 1.5], [0.125, 0.25, 0.625, 0.25]], np.float32)
INDICES = [1, 0, 1, 1]
EDGE_CASES = [
    (sample((2, 5, 7, 1), "uint8", 0, 255), BOXES, INDICES, [1, 3]),
    (sample((2, 1, 1, 2), "float64"), BOXES, INDICES, [2, 1]),
    (sample((2, 30, 41, 1), "float16"), BOXES, INDICES, [24, 24]),
    (IMAGES, BOXES[:0], np.zeros(0, np.int32), [2, 2]),
]


def both_methods(*operands):
    return [
        tf.image.crop_and_resize(*operands, method=method, extrapolation_value=-7) for method in ("bilinear", "nearest")
    ]


def test_crops():
    check(both_methods, IMAGES, BOXES, INDICES, [4, 6])


@pytest.mark.parametrize("operands", EDGE_CASES)
def test_types_and_sizes(operands):
    check(both_methods, *operands, gradient=False, known=("nothing",))


@pytest.mark.slow
@pytest.mark.parametrize("operands", EDGE_CASES)
def test_gradients_of_types_and_sizes(operands):
    tolerance = 2e-5 if operands[0].dtype == "float64" else None  # The op computes in float32.
    check(both_methods, *operands, known=("nothing",), tolerance=tolerance)


def test_function():
    check_function(ops.crop_and_resize, tf.image.crop_and_resize, IMAGES, BOXES, INDICES, [2, 3])
    graph = jg.Graph()
    images, boxes = graph.placeholder("float32", [None, None, None, 3]), graph.placeholder("float32", [4, 4])
    assert ops.crop_and_resize(images, boxes, INDICES, [2, 5]).shape == (4, 2, 5, 3)


@pytest.mark.parametrize(
    ("boxes", "indices", "size", "match"),
    [
        (BOXES, [0, 0, 2, 0], [2, 2], "2 images"),
        (BOXES, [0, 0], [2, 2], "shape"),
        (BOXES.reshape(8, 2), INDICES, [2, 2], "shape"),
        (BOXES * np.nan, INDICES, [2, 2], "finite"),
        (BOXES, INDICES, [2, 0], "positive"),
    ],
)
def test_failures(boxes, indices, size, match):
    check_fails(both_methods, IMAGES, boxes, indices, size, match=match)
