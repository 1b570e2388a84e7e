"""Tensor lists and optionals, and the loops over a tensor's rows that are built on lists."""

from jgraph.ops.lists import batches, items, mapping, optionals
from jgraph.ops.lists.mapping import *

__all__: list[str] = []
__all__ += mapping.__all__
