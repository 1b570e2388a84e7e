"""Gives the TF1 loops and conds that a gradient must pass through structured stand-ins in their own graph."""

from collections import defaultdict
from collections.abc import Sequence

from jgraph.control_flow.call_graph import checked_depth
from jgraph.control_flow.tf1.raising import Level, Raiser
from jgraph.control_flow.tf1.scopes import EXIT, FRAME_OPS, MERGE, SWITCH, Scopes, is_loop_merge, refusal
from jgraph.graph.graph import Graph
from jgraph.graph.nodes import StandIn
from jgraph.graph.operation import Operation, Output
from jgraph.graph.ordering import reachable


def is_raised(op: Operation) -> bool:
    return op.type in FRAME_OPS and op in op.graph._nodes.stand_ins


def raise_in_place(graph: Graph, outputs: Sequence[Output]) -> None:
    roots = [output.op for output in outputs]
    scopes = Scopes(roots, (), is_raised)
    checked_depth(scopes.ops)  # A gradient spells out every call.
    if all(op.type not in FRAME_OPS or is_raised(op) for op in scopes.ops):
        return
    for output in outputs:
        if scopes.of_output(output):
            raise refusal(output.op, "a gradient cannot start inside a TF1 loop or branch")
    while sharing := _sharing_effects(graph, scopes):
        roots += sharing
        scopes = Scopes(roots, (), is_raised)
    scopes = Scopes([op for op in roots if not scopes.of[op]], (), is_raised)
    _InPlace(scopes, graph, {}).run(
        [x for op in graph.operations() for x in op.inputs if x.op in scopes.of and not scopes.of[x.op]]
    )
    nodes = graph._nodes
    inside = {op for op in scopes.ops if scopes.of[op] or op.type in SWITCH} - nodes.superseded
    nodes.superseded |= inside
    nodes.contexts.on_failure(lambda: nodes.superseded.difference_update(inside))


def _sharing_effects(graph: Graph, scopes: Scopes) -> list[Operation]:
    """Further Exits and Merges that follow an effect inside, which would otherwise happen a second time."""
    users = defaultdict(list)
    for op in graph.operations():
        for source in op._dependencies():
            users[source].append(op)

    def ends(op: Operation) -> bool:
        return not scopes.of[op] if op in scopes.of else op.type in EXIT | MERGE and not is_loop_merge(op)

    effects = [op for op in scopes.ops if scopes.of[op] and op._has_effects()]
    found = reachable(effects, lambda op: () if ends(op) else users[op])
    return [op for op in found if op not in scopes.of and ends(op)]


class _InPlace(Raiser):
    """Leaves the ops outside any loop or cond as they are."""

    def _copy(self, level: Level, op: Operation) -> None:
        if level is self.top:
            self._became(level, op, op)
        else:
            super()._copy(level, op)

    def _close(self, level: Level, op: Operation, values: Sequence[Output], controls: Sequence[Operation]) -> None:
        if level is not self.top:
            super()._close(level, op, values, controls)
            return
        if values:
            level.graph._nodes.add_stand_in(op, StandIn(values[0].op, tuple(values)))
        else:
            done = level.graph.op_builder("NoOp", level.graph._nodes.unique_name(f"{op.name}/raised"))
            for control in controls:
                done.add_control_input(control)
            level.graph._nodes.add_stand_in(op, StandIn(done.build(), ()))
        self._became(level, op, op)
