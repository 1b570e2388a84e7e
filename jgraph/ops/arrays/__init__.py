"""Ops that make, reshape, slice, join and index tensors."""

from jgraph.ops.arrays import (
    blocks,
    broadcasting,
    coordinates,
    creation,
    gathering,
    joining,
    padding,
    reordering,
    searching,
    shapes,
    slicing,
)
from jgraph.ops.arrays.blocks import *
from jgraph.ops.arrays.broadcasting import *
from jgraph.ops.arrays.coordinates import *
from jgraph.ops.arrays.creation import *
from jgraph.ops.arrays.gathering import *
from jgraph.ops.arrays.joining import *
from jgraph.ops.arrays.padding import *
from jgraph.ops.arrays.reordering import *
from jgraph.ops.arrays.searching import *
from jgraph.ops.arrays.shapes import *
from jgraph.ops.arrays.slicing import *

__all__: list[str] = []
__all__ += blocks.__all__
__all__ += broadcasting.__all__
__all__ += coordinates.__all__
__all__ += creation.__all__
__all__ += gathering.__all__
__all__ += joining.__all__
__all__ += padding.__all__
__all__ += reordering.__all__
__all__ += searching.__all__
__all__ += shapes.__all__
__all__ += slicing.__all__
