"""Sparse and ragged tensors, and the parsing of Examples into them."""

from jgraph.ops.sparse import arithmetic, crosses, examples, products, ragged, tensors
from jgraph.ops.sparse.products import *

__all__: list[str] = []
__all__ += products.__all__
