"""Folds a scale and a shift for each channel into the weights and the bias of the product before them."""

from typing import NamedTuple

import numpy as np

from jgraph.graph import Operation, Output
from jgraph.program import Array, affine, dtypes
from jgraph.program.affine import Step
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.function_editor import RESULTS
from jgraph.rewrite.patterns import Match, Pattern, Rule
from jgraph.rewrite.registry import register

_TRANSPOSES_WEIGHTS = {"MatMul": "transpose_b", "BatchMatMul": "adj_y", "BatchMatMulV2": "adj_y"}
_PRODUCTS = (*_TRANSPOSES_WEIGHTS, "Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput")
_SHIFTS = ("BiasAdd", "Add", "AddV2", "Sub")
_ARITHMETIC = ("Mul", "RealDiv", *_SHIFTS)
_MOST_STEPS = 8
_FUSED = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_FIRST_OP = "BatchNormWithGlobalNormalization"


class _Channels(NamedTuple):
    """Where a tensor has its channels."""

    rank: int
    axis: int
    size: int


class _Layer(NamedTuple):
    product: Operation
    weights: Array
    unbiased: Output  # the product's result, perhaps rearranged
    channels: _Channels


def _fold(editor: Editor, match: Match) -> None:
    """Folds all the steps from a product up to this one. Those that were refused may be safe together with it."""
    op = match.op
    if match.output.dtype not in (dtypes.float32, dtypes.float64) or _has_other_outputs_in_use(editor, op):
        return
    chain, x = [op], _operand(editor, op)
    while x.op.type in _ARITHMETIC and len(chain) < _MOST_STEPS and _is_private(editor, x.op):
        chain.insert(0, x.op)
        x = _operand(editor, x.op)
    if not (layer := _layer(editor, x)) or (len(chain) == 1 and op.type in _SHIFTS):
        return
    steps = [step for each in chain if (step := _step(editor, each, layer.channels))]
    if len(steps) < len(chain) or _shows_rounding(editor, op, steps):
        return
    if folded := affine.fold(steps, layer.weights, lambda vector: _spread(layer, vector)):
        bias = None if folded.bias is None else folded.bias.astype(layer.weights.dtype)
        _rebuild(editor, op, layer, folded.weights, bias)


def _shows_rounding(editor: Editor, start: Operation, steps: list[Step]) -> bool:
    """Whether a last digit of the node's result may matter, before another product rounds it anyway."""

    def users(op: Operation) -> list[Operation]:
        outputs = () if op.type in _PRODUCTS else op.outputs_by_index.values()
        return [user for x in outputs if x.dtype in dtypes.INEXACT for user in editor.users(x)]

    def magnifies(op: Operation) -> bool:
        if op.type == "Cast":
            return op.get_attr("DstT") not in dtypes.INEXACT
        if op.type in (*_SHIFTS, _FIRST_OP, *_FUSED):
            shifts = op.inputs[3:4] if op.type in _FUSED else op.inputs[:2]
            return any(affine.is_large(editor.value(x)) for x in shifts)
        return op.type in affine.STEP_OPS or (op.type == RESULTS and affine.changes_units(steps)) or any(op.functions())

    return affine.reaches(start, users, magnifies)


def _rebuild(editor: Editor, op: Operation, layer: _Layer, weights: Array | None, bias: Array | None) -> None:
    product = layer.product
    if weights is not None:
        first, _, *rest = product.inputs
        scaled = editor.constant(weights, name=f"{product.name}/scaled_weights", near=product)
        editor.replace(product, product.type, [first, scaled, *rest], product.stored_attrs)
    if bias is None:
        editor.forward(op, layer.unbiased)
        return
    is_last = layer.channels.axis == layer.channels.rank - 1
    attrs = {"T": layer.unbiased.dtype, "data_format": "NHWC" if is_last else "NCHW"}
    editor.replace(op, "BiasAdd", [layer.unbiased, editor.constant(bias, name=f"{op.name}/bias", near=op)], attrs)


def _has_other_outputs_in_use(editor: Editor, op: Operation) -> bool:
    return any(x in editor.fetches or editor.users(x) for x in op.outputs[1:])


def _operand(editor: Editor, op: Operation) -> Output:
    commutes = op.type in ("Add", "AddV2", "Mul")
    return op.inputs[1] if commutes and editor.value(op.inputs[0]) is not None else op.inputs[0]


def _is_private(editor: Editor, op: Operation) -> bool:
    return editor.is_used_once(op) and editor.is_replaceable(op)


def _layer(editor: Editor, x: Output) -> _Layer | None:
    """The product with constant weights that gives `x` and nothing else."""
    unbiased = product = x
    # These are how one-dimensional and dilated convolutions end. They must leave the last axis alone.
    while product.op.type in ("Squeeze", "BatchToSpaceND") and _is_private(editor, product.op):
        if not _keeps_last_axis(editor, product.op):
            return None
        product = product.op.inputs[0]
    if product.op.type not in _PRODUCTS or not _is_private(editor, product.op):
        return None
    weights, shape = editor.value(product.op.inputs[1]), editor.shape(unbiased)
    is_first = _channels_first(product.op)
    if weights is None or shape is None or len(shape) < 2 or (is_first and product is not unbiased):
        return None
    axis = 1 if is_first else len(shape) - 1
    if not (size := shape[axis]):
        return None
    return _Layer(product.op, weights, unbiased, _Channels(len(shape), axis, size))


def _keeps_last_axis(editor: Editor, op: Operation) -> bool:
    shape = editor.shape(op.inputs[0])
    if not shape or shape[-1] is None:
        return False
    if op.type == "Squeeze":
        return shape[-1] != 1
    blocks = editor.value(op.inputs[1])
    return blocks is not None and blocks.size < len(shape) - 1


def _channels_first(op: Operation) -> bool:
    assert op.definition is not None
    return "data_format" in op.definition.attrs and str(op.get_attr("data_format")).startswith("NC")


def _step(editor: Editor, op: Operation, channels: _Channels) -> Step | None:
    """What the node does to its operand, if that is a constant scale and shift for each channel."""
    others = op.inputs[1:] if op.inputs[0] is _operand(editor, op) else op.inputs[:1]
    arrays = [array.astype(np.float64) for array in map(editor.value, others) if array is not None]
    if len(arrays) < len(others):
        return None
    if op.type in ("BiasAdd", _FIRST_OP, *_FUSED):
        axis = 1 if _channels_first(op) else channels.rank - 1
        fits = axis == channels.axis and all(array.shape == (channels.size,) for array in arrays)
        return _by_vectors(op, arrays) if fits else None
    vector = affine.per_channel(arrays[0], channels.axis - channels.rank, channels.size)
    if vector is None or arrays[0].ndim > channels.rank:
        return None
    if op.type in ("Mul", "RealDiv"):
        with np.errstate(all="ignore"):
            return Step(vector if op.type == "Mul" else 1 / vector)
    return Step(shift=-vector if op.type == "Sub" else vector)


def _by_vectors(op: Operation, vectors: list[Array]) -> Step | None:
    if op.type == "BiasAdd":
        return Step(shift=vectors[0])
    if op.type == _FIRST_OP:
        mean, variance, offset, gain = vectors
        gain = gain if op.get_attr("scale_after_normalization") else np.ones_like(gain)
        epsilon = op.get_attr("variance_epsilon")
    elif op.get_attr("is_training"):
        return None
    else:
        (gain, offset, mean, variance), epsilon = vectors, op.get_attr("epsilon")
    with np.errstate(all="ignore"):
        return Step(gain / np.sqrt(variance + epsilon), offset, mean, deviation=gain)


def _spread(layer: _Layer, scale: Array) -> Array:
    """A vector of channels, shaped to broadcast against the weights."""
    product, weights = layer.product, layer.weights
    if product.type == "DepthwiseConv2dNative":
        scale = scale.reshape(weights.shape[-2:])
    elif product.type == "Conv2DBackpropInput":
        groups = scale.reshape(-1, weights.shape[-2])  # Each group of filters gives its own run of channels.
        scale = np.repeat(groups.T, weights.shape[-1] // len(groups), axis=1)
    elif product.type in _TRANSPOSES_WEIGHTS and product.get_attr(_TRANSPOSES_WEIGHTS[product.type]):
        scale = scale[:, None]
    return scale


SPELLED_OUT: Rule = (Pattern("|".join(_ARITHMETIC)), _fold)
AS_ONE_OP: Rule = (Pattern("|".join((_FIRST_OP, *_FUSED))), _fold)


@register("remapping")
def fold_batch_norms(editor: Editor) -> None:
    editor.rewrite(SPELLED_OUT, AS_ONE_OP)
