"""Linear algebra: products, diagonals, decompositions and solvers."""

from jgraph.ops.linalg import products
from jgraph.ops.linalg.products import *

__all__: list[str] = []
__all__ += products.__all__
