"""Gives a name to each node inside a call, so that it can be fed, fetched and built on.

A node inside a call is known as "call/node", which is how errors name it. The first use of such a name *opens* the
call: it copies the function's nodes into the graph, wired to the call's inputs. The graph does not list those copies,
and they replace the call only in the runs and the exports that involve one of them. See `wiring`.
"""

from collections.abc import Mapping

from jgraph.control_flow.call_graph import checked_extent
from jgraph.control_flow.op_types import branches_of, is_call
from jgraph.control_flow.planning import function_plan
from jgraph.control_flow.substitution import latest_twin
from jgraph.control_flow.tf1.scopes import FRAME_OPS, Scopes
from jgraph.errors import NotFoundError, suggestion
from jgraph.graph import ARGUMENT, BaseGraph, Operation, has_custom_gradient, reachable
from jgraph.graph.copying import NodeMap, clone
from jgraph.graph.core import Opening


def node_around(graph: BaseGraph, name: str) -> Operation | None:
    """The node of that name, inside calls too. Failing that, the innermost call, loop or branch that it would be in."""
    nearest = None
    pending: list[Mapping[str, Operation]] = [graph.store.by_name]
    while pending:
        nodes = pending.pop()
        if name in nodes:
            return nodes[name]
        for op in filter(None, (nodes.get(name[:k]) for k, letter in enumerate(name) if letter == "/")):
            if op.definition is not None and op.definition.runs_functions:
                nearest = op
                pending += [opening.nodes] if (opening := _opened(op)) else []
    return nearest


def explain_absence(graph: BaseGraph, name: str) -> None:
    """Raise an error about a node that is not found, if its name starts with that of a call, a loop or a branch."""
    around = node_around(graph, name)
    if around is None or around.name == name:
        return
    if opening := graph.store.openings.get(around):
        hint = suggestion(name, opening.nodes) or " `jgraph inspect --stage lowered` shows the names of its nodes."
        raise NotFoundError(f"The call {around.name!r} has no node named {name!r}.{hint}") from None
    raise NotFoundError(
        f"The graph has no node named {name!r} that a run can reach. What is inside {around.name!r} ({around.type}) "
        "may run many times or never. Use the results of that node, or its inputs."
    ) from None


def _opened(call: Operation) -> Opening | None:
    store = call.graph.store
    if call not in store.openings and store.depth == 0 and _can_open(call):
        with store.differentiating, store.lock:  # A gradient must find a call either open or closed throughout.
            if call not in store.openings:
                _open(call)
    return store.openings.get(call)


def _can_open(call: Operation) -> bool:
    if not is_call(call) or has_custom_gradient(call):
        return False
    (function,) = branches_of(call)
    checked_extent(function)
    if (len(function.code.inputs), len(function.code.outputs)) != (len(call.inputs), len(call.outputs)):
        return False
    has_frames = any(op.type in FRAME_OPS for op in reachable([call], Operation.dependencies))
    return function.scoped and not (has_frames and Scopes([call], ()).of[call])


def _open(call: Operation) -> None:
    """The copies are those of the call's last twin, if it has any, so that they can stand for its twins too."""
    store = call.graph.store
    (function,) = branches_of(latest_twin(call))
    steps = function_plan(function)
    copies = NodeMap(dict(zip(steps.inputs, call.inputs, strict=True)))
    for op in steps.ops:
        if op.type != ARGUMENT:
            copy = copies.ops[op] = clone(op, call.graph, f"{call.name}/{op.name}")
            # An argument may be a TF1 variable, whose value depends on when it is read.
            waits = op.has_effects() or any(x in copies.supplied for x in op.inputs)
            copy.inputs = tuple(copies.outputs(op.inputs))
            copy.control_inputs = (*copies.copied(op.control_inputs), *(call.control_inputs if waits else ()))
    nodes, results = {op.name: op for op in copies.ops.values()}, copies.outputs(steps.outputs)
    controls = (*call.control_inputs, *copies.copied(steps.targets))
    store.add_inside(call, nodes.values())
    member: Operation | None = call
    while member is not None:
        store.openings[member] = Opening(nodes, tuple(results[: len(member.outputs)]), controls)
        member = store.substitutes[member].op if member in store.substitutes else None
