"""Ops that make, reshape, slice, join and index tensors."""

from jgraph.ops.arrays import shapes
from jgraph.ops.arrays.shapes import *

__all__: list[str] = []
__all__ += shapes.__all__
