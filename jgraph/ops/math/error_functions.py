"""The error function and its relatives."""

import math

from jgraph.graph.building import apply
from jgraph.graph.definition import define
from jgraph.graph.operation import Operand, Output
from jgraph.ops.math.declaring import UNARY, derivative
from jgraph.program import prims as p
from jgraph.program.dtypes import FLOATS

__all__ = ["erf", "erfc"]


def _erf_slope(x: Output) -> Output:
    return 2 / math.sqrt(math.pi) * apply("Exp", -(x * x))


define("Erf", UNARY, T=FLOATS)(p.erf)
derivative("Erf", lambda x, y: _erf_slope(x))


def erf(x: Operand, *, name: str | None = None) -> Output:
    return apply("Erf", x, name=name)


define("Erfc", UNARY, T=FLOATS)(p.erfc)
derivative("Erfc", lambda x, y: -_erf_slope(x))


def erfc(x: Operand, *, name: str | None = None) -> Output:
    """`1 - erf(x)`, accurate for large x."""
    return apply("Erfc", x, name=name)
