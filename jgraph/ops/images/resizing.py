"""Resizing batches of images, [batch, height, width, channels], one axis at a time."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from jgraph.graph import Operand, Operation, Output, apply, as_output, define, gradient, graph_of, require_choice
from jgraph.ops.gradient_rules import attrs_of, cast_to, shape_of
from jgraph.ops.images.sampling import Resampling, Tap, blend
from jgraph.ops.row_partitions import row_shape
from jgraph.program import FLOATS, REALS, Value, dtypes, prims as p
from jgraph.program.dtypes import float32, float64

__all__ = ["resize"]

_HEIGHT, _WIDTH = 1, 2
_TO_FLOAT = "images: T, size: int32 -> resized_images: float32"
_BACKWARD = "grads: float32, original_image: T -> output: T"
_GRID: dict[str, Any] = {"align_corners": False, "half_pixel_centers": False}


def _height_and_width(images: Value) -> Value:
    return p.cut(p.shape(p.expect_rank(images, 4, "the images")), 1, 3)


def _axes(old: Value, new: Value, attrs: dict[str, Any]) -> dict[int, Resampling]:
    """How each axis is resampled, between two sizes that are each [height, width]."""
    old, new = (p.long(p.expect_shape(size, [2], "the size")) for size in (old, new))
    for size in (old, new):
        p.require(size > 0, "An image's height and width must be positive, but are {}.", size)
    grid = attrs["align_corners"], attrs.get("half_pixel_centers", False)
    return {axis: Resampling(p.item(old, k), p.item(new, k), *grid) for k, axis in enumerate((_HEIGHT, _WIDTH))}


def resampled_axes(images: Value, size: Value, attrs: dict[str, Any]) -> tuple[Value, dict[int, Resampling]]:
    images = p.expect_rank(images, 4, "the images")
    p.require(p.dim(images, 3) > 0, "An image must have at least one channel.")
    return images, _axes(_height_and_width(images), size, attrs)


def _along(axis: int, weights: Value) -> Value:
    """Weights whose last axis lies along an axis of the images."""
    return p.reshape(weights, p.vector(p.shape(weights), [1] * (3 - axis)))


def _scatter_along(
    grads: Value, axis: int, size: Value, indices: list[Value], weights: list[Value] | None = None
) -> Value:
    """The transpose of gathering along an axis: each slice is added to the ones that it came from."""
    swap = [axis, *(0 if k == axis else k for k in (1, 2, 3))]
    slices = p.transpose(grads, swap)
    total = p.zeros(p.vector(size, row_shape(slices)), grads.dtype)
    for k, index in enumerate(indices):
        total = p.scatter(total, index, slices * _along(0, weights[k]) if weights else slices, combine="add")
    return p.transpose(total, swap)


def _transposed(taps_of: Callable[[Resampling], list[Tap]]) -> Callable[..., Value]:
    def lower(grads: Value, original_image: Value, **attrs: Any) -> Value:
        grads = p.expect_rank(grads, 4, "the gradients")
        for axis, resampling in _axes(_height_and_width(original_image), _height_and_width(grads), attrs).items():
            taps = taps_of(resampling)
            grads = _scatter_along(
                grads, axis, resampling.old, [tap.pixel for tap in taps], [tap.weight for tap in taps]
            )
        return p.cast(grads, original_image.dtype)

    return lower


def _size_of(images: Output) -> Output:
    return shape_of(images)[1:3]


@define("ResizeBilinear", _TO_FLOAT, T=REALS, **_GRID)
def _resize_bilinear(images: Value, size: Value, **attrs: Any) -> Value:
    images, axes = resampled_axes(p.cast(images, float32), size, attrs)

    def blended(x: Value, axis: int) -> Value:
        before, after, fraction = axes[axis].neighbors()
        return blend(p.gather(x, before, axis), p.gather(x, after, axis), _along(axis, fraction))

    # An image that keeps its size is not blended, which would turn its infinities into NaN.
    sizes = p.vector(p.dim(images, 0), axes[_HEIGHT].new, axes[_WIDTH].new, p.dim(images, 3))
    same = p.equal(axes[_HEIGHT].old, axes[_HEIGHT].new) & p.equal(axes[_WIDTH].old, axes[_WIDTH].new)
    (resized,) = p.cond(same, lambda: [images], lambda: [reduce(blended, (_WIDTH, _HEIGHT), images)])
    return p.expect_shape(resized, sizes, "the resized images")


@define("ResizeBicubic", _TO_FLOAT, T=REALS, **_GRID)
def _resize_bicubic(images: Value, size: Value, **attrs: Any) -> Value:
    images, axes = resampled_axes(p.cast(images, float32), size, attrs)
    for axis, resampling in axes.items():
        terms = [p.gather(images, index, axis) * _along(axis, weight) for index, weight in resampling.cubic_taps()]
        images = reduce(p.add, terms)
    return images


define("ResizeBilinearGrad", _BACKWARD, T=FLOATS, **_GRID)(_transposed(Resampling.linear_taps))
define("ResizeBicubicGrad", _BACKWARD, T=(float32, float64), **_GRID)(_transposed(Resampling.cubic_taps))


@gradient("ResizeBilinear ResizeBicubic")
def _interpolation_gradient(op: Operation, grad: Output) -> list[Output]:
    images = op.inputs[0]
    # TensorFlow's kernels for other types than float32 are missing, or less exact.
    return [cast_to(apply(f"{op.type}Grad", grad, cast_to(images, float32), **attrs_of(op, *_GRID)), images.dtype)]


@define("ResizeNearestNeighbor", "images: T, size: int32 -> resized_images: T", T=REALS, **_GRID)
def _resize_nearest(images: Value, size: Value, **attrs: Any) -> Value:
    images, axes = resampled_axes(images, size, attrs)
    return p.gather(p.gather(images, axes[_WIDTH].nearest(), _WIDTH), axes[_HEIGHT].nearest(), _HEIGHT)


@gradient("ResizeNearestNeighbor")
def _nearest_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("ResizeNearestNeighborGrad", grad, _size_of(op.inputs[0]), **attrs_of(op, *_GRID))]


@define("ResizeNearestNeighborGrad", "grads: T, size: int32 -> output: T", T=REALS, **_GRID)
def _resize_nearest_grad(grads: Value, size: Value, **attrs: Any) -> Value:
    total = p.cast(p.expect_rank(grads, 4, "the gradients"), float32 if grads.dtype in dtypes.HALVES else grads.dtype)
    for axis, resampling in _axes(size, _height_and_width(total), attrs).items():
        total = _scatter_along(total, axis, resampling.old, [resampling.nearest()])
    return p.cast(total, grads.dtype)


@gradient("ResizeBilinearGrad ResizeBicubicGrad ResizeNearestNeighborGrad")
def _transposed_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply(op.type.removesuffix("Grad"), grad, _size_of(op.inputs[0]), **attrs_of(op, *_GRID))]


@define("ResizeArea", _TO_FLOAT, T=REALS, align_corners=False)
def _resize_area(images: Value, size: Value, **attrs: Any) -> Value:
    images, axes = resampled_axes(p.cast(images, float32), size, attrs)
    for axis, resampling in axes.items():
        index, weight = resampling.covered()
        shares = _along(axis, weight)
        images = p.reduce_sum(p.select(shares > 0, p.gather(images, index, axis) * shares, 0), [axis + 1])
    return images


_METHODS = {
    "bilinear": "ResizeBilinear",
    "nearest": "ResizeNearestNeighbor",
    "bicubic": "ResizeBicubic",
    "area": "ResizeArea",
}


def resize(images: Operand, size: Operand, method: str = "bilinear", *, name: str | None = None) -> Output:
    """Resize a batch of images, or one whose rank is known to be 3, to `size`: [height, width].

    The method is "bilinear", "nearest", "bicubic" or "area". The result is float32, except that "nearest" keeps
    the type. Pixels are centered at halves, as in TensorFlow 2, and there is no antialiasing.
    """
    require_choice(method, _METHODS, "The method")
    graph, centers = graph_of(images, size), None if method == "area" else True
    with graph.store.transaction():
        images = as_output(images, graph)
        if images.shape is None or len(images.shape) != 3:
            return apply(_METHODS[method], images, size, name=name, half_pixel_centers=centers)
        resized = apply(_METHODS[method], apply("ExpandDims", images, 0), size, half_pixel_centers=centers)
        return apply("Squeeze", resized, name=name, squeeze_dims=[0])
