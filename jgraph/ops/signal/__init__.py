"""Fourier transforms and audio."""

from jgraph.ops.signal import audio, transforms
from jgraph.ops.signal.transforms import *

__all__: list[str] = []
__all__ += transforms.__all__
