"""The maximum of each window, and where it lies."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Operation, Output, apply, choice, define, gradient, types
from jgraph.ops.gradient_rules import attrs_of
from jgraph.ops.nn.arguments import FORMATS, Padding, Sizes, format_among, pooled
from jgraph.ops.nn.geometry import EXPLICIT_PADDING, FORMAT_2D, FORMAT_3D, INTS, PADDING, Geometry, Layout
from jgraph.ops.row_partitions import row_shape
from jgraph.program import FLOATS, REALS, Value, dtypes, prims as p
from jgraph.program.primitives import windows

__all__ = ["max_pool", "max_pool2d"]

_FORWARD = "input: T -> output: T"
_BACKWARD = "orig_input: T, orig_output: T, grad: T -> output: T"
_BACKWARD_V2 = _BACKWARD.replace(" ->", ", ksize: int32, strides: int32 ->")
_WINDOW: dict[str, Any] = {"ksize": INTS, "strides": INTS}
_ANY_FORMAT = choice("NHWC", "NCHW", "NCHW_VECT_C", default="NHWC")
_POOLED = types((*REALS, dtypes.qint8), dtypes.float32)
_FLOAT_BY_DEFAULT = types(REALS, dtypes.float32)
_TIE_TOLERANCE = 1e-5
_NOWHERE = np.iinfo(np.int64).max


class _Windows(NamedTuple):
    layout: Layout
    patches: Callable[[Value, Any], Value]  # of a tensor with its channels last, and the value of the padding


def _windows(attrs: Mapping[str, Any]) -> _Windows:
    geometry = Geometry(attrs)
    window = geometry.layout.spatial(attrs["ksize"], "ksize")
    return _Windows(geometry.layout, lambda x, fill: geometry.patches(x, window, fill))


def _fed_windows(ksize: Value, strides: Value, attrs: Mapping[str, Any]) -> _Windows:
    """Strides that only the run decides pick from the windows at every position."""
    if ksize.constant is not None and strides.constant is not None:
        return _windows(_as_attrs(ksize, strides, attrs))
    layout = Layout(attrs["data_format"])
    ksize, strides = layout.sizes(ksize, "ksize"), layout.sizes(strides, "strides")
    p.require((ksize > 0) & (strides > 0), "Window sizes and strides must be positive.")
    p.require(
        p.equal(p.gather(ksize * strides, [0, 3]), 1),
        "When ksize or strides is not constant, both must be 1 for the batch and the channels.",
        error=UnimplementedError,
    )
    dense = Geometry({"strides": (1, 1, 1, 1), "padding": "VALID"})

    def patches(x: Value, fill: Any) -> Value:
        if attrs["padding"] == "SAME":
            steps = (p.shape(x) + strides - 1) / strides
            total = p.maximum((steps - 1) * strides + ksize - p.shape(x), 0)
            x = p.pad(x, p.stack([total / 2, total - total / 2], 1), fill)
        result = dense.patches(x, p.cut(ksize, 1, 3), fill)
        for axis in (1, 2):
            result = p.cut(result, None, None, p.item(strides, axis), axis=axis)
        return result

    return _Windows(layout, patches)


def _as_attrs(ksize: Value, strides: Value, attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {**attrs, "ksize": ksize.ints(), "strides": strides.ints()}


def _least(x: Value) -> Any:
    return -np.inf if x.dtype.is_floating else np.iinfo(x.dtype.dtype).min


def _argmax_indices(x: Value, where: _Windows) -> Value:
    """For each window of `x`, whose channels are last, the index of its first maximum in the flattened `x`."""
    batch, channels, extents = p.dim(x, 0), p.dim(x, -1), p.cut(p.shape(x), 1, -1)
    pixels = p.reduce_prod(extents)
    places = where.patches(p.reshape(p.iota(pixels), p.vector(1, extents, 1)), _NOWHERE)
    # The padding wins only where every value is the least there is, and then the first pixel stands in for it.
    places = p.select(p.equal(places, _NOWHERE), p.reduce_min(places, -2, keep=True), places)
    positions = p.cut(p.shape(places), 1, -2)
    starts = p.reshape(p.iota(p.reduce_prod(positions)) * p.dim(places, -2), p.vector(positions, 1))
    chosen = p.gather(p.reshape(places, [-1]), starts + p.arg_extreme(where.patches(x, _least(x)), -2, largest=True))
    images = p.reshape(p.iota(batch), p.vector(batch, [1] * (where.layout.rank - 1)))
    return (images * pixels + chosen) * channels + p.iota(channels)


def _taken(x: Value, indices: Value) -> Value:
    return p.gather(p.reshape(x, [-1]), indices)


def _added_at(x: Value, indices: Value, updates: Value) -> Value:
    """Zeros in the shape of `x`, plus the updates at indices into its flattened form."""
    updates = p.same_shape(updates, indices, "the gradient and the pooled output")
    return p.reshape(
        p.scatter(p.zeros(p.vector(p.size(x)), updates.dtype), indices, updates, combine="add"), p.shape(x)
    )


@define("MaxPool", _FORWARD, T=_POOLED, data_format=_ANY_FORMAT, **_WINDOW, **EXPLICIT_PADDING)
@define("MaxPool3D", _FORWARD, T=FLOATS, data_format=FORMAT_3D, padding=PADDING, **_WINDOW)
def _max_pool(x: Value, **attrs: Any) -> Value:
    layout, ksize = Layout(attrs["data_format"]), attrs["ksize"]
    x = layout.channels_last(x)
    if len(ksize) == layout.rank == 4 and ksize[layout.channel_axis] > 1:
        return layout.restored(_pool_channels(x, ksize[layout.channel_axis], attrs))
    geometry, window = Geometry(attrs), layout.spatial(ksize, "ksize")
    result = windows.pool(x, window=window, combine="maximum", **geometry.attrs)
    return layout.restored(_floored(result) if layout.rank == 4 else result)


def _floored(x: Value) -> Value:
    """In two dimensions, TensorFlow starts each maximum from the least finite number."""
    if not x.dtype.is_floating:
        return x
    infinity = np.array(-np.inf, x.dtype.dtype)
    return p.maximum(x, np.asarray(np.nextafter(infinity, -infinity)))


def _pool_channels(x: Value, size: int, attrs: Mapping[str, Any]) -> Value:
    is_along_channels = sorted(attrs["ksize"]) == [1, 1, 1, size] and attrs["strides"] == attrs["ksize"]
    if not is_along_channels or attrs["padding"] == "EXPLICIT":
        raise UnimplementedError(
            "To pool across channels, 'ksize' must be 1 for the other axes, 'strides' must equal it, "
            "and 'padding' cannot be EXPLICIT."
        )
    channels = p.dim(x, -1)
    p.require(p.equal(p.remainder(channels, size), 0), f"A window of {size} does not divide {{}} channels.", channels)
    return p.reduce_max(p.reshape(x, p.vector(p.cut(p.shape(x), None, -1), channels / size, size)), -1)


@define(
    "MaxPoolV2",
    "input: T, ksize: int32, strides: int32 -> output: T",
    T=_POOLED,
    padding=PADDING,
    data_format=_ANY_FORMAT,
)
def _max_pool_v2(x: Value, ksize: Value, strides: Value, **attrs: Any) -> Value:
    if ksize.constant is not None and strides.constant is not None:
        return _max_pool(x, **_as_attrs(ksize, strides, attrs))
    layout, patches = _fed_windows(ksize, strides, attrs)
    x = layout.channels_last(p.select(p.equal(x, x), x, _least(x)))
    return layout.restored(_floored(p.reduce_max(patches(x, _least(x)), -2)))


def max_pool(
    input: Operand,
    ksize: Sizes,
    strides: Sizes,
    padding: Padding,
    *,
    data_format: str | None = None,
    name: str | None = None,
) -> Output:
    """The maximum of each window, over one, two or three spatial axes."""
    return pooled("MaxPool", input, ksize, strides, padding, data_format, name)


def max_pool2d(
    input: Operand,
    ksize: Sizes,
    strides: Sizes,
    padding: Padding,
    *,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Output:
    """The largest element of each window of an image."""
    return pooled("MaxPool", input, ksize, strides, padding, format_among(data_format, FORMATS[2]), name)


def _scatter_to_maxima(x: Value, output: Value, grad: Value, where: _Windows) -> Value:
    layout = where.layout
    x, grad = layout.channels_last(x), layout.channels_last(p.same_shape(grad, output, "the gradient and the output"))
    return layout.restored(_added_at(x, _argmax_indices(x, where), grad))


@define("MaxPoolGrad", _BACKWARD, T=_FLOAT_BY_DEFAULT, data_format=FORMAT_2D, **_WINDOW, **EXPLICIT_PADDING)
def _max_pool_grad(x: Value, output: Value, grad: Value, **attrs: Any) -> Value:
    return _scatter_to_maxima(x, output, grad, _windows(attrs))


@define("MaxPoolGradV2", _BACKWARD_V2, T=_FLOAT_BY_DEFAULT, padding=PADDING, data_format=FORMAT_2D)
def _max_pool_grad_v2(x: Value, output: Value, grad: Value, ksize: Value, strides: Value, **attrs: Any) -> Value:
    return _scatter_to_maxima(x, output, grad, _fed_windows(ksize, strides, attrs))


@define(
    "MaxPool3DGrad",
    "orig_input: TInput, orig_output: TInput, grad: T -> output: T",
    T=types(FLOATS, dtypes.float32),
    TInput=types(FLOATS, dtypes.float32),
    data_format=FORMAT_3D,
    padding=PADDING,
    **_WINDOW,
)
def _max_pool_3d_grad(x: Value, output: Value, grad: Value, **attrs: Any) -> Value:
    """Unlike the 2-D op, TensorFlow's gives the whole gradient to every value that ties for the maximum."""
    geometry = Geometry(attrs)
    layout, window = geometry.layout, geometry.layout.spatial(attrs["ksize"], "ksize")
    x, grad = layout.channels_last(x), layout.channels_last(p.same_shape(grad, output, "the gradient and the output"))
    seen = geometry.patches(p.widened(x), window, _least(x))
    output = p.expect_shape(layout.channels_last(output), p.gather(p.shape(seen), [0, 1, 2, 3, 5]), "the output")
    ties = p.absolute(seen - p.expand_dims(p.widened(output), -2)) < _TIE_TOLERANCE
    return layout.restored(geometry.overlap_add(p.select(ties, p.expand_dims(grad, -2), 0), p.shape(x), window))


def _gather_from_maxima(x: Value, output: Value, grad: Value, where: _Windows) -> Value:
    layout = where.layout
    grad = layout.channels_last(p.same_shape(grad, x, "the gradient and the input"))
    result = layout.restored(_taken(grad, _argmax_indices(layout.channels_last(x), where)))
    return p.same_shape(result, output, "the windows and the output")


@define("MaxPoolGradGrad", _BACKWARD, T=REALS, padding=PADDING, data_format=FORMAT_2D, **_WINDOW)
@define("MaxPool3DGradGrad", _BACKWARD, T=REALS, padding=PADDING, data_format=FORMAT_3D, **_WINDOW)
def _max_pool_grad_grad(x: Value, output: Value, grad: Value, **attrs: Any) -> Value:
    return _gather_from_maxima(x, output, grad, _windows(attrs))


@define("MaxPoolGradGradV2", _BACKWARD_V2, T=REALS, padding=PADDING, data_format=FORMAT_2D)
def _max_pool_grad_grad_v2(x: Value, output: Value, grad: Value, ksize: Value, strides: Value, **attrs: Any) -> Value:
    return _gather_from_maxima(x, output, grad, _fed_windows(ksize, strides, attrs))


_SHARED = ("ksize", "strides", "padding", "data_format")
_SHARED_V2 = ("padding", "data_format")


@gradient("MaxPool")
def _max_pool_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("MaxPoolGrad", op.inputs[0], op.output(), grad, **attrs_of(op, *_SHARED, "explicit_paddings"))]


@gradient("MaxPool3D")
def _max_pool_3d_gradient(op: Operation, grad: Output) -> list[Output]:
    return [apply("MaxPool3DGrad", op.inputs[0], op.output(), grad, **attrs_of(op, *_SHARED))]


@gradient("MaxPoolV2")
def _max_pool_v2_gradient(op: Operation, grad: Output) -> list[Output]:
    x, ksize, strides = op.inputs
    return [apply("MaxPoolGradV2", x, op.output(), grad, ksize, strides, **attrs_of(op, *_SHARED_V2))]


@gradient("MaxPoolGrad MaxPoolGradGrad MaxPool3DGrad MaxPool3DGradGrad MaxPoolGradV2 MaxPoolGradGradV2")
def _routing_gradient(op: Operation, grad: Output) -> list[Output | None]:
    """Spreading to the maxima and picking from them are each other's transposes."""
    x, output, _, *window = op.inputs
    attrs = attrs_of(op, *(_SHARED_V2 if window else _SHARED))
    if attrs["padding"] == "EXPLICIT":
        raise UnimplementedError("A max pool whose 'padding' is EXPLICIT has no second derivative. Pad its input.")
    transpose = op.type.replace("GradGrad", "Grad") if "GradGrad" in op.type else op.type.replace("Grad", "GradGrad")
    return [None, None, apply(transpose, x, output, grad, *window, **attrs)]


def _image_starts(x: Value) -> Value:
    """Where each image begins in the flattened batch."""
    batch = p.dim(x, 0)
    return p.reshape(p.iota(batch), p.vector(batch, 1, 1, 1)) * p.reduce_prod(row_shape(x))


_WITH_ARGMAX: dict[str, Any] = {"T": REALS, "padding": PADDING, "include_batch_in_index": False, **_WINDOW}


@define(
    "MaxPoolWithArgmax",
    "input: T -> output: T, argmax: Targmax",
    Targmax=types(dtypes.INDICES, dtypes.int64),
    **_WITH_ARGMAX,
)
def _max_pool_with_argmax(x: Value, **attrs: Any) -> list[Value]:
    x = p.expect_rank(x, 4, "the input")
    winners = _argmax_indices(x, _windows(attrs))
    indices = winners if attrs["include_batch_in_index"] else winners - _image_starts(x)
    return [_taken(x, winners), p.cast(indices, attrs["Targmax"])]


@gradient("MaxPoolWithArgmax")
def _max_pool_with_argmax_gradient(op: Operation, grad: Output, _: None) -> list[Output]:
    return [apply("MaxPoolGrad", op.inputs[0], op.output(0), grad, **attrs_of(op, "ksize", "strides", "padding"))]


@define(
    "MaxPoolGradWithArgmax", "input: T, grad: T, argmax: Targmax -> output: T", Targmax=dtypes.INDICES, **_WITH_ARGMAX
)
def _max_pool_grad_with_argmax(x: Value, grad: Value, argmax: Value, *, include_batch_in_index: bool) -> Value:
    x = p.expect_rank(x, 4, "the input")
    indices = p.long(p.expect_shape(argmax, [p.dim(x, 0), None, None, p.dim(x, 3)], "argmax"))
    return _added_at(x, indices if include_batch_in_index else indices + _image_starts(x), grad)


@gradient("MaxPoolGradWithArgmax")
def _max_pool_grad_with_argmax_gradient(op: Operation, grad: Output) -> list[Output | None]:
    if op.get_attr("include_batch_in_index"):
        return [None, apply("GatherV2", apply("Reshape", grad, [-1]), op.inputs[2], 0)]
    sizes = apply("Shape", grad)
    images = apply("Reshape", grad, [sizes[0], apply("Prod", sizes[1:], 0)])
    return [None, apply("GatherV2", images, op.inputs[2], 1, batch_dims=1)]
