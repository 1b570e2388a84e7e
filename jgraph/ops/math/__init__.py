"""Arithmetic, logic, elementary and special functions, reductions and products."""

from jgraph.ops.math import arithmetic, seed
from jgraph.ops.math.arithmetic import *

__all__: list[str] = []
__all__ += arithmetic.__all__
