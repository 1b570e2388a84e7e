"""The edges that one run follows. They differ from the graph's own in two ways.

If the run involves a node inside a call, the call only passes on the results of its opened nodes. See `opening`.

TensorFlow's functions wait for every op that might have an effect, which would undo a feed that is meant to skip one.
So a run does not wait for an op that only computes what is fed, if it cannot run or is known to change nothing.
"""

from collections.abc import Collection, Iterable, Sequence

from jgraph.control_flow.op_types import callees, is_call
from jgraph.errors import Error
from jgraph.graph import Operation, Output, Trait, reachable
from jgraph.graph.core import Opening


class Wiring:
    """`needs` maps each op that the roots need to its dependencies. The calls around the `named` ops count as open."""

    def __init__(self, roots: Sequence[Operation], fed: Collection[Output], named: Iterable[Operation] = ()) -> None:
        self._fed = fed
        self.needs = reachable(roots, lambda op: op.dependencies(fed))
        self.opened: dict[Operation, Opening] = {}
        if roots and roots[0].graph.store.openings:
            self.opened = _openings_around([*self.needs, *(x.op for x in fed), *named])
        before_feeds = reachable((x.op for x in fed), lambda op: [x.op for x in self.inputs(op)])
        self._skipped = set(filter(_may_be_skipped, before_feeds))
        self.is_as_built = not (self.opened or self._skipped)
        if not self.is_as_built:
            self._skipped -= reachable(roots, self._dependencies).keys()  # These run anyway, so they keep their order.
            self.needs = reachable(roots, self._dependencies)
            self.is_as_built = not self.opened and all(self.controls(op) == op.control_inputs for op in self.needs)

    def inputs(self, op: Operation) -> Sequence[Output]:
        return self.opened[op].results if op in self.opened else op.inputs

    def controls(self, op: Operation) -> tuple[Operation, ...]:
        """In place of an op that is skipped, the run waits for what that one would have waited for."""
        own = self._own_controls(op)
        if self._skipped.isdisjoint(own):
            return own
        found = reachable(own, lambda each: self._own_controls(each) if each in self._skipped else ())
        return tuple(each for each in found if each not in self._skipped)

    def _own_controls(self, op: Operation) -> tuple[Operation, ...]:
        return self.opened[op].controls if op in self.opened else op.control_inputs

    def _dependencies(self, op: Operation) -> list[Operation]:
        return [*(x.op for x in self.inputs(op) if x not in self._fed), *self.controls(op)]


def caller_of(op: Operation) -> Operation | None:
    """The call that an op, or the op whose twin it is, lies inside."""
    store = op.graph.store
    return store.callers.get(store.originals.get(op, op))


def _openings_around(ops: Iterable[Operation]) -> dict[Operation, Opening]:
    calls = reachable(filter(None, map(caller_of, ops)), lambda call: filter(None, [caller_of(call)]))
    openings = next((call.graph.store.openings for call in calls), {})
    # A call's twins share its nodes.
    wanted = {id(openings[call].nodes) for call in calls}
    return {call: opening for call, opening in list(openings.items()) if id(opening.nodes) in wanted}


def _may_be_skipped(op: Operation) -> bool:
    if op.definition is None or not op.definition.runs_functions:
        return op.definition is None or op.has_trait(Trait.READ_ONLY)
    try:
        inside = [each.definition for each in reachable([op], _ops_inside)]
    except Error:
        return False  # The op's own lowering says what is wrong with it.
    writes = any(d and d.stateful and not d.runs_functions and Trait.READ_ONLY not in d.traits for d in inside)
    # A loop or a branch runs whole or not at all. In a call, the unknown op itself can be fed.
    return not writes or (None in inside and not is_call(op))


def _ops_inside(op: Operation) -> list[Operation]:
    return [each for function in callees(op) for each in function.code.graph.operations()]
