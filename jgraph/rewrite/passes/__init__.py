"""The optimizer's passes. Each keeps every result, to within rounding, and every effect."""

from jgraph.rewrite.fixpoint import Pass
from jgraph.rewrite.passes import debugging  # noqa: F401 (it is registered, but off by default)
from jgraph.rewrite.passes.arithmetic import simplify_arithmetic
from jgraph.rewrite.passes.batch_norms import fold_batch_norms
from jgraph.rewrite.passes.common_subexpressions import merge_common_subexpressions
from jgraph.rewrite.passes.constant_folding import fold_constants, fold_shapes
from jgraph.rewrite.passes.control_flow import simplify_control_flow
from jgraph.rewrite.passes.dependencies import simplify_dependencies
from jgraph.rewrite.passes.inlining import inline_calls
from jgraph.rewrite.passes.layout import cancel_transposes
from jgraph.rewrite.passes.pruning import prune

# Structure comes first, so that shapes are inferred once, on the nodes that remain.
STANDARD = (
    Pass("pruning", prune),
    Pass("function_optimization", inline_calls),
    Pass("loop_optimization", simplify_control_flow),
    Pass("dependency_optimization", simplify_dependencies),
    Pass("constant_folding", fold_constants),
    Pass("shape_optimization", fold_shapes),
    Pass("arithmetic_optimization", simplify_arithmetic),
    Pass("layout_optimizer", cancel_transposes),
    Pass("remapping", fold_batch_norms),
    Pass("common_subgraph_elimination", merge_common_subexpressions),
)
