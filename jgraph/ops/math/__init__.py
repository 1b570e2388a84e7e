"""Element-wise arithmetic, logic, and elementary and special functions."""

from jgraph.ops.math import (
    arithmetic,
    casting,
    comparisons,
    components,
    division,
    error_functions,
    exponentials,
    gamma_functions,
    guarded,
    incomplete_integrals,
    logic,
    rounding,
    selection,
    trigonometry,
)
from jgraph.ops.math.arithmetic import *
from jgraph.ops.math.casting import *
from jgraph.ops.math.comparisons import *
from jgraph.ops.math.components import *
from jgraph.ops.math.division import *
from jgraph.ops.math.error_functions import *
from jgraph.ops.math.exponentials import *
from jgraph.ops.math.gamma_functions import *
from jgraph.ops.math.guarded import *
from jgraph.ops.math.incomplete_integrals import *
from jgraph.ops.math.logic import *
from jgraph.ops.math.rounding import *
from jgraph.ops.math.selection import *
from jgraph.ops.math.trigonometry import *

__all__: list[str] = []
__all__ += arithmetic.__all__
__all__ += casting.__all__
__all__ += comparisons.__all__
__all__ += components.__all__
__all__ += division.__all__
__all__ += error_functions.__all__
__all__ += exponentials.__all__
__all__ += gamma_functions.__all__
__all__ += guarded.__all__
__all__ += incomplete_integrals.__all__
__all__ += logic.__all__
__all__ += rounding.__all__
__all__ += selection.__all__
__all__ += trigonometry.__all__
