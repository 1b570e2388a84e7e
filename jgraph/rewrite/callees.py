"""What can safely be asked of the functions that a node runs."""

from jgraph.control_flow.call_graph import Extent, checked_extent
from jgraph.control_flow.op_types import callees
from jgraph.control_flow.planning import function_plan
from jgraph.errors import ResourceExhaustedError
from jgraph.graph import Function, has_custom_gradient


def extent(function: Function) -> Extent | None:
    """The function's size and depth, calls included. None if it is unreadable, recursive or past a limit."""
    try:
        measured = checked_extent(function)
    except ResourceExhaustedError:
        return None
    return measured if measured.is_readable else None


def holds_custom_gradient(function: Function) -> bool:
    """The function must have an extent, which bounds how deep this recurses."""

    def search() -> bool:
        ops = function_plan(function).ops
        return any(has_custom_gradient(op) or any(map(holds_custom_gradient, callees(op))) for op in ops)

    return function.cached("holds_custom_gradient", search)


def is_rewritable(function: Function) -> bool:
    """A FunctionDef refers to outputs by name, so it cannot be written again if it has an op that jgraph lacks."""
    return extent(function) is not None and all(op.definition for op in function_plan(function).ops)
