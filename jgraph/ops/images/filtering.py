"""Resizing through a sampling kernel, as `tf.image.resize` does to antialias and for its slower methods."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.graph import Operation, Output, apply, choice, define, gradient
from jgraph.ops.gradient_rules import attrs_of, cast_to, shape_of
from jgraph.ops.images.sampling import Tap, clamped
from jgraph.ops.row_partitions import row_shape
from jgraph.program import REALS, Value, prims as p
from jgraph.program.dtypes import float32

_Kernel = Callable[[Value], Value]
_LEAST_TOTAL = 1000 * float(np.finfo(np.float32).tiny)


def _lanczos(radius: float) -> _Kernel:
    def kernel(d: Value) -> Value:
        angle = d * math.pi
        lobes = radius * p.sin(angle) * p.sin(angle / radius) / (angle * angle)
        return p.select(d > radius, 0, p.select(d <= 1e-3, 1, lobes))

    return kernel


def _cubic(b: float, c: float) -> _Kernel:
    """Mitchell and Netravali's family."""

    def kernel(d: Value) -> Value:
        near = ((2 - 1.5 * b - c) * d + (2 * b + c - 3)) * d * d + (1 - b / 3)
        far = (((-b / 6 - c) * d + (b + 5 * c)) * d - (2 * b + 8 * c)) * d + (4 * b / 3 + 4 * c)
        return p.select(d < 1, near, p.select(d < 2, far, 0))

    return kernel


# Each is a radius, and the weight at a distance.
_KERNELS: dict[str, tuple[float, _Kernel]] = {
    **{f"lanczos{radius}": (radius, _lanczos(radius)) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda d: p.select(d < 1.5, p.exp(-2 * d * d), 0)),
    "box": (1, lambda d: (p.cast(d < 0.5, float32) + p.cast(d <= 0.5, float32)) / 2),
    "triangle": (1, lambda d: p.maximum(1 - d, 0)),
    "keyscubic": (2, _cubic(0, 0.5)),
    "mitchellcubic": (2, _cubic(1 / 3, 1 / 3)),
}
_ATTRS: dict[str, Any] = {"kernel_type": choice(*_KERNELS, default="lanczos3"), "antialias": True}


def _spans(old: Value, new: Value, scale: Value, shift: Value, *, kernel_type: str, antialias: bool) -> Tap:
    """For each new pixel along an axis, a row of old ones and their weights, which may end in zeros."""
    radius, kernel = _KERNELS[kernel_type]
    step = 1 / scale
    width = p.maximum(step, 1) if antialias else p.constant(1, float32)
    centers = p.expand_dims((p.cast(p.iota(new), float32) + 0.5) * step - step * shift, 1)
    first = clamped(p.ceil(centers - radius * width - 0.5), old)
    last = clamped(p.floor(centers + radius * width - 0.5), old)
    pixels = first + p.iota(p.minimum(2 * p.long(p.ceil(radius * width)) + 1, old))
    weights = kernel(p.absolute((p.cast(pixels, float32) + 0.5 - centers) * (1 / width)))
    weights = p.select((pixels <= last) & (centers >= 0) & (centers <= p.cast(old, float32)), weights, 0)
    total = p.reduce_sum(weights, 1, keep=True)
    return Tap(p.minimum(pixels, last), p.select(p.absolute(total) >= _LEAST_TOTAL, weights / total, 0))


def _both_spans(images: Value, size: Value, scale: Value, shift: Value, attrs: dict[str, Any]) -> dict[int, Tap]:
    old, new = p.cut(p.shape(images), 1, 3), p.long(p.expect_shape(size, [2], "the size"))
    scale, shift = p.expect_shape(scale, [2], "the scale"), p.expect_shape(shift, [2], "the translation")
    p.require(p.vector(old, new) > 0, "Heights and widths must be positive, but are {} and {}.", old, new)
    p.require(scale > 0, "The scale must be positive, but is {}.", scale)
    options = {name: attrs[name] for name in _ATTRS}
    return {k + 1: _spans(*(p.item(pair, k) for pair in (old, new, scale, shift)), **options) for k in (0, 1)}


def _weighted(values: Value, weights: Value, trailing: int) -> Value:
    """A weight of zero hides even an infinity."""
    weights = p.reshape(weights, p.vector(p.shape(weights), [1] * trailing))
    return p.select(p.equal(weights, 0), 0, values * weights)


@define(
    "ScaleAndTranslate", "images: T, size: int32, scale: float32, translation: float32 -> resized_images: float32",
    T=REALS, **_ATTRS,
)  # fmt: skip
def _scale_and_translate(images: Value, size: Value, scale: Value, shift: Value, **attrs: Any) -> Value:
    images = p.cast(p.expect_rank(images, 4, "the images"), float32)
    for axis, (pixels, weights) in _both_spans(images, size, scale, shift, attrs).items():
        images = p.reduce_sum(_weighted(p.gather(images, pixels, axis), weights, 3 - axis), axis + 1)
    return images


@define(
    "ScaleAndTranslateGrad", "grads: T, original_image: T, scale: float32, translation: float32 -> output: T",
    T=(float32,), **_ATTRS,
)  # fmt: skip
def _scale_and_translate_grad(grads: Value, images: Value, scale: Value, shift: Value, **attrs: Any) -> Value:
    grads, images = p.expect_rank(grads, 4, "the gradients"), p.expect_rank(images, 4, "the images")
    for axis, (pixels, weights) in _both_spans(images, p.cut(p.shape(grads), 1, 3), scale, shift, attrs).items():
        swap = [axis, *(0 if k == axis else k for k in (1, 2, 3))]
        slices = p.transpose(grads, swap)
        blank = p.zeros(p.vector(p.dim(images, axis), row_shape(slices)), float32)
        shares = _weighted(p.expand_dims(slices, 1), weights, 3)
        grads = p.transpose(p.scatter(blank, pixels, shares, combine="add"), swap)
    return grads


@gradient("ScaleAndTranslate")
def _forward_gradient(op: Operation, grad: Output) -> list[Output]:
    images, _, *placement = op.inputs
    attrs = attrs_of(op, "kernel_type", "antialias")
    return [cast_to(apply("ScaleAndTranslateGrad", grad, cast_to(images, float32), *placement, **attrs), images.dtype)]


@gradient("ScaleAndTranslateGrad")
def _backward_gradient(op: Operation, grad: Output) -> list[Output]:
    grads, _, *placement = op.inputs
    return [
        apply("ScaleAndTranslate", grad, shape_of(grads)[1:3], *placement, **attrs_of(op, "kernel_type", "antialias"))
    ]
