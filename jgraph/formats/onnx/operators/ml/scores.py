"""What the classifiers and regressors share: their input, their labels, and the transforms of their scores."""

import json
import math

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import ML, Node, translates
from jgraph.graph import Output
from jgraph.program import Array, DTypeLike, dtypes

_NEARLY_ZERO = 1e-7
_WINITZKI = 0.147  # the constant of his approximation to the inverse of the error function


def rows_of(node: Node, x: Output, dtype: DTypeLike = "float32") -> Output:
    """A matrix with a row for each example. A vector is one example."""
    x = x if x.dtype is dtypes.as_dtype(dtype) else ops.cast(x, dtype)
    return ops.expand_dims(x, 0) if x.shape is not None and len(x.shape) == 1 else ops.ensure_shape(x, [None, None])


def floats(node: Node, name: str) -> Array:
    """An attribute that is a list of floats, or in newer models perhaps a tensor of doubles."""
    tensor = node.attr(f"{name}_as_tensor")
    return np.array(node.attr(name, []), np.float32) if tensor is None else np.ravel(tensor)


def class_labels(node: Node) -> Array:
    if strings := node.attr("classlabels_strings"):
        return np.array(strings, object)
    if integers := node.attr("classlabels_int64s") or node.attr("classlabels_ints"):
        return np.array(integers, np.int64)
    raise InvalidArgumentError("It has no class labels.")


def labelled(node: Node, positions: Output) -> Output:
    """The label at each position. False and true are the first and the second."""
    return ops.gather(node.const(class_labels(node)), ops.cast(positions, "int64"))


def transformed(scores: Output, transform: str, columns: int) -> Output:
    """As in ONNX Runtime, only PROBIT applies to a single column."""
    if transform == "PROBIT":
        return _probit(scores)
    if transform not in ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"):
        raise InvalidArgumentError(f"Its post_transform cannot be {transform!r}.")
    if transform == "NONE" or columns == 1:
        return scores
    if transform == "SOFTMAX_ZERO":
        top = ops.reduce_max(scores, 1, keepdims=True)
        powers = ops.where(ops.abs(scores) > _NEARLY_ZERO, ops.exp(scores - top), ops.zeros_like(scores))
        return powers / ops.reduce_sum(powers, 1, keepdims=True)
    return ops.sigmoid(scores) if transform == "LOGISTIC" else ops.softmax(scores)


def for_two_classes(node: Node, score: Output, *, is_probability: bool) -> Output:
    """The scores of both classes, from a column with those of the second."""
    transform = node.attr("post_transform")
    if transform == "PROBIT":
        node.refuse("PROBIT is not defined for two classes that share one score.")
    if transform == "LOGISTIC":
        return ops.sigmoid(ops.concat([-score, score], 1))
    return ops.concat([1 - score if is_probability else -score, score], 1)


def _probit(probability: Output) -> Output:
    """The approximation that ONNX's reference and ONNX Runtime use, which is good to three digits."""
    x = 2 * probability - 1
    logarithm = ops.log((1 - x) * (1 + x))
    middle = 2 / (math.pi * _WINITZKI) + logarithm / 2
    return math.sqrt(2) * ops.sign(x) * ops.sqrt(ops.sqrt(middle * middle - logarithm / _WINITZKI) - middle)


@translates("ZipMap", ML)
def _zip_map(node: Node) -> Output:
    """A matrix in place of a list of maps. The metadata has the labels of its columns, as JSON."""
    labels = class_labels(node).tolist()
    scores = ops.ensure_shape(rows_of(node, node.input(0)), [None, len(labels)])
    node.scope.metadata[f"{node.output_names[0]}.labels"] = json.dumps(labels, ensure_ascii=False)
    return scores
