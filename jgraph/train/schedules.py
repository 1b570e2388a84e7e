"""Learning rates that change as training goes on, with the arguments and the formulas that Keras gives them.

A schedule is any function from the number of steps taken so far, an int64 scalar, to the rate for the next step.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Output, apply, graph_of
from jgraph.program import dtypes
from jgraph.train.settings import require_not_negative, require_positive


def _as_float(step: Output) -> Output:
    return apply("Cast", step, DstT=dtypes.float64)


def _progress(step: Output, length: int) -> Output:
    """Rises from 0 to 1 in that many steps, and stays there."""
    return apply("Minimum", step / float(length), 1.0)


@dataclass(frozen=True)
class ExponentialDecay:
    """The rate is multiplied by `decay_rate` in each `decay_steps`: smoothly or, with `staircase`, all at once."""

    initial_learning_rate: float
    decay_steps: int
    decay_rate: float
    _: KW_ONLY
    staircase: bool = False

    def __post_init__(self) -> None:
        require_not_negative(initial_learning_rate=self.initial_learning_rate, decay_rate=self.decay_rate)
        require_positive(decay_steps=self.decay_steps)

    def __call__(self, step: Output) -> Output:
        periods = _as_float(step) / self.decay_steps
        return self.initial_learning_rate * self.decay_rate ** (apply("Floor", periods) if self.staircase else periods)


@dataclass(frozen=True)
class PolynomialDecay:
    """The rate moves to `end_learning_rate` in `decay_steps`, along a straight line if `power` is 1."""

    initial_learning_rate: float
    decay_steps: int
    end_learning_rate: float = 0.0001
    power: float = 1.0

    def __post_init__(self) -> None:
        require_not_negative(initial_learning_rate=self.initial_learning_rate, end_learning_rate=self.end_learning_rate)
        require_positive(decay_steps=self.decay_steps, power=self.power)

    def __call__(self, step: Output) -> Output:
        left = (1.0 - _progress(_as_float(step), self.decay_steps)) ** self.power
        return (self.initial_learning_rate - self.end_learning_rate) * left + self.end_learning_rate


@dataclass(frozen=True)
class CosineDecay:
    """The rate falls along half a cosine wave in `decay_steps`, to `alpha` times the rate that it fell from.

    With a `warmup_target`, it first moves to that rate along a straight line, in `warmup_steps`.
    """

    initial_learning_rate: float
    decay_steps: int
    alpha: float = 0.0
    _: KW_ONLY
    warmup_target: float | None = None
    warmup_steps: int = 0

    def __post_init__(self) -> None:
        require_not_negative(initial_learning_rate=self.initial_learning_rate, alpha=self.alpha)
        require_positive(decay_steps=self.decay_steps)
        if self.warmup_target is not None or self.warmup_steps:
            require_positive(warmup_target=self.warmup_target, warmup_steps=self.warmup_steps)

    def __call__(self, step: Output) -> Output:
        step, start = _as_float(step), self.initial_learning_rate
        wave = (1.0 + apply("Cos", math.pi * _progress(step - self.warmup_steps, self.decay_steps))) / 2.0
        share = (1.0 - self.alpha) * wave + self.alpha
        if self.warmup_target is None:
            return start * share
        warming = start + (self.warmup_target - start) * _progress(step, self.warmup_steps)
        return apply("SelectV2", step < self.warmup_steps, warming, self.warmup_target * share)


@dataclass(frozen=True)
class PiecewiseConstantDecay:
    """The rate is `values[k]` up to and including the step `boundaries[k]`, and the last value after that."""

    boundaries: Sequence[int]
    values: Sequence[float]

    def __post_init__(self) -> None:
        if (np.ndim(self.boundaries), np.ndim(self.values)) != (1, 1) or len(self.values) != len(self.boundaries) + 1:
            raise InvalidArgumentError("boundaries and values must be lists, with one more value than boundaries.")
        for name, numbers in (("boundaries", self.boundaries), ("values", self.values)):
            require_not_negative(**{f"{name}[{k}]": number for k, number in enumerate(numbers)})
        if any(a >= b for a, b in pairwise(self.boundaries)):
            raise InvalidArgumentError(f"boundaries must increase, but are {self.boundaries!r:.80}.")

    def __call__(self, step: Output) -> Output:
        passed = apply("Cast", _as_float(step) > np.array(self.boundaries, np.float64), DstT=dtypes.int32)
        return graph_of(step).constant(self.values, dtype=dtypes.float64)[apply("Sum", passed, 0)]
