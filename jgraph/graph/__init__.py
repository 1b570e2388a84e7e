"""The graph: operations, how op types are declared, and how nodes are added and checked.

The names that most other packages need can be imported from here.
"""

from jgraph.graph.arguments import listed, require_choice, require_type
from jgraph.graph.attrs import INDEX, Attr, ShapeAttr, choice, types
from jgraph.graph.body import Body
from jgraph.graph.building import (
    add_op,
    adding_ops,
    apply,
    apply_all,
    apply_op,
    as_output,
    as_outputs,
    building_graph,
    graph_of,
)
from jgraph.graph.core import ARGUMENT, BaseGraph, Function, Operand, Operation, Output, Signature, Variable, edge
from jgraph.graph.definition import Trait, define, gradient, zero_gradient
from jgraph.graph.ordering import reachable, upstream

__all__ = [
    "ARGUMENT", "INDEX", "Attr", "BaseGraph", "Body", "Function", "Operand", "Operation", "Output", "ShapeAttr",
    "Signature", "Trait", "Variable", "add_op", "adding_ops", "apply", "apply_all", "apply_op", "as_output",
    "as_outputs", "building_graph", "choice", "define", "edge", "gradient", "graph_of", "listed", "reachable",
    "require_choice", "require_type", "types", "upstream", "zero_gradient",
]  # fmt: skip
