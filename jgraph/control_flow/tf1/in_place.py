"""Gives the TF1 loops and conds that a gradient must pass through structured substitutes in their own graph."""

from collections import defaultdict
from collections.abc import Sequence

from jgraph.control_flow.call_graph import checked_depth
from jgraph.control_flow.substitution import add_substitute
from jgraph.control_flow.tf1.raising import Level, Raiser
from jgraph.control_flow.tf1.scopes import EXIT, FRAME_OPS, MERGE, SWITCH, Scopes, is_loop_merge, refusal
from jgraph.graph import add_op, reachable
from jgraph.graph.core import BaseGraph, Operation, Output, Substitute


def is_raised(op: Operation) -> bool:
    return op.type in FRAME_OPS and op in op.graph.store.substitutes


def raise_in_place(graph: BaseGraph, outputs: Sequence[Output]) -> None:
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
    nodes = graph.store
    inside = {op for op in scopes.ops if scopes.of[op] or op.type in SWITCH} - nodes.superseded
    nodes.superseded |= inside
    nodes.undo.on_failure(lambda: nodes.superseded.difference_update(inside))


def _sharing_effects(graph: BaseGraph, scopes: Scopes) -> list[Operation]:
    """Further Exits and Merges that follow an effect inside, which would otherwise happen a second time."""
    users = defaultdict(list)
    for op in graph.operations():
        for source in op.dependencies():
            users[source].append(op)

    def ends(op: Operation) -> bool:
        return not scopes.of[op] if op in scopes.of else op.type in EXIT | MERGE and not is_loop_merge(op)

    effects = [op for op in scopes.ops if scopes.of[op] and op.has_effects()]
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
            add_substitute(op, Substitute(values[0].op, tuple(values)))
        else:
            done = add_op("NoOp", [], {}, name=f"{op.name}/raised", graph=level.graph, controls=controls)
            add_substitute(op, Substitute(done, ()))
        self._became(level, op, op)
