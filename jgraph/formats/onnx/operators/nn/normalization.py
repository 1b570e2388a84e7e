"""Normalizations. Those of 16-bit floats compute in float32."""

from jgraph import limits, ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import (
    along,
    axes_from,
    cast,
    reshaped,
    sizes_of,
    vector,
    widened,
    with_rank,
)
from jgraph.formats.onnx.tensors import dtype_of
from jgraph.graph import Operand, Output, apply_all
from jgraph.program import dtypes

_EPSILON = 1e-5


def _mean(x: Output, axes: Operand | None) -> Output:
    return ops.reduce_mean(x, axes, keepdims=True)


def _affine(x: Output, scale: Output, bias: Output | None) -> Output:
    scaled = x * cast(scale, x.dtype)
    return scaled if bias is None else scaled + cast(bias, x.dtype)


def normalize(
    x: Output, axes: Operand, scale: Output, bias: Output | None, epsilon: float, *, centers: bool = True
) -> list[Output]:
    """Layer normalization, or RMS normalization if it does not center: the result, the mean, and 1 / deviation."""
    wide = widened(x)
    mean = _mean(wide, axes) if centers else None
    centered = wide if mean is None else wide - mean
    factor = ops.rsqrt(_mean(centered * centered, axes) + epsilon)
    y = cast(_affine(centered * factor, scale, bias), x.dtype)
    return [y, factor] if mean is None else [y, mean, factor]


@translates("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def _layer_normalization(node: Node) -> list[Output]:
    x, scale, axis = node.input(0), node.input(1), node.attr("axis", -1)
    axes = axes_from(node, x, axis if x.shape is None else node.axis(axis, len(x.shape)))
    centers = node.op_type == "LayerNormalization"
    y, *statistics = normalize(x, axes, scale, node.optional(2), node.attr("epsilon", _EPSILON), centers=centers)
    stashed = dtype_of(node.attr("stash_type", 1))
    return [
        cast(y, x.dtype if centers else scale.dtype),
        *(cast(each, stashed) for each in statistics[: node.output_count - 1]),
    ]


def _per_channel(x: Output, rank: int) -> Output:
    return along(with_rank(x, 1), 1, rank)


@translates("BatchNormalization")
def _batch_normalization(node: Node) -> list[Output]:
    x, *parameters = node.operands
    rank, epsilon, wide = node.rank(x), node.attr("epsilon"), widened(x)
    is_training = node.attr("training_mode", node.output_count > 1)
    is_spatial = node.attr("spatial", 1)
    scale, bias, mean, variance = (cast(each, wide.dtype) for each in parameters)
    if is_spatial and not is_training and rank in (4, 5) and wide.dtype is dtypes.float32:
        attrs = {"epsilon": epsilon, "is_training": False, "data_format": "NCHW" if rank == 4 else "NCDHW"}
        return [cast(apply_all("FusedBatchNormV3", wide, scale, bias, mean, variance, **attrs)[0], x.dtype)]

    def spread(each: Output) -> Output:
        return _per_channel(each, rank) if is_spatial else each

    running = []
    if is_training:
        axes, momentum = [0, *range(2, rank)] if is_spatial else [0], node.attr("momentum")
        old, mean = (mean, variance), ops.reduce_mean(wide, axes)
        variance = ops.reduce_mean(ops.square(wide - spread(mean)), axes)
        blended = (a * momentum + b * (1 - momentum) for a, b in zip(old, (mean, variance), strict=True))
        running = [cast(each, parameters[2].dtype) for each in (*blended, mean)]
    y = (wide - spread(mean)) * spread(scale / ops.sqrt(variance + epsilon)) + spread(bias)
    return [cast(y, x.dtype), *running]


@translates("InstanceNormalization")
def _instance_normalization(node: Node) -> Output:
    x, scale, bias = node.operands
    rank = node.rank(x)
    return normalize(
        x, axes_from(node, x, 2), _per_channel(scale, rank), _per_channel(bias, rank), node.attr("epsilon")
    )[0]


@translates("GroupNormalization")
def _group_normalization(node: Node) -> Output:
    """The means of the channels are averaged in groups, so that the image itself is never reshaped."""
    x, scale, bias = node.operands
    rank, groups, wide = node.rank(x), node.attr("num_groups"), widened(x)
    batch, channels = sizes_of(x, rank)[:2]
    width = channels // groups

    def repeated(each: Output) -> Output:
        return ops.tile(ops.expand_dims(each, -1), vector([*[1] * node.rank(each), width]))

    def group_means(values: Output) -> Output:
        means = ops.reduce_mean(reshaped(_mean(values, axes_from(node, x, 2)), batch, groups, width), -1)
        return reshaped(repeated(means), batch, channels, *[1] * (rank - 2))

    if node.opset < 21:  # The scale and the bias were given for each group.
        scale, bias = (reshaped(repeated(with_rank(each, 1)), channels) for each in (scale, bias))
    centered = wide - group_means(wide)
    factor = ops.rsqrt(group_means(centered * centered) + node.attr("epsilon"))
    return cast(_affine(centered * factor, _per_channel(scale, rank), _per_channel(bias, rank)), x.dtype)


@translates("LpNormalization")
def _lp_normalization(node: Node) -> Output:
    x, p, axis = widened(node.input(0)), node.attr("p"), node.attr("axis")
    if p not in (1, 2):
        raise InvalidArgumentError(f"Its attribute 'p' must be 1 or 2, but is {p}.")
    total = ops.reduce_sum(ops.abs(x) if p == 1 else x * x, axis, keepdims=True)
    return cast(ops.divide_no_nan(x, total if p == 1 else ops.sqrt(total)), node.input(0).dtype)


@translates("MeanVarianceNormalization")
def _mean_variance_normalization(node: Node) -> Output:
    x, axes = widened(node.input(0)), node.attr("axes") or None
    centered = x - _mean(x, axes)
    deviation = ops.sqrt(_mean(centered * centered, axes))
    return cast(centered / (deviation + node.attr("epsilon", 1e-9)), node.input(0).dtype)


@translates("LRN")
def _local_response_normalization(node: Node) -> Output:
    x, size = widened(node.input(0)), node.attr("size")
    pads = [[(size - 1) // 2, size // 2] if axis == 1 else [0, 0] for axis in range(node.rank(x))]
    limits.require("nodes", size, "The channels in a window")
    squares = ops.pad(x * x, pads)
    total = ops.add_n([squares[:, k : k + 1 - size or None] for k in range(size)])
    divisor = (total * (node.attr("alpha") / size) + node.attr("bias")) ** node.attr("beta")
    return cast(x / divisor, node.input(0).dtype)
