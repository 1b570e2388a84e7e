"""Checks the numbers that configure an optimizer or a schedule."""

import math
from numbers import Real

from jgraph.errors import InvalidArgumentError


def require_not_negative(**settings: object) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise InvalidArgumentError(f"{name} must be a finite number of at least 0, but is {value!r:.80}.")


def require_positive(**settings: object) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InvalidArgumentError(f"{name} must be a finite number above 0, but is {value!r:.80}.")
