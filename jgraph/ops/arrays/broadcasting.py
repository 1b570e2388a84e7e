"""Ops that repeat a tensor, and the arithmetic of broadcast shapes."""

import operator

from jgraph.graph import INDEX, Operand, Operation, Output, apply, define, gradient
from jgraph.ops.arrays.shape_arithmetic import (
    combine_sizes,
    interleaved,
    one_per_axis,
    require_early,
    with_static_sizes,
)
from jgraph.ops.gradient_rules import reshaped_like, shape_of, summed_to
from jgraph.program import Value, prims as p, shapes
from jgraph.program.primitives.search import broadcast_axes
from jgraph.program.primitives.shaping import described

__all__ = ["broadcast_dynamic_shape", "broadcast_to", "tile"]

define("BroadcastTo", "input: T, shape: Tidx -> output: T", Tidx=INDEX)(p.broadcast_to)


@gradient("BroadcastTo")
def _broadcast_gradient(op: Operation, grad: Output) -> list[Output]:
    return [summed_to(shape_of(op.inputs[0]), grad)]


def broadcast_to(input: Operand, shape: Operand, *, name: str | None = None) -> Output:
    """A tensor repeated along new axes and axes of size 1, so that it has the given shape."""
    return apply("BroadcastTo", input, shape, name=name)


@define("BroadcastArgs", "s0: T, s1: T -> r0: T", T=INDEX)
def _broadcast_args(first: Value, second: Value) -> Value:
    both = [p.long(p.expect_rank(sizes, 1, "a shape")) for sizes in (first, second)]
    known = shapes.broadcast(*map(described, both))
    rank = p.maximum(*map(p.size, both))
    a, b = (p.vector(p.filled(rank - p.size(sizes), 1), sizes) for sizes in both)
    p.require(p.equal(a, b) | p.equal(a, 1) | p.equal(b, 1), "Shapes {} and {} do not broadcast together.", *both)
    return p.cast(with_static_sizes(p.select(p.equal(a, 1), b, a), known), first.dtype)


def broadcast_dynamic_shape(shape_x: Operand, shape_y: Operand, *, name: str | None = None) -> Output:
    """The shape that two shapes broadcast to."""
    return apply("BroadcastArgs", shape_x, shape_y, name=name)


@define("BroadcastGradientArgs", "s0: T, s1: T -> r0: T, r1: T", T=INDEX)
def _broadcast_gradient_args(first: Value, second: Value) -> list[Value]:
    return [broadcast_axes(first, second), broadcast_axes(second, first)]


@define("Tile", "input: T, multiples: Tmultiples -> output: T", Tmultiples=INDEX)
def _tile(x: Value, multiples: Value) -> Value:
    x, multiples = one_per_axis(x, multiples, "the multiples")
    require_early(multiples >= 0, "Multiples cannot be negative, but are {}.", multiples)
    sizes = p.shape(x)
    spaced = p.reshape(x, interleaved(p.filled(p.rank(x), 1), sizes))
    copies = p.broadcast_to(spaced, interleaved(multiples, sizes))
    return p.reshape(copies, combine_sizes(operator.mul, multiples, sizes))


@gradient("Tile")
def _tile_gradient(op: Operation, grad: Output) -> list[Output]:
    x, multiples = op.inputs
    sizes = apply("Reshape", apply("Pack", [multiples, apply("Shape", x, out_type=multiples.dtype)], axis=1), [-1])
    copy_axes = apply("Range", 0, apply("Size", sizes), 2)
    return [reshaped_like(apply("Sum", apply("Reshape", grad, sizes), copy_axes), x)]


def tile(input: Operand, multiples: Operand, *, name: str | None = None) -> Output:
    """The whole tensor, repeated `multiples[k]` times along each axis k."""
    return apply("Tile", input, multiples, name=name)
