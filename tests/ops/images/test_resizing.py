import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
GRIDS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
RESIZES = [raw.ResizeBilinear, raw.ResizeNearestNeighbor, raw.ResizeBicubic]
IMAGES = sample((2, 5, 7, 3))


@pytest.mark.parametrize("resize", RESIZES)
def test_resize_and_its_gradient(resize):
    check(lambda x, size: [resize(images=x, size=size, **grid) for grid in GRIDS], IMAGES, [8, 3])


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((1, 1, 1, 1), [3, 2]),
        ((1, 4, 6, 2), [1, 1]),
        ((1, 3, 4, 1), [3, 4]),
        ((0, 3, 4, 1), [2, 5]),
        # At these ratios float32's rounding decides which pixel is nearest.
        ((1, 14, 26, 1), [46, 22]),
        ((1, 62, 2, 1), [14, 83]),
    ],
)
def test_sizes(shape, size):
    def build(x, size):
        areas = [raw.ResizeArea(images=x, size=size, align_corners=corners) for corners in (False, True)]
        return [resize(images=x, size=size, **grid) for resize in RESIZES for grid in GRIDS] + areas

    check(build, sample(shape), size, gradient=False, known=("nothing",))


def test_area():
    check(lambda x, size: raw.ResizeArea(images=x, size=size), IMAGES, [8, 3], gradient=False)


def test_types():
    def build(*images):
        return [resize(images=x, size=[3, 4]) for x in images for resize in (*RESIZES, raw.ResizeArea)]

    images = [sample((1, 2, 5, 2), dtype, 0, 100) for dtype in ("uint8", "int64", "float16", "float64")]
    check(build, *images, gradient=False, known=("shapes",))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_gradient_types(dtype):
    def build(x):
        return [resize(images=x, size=[3, 4]) for resize in RESIZES[:2]]

    check(build, sample((1, 2, 5, 2), dtype), known=("nothing",))


def test_infinity_spreads_as_in_tensorflow():
    images = sample((1, 6, 6, 1))
    images[0, 2, 3] = np.inf

    def build(x):
        return [resize(images=x, size=[n, n]) for resize in (raw.ResizeBilinear, raw.ResizeArea) for n in (4, 6)]

    check(build, images, gradient=False, known=("nothing",))


@pytest.mark.parametrize("method", ["bilinear", "nearest", "bicubic"])
def test_second_gradient(method):
    """Half the squared norm of a linear map has a gradient that is its own Hessian's product with the input."""
    graph = jg.Graph()
    x = graph.placeholder("float32", None)
    y = ops.resize(x, [8, 3], method)
    (first,) = graph.add_gradients([y], [x], [y])
    (second,) = graph.add_gradients([first], [x], [x])
    assert_same(*jg.Session(graph, engine="numpy").run([second, first], {x: IMAGES}))


@pytest.mark.parametrize("method", ["bilinear", "nearest", "bicubic", "area"])
def test_function(method):
    def calling(resize):
        return lambda batch, one: [resize(batch, [4, 9], method), resize(one, [7, 2], method)]

    check_function(calling(ops.resize), calling(tf.image.resize), IMAGES, IMAGES[0])
    graph = jg.Graph()
    assert ops.resize(graph.placeholder("uint8", [None, None, None, 3]), [4, 9], method).shape == (None, 4, 9, 3)


def test_unknown_method():
    with pytest.raises(jg.InvalidArgumentError, match="lanczos3"):
        ops.resize(jg.Graph().constant(IMAGES), [2, 2], "lanczos3")


@pytest.mark.parametrize(
    ("shape", "size", "attrs", "match"),
    [
        ((2, 2, 1), [2, 2], {}, "shape of the images"),
        ((1, 2, 2, 1), [2, 2, 2], {}, "shape of the size"),
        ((1, 2, 2, 1), [0, 2], {}, "positive"),
        ((1, 0, 2, 1), [2, 2], {}, "positive"),
        ((1, 2, 2, 0), [2, 2], {}, "channel"),
        ((1, 2, 2, 1), [3, 3], {"align_corners": True, "half_pixel_centers": True}, "only one"),
    ],
)
def test_failures(shape, size, attrs, match):
    check_fails(lambda x, size: raw.ResizeBilinear(images=x, size=size, **attrs), sample(shape), size, match=match)
