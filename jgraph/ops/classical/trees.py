"""The op that scores rows with decision trees. The primitive `tree_ensemble` describes its inputs."""

from jgraph.graph import choice, define
from jgraph.program import Value
from jgraph.program.dtypes import float32, float64
from jgraph.program.primitives.trees import tree_ensemble


@define(
    "JGraphTreeEnsemble",
    "x: T, roots: int32, features: int32, thresholds: T, children: int32, missing_left: bool, "
    "category_bounds: int32, categories: T, leaf_columns: int32, leaf_values: T -> scores: T",
    T=(float32, float64),
    columns=int,
    combine=choice("add", "minimum", "maximum", default="add"),
)
def _tree_ensemble(*operands: Value, columns: int, combine: str) -> Value:
    return tree_ensemble(*operands, columns=columns, combine=combine)
