"""Reductions along axes and over segments, running results and histograms."""

from jgraph.ops.reductions import axes, functions, histograms, running, segments
from jgraph.ops.reductions.functions import *
from jgraph.ops.reductions.histograms import *
from jgraph.ops.reductions.running import *
from jgraph.ops.reductions.segments import *

__all__: list[str] = []
__all__ += functions.__all__
__all__ += histograms.__all__
__all__ += running.__all__
__all__ += segments.__all__
