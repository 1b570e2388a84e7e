"""Special functions that would take some eighty passes over a tensor if they were composed."""

import math
from statistics import NormalDist

from jgraph.program.dtypes import FLOATS
from jgraph.program.primitives.elementwise import elementwise, in_double

_STANDARD_NORMAL = NormalDist()


def _log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # at a pole, or too large
        return math.inf


def _normal_quantile(probability: float) -> float:
    if 0 < probability < 1:
        return _STANDARD_NORMAL.inv_cdf(probability)
    return -math.inf if probability == 0 else math.inf if probability == 1 else math.nan


log_gamma = elementwise("log_gamma", in_double(_log_gamma), FLOATS)  # of the gamma function's absolute value
normal_quantile = elementwise("normal_quantile", in_double(_normal_quantile), FLOATS)
