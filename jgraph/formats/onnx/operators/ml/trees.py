"""Tree ensembles: TreeEnsemble, and the classifier and the regressor that it replaces."""

import numpy as np

from jgraph import ops
from jgraph.formats.onnx.node import ML, Node, translates
from jgraph.formats.onnx.operators.ml.scores import (
    class_labels,
    floats,
    for_two_classes,
    labelled,
    rows_of,
    transformed,
)
from jgraph.formats.onnx.operators.ml.tree_tables import MODES, Splits, Votes, leaf_tables, split_tables
from jgraph.graph import Output, apply
from jgraph.program import Array, dtypes
from jgraph.program.primitives.checks import require

# Both are in the order of their numbers in TreeEnsemble.
_AGGREGATES = {"AVERAGE": "add", "SUM": "add", "MIN": "minimum", "MAX": "maximum"}
_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
_LEAF = -1


def _integers(node: Node, name: str, absent: int = 0) -> Array:
    """An attribute, or so many zeros."""
    return np.array(node.attr(name) or [0] * absent, np.int64)


def _scores(node: Node, roots: Array, splits: Splits, votes: Votes, leaves: int, columns: int, how: str) -> Output:
    is_double = np.float64 in (node.input(0).dtype.dtype, splits.thresholds.dtype, votes.weights.dtype)
    dtype, combine = dtypes.float64 if is_double else dtypes.float32, _AGGREGATES[how]
    tables = split_tables(roots, splits, leaves, dtype.dtype) + leaf_tables(
        votes, leaves, columns, combine, dtype.dtype
    )
    x = rows_of(node, node.input(0), dtype)
    scores = apply("JGraphTreeEnsemble", x, *map(node.const, tables), columns=columns, combine=combine)
    if how in ("MIN", "MAX"):
        has_no_vote = ops.equal(scores, np.inf if how == "MIN" else -np.inf)
        return ops.where(has_no_vote, ops.zeros_like(scores), scores)
    return scores / len(roots) if how == "AVERAGE" else scores


@translates("TreeEnsemble", ML)
def _tree_ensemble(node: Node) -> Output:
    modes, weights = np.ravel(node.attr("nodes_modes")).astype(np.int64), np.ravel(node.attr("leaf_weights"))

    def links(side: str) -> Array:
        ids = _integers(node, f"nodes_{side}nodeids")
        require((ids >= 0).all(), "One of its trees links to a node that it lacks.")
        return np.where(_integers(node, f"nodes_{side}leafs"), ~ids, ids)

    roots = _integers(node, "tree_roots")
    require((roots >= 0).all(), "One of its roots is negative.")
    splits = Splits(
        np.zeros_like(modes),
        modes,
        _integers(node, "nodes_featureids"),
        np.ravel(node.attr("nodes_splits")),
        links("true"),
        links("false"),
        _integers(node, "nodes_missing_value_tracks_true", len(modes)),
        np.ravel(node.attr("membership_values", [])),
    )
    votes = Votes(np.arange(len(weights)), _integers(node, "leaf_targetids"), weights)
    how = dict(enumerate(_AGGREGATES))[node.attr("aggregate_function")]
    transform, columns = dict(enumerate(_TRANSFORMS))[node.attr("post_transform")], node.attr("n_targets")
    scores = _scores(node, roots, splits, votes, len(weights), columns, how)
    return ops.cast(transformed(scores, transform, columns), node.input(0).dtype)


def _numbered_scores(node: Node, prefix: str, columns: int, how: str) -> Output:
    """For the older operators, whose nodes are known by the number of their tree and their number in it."""
    trees, numbers = _integers(node, "nodes_treeids"), _integers(node, "nodes_nodeids")
    codes = {mode: code for code, mode in enumerate(MODES)} | {"LEAF": _LEAF}
    modes = np.array([codes[mode] for mode in node.attr("nodes_modes", [])], np.int64)
    is_split = modes != _LEAF
    links = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(~is_split))
    keys = _keys(trees, numbers)
    order = np.argsort(keys)
    require((np.diff(keys[order]) > 0).all(), "Two of its nodes have the same number.")

    def links_to(in_trees: Array, numbered: Array) -> Array:
        wanted = _keys(in_trees, numbered)
        found = order.take(keys[order].searchsorted(wanted), mode="clip")
        require((keys[found] == wanted).all(), "One of its trees links to a node that it lacks.")
        result: Array = links[found]
        return result

    splits = Splits(
        trees[is_split],
        modes[is_split],
        _integers(node, "nodes_featureids")[is_split],
        floats(node, "nodes_values")[is_split],
        links_to(trees[is_split], _integers(node, "nodes_truenodeids")[is_split]),
        links_to(trees[is_split], _integers(node, "nodes_falsenodeids")[is_split]),
        _integers(node, "nodes_missing_value_tracks_true", len(modes))[is_split],
        np.zeros(0),
    )
    voters = links_to(_integers(node, f"{prefix}_treeids"), _integers(node, f"{prefix}_nodeids"))
    at_leaf = voters < 0
    votes = Votes(
        ~voters[at_leaf], _integers(node, f"{prefix}_ids")[at_leaf], floats(node, f"{prefix}_weights")[at_leaf]
    )
    roots = links[np.sort(np.unique(trees, return_index=True)[1])]
    return _scores(node, roots, splits, votes, int((~is_split).sum()), columns, how)


def _keys(trees: Array, numbers: Array) -> Array:
    require(trees.shape == numbers.shape, "Its lists of nodes differ in length.")
    require(not ((trees | numbers) >> 31).any(), "The number of one of its trees or nodes is out of range.")
    keys: Array = trees << 31 | numbers
    return keys


def _plus_base(node: Node, scores: Output, columns: int) -> Output:
    base = floats(node, "base_values")
    require(base.size in (0, columns), f"It must have {columns} base values, or none.")
    return scores + node.const(base.astype(scores.dtype.dtype)) if base.size else scores


@translates("TreeEnsembleRegressor", ML)
def _regressor(node: Node) -> Output:
    columns = node.attr("n_targets")
    scores = _plus_base(node, _numbered_scores(node, "target", columns, node.attr("aggregate_function")), columns)
    return ops.cast(transformed(scores, node.attr("post_transform"), columns), "float32")


@translates("TreeEnsembleClassifier", ML)
def _classifier(node: Node) -> list[Output]:
    classes = len(class_labels(node))
    # With two classes, exporters list only the weights of the second, but number them 0.
    has_one_score = classes == 2 and not any(node.attr("class_ids"))
    columns = 1 if has_one_score else classes
    scores = _plus_base(node, _numbered_scores(node, "class", columns, "SUM"), columns)
    if has_one_score:
        is_probability = bool((floats(node, "class_weights") >= 0).all())
        winners = scores[:, 0] > (0.5 if is_probability else 0.0)
        scores = for_two_classes(node, scores, is_probability=is_probability)
    else:
        winners, scores = ops.argmax(scores, 1), transformed(scores, node.attr("post_transform"), columns)
    return [labelled(node, winners), ops.cast(scores, "float32")]
