"""The ways to combine two elements, which element-wise primitives, reductions and scatters share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.program.dtypes import Array

COMBINERS = {"add": np.add, "multiply": np.multiply, "maximum": np.maximum, "minimum": np.minimum}


def combined(combine: str, apply: Callable[..., Any], *operands: Array) -> Array:
    """`apply(ufunc, *operands)`. As in Java, -0 is less than 0 here, where NumPy would give either of them."""
    ufunc = COMBINERS[combine]
    result = np.asarray(apply(ufunc, *operands))
    if combine in ("add", "multiply") or result.dtype.kind != "f" or result.all():
        return result
    # The sign of the largest element is the largest of the signs, and likewise for the least.
    return np.asarray(np.copysign(result, apply(ufunc, *(np.copysign(1, x) for x in operands))))
