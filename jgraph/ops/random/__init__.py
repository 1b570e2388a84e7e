"""Random numbers."""

from jgraph.ops.random import functions, sampling
from jgraph.ops.random.functions import *

__all__: list[str] = []
__all__ += functions.__all__
