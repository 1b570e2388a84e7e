"""Linear algebra: products, diagonals, decompositions and solvers."""

from jgraph.ops.linalg import contractions, decompositions, diagonals, products, solvers
from jgraph.ops.linalg.contractions import *
from jgraph.ops.linalg.decompositions import *
from jgraph.ops.linalg.diagonals import *
from jgraph.ops.linalg.products import *
from jgraph.ops.linalg.solvers import *

__all__: list[str] = []
__all__ += contractions.__all__
__all__ += decompositions.__all__
__all__ += diagonals.__all__
__all__ += products.__all__
__all__ += solvers.__all__
