"""Hides TF1 control flow from autodiff, by giving each TF1 loop and cond a While or an If as its substitute."""

from collections import defaultdict
from collections.abc import Sequence

from jgraph.control_flow.call_graph import require_within_limits
from jgraph.control_flow.substitution import add_substitute, is_raised
from jgraph.control_flow.tf1.raising import Level, Raiser
from jgraph.control_flow.tf1.scopes import EXIT, FRAME_OPS, MERGE, SWITCH, Scopes, is_loop_merge, loop_depth, refusal
from jgraph.errors import InvalidArgumentError
from jgraph.graph import add_op, reachable
from jgraph.graph.core import BaseGraph, Operation, Output, Substitute


def substitute_frames(graph: BaseGraph, ys: Sequence[Output], xs: Sequence[Output]) -> None:
    """Add substitutes for the TF1 control flow that `ys` depend on. No y or x may lie inside a TF1 loop or branch."""
    roots = [y.op for y in ys]
    needed = reachable(roots, lambda op: [op.graph.store.substitutes[op].op] if is_raised(op) else op.dependencies())
    require_within_limits(needed)  # A gradient expands every call, so calls must not nest without bound.
    if any(op.type in FRAME_OPS and not is_raised(op) for op in needed):
        _raise_in_place(graph, ys)
    for x in xs:
        if x.op in x.graph.store.superseded or (x.op not in needed and loop_depth(x) > 0):
            raise InvalidArgumentError(
                f"{x.name!r} is inside a TF1 loop or branch. Differentiate by a tensor outside it."
            )


def _raise_in_place(graph: BaseGraph, outputs: Sequence[Output]) -> None:
    roots = [output.op for output in outputs]
    scopes = Scopes(roots, (), is_raised)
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
    """Other Exits and Merges that depend on an effect in these frames. Unless they are raised too, it happens twice."""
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
    """Raises into the same graph. It copies only the ops inside loops and conds, and records substitutes."""

    def _copy(self, level: Level, op: Operation) -> None:
        if level is self.top:
            self._record(level, op, op)
        else:
            super()._copy(level, op)

    def _close(self, level: Level, op: Operation, values: Sequence[Output], controls: Sequence[Operation]) -> None:
        if level is not self.top:
            super()._close(level, op, values, controls)
            return
        if values:
            add_substitute(op, Substitute(values[0].op, tuple(values), is_twin=False))
        else:
            done = add_op("NoOp", [], {}, name=f"{op.name}/raised", graph=level.graph, controls=controls)
            add_substitute(op, Substitute(done, (), is_twin=False))
        self._record(level, op, op)
