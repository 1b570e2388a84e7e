"""The optimizations of a Program, one to a file. Each keeps every effect, and every result to within rounding.

Constant folding is not among them, because a primitive folds as it is emitted.
"""

from jgraph.compiler.passes.algebra import simplify_algebra
from jgraph.compiler.passes.common_subexpressions import eliminate_common_subexpressions
from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.compiler.passes.epilogues import fold_epilogues
from jgraph.compiler.passes.layout import keep_channels_last
from jgraph.compiler.passes.loop_invariant_motion import hoist_loop_invariants
from jgraph.compiler.passes.padding import fold_padding
from jgraph.compiler.passes.quantized import simplify_quantized
from jgraph.compiler.passes.transposes import cancel_transposes

# A pass leaves the instructions that it has made needless. They must go before a pass that counts a value's readers.
PASSES = (
    keep_channels_last,
    cancel_transposes,
    simplify_algebra,
    simplify_quantized,
    hoist_loop_invariants,
    eliminate_common_subexpressions,
    fold_padding,
    remove_dead_code,
    fold_epilogues,
)
