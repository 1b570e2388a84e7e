"""Substitutes: nodes that do the work of other nodes. Nodes never change, so gradients add substitutes instead.

There are two kinds. A *twin* is a copy of a loop or a branch with extra outputs, which hold the values that the
backward pass needs. A *raised* TF1 Exit or Merge has the equivalent While or If as its substitute. When a run needs
both a node and its substitute, only the substitute runs, so that effects happen once.
"""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence

from jgraph.control_flow.wiring import Wiring, caller_of
from jgraph.graph import reachable
from jgraph.graph.copying import clone, forwarding, forwarding_type, replacement
from jgraph.graph.core import BaseGraph, Operation, Output, Substitute

# The attribute of a node that passes on the results of an opened call. Each output needs only its own input.
OPENED_CALL = "_jgraph_opened_call"


def add_substitute(op: Operation, substitute: Substitute) -> None:
    store = op.graph.store
    store.substitutes[op] = substitute
    store.undo.on_failure(lambda: store.substitutes.pop(op, None))


def add_twin(op: Operation, twin: Operation) -> None:
    """Record that the first outputs of `twin` are those of `op`."""
    op.graph.store.originals[twin] = original_of(op)
    add_substitute(op, Substitute(twin, twin.outputs[: len(op.outputs)], is_twin=True))


def is_raised(op: Operation) -> bool:
    """Whether the op is a TF1 node whose outputs a structured substitute computes."""
    substitute = op.graph.store.substitutes.get(op)
    return substitute is not None and not substitute.is_twin


def stand_ins(op: Operation) -> Sequence[Output] | None:
    """The tensors that compute the outputs of a raised TF1 node or of an opened call. None for any other op."""
    store = op.graph.store
    if op in store.openings:
        return store.openings[op].results
    return store.substitutes[op].outputs if is_raised(op) else None


def latest_twin(op: Operation) -> Operation:
    """The end of an op's chain of substitutes, or the op itself if it has none."""
    substitutes = op.graph.store.substitutes
    while op in substitutes:
        op = substitutes[op].op
    return op


def chosen_substitutes(ops: Collection[Operation]) -> dict[Operation, Substitute]:
    """For each op that has one, its last substitute among `ops`."""
    chosen = {}
    for op in ops:
        substitutes = op.graph.store.substitutes
        step = substitutes.get(op)
        while step is not None:
            if step.op in ops:
                chosen[op] = step
            following = substitutes.get(step.op)
            step = following and step._replace(
                op=following.op, outputs=tuple(following.outputs[x.index] for x in step.outputs)
            )
    return chosen


class Merged:
    """A copy, in `graph`, of what the roots need, in which each chosen substitute does the work of both.

    A twin takes the name of the op that the user built. A raised TF1 node or an opened call becomes an Identity.
    """

    def __init__(
        self,
        graph: BaseGraph,
        roots: Iterable[Operation],
        chosen: Mapping[Operation, Substitute],
        supplied: Mapping[Output, Output],
        wiring: Wiring,
    ) -> None:
        chosen = {op: substitute for op, substitute in chosen.items() if op not in wiring.opened}
        self._supplied = supplied
        self._replaced = {op: substitute.op for op, substitute in chosen.items() if substitute.is_twin}

        def inputs(op: Operation) -> Sequence[Output]:
            return chosen[op].outputs if op in chosen else wiring.inputs(op)

        def controls(op: Operation) -> Sequence[Operation]:
            return wiring.controls(op) if op not in chosen else () if chosen[op].outputs else (chosen[op].op,)

        def needs(op: Operation) -> Iterable[Operation]:
            return map(self._survivor, (*(x.op for x in inputs(op) if x not in supplied), *controls(op)))

        def copy_of(op: Operation) -> Operation:
            if op in wiring.opened:
                op_type, attrs = forwarding_type(op.output_dtypes())
                return replacement(op, graph, op_type, {**attrs, OPENED_CALL: True})
            return forwarding(op, graph, inputs(op)) if op in chosen else clone(op, graph, original_of(op).name)

        self._copies = {op: copy_of(op) for op in sorted(reachable(map(self._survivor, roots), needs), key=_position)}
        for op, copy in self._copies.items():
            copy.inputs = tuple(map(self.output, inputs(op)))
            copy.control_inputs = tuple(dict.fromkeys(map(self.operation, controls(op))))
        graph.store.add(*self._copies.values(), rename=True)

    def _survivor(self, op: Operation) -> Operation:
        return self._replaced.get(op, op)

    def operation(self, op: Operation) -> Operation:
        return self._copies[self._survivor(op)]

    def output(self, output: Output) -> Output:
        supplied = self._supplied.get(output)
        return self.operation(output.op).output_at(output.index) if supplied is None else supplied


def original_of(op: Operation) -> Operation:
    return op.graph.store.originals.get(op, op)


def _position(op: Operation) -> list[int]:
    """Orders ops as they were added, with those inside a call just before that call."""
    position = [original_of(op).id, sys.maxsize]
    while call := caller_of(op):
        position.insert(0, (op := call).id)
    return position


def merged_graph(graph: BaseGraph, named: Sequence[Operation] = ()) -> BaseGraph:
    """The whole graph with its substitutes merged; the graph itself if it has none.

    A call is spelled out if a node inside it is used, or is among the `named`.
    """
    nodes = graph.store
    with nodes.lock:
        if not (nodes.substitutes or nodes.openings):
            return graph
        ops, copy = graph.operations(), type(graph)()
        kept = [*(op for op in ops if op not in nodes.superseded), *filter(caller_of, named)]
        wiring = Wiring(kept, ())
        if not nodes.substitutes and wiring.is_as_built:
            return graph
        merged = Merged(copy, kept, chosen_substitutes({*ops, *wiring.needs}), {}, wiring)
        copy.store.initializers = [merged.operation(op) for op in nodes.initializers]
        copy.store.library, copy.store.record = nodes.library, nodes.record
        return copy
