"""Rounds a matrix of weights to 8 bits, unless that would ruin it."""

from typing import NamedTuple

import numpy as np

from jgraph.program import Array

_LEVELS = 127  # on each side of zero
_LEAST_LINE = 8  # A shorter line saves little beside its scale, and is rather a point or a box than a trained weight.
_FAINT, _HEAVY = 2.0**-3, 1.5  # the sizes of a row, beside a typical one, between which one scale serves all rows
_LEAST_ROW_SCALE = 2.0**-60
_LOST = 2.0**-10  # A weight so much less than its column's largest is far below the first level.
_LEAST_SPREAD = 2.0**-6  # Numbers that differ by less than this share of their size would fall on a few levels.


class Rounded(NamedTuple):
    """Weights that are about `levels * column_scales[:, None, :] * row_scales[:, None]`."""

    levels: Array  # int8, [matrices, rows, columns]
    column_scales: Array  # [matrices, columns]
    row_scales: Array | None  # one for each input; None if all would be near 1


@np.errstate(all="ignore")
def rounded(weights: Array, inputs: int, is_filter: bool) -> Rounded | None:
    """Round a stack of matrices, in which a column is an output channel, and row k belongs to input `k % inputs`."""
    if min(weights.shape[1:]) < _LEAST_LINE:
        return None
    wide = weights.astype(np.float32, copy=False)
    if not np.isfinite(wide).all() or np.count_nonzero(wide) < np.count_nonzero(weights) or _holds_data(wide):
        return None
    row_scales = _row_scales(wide, inputs, is_filter)
    shares, peaks = _shares(wide if row_scales is None else wide / np.resize(row_scales, wide.shape[1])[:, None])
    if _loses_a_line(wide, shares) or not np.isfinite(peaks).all():
        return None
    shares *= _LEVELS
    return Rounded(np.rint(shares, out=shares).astype(np.int8), peaks / np.float32(_LEVELS), row_scales)


def _shares(weights: Array) -> tuple[Array, Array]:
    """Each weight as a share of the largest magnitude in its column, and those magnitudes."""
    peaks = np.maximum(weights.max(1), -weights.min(1))
    return weights / np.where(peaks == 0, np.float32(1), peaks)[:, None, :], peaks


def _holds_data(weights: Array) -> bool:
    """Whether a row or a column holds what training does not give: integers, or small steps around a large number."""
    is_whole = weights == np.rint(weights)
    for axis in (1, 2):
        low, high = weights.min(axis), weights.max(axis)
        is_crowded = high - low < _LEAST_SPREAD * np.abs(high)
        if ((is_whole.all(axis) | is_crowded) & (low < high)).any():
            return True
    return bool(is_whole.all())


def _row_scales(weights: Array, inputs: int, is_filter: bool) -> Array | None:
    """A scale for each input, if some have far smaller or larger weights than the rest.

    Small weights may meet large inputs, such as an income beside an age. In a transformer, a few inputs have large
    weights, which would coarsen the steps of every column. In a convolution's filter, such inputs matter the most, so
    they must not get coarser steps than the rest.
    """
    squares = _shares(weights)[0]
    squares *= squares
    scales = np.sqrt(squares.max((0, 2)).reshape(-1, inputs).max(0))
    if not is_filter:
        squares /= np.maximum(squares.mean(1, keepdims=True), _LEAST_ROW_SCALE)
        sizes = np.sqrt(squares.mean((0, 2)).reshape(-1, inputs).mean(0))
        # Going by its size alone, a row of mostly zeros would come to dwarf the others.
        scales = np.maximum(sizes / np.median(sizes[sizes > 0]), scales)
    if scales.max() < _HEAVY and scales[np.any(weights, (0, 2)).reshape(-1, inputs).any(0)].min() > _FAINT:
        return None
    return np.maximum(scales / scales.max(), _LEAST_ROW_SCALE).astype(np.float32)  # type: ignore[no-any-return]


def _loses_a_line(weights: Array, shares: Array) -> bool:
    """Whether most of a column or a row vanishes beside a few huge numbers, such as those that stand for a mask."""
    is_weight = weights != 0
    is_lost = is_weight & (shares < _LOST) & (shares > -_LOST)

    def most_of_a_line(holds: Array, axis: int) -> bool:
        return bool((2 * np.count_nonzero(holds, axis) > np.count_nonzero(is_weight, axis)).any())

    if most_of_a_line(is_lost, 1):
        return True
    # An input that training has switched off has only tiny weights, and those may go.
    sizes = np.abs(weights) if most_of_a_line(is_lost, 2) else None
    return sizes is not None and most_of_a_line(is_lost & (sizes > _FAINT * np.median(sizes[is_weight])), 2)
