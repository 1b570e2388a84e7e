"""Measures how large and how deep functions would be with every call inlined, without inlining any."""

from collections.abc import Iterable
from typing import NamedTuple

from jgraph import limits
from jgraph.control_flow.op_types import callees
from jgraph.control_flow.planning import function_plan
from jgraph.errors import Error, ResourceExhaustedError
from jgraph.graph import Function, Operation


class Extent(NamedTuple):
    nodes: int
    depth: int
    is_readable: bool  # whether it, and all that it calls, can be parsed. If not, it fails only when it is lowered.


def checked_extent(function: Function) -> Extent:
    """Raises if the function is recursive, or passes the limit on nodes or on nesting."""
    measured = _measured(function, ())
    limits.require_nesting(measured.depth, f"The depth of loops, branches and calls in {function.name!r}")
    limits.require("nodes", measured.nodes, f"With every call spelled out, the nodes of {function.name!r}")
    return measured


def require_within_limits(ops: Iterable[Operation]) -> None:
    """Raises if the ops, with every call spelled out, pass the limit on nodes or on nesting."""
    total = 0
    for op in ops:
        total += 1
        if op.definition is not None and op.definition.runs_functions:
            try:
                total += sum(checked_extent(callee).nodes for callee in callees(op))
            except ResourceExhaustedError as error:
                raise error.within(str(op.origin())) from None
            except Error:
                pass  # The node's own lowering says what is wrong with it.
    limits.require("nodes", total, "With every call spelled out, the nodes of the run")


def _measured(function: Function, callers: tuple[Function, ...]) -> Extent:
    def measure() -> Extent:
        if function in callers:
            raise ResourceExhaustedError(
                f"The function {function.name!r} calls itself, so its depth would pass the limit 'nesting' of "
                f"{limits.current().nesting:,}. Recursion is not supported: use a loop."
            )
        path = (*callers, function)
        limits.require_nesting(len(path), f"The depth of loops, branches and calls in {path[0].name!r}")
        try:
            ops = function_plan(function).ops
            inner = [callee for op in ops for callee in callees(op)]
        except ResourceExhaustedError:
            raise
        except Error:
            return Extent(1, 1, False)
        parts = [_measured(callee, path) for callee in inner]
        nodes, depth = sum(part.nodes for part in parts), max((part.depth for part in parts), default=0)
        return Extent(len(ops) + nodes, 1 + depth, all(part.is_readable for part in parts))

    return function.cached("extent", measure)
