"""Turns ONNX's descriptions of trees into the tables of the primitive `tree_ensemble`."""

from typing import NamedTuple

import numpy as np

from jgraph import limits
from jgraph.program import Array
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.trees import COMBINERS

# In the order of their numbers in TreeEnsemble.
MODES = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER")
LEQ, LT, GTE, GT, EQ, NEQ, MEMBER = range(len(MODES))


class Splits(NamedTuple):
    """Each but `members` has an item for each split. A link is k for split k, and -1 - k for leaf k."""

    trees: Array  # splits that have the same number are stored together
    modes: Array
    features: Array
    thresholds: Array
    if_true: Array
    if_false: Array
    missing_is_true: Array
    members: Array  # the set of each MEMBER split in turn, with NaN after each


class Votes(NamedTuple):
    """Each vote gives a weight to one target, when its leaf is reached."""

    leaves: Array
    targets: Array
    weights: Array


def split_tables(roots: Array, splits: Splits, leaves: int, dtype: np.dtype[np.generic]) -> list[Array]:
    """The operands from `roots` to `categories`."""
    modes, count = splits.modes, len(splits.modes)
    require(all(len(part) == count for part in splits[:-1]), "Its lists of nodes differ in length.")
    require(((modes >= 0) & (modes < len(MODES))).all(), "One of its nodes has an unknown mode.")
    require(((splits.features >= 0) & (splits.features < 2**31)).all(), "One of its features is out of range.")
    for links in (roots, splits.if_true, splits.if_false):
        require(((links >= -leaves) & (links < count)).all(), "One of its trees links to a node that it lacks.")

    given = splits.thresholds.astype(dtype)
    owners, categories = _categories(modes, given, splits.members.astype(dtype))
    is_ordered, is_strict = modes < EQ, (modes == LT) | (modes == GTE)
    thresholds = np.where(is_strict, np.nextafter(given, np.array(-np.inf, dtype)), given)
    left_is_true = np.isin(modes, (LEQ, LT, EQ, MEMBER))
    # Where no number can go left, the sides change places, and every number does.
    has_no_left = np.where(is_ordered, is_strict & (given == -np.inf), np.bincount(owners, minlength=count) == 0)
    is_never_true = is_ordered & np.isnan(given)
    left_is_true = (left_is_true ^ has_no_left) & ~is_never_true
    thresholds[has_no_left | is_never_true | ~is_ordered] = np.inf
    missing_left = (splits.missing_is_true.astype(bool) | (modes == NEQ)) == left_is_true
    children = np.stack([splits.if_true, splits.if_false], 1)
    children = np.where(left_is_true[:, None], children, children[:, ::-1])

    order = np.lexsort((_depths(children), splits.trees))
    places = np.argsort(order)
    # A leaf's link counts from the end, and so finds itself.
    relinked = np.concatenate([places, np.arange(-leaves, 0)]).astype(np.int32)
    bounds = np.cumsum(np.bincount(places[owners] + 1, minlength=count + 1), dtype=np.int32)
    return [
        relinked[roots],
        splits.features[order].astype(np.int32),
        thresholds[order],
        relinked[children[order]],
        missing_left[order],
        bounds,
        categories[np.argsort(places[owners], kind="stable")],
    ]


def _categories(modes: Array, thresholds: Array, members: Array) -> tuple[Array, Array]:
    """The split that each category belongs to, and the categories."""
    is_member, with_sets = ~np.isnan(members), np.flatnonzero(modes == MEMBER)
    sets = np.cumsum(~is_member)[is_member]
    require((sets < len(with_sets)).all() and (~is_member).sum() + 1 >= len(with_sets), "It has the wrong sets.")
    single = np.flatnonzero(((modes == EQ) | (modes == NEQ)) & ~np.isnan(thresholds))
    return np.concatenate([single, with_sets[sets]]), np.concatenate([thresholds[single], members[is_member]])


def _depths(children: Array) -> Array:
    """For each split, a number that is greater than that of any split which links to it."""
    parents = np.bincount(children[children >= 0], minlength=len(children))
    depths, level, depth = np.zeros(len(children), np.int64), np.flatnonzero(parents == 0), 0
    while level.size:
        depths[level], depth = depth, depth + 1
        reached, times = np.unique(children[level][children[level] >= 0], return_counts=True)
        parents[reached] -= times
        level = reached[parents[reached] == 0]
    require(not parents.any(), "One of its trees has a cycle.")
    return depths


def leaf_tables(votes: Votes, leaves: int, columns: int, combine: str, dtype: np.dtype[np.generic]) -> list[Array]:
    """The operands `leaf_columns` and `leaf_values`. A row is as wide as the votes of one leaf lie apart."""
    require(len(votes.leaves) == len(votes.targets) == len(votes.weights), "Its lists of weights differ in length.")
    require(0 < columns < 2**31, f"It cannot have {columns} targets.")
    require(((votes.targets >= 0) & (votes.targets < columns)).all(), "One of its weights is for a target it lacks.")
    firsts = np.full(leaves, columns)
    np.minimum.at(firsts, votes.leaves, votes.targets)
    width = 1 + int((votes.targets - firsts[votes.leaves]).max(initial=0))
    firsts = np.minimum(firsts, columns - width)
    limits.require_tensor_bytes(leaves * width * dtype.itemsize)
    combiner, neutral = COMBINERS[combine]
    values = np.full((leaves, width), neutral, dtype)
    combiner.at(values, (votes.leaves, votes.targets - firsts[votes.leaves]), votes.weights.astype(dtype))
    return [firsts.astype(np.int32), values]
