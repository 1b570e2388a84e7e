"""Resizing and cropping images, converting their colors and choosing among detected boxes."""

from jgraph.ops.images import colors, cropping, filtering, resizing, suppression
from jgraph.ops.images.colors import *
from jgraph.ops.images.cropping import *
from jgraph.ops.images.resizing import *
from jgraph.ops.images.suppression import *

__all__: list[str] = []
__all__ += colors.__all__
__all__ += cropping.__all__
__all__ += resizing.__all__
__all__ += suppression.__all__
