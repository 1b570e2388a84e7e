"""Norms, moments, and normalizing by them."""

from collections.abc import Sequence
from typing import Any

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, as_output, define, gradient, graph_of, types
from jgraph.ops.gradient_rules import Lazy, attrs_of, cast_to, shape_of
from jgraph.ops.nn.geometry import Geometry
from jgraph.program import FLOATS, Value, dtypes, prims as p
from jgraph.program.dtypes import HALVES, float32
from jgraph.program.primitives.checks import require

__all__ = ["batch_normalization", "l2_loss", "l2_normalize", "local_response_normalization", "moments"]


@define("L2Loss", "t: T -> output: T", T=FLOATS)
def _l2_loss(t: Value) -> Value:
    x = p.widened(t)
    return p.cast(p.reduce_sum(x * x) * 0.5, t.dtype)


gradient("L2Loss")(lambda op, grad: [op.inputs[0] * grad])


def l2_loss(t: Operand, *, name: str | None = None) -> Output:
    """Half the sum of the squares."""
    return apply("L2Loss", t, name=name)


def l2_normalize(x: Operand, axis: Operand | None = None, *, epsilon: float = 1e-12, name: str | None = None) -> Output:
    """`x` over its norm along some axes, or all for None. The squared norm is taken to be at least `epsilon`."""
    with adding_ops(x, axis) as graph:
        x = as_output(x, graph)
        axes = apply("Range", 0, apply("Rank", x), 1) if axis is None else axis
        squares = apply("Square", abs(x) if x.dtype.is_complex else x)
        inverse = apply("Rsqrt", apply("Maximum", apply("Sum", squares, axes, keep_dims=True), epsilon))
        return apply("Mul", x, cast_to(inverse, x.dtype), name=name or "l2_normalize")


def moments(
    x: Operand, axes: Sequence[int] | Operand, *, keepdims: bool = False, name: str | None = None
) -> tuple[Output, Output]:
    """The mean and the variance along some axes."""
    graph, name = graph_of(x, axes), name or "moments"
    with graph.store.transaction():
        x = as_output(x, graph)
        wide = cast_to(x, float32) if x.dtype in HALVES else x
        squares = apply("SquaredDifference", wide, apply("Mean", wide, axes, keep_dims=True))
        mean, variance = (
            apply("Identity", cast_to(apply("Mean", part, axes, keep_dims=keepdims), x.dtype), name=f"{name}/{label}")
            for label, part in (("mean", wide), ("variance", squares))
        )
        return mean, variance


def batch_normalization(
    x: Operand,
    mean: Operand,
    variance: Operand,
    offset: Operand | None,
    scale: Operand | None,
    variance_epsilon: Operand,
    *,
    name: str | None = None,
) -> Output:
    """`(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`, all of which broadcast."""
    with adding_ops(x, mean, variance, offset, scale, variance_epsilon) as graph:
        x = as_output(x, graph)
        factor = apply("Rsqrt", as_output(variance, graph, x.dtype) + variance_epsilon)
        if scale is not None:
            factor = factor * scale
        shift = -(factor * mean) if offset is None else apply("Sub", offset, factor * mean)
        scaled = x * cast_to(factor, x.dtype)
        return apply("AddV2", scaled, cast_to(shift, x.dtype), name=name or "batch_normalization")


_LOCAL: dict[str, Any] = {
    "depth_radius": 5,
    "bias": 1.0,
    "alpha": 1.0,
    "beta": 0.5,
    "T": types((*HALVES, float32), dtypes.float32),
}


def _neighbour_sums(x: Value, radius: int) -> Value:
    """For each channel, the sum of those within the radius."""
    require(radius >= 0, f"The attribute 'depth_radius' cannot be negative, but is {radius}.")
    channels = p.dim(x, -1)
    radius = min(radius, channels.scalar() or radius)
    by_channel = p.transpose(p.reshape(x, p.vector(1, p.reduce_prod(p.cut(p.shape(x), None, -1)), channels)), [0, 2, 1])
    geometry = Geometry({"data_format": "NWC", "strides": (1, 1, 1), "padding": "SAME"})
    sums = p.reduce_sum(geometry.patches(by_channel, [2 * radius + 1]), 2)
    return p.reshape(p.transpose(sums, [0, 2, 1]), p.shape(x))


@define("LRN", "input: T -> output: T", **_LOCAL)
def _local_response(image: Value, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Value:
    x = p.widened(p.expect_rank(image, 4, "the input"))
    return p.cast(x * p.power(_neighbour_sums(x * x, depth_radius) * alpha + bias, -beta), image.dtype)


@gradient("LRN")
def _local_response_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("LRNGrad", grad, op.inputs[0], op.output(), **attrs_of(op, "depth_radius", "bias", "alpha", "beta"))]


def local_response_normalization(
    input: Operand,
    depth_radius: int = 5,
    *,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
    name: str | None = None,
) -> Output:
    """Divide by `(bias + alpha * s) ** beta`, where s sums the squares of the channels within the radius."""
    return apply("LRN", input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name)


@define("LRNGrad", "input_grads: T, input_image: T, output_image: T -> output: T", **_LOCAL)
def _local_response_grad(
    grad: Value, image: Value, output: Value, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Value:
    x = p.widened(p.expect_rank(image, 4, "the input"))
    grad, y = (p.widened(p.same_shape(value, x, "the gradient, the input and the output")) for value in (grad, output))
    norm = _neighbour_sums(x * x, depth_radius) * alpha + bias
    through_norms = x * _neighbour_sums(grad * y / norm, depth_radius) * (-2 * alpha * beta)
    return p.cast(grad * p.power(norm, -beta) + through_norms, image.dtype)


@gradient("LRNGrad")
def _local_response_grad_gradient(op: Operation, grad: Output) -> list[Lazy]:
    dy, x, y = op.inputs
    radius = op.get_attr("depth_radius")
    bias, alpha, beta = map(float, attrs_of(op, "bias", "alpha", "beta").values())
    channels = apply("Range", 0, shape_of(x)[-1], 1)
    band = cast_to(abs(apply("ExpandDims", channels, 1) - channels) <= radius, x.dtype)

    def neighbour_sums(value: Output) -> Output:
        return apply("BatchMatMulV2", value, band)

    norm = neighbour_sums(x * x) * alpha + bias
    direct, shared = grad * norm**-beta, neighbour_sums(grad * x) * (-2 * alpha * beta) / norm

    def for_x() -> Output:
        for_norm = -(direct * beta + shared * y) * dy / norm
        return (x * neighbour_sums(for_norm) - grad * neighbour_sums(dy * y / norm) * beta) * (2 * alpha)

    return [lambda: direct + shared * y, for_x, lambda: shared * dy]
