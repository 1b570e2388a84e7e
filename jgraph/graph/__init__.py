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
from jgraph.graph.core import ARGUMENT, BaseGraph, Code, Function, Operand, Operation, Output, Signature, Variable, edge
from jgraph.graph.definition import DEFINITIONS, Trait, define, gradient, traits_of, zero_gradient
from jgraph.graph.gradient_marks import has_custom_gradient
from jgraph.graph.names import check_name
from jgraph.graph.ordering import reachable, upstream

__all__ = [
    "ARGUMENT", "DEFINITIONS", "INDEX", "Attr", "BaseGraph", "Body", "Code", "Function", "Operand", "Operation",
    "Output", "ShapeAttr", "Signature", "Trait", "Variable", "add_op", "adding_ops", "apply", "apply_all", "apply_op",
    "as_output", "as_outputs", "building_graph", "check_name", "choice", "define", "edge", "gradient", "graph_of",
    "has_custom_gradient", "listed", "reachable", "require_choice", "require_type", "traits_of", "types", "upstream",
    "zero_gradient",
]  # fmt: skip
