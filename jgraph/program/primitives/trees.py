"""The primitive that scores rows with an ensemble of decision trees."""

import numpy as np

from jgraph.program import budget, shapes
from jgraph.program.dtypes import Array, bool_, float32, float64, int32
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.values import Value, ValueType

# Each with the score that it starts from.
COMBINERS = {"add": (np.add, 0.0), "minimum": (np.minimum, np.inf), "maximum": (np.maximum, -np.inf)}
_WALKS_AT_ONCE = 1 << 18
_MOST_COLUMNS = 2**31 - 9  # the length of an array in Java
_PARTS = 9  # the operands that describe the trees


def _require_attributes(columns: int, combine: str) -> None:
    require(combine in COMBINERS, f"Trees cannot be combined by {combine!r}.")
    require(0 <= columns <= _MOST_COLUMNS, f"Trees cannot give {columns} scores.")


def _ensemble_type(
    x: Value,
    roots: Value,
    features: Value,
    thresholds: Value,
    children: Value,
    missing_left: Value,
    category_bounds: Value,
    categories: Value,
    leaf_columns: Value,
    leaf_values: Value,
    *,
    columns: int,
    combine: str,
) -> ValueType:
    dtype = common_dtype(x, thresholds, categories, leaf_values, among=(float32, float64))
    common_dtype(roots, features, children, category_bounds, leaf_columns, among=(int32,))
    common_dtype(missing_left, among=(bool_,))
    _require_attributes(columns, combine)
    require_rank(x, "the rows of features", 2, 2)
    for vector in (roots, features, thresholds, missing_left, category_bounds, categories, leaf_columns):
        require_rank(vector, "a list of the trees' parts", 1, 1)
    splits, leaves = ((vector.shape or (None,))[0] for vector in (features, leaf_columns))
    expected = [
        (thresholds, (splits,)),
        (missing_left, (splits,)),
        (children, (splits, 2)),
        (category_bounds, (None if splits is None else splits + 1,)),
        (leaf_values, (leaves, None)),
    ]
    for part, shape in expected:
        shapes.merge(part.shape, shape, "The actual and the expected shape of a part of the trees")
    return ValueType(dtype, (x.shape[0] if x.shape else None, columns))


def _require_valid(
    roots: Array,
    features: Array,
    thresholds: Array,
    children: Array,
    bounds: Array,
    categories: Array,
    leaf_columns: Array,
    last_column: int,
) -> None:
    for links in (roots, children):
        is_known = (links >= -len(leaf_columns)) & (links < len(children))
        require(is_known.all(), "A tree links to a node that it does not have.")
    is_forward = (children < 0) | (children > np.arange(len(children))[:, None])
    require(is_forward.all(), "A split of a tree links to an earlier one.")
    require((features >= 0).all(), "A tree splits on a negative feature.")
    is_divided = bounds[0] == 0 and bounds[-1] == len(categories) and (bounds[:-1] <= bounds[1:]).all()
    require(is_divided, "The bounds of the trees' categories are out of order.")
    require(not (np.isnan(thresholds).any() or np.isnan(categories).any()), "A tree compares with NaN.")
    require(((leaf_columns >= 0) & (leaf_columns <= last_column)).all(), "A leaf of a tree lies outside the scores.")


def _verify(*operands: Value, columns: int, combine: str) -> None:
    _require_attributes(columns, combine)
    parts = operands[1:]
    arrays = [part.constant for part in parts if part.constant is not None]
    if len(arrays) == len(parts):
        require(len(parts) == _PARTS, "The trees have the wrong number of parts.")
        _ensemble_type(Value(ValueType(parts[-1].dtype, None)), *parts, columns=columns, combine=combine)
        roots, features, thresholds, children, _, bounds, categories, firsts, values = arrays
        _require_valid(roots, features, thresholds, children, bounds, categories, firsts, columns - values.shape[1])


@primitive(_ensemble_type, verify=_verify)
def tree_ensemble(
    x: Array,
    roots: Array,
    features: Array,
    thresholds: Array,
    children: Array,
    missing_left: Array,
    category_bounds: Array,
    categories: Array,
    leaf_columns: Array,
    leaf_values: Array,
    *,
    columns: int,
    combine: str,
) -> Array:
    """For each row of `x`, so many `columns` of scores from the leaves that it reaches.

    `roots` and `children` hold links: k is split k, and -1 - k is leaf k. A split links only to later splits, so
    every walk ends. Several may link to the same one.

    Split k reads column `features[k]`, and goes to `children[k, 0]`, the left, or else to `children[k, 1]`. NaN goes
    left if `missing_left[k]`. If the split has categories, `categories[category_bounds[k] : category_bounds[k + 1]]`,
    a number goes left if it equals one of them. Otherwise it goes left if it is at most `thresholds[k]`.

    Leaf k combines the row `leaf_values[k]` into the scores from `leaf_columns[k]` on. That is done tree by tree, in
    the type of `x`, starting from zero for "add", from infinity for "minimum" and from its negative for "maximum".
    """
    width = leaf_values.shape[1]
    sizes: Array = np.diff(category_bounds.astype(np.int64))
    _require_valid(roots, features, thresholds, children, category_bounds, categories, leaf_columns, columns - width)
    needed = int(features.max(initial=-1)) + 1
    require(needed <= x.shape[1], f"The trees need {needed} features, but a row has {x.shape[1]}.")

    # A pair of a split and a category is one complex number, so that one search finds both.
    members = np.sort(_pairs(np.repeat(np.arange(len(sizes)), sizes), categories))

    def goes_left(splits: Array, values: Array) -> Array:
        left = values <= thresholds[splits]
        if (tested := np.flatnonzero(sizes[splits])).size:
            asked = _pairs(splits[tested], values[tested])
            left[tested] = members.take(members.searchsorted(asked), mode="clip") == asked
        return np.where(np.isnan(values), missing_left[splits], left)

    combiner, start = COMBINERS[combine]
    budget.admit_bytes(len(x) * columns * x.itemsize)
    scores = np.full((len(x), columns), start, x.dtype)
    step = max(_WALKS_AT_ONCE // max(len(roots) * width, len(roots), 1), 1)
    for first in range(0, len(x), step):
        rows = np.repeat(np.arange(first, min(first + step, len(x))), len(roots))
        links = np.resize(roots, len(rows))
        walking = np.flatnonzero(links >= 0)
        while walking.size:
            splits = links[walking]
            links[walking] = children[splits, 1 - goes_left(splits, x[rows[walking], features[splits]])]
            walking = walking[links[walking] >= 0]
        combiner.at(scores, (rows[:, None], leaf_columns[~links, None] + np.arange(width)), leaf_values[~links])
    return scores


def _pairs(splits: Array, values: Array) -> Array:
    pairs = splits.astype(np.complex128)
    pairs.imag = values
    return pairs
