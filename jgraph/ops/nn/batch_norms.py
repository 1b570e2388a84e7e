"""Batch normalization as one op, for training and for inference."""

from typing import Any

from jgraph.graph import Operation, Output, apply, apply_all, choice, define, gradient
from jgraph.ops.gradient_rules import Lazy, attrs_of, cast_to, or_zeros
from jgraph.ops.nn.geometry import FORMAT_2D, Layout
from jgraph.program import FLOATS, Value, prims as p
from jgraph.program.dtypes import HALVES, float32

_FORWARD = (
    "x: T, scale: U, offset: U, mean: U, variance: U"
    " -> y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U"
)
_BACKWARD = (
    "y_backprop: T, x: T, scale: {scale}, reserve_space_1: U, reserve_space_2: U{more}"
    " -> x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_{a}: U, reserve_space_{b}: U"
)
_COMMON: dict[str, Any] = {"epsilon": 0.0001, "is_training": True}
_V1: dict[str, Any] = {"T": (float32,), "data_format": FORMAT_2D, **_COMMON}
_V2: dict[str, Any] = {**_V1, "T": (*HALVES, float32), "U": (float32,)}
_V3: dict[str, Any] = {**_V2, "data_format": choice("NHWC", "NCHW", "NDHWC", "NCDHW", default="NHWC")}


def _per_channel(x: Value, **vectors: Value) -> list[Value]:
    return [
        p.widened(p.expect_shape(vector, [p.dim(x, -1)], f"the {name}, which has an item for each channel,"))
        for name, vector in vectors.items()
    ]


def _sum(x: Value, layout: Layout) -> Value:
    return p.reduce_sum(x, list(range(layout.rank - 1)))


def _count(x: Value) -> Value:
    """The number of values in each channel."""
    return p.cast(p.reduce_prod(p.cut(p.shape(x), None, -1)), x.dtype)


def _normalized(x: Value, mean: Value, factor: Value, offset: Value, scale: Value) -> Value:
    """Centring comes first, so that a large mean costs no precision. The compiler folds all three steps."""
    y = (x - mean) * factor + offset
    y.deviation = scale.constant
    return y


@define("FusedBatchNorm", _FORWARD.replace("U", "T"), exponential_avg_factor=1.0, **_V1)
@define("FusedBatchNormV2", _FORWARD, exponential_avg_factor=1.0, **_V2)
def _batch_norm(x: Value, scale: Value, offset: Value, mean: Value, variance: Value, **attrs: Any) -> list[Value]:
    layout, rate = Layout(attrs["data_format"]), attrs["exponential_avg_factor"]
    wide = p.widened(layout.channels_last(x))
    scale, offset = _per_channel(wide, scale=scale, offset=offset)
    if rate != 1 or not attrs["is_training"]:
        mean, variance = _per_channel(wide, mean=mean, variance=variance)
    running = [mean, variance]
    if attrs["is_training"]:
        count = _count(wide)
        mean = _sum(wide, layout) / count
        variance = _sum((wide - mean) * (wide - mean), layout) / count
        latest = [mean, variance * (count / p.maximum(count - 1, 1))]
        blended = zip(running, latest, strict=True)
        running = latest if rate == 1 else [old * (1 - rate) + new * rate for old, new in blended]
    y = _normalized(wide, mean, scale / p.sqrt(variance + attrs["epsilon"]), offset, scale)
    return [layout.restored(p.cast(y, x.dtype)), *running, mean, variance]


@define("FusedBatchNormV3", _FORWARD + ", reserve_space_3: U", exponential_avg_factor=1.0, **_V3)
def _batch_norm_v3(*inputs: Value, **attrs: Any) -> list[Value]:
    return [*_batch_norm(*inputs, **attrs), p.constant(0, float32)]


@gradient("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def _batch_norm_gradient(op: Operation, grad: Output | None, *unused: Output | None) -> list[Output]:
    """As in TensorFlow, the running statistics take no gradient and pass none on."""
    if grad is None:
        return []
    x, scale, _, *statistics = op.inputs
    saved = op.outputs[3:] if op.get_attr("is_training") else (*statistics, *op.outputs[5:])
    attrs = attrs_of(op, "epsilon", "data_format", "is_training")
    op_type, layout = op.type.replace("Norm", "NormGrad"), Layout(attrs["data_format"])
    if attrs["is_training"] or layout.channel_axis != 1:
        return apply_all(op_type, grad, x, scale, *saved, **attrs)[:3]
    # For inference, TensorFlow can run the gradient only with the channels last.
    grad, x = (apply("Transpose", each, layout.order) for each in (grad, x))
    attrs["data_format"] = "".join(layout.data_format[k] for k in layout.order)
    for_x, *others = apply_all(op_type, grad, x, scale, *saved, **attrs)[:3]
    return [apply("Transpose", for_x, layout.inverse_order), *others]


@define("FusedBatchNormGrad", _BACKWARD.format(scale="T", more="", a=3, b=4).replace("U", "T"), **_V1)
@define("FusedBatchNormGradV2", _BACKWARD.format(scale="float32", more="", a=3, b=4), **_V2)
@define("FusedBatchNormGradV3", _BACKWARD.format(scale="float32", more=", reserve_space_3: U", a=4, b=5), **_V3)
def _batch_norm_grad(
    grad: Value, x: Value, scale: Value, mean: Value, variance: Value, *unused: Value, **attrs: Any
) -> list[Value]:
    layout, dtype = Layout(attrs["data_format"]), x.dtype
    grad = p.widened(layout.channels_last(p.same_shape(grad, x, "the gradient and the input")))
    x = p.widened(layout.channels_last(x))
    scale, mean, variance = _per_channel(x, scale=scale, mean=mean, variance=variance)
    inverse = 1 / p.sqrt(variance + attrs["epsilon"])
    standard = (x - mean) * inverse
    for_scale, for_offset = _sum(grad * standard, layout), _sum(grad, layout)
    if attrs["is_training"]:
        grad = grad - for_offset / _count(x) - standard * (for_scale / _count(x))
    nothing = p.zeros([0], float32)
    return [layout.restored(p.cast(grad * (scale * inverse), dtype)), for_scale, for_offset, nothing, nothing]


class _Standardized:
    """The input of a FusedBatchNormGrad, standardized in float32. Vectors are shaped to broadcast against it."""

    def __init__(self, op: Operation) -> None:
        self._layout, self._is_training = Layout(op.get_attr("data_format")), op.get_attr("is_training")
        self._axes = self._layout.order[:-1]
        x = cast_to(op.inputs[1], float32)
        # In training, the saved statistics are functions of the input, and further derivatives must see that.
        centred = x - (self.mean(x) if self._is_training else self.spread(op.inputs[3]))
        variance = self.mean(centred * centred) if self._is_training else self.spread(op.inputs[4])
        self.inverse = apply("Rsqrt", variance + op.get_attr("epsilon"))
        self.x = centred * self.inverse

    def spread(self, vector: Output) -> Output:
        return apply("Reshape", vector, [-1 if axis == "C" else 1 for axis in self._layout.data_format])

    def mean(self, value: Output) -> Output:
        return apply("Mean", value, self._axes, keep_dims=True)

    def sum(self, value: Output) -> Output:
        return apply("Sum", value, self._axes)

    def backprop(self, grad: Output) -> Output:
        """The product with the Jacobian of standardizing, which is symmetric."""
        if self._is_training:
            grad = grad - self.mean(grad) - self.x * self.mean(grad * self.x)
        return grad * self.inverse


@gradient("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def _batch_norm_grad_gradient(op: Operation, *grads: Output | None) -> list[Lazy]:
    standard, dtype = _Standardized(op), op.inputs[0].dtype
    of_x, of_scale, of_offset = (cast_to(or_zeros(grads[k], op.output(k)), float32) for k in range(3))
    of_scale, of_offset = standard.spread(of_scale), standard.spread(of_offset)
    dy, scale = cast_to(op.inputs[0], float32), standard.spread(op.inputs[2])
    agreement = of_x * standard.backprop(dy)

    def for_x() -> Output:
        if not op.get_attr("is_training"):
            return standard.backprop(of_scale * dy)
        factor = scale * standard.inverse
        projected = of_x * standard.mean(dy * standard.x) + dy * standard.mean(of_x * standard.x)
        return standard.backprop(of_scale * dy - factor * projected) - factor * standard.x * standard.mean(agreement)

    return [
        lambda: cast_to(scale * standard.backprop(of_x) + of_scale * standard.x + of_offset, dtype),
        lambda: cast_to(for_x(), dtype),
        lambda: standard.sum(agreement),
    ]


@define(
    "BatchNormWithGlobalNormalization",
    "t: T, m: T, v: T, beta: T, gamma: T -> result: T",
    removed_in=9,
    T=FLOATS,
    variance_epsilon=float,
    scale_after_normalization=bool,
)
def _global_batch_norm(
    t: Value, m: Value, v: Value, beta: Value, gamma: Value, *, variance_epsilon: float, scale_after_normalization: bool
) -> Value:
    x = p.widened(p.expect_rank(t, 4, "the input"))
    mean, variance, offset, scale = _per_channel(x, mean=m, variance=v, offset=beta, scale=gamma)
    scale = scale if scale_after_normalization else p.constant(1, x.dtype)
    factor = scale / p.sqrt(variance + variance_epsilon)
    return p.cast(_normalized(x, mean, factor, offset, scale), t.dtype)


@gradient("BatchNormWithGlobalNormalization")
def _global_batch_norm_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    x, mean, variance, _, scale = op.inputs
    is_scaled = op.get_attr("scale_after_normalization")
    inverse = apply("Rsqrt", variance + op.get_attr("variance_epsilon"))
    factor = inverse * scale if is_scaled else inverse
    total, moment = (apply("Sum", part, [0, 1, 2]) for part in (grad, grad * (x - mean)))
    return [
        lambda: grad * factor,
        lambda: -total * factor,
        lambda: moment * factor * inverse * inverse * -0.5,
        lambda: total,
        (lambda: moment * inverse) if is_scaled else None,
    ]
