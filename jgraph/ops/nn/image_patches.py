"""The windows of an image, each flattened into the channels."""

from collections.abc import Sequence

from jgraph.graph import Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import attrs_of, shape_of
from jgraph.ops.nn.geometry import INTS, PADDING, Geometry
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.windows import Ints

__all__ = ["extract_patches"]


@define(
    "ExtractImagePatches",
    "images: T -> patches: T",
    T=(*dtypes.NUMBERS, dtypes.bool_),
    ksizes=INTS,
    strides=INTS,
    rates=INTS,
    padding=PADDING,
)
def _extract_patches(images: Value, *, ksizes: Ints, strides: Ints, rates: Ints, padding: str) -> Value:
    geometry = Geometry({"strides": strides, "dilations": rates, "padding": padding})
    window = geometry.layout.spatial(ksizes, "ksizes")
    parts = geometry.patches(geometry.layout.channels_last(images), window, dtypes.zeros((), images.dtype))
    return p.reshape(parts, p.vector(p.cut(p.shape(parts), None, 3), p.dim(parts, 3) * p.dim(parts, 4)))


@gradient("ExtractImagePatches")
def _extract_patches_gradient(op: Operation, grad: Output) -> list[Output]:
    """The patches of an image of pixel numbers tell where each value came from. The padding is number 0."""
    sizes = shape_of(op.inputs[0])
    batch, height, width, channels = (sizes[k] for k in range(4))
    count = height * width + 1
    numbers = apply("Reshape", apply("Range", 1, count, 1), [1, height, width, 1])
    sources = apply("Reshape", apply(op.type, numbers, **attrs_of(op, "ksizes", "strides", "rates", "padding")), [-1])
    parts = apply("Transpose", apply("Reshape", grad, [batch, apply("Size", sources), channels]), [1, 0, 2])
    return [
        apply("Reshape", apply("Transpose", apply("UnsortedSegmentSum", parts, sources, count)[1:], [1, 0, 2]), sizes)
    ]


def extract_patches(
    images: Operand,
    sizes: Sequence[int],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    *,
    name: str | None = None,
) -> Output:
    """The windows of NHWC images. `sizes`, `strides` and `rates` each have the form [1, rows, columns, 1]."""
    return apply("ExtractImagePatches", images, ksizes=sizes, strides=strides, rates=rates, padding=padding, name=name)
