"""Decides whether scales and shifts after a product can move into its weights and bias, changing only the rounding.

A folded product adds up terms as large as its shifts, and rounds each of them. So folding is refused where the original
would have cancelled large numbers exactly, and where a later op would turn a last digit into a different answer.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from jgraph.program.dtypes import Array

_Node = TypeVar("_Node", bound=Hashable)

# Ops whose result jumps where their input crosses a threshold. A cast to an integer or a bool does so too.
STEP_OPS = frozenset(
    {"Floor", "Ceil", "Round", "Rint", "Sign", "FloorDiv", "FloorMod", "Mod", "TruncateDiv", "TruncateMod"}
    | {"Equal", "NotEqual", "ApproximateEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "DivNoNan"}
    | {"Bucketize", "LowerBound", "UpperBound", "HistogramFixedWidth", "Unique", "UniqueWithCounts", "Bitcast"}
    | {"FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel", "QuantizeV2"}
    | {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3", "QuantizeAndDequantizeV4"}
)

_MOST_SHIFT = 2.0**8  # Cancelling a shift of this size costs eight bits of a result near 1.
_MOST_EXACT_SHIFT = 4.0  # An exact sum has no rounding of its own for that to hide in.
_MOST_SCALE = 2.0**12  # A larger one could make terms overflow whose sum does not.
_LEAST_SHIFT = 2.0**-20  # Beside this, what a weight loses by underflow is nothing.
_SHORT_BITS = 4
_LEAST_SHORT_SHARE = 1 / 16  # Trained weights have fewer short ones than this, unless they were rounded to 8 bits.
_SEARCHED_NODES = 256  # It keeps a pass linear. So many ops have added more rounding than a fold does.


class Step(NamedTuple):
    """`(x - mean) * scale + shift` for each channel, in float64. A batch norm also knows its result's `deviation`."""

    scale: Array | None = None
    shift: Array | None = None
    mean: Array | None = None
    deviation: Array | None = None


class Folded(NamedTuple):
    """The new weights and bias. Each is None if there is none, or nothing to change."""

    weights: Array | None
    bias: Array | None


def per_channel(array: Array, axis: int, channels: int) -> Array | None:
    """The array as a vector of channels, if it varies only along their axis, which is counted from the end."""
    along_axis = array.shape[axis] if array.ndim >= -axis else 1
    if array.size != along_axis or array.size not in (1, channels):
        return None
    return np.broadcast_to(array.reshape(-1).astype(np.float64), (channels,))


def is_large(shift: Array | None) -> bool:
    """Whether adding this constant may cancel so many digits that the rounding before it shows."""
    return shift is not None and bool((np.abs(shift) > _MOST_SHIFT).any())


def changes_units(steps: Sequence[Step]) -> bool:
    """Whether the steps scale all channels alike, as no trained batch norm does. A threshold often follows that."""
    scales = [step.scale for step in steps if step.scale is not None]
    return bool(scales) and all(np.ptp(scale) == 0 for scale in scales)


def reaches(start: _Node, users: Callable[[_Node], Iterable[_Node]], is_goal: Callable[[_Node], bool]) -> bool:
    """Whether a goal is among the nearest nodes that follow `start`."""
    pending, seen = deque([start]), {start}
    while pending and len(seen) < _SEARCHED_NODES:
        for user in users(pending.popleft()):
            if user not in seen:
                if is_goal(user):
                    return True
                seen.add(user)
                pending.append(user)
    return False


@np.errstate(all="ignore")
def fold(steps: Sequence[Step], weights: Array, spread: Callable[[Array], Array]) -> Folded | None:
    """The steps as one layer, or None if that may change more than the rounding.

    `spread` lays a vector of channels out to broadcast against the weights.
    """
    scale: Array | None = None
    shifts: list[Array] = []  # each in the units of the final result
    for step in steps:
        shifts += [] if step.mean is None else [-step.mean]
        if step.scale is not None:
            scale = step.scale if scale is None else scale * step.scale
            shifts = [shift * step.scale for shift in shifts]
        shifts += [] if step.shift is None else [step.shift]
    bias = np.sum(shifts, 0) if shifts else None
    adds, subtracts = exact_sums(weights, spread, (shifts[0] if scale is None else scale).size)
    if bias is not None and not _keeps_digits(steps[-1], shifts, bias, is_exact=adds | subtracts):
        return None
    if scale is None:
        return Folded(None, bias)
    if not (np.abs(scale) <= _MOST_SCALE).all():
        return None
    # Scaled, exact sums would round. The rounding of a final shift covers that, unless the terms cancel.
    if (adds & subtracts).any() or (steps[-1].shift is None and ((adds | subtracts) & ~_is_short(scale)).any()):
        return None
    is_power_of_two = np.abs(np.frexp(scale.flat[0])[0]) == 0.5
    if bias is None and changes_units(steps) and not is_power_of_two:
        return None
    factors = spread(scale)
    scaled = np.asarray(weights * factors).astype(weights.dtype)
    is_bare = bias is None or np.median(np.abs(bias)) < _LEAST_SHIFT
    if is_bare and ((np.abs(scaled) < np.finfo(weights.dtype).tiny) & (weights != 0) & (np.abs(factors) < 1)).any():
        return None
    # An infinite weight would turn a zero into NaN, where the original gives a number or an infinity.
    return Folded(scaled, bias) if np.isfinite(scaled).all() else None


def _keeps_digits(last: Step, shifts: list[Array], bias: Array, *, is_exact: Array) -> bool:
    """Whether the shifts are small beside what the last step rounds to anyway. `(x - 20) / 3` is exact at 20."""
    if not np.isfinite(bias).all() or any(map(is_large, shifts)):
        return False
    if last.shift is None:
        return not np.any(shifts)
    limit = np.minimum(_size(last.shift), _size(bias)) * np.where(is_exact, _MOST_EXACT_SHIFT, _MOST_SHIFT)
    if last.deviation is not None:
        limit = np.maximum(limit, _size(last.deviation) * _MOST_SHIFT)
    return all((np.abs(shift) <= limit).all() for shift in shifts[:-1])


def _size(vector: Array) -> Array:
    """A channel that is near zero by chance counts as a typical one, up to the 1 of normalized values."""
    return np.asarray(np.maximum(np.abs(vector), min(np.median(np.abs(vector)), 1)))


def exact_sums(weights: Array, spread: Callable[[Array], Array], count: int) -> tuple[Array, Array]:
    """Which channels add, and which subtract, by weights such as 1 and -1. That is exact even for timestamps."""
    channels = np.broadcast_to(spread(np.arange(count)), weights.shape)

    def tally(holds: Array) -> Array:
        return np.bincount(channels[holds], minlength=count)

    short = (weights != 0) & (_is_short(weights) | (weights == np.rint(weights)))
    if not short.any():
        return np.zeros(count, bool), np.zeros(count, bool)
    shorts, terms = tally(short), tally(weights != 0)
    is_exact = (shorts == terms) | (shorts >= np.maximum(2, terms * _LEAST_SHORT_SHARE))
    return is_exact & (tally(short & (weights > 0)) > 0), is_exact & (tally(short & (weights < 0)) > 0)


def _is_short(array: Array) -> Array:
    """Whether each number has only a few significant bits."""
    digits = np.frexp(array)[0] * 2**_SHORT_BITS
    return np.asarray(digits == np.rint(digits))
