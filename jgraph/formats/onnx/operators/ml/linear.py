"""Linear models and support vector machines."""

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import ML, Node, translates
from jgraph.formats.onnx.operators.ml.scores import (
    class_labels,
    floats,
    for_two_classes,
    labelled,
    rows_of,
    transformed,
)
from jgraph.graph import Output, apply
from jgraph.program import Array
from jgraph.program.primitives.checks import require

_LEAST_PROBABILITY = 1e-7


def _linear(node: Node, columns: int, intercepts: Array) -> Output:
    weights = node.const(floats(node, "coefficients").reshape(columns, -1).T)
    product = ops.matmul(rows_of(node, node.input(0)), weights)
    return product + node.const(intercepts) if intercepts.size else product


@translates("LinearRegressor", ML)
def _linear_regressor(node: Node) -> Output:
    targets, intercepts = node.attr("targets"), floats(node, "intercepts")
    require(intercepts.size in (0, targets), "It must have an intercept for each target, or none.")
    return transformed(_linear(node, targets, intercepts), node.attr("post_transform"), targets)


@translates("LinearClassifier", ML)
def _linear_classifier(node: Node) -> list[Output]:
    classes, intercepts = len(class_labels(node)), floats(node, "intercepts")
    columns = intercepts.size or classes
    scores = _linear(node, columns, intercepts)
    if (columns, classes) == (1, 2):
        return [labelled(node, scores[:, 0] > 0), for_two_classes(node, scores, is_probability=True)]
    require(columns == classes, "It must have an intercept for each class.")
    return [labelled(node, ops.argmax(scores, 1)), transformed(scores, node.attr("post_transform"), columns)]


def _kernel(node: Node, count: int) -> Output:
    """The kernel of each row with each of so many support vectors."""
    vectors, kind = floats(node, "support_vectors").reshape(count, -1), node.attr("kernel_type")
    gamma, offset, degree = node.attr("kernel_params") or (0.0, 0.0, 0.0)
    x = rows_of(node, node.input(0))
    if kind == "RBF":
        # A distance that is found from a product loses digits, so this takes doubles.
        x, vectors = ops.cast(x, "float64"), vectors.astype(np.float64)
        squares = ops.reduce_sum(x * x, 1, keepdims=True) + node.const(np.square(vectors).sum(1))
        return ops.exp(ops.cast(ops.matmul(x, node.const(-2 * vectors.T)) + squares, "float32") * -gamma)
    products = ops.matmul(x, node.const(vectors.T))
    if kind == "POLY":
        return ops.pow(products * gamma + offset, degree)
    if kind == "SIGMOID":
        return ops.tanh(products * gamma + offset)
    if kind != "LINEAR":
        raise InvalidArgumentError(f"Its kernel_type cannot be {kind!r}.")
    return products


def _weighted_sums(node: Node, kernels: Output, coefficients: Array) -> Output:
    """In doubles, since large coefficients of both signs mostly cancel."""
    return ops.matmul(ops.cast(kernels, "float64"), node.const(coefficients.astype(np.float64)))


@translates("SVMRegressor", ML)
def _svm_regressor(node: Node) -> Output:
    count, offset = node.attr("n_supports"), floats(node, "rho")[:1]
    if count:
        sums = _weighted_sums(node, _kernel(node, count), floats(node, "coefficients").reshape(count, 1))
        scores = ops.cast(sums + float(offset[0]), "float32")
    else:
        scores = _linear(node, 1, offset)
    return ops.where(scores > 0, node.const(1, "float32"), -1.0) if node.attr("one_class") else scores


@translates("SVMClassifier", ML)
def _svm_classifier(node: Node) -> list[Output]:
    classes, transform = len(class_labels(node)), node.attr("post_transform")
    if not sum(node.attr("vectors_per_class", [])):
        scores = _linear(node, classes, floats(node, "rho")[:1])
        return [labelled(node, ops.argmax(scores, 1)), transformed(scores, transform, classes)]
    require(classes == len(node.attr("vectors_per_class")) > 1, "It must have support vectors for each class.")
    require(len(node.attr("rho")) == classes * (classes - 1) // 2, "It must have a rho for each pair of classes.")
    first, second = np.triu_indices(classes, 1)
    decisions = _decisions(node, first, second)
    wins = ops.cast(decisions > 0, "float32")
    votes = ops.reduce_sum(_by_class(node, wins, first, second), 2)
    if node.attr("prob_a"):
        exponents = decisions * node.const(floats(node, "prob_a")) + node.const(floats(node, "prob_b"))
        pairwise = ops.clip_by_value(ops.sigmoid(-exponents), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        coupled = apply("JGraphCoupleProbabilities", _by_class(node, pairwise, first, second))
        scores = transformed(ops.ensure_shape(coupled, [None, classes]), transform, classes)
    elif classes == 2:
        scores = for_two_classes(node, decisions, is_probability=transform != "NONE")
    else:
        scores = transformed(decisions, transform, len(first))
    return [labelled(node, ops.argmax(votes, 1)), scores]


def _decisions(node: Node, first: Array, second: Array) -> Output:
    """For each pair of classes, a score that is positive if the first wins."""
    counts = node.attr("vectors_per_class")
    others, bounds = len(counts) - 1, np.cumsum([0, *counts]).tolist()
    kernels, coefficients = _kernel(node, bounds[-1]), floats(node, "coefficients").reshape(others, bounds[-1])
    # The vectors of a class have a coefficient against each of the other classes.
    blocks = [slice(*bounds[k : k + 2]) for k in range(len(counts))]
    sums = ops.concat([_weighted_sums(node, kernels[:, block], coefficients[:, block].T) for block in blocks], 1)
    own, opposed = (ops.gather(sums, k, axis=1) for k in (first * others + second - 1, second * others + first))
    return ops.cast(own + opposed + node.const(floats(node, "rho").astype(np.float64)), "float32")


def _by_class(node: Node, shares: Output, first: Array, second: Array) -> Output:
    """From the first class's share of each pair, a square of each class's share against each other class."""
    pairs, classes = len(first), second[-1] + 1
    places = np.full((classes, classes), 2 * pairs)
    places[first, second], places[second, first] = np.arange(2 * pairs).reshape(2, pairs)
    return ops.gather(ops.concat([shares, 1 - shares, ops.zeros_like(shares[:, :1])], 1), node.const(places), axis=1)
