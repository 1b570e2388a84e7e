"""Lets a stand-in take the place of the node it stands in for, so that their effects happen once.

A gradient cannot change the loop or branch that it differentiates. It adds a twin that also keeps what
the backward pass needs, and TF1 frames get a structured twin in the same way.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.graph.copying import clone, forwarding
from jgraph.graph.graph import Graph
from jgraph.graph.nodes import StandIn
from jgraph.graph.operation import Operation, Output
from jgraph.graph.ordering import reachable


def chosen_stand_ins(ops: Collection[Operation]) -> dict[Operation, StandIn]:
    """For each op that has one, its last stand-in among `ops`."""
    chosen = {}
    for op in ops:
        stand_ins = op.graph._nodes.stand_ins
        step = stand_ins.get(op)
        while step is not None:
            if step.op in ops:
                chosen[op] = step
            following = stand_ins.get(step.op)
            step = following and StandIn(following.op, tuple(following.outputs[x.index] for x in step.outputs))
    return chosen


class Merged:
    """A copy, in `graph`, of what the roots need, in which each chosen stand-in does the work of both.

    A twin takes the name of the first of its line. A TF1 Exit or Merge becomes an Identity.
    """

    def __init__(
        self,
        graph: Graph,
        roots: Iterable[Operation],
        chosen: Mapping[Operation, StandIn],
        supplied: Mapping[Output, Output],
    ) -> None:
        self._supplied = supplied
        self._replaced = {op: stand_in.op for op, stand_in in chosen.items() if op.type not in FRAME_OPS}

        def inputs(op: Operation) -> Sequence[Output]:
            return chosen[op].outputs if op in chosen else op.inputs

        def controls(op: Operation) -> Sequence[Operation]:
            return op.control_inputs if op not in chosen else () if chosen[op].outputs else (chosen[op].op,)

        def needs(op: Operation) -> Iterable[Operation]:
            return map(self._survivor, (*(x.op for x in inputs(op) if x not in supplied), *controls(op)))

        ops = sorted(reachable(map(self._survivor, roots), needs), key=lambda op: first_of_line(op)._id)
        self._copies = {
            op: forwarding(op, graph, inputs(op)) if op in chosen else clone(op, graph, first_of_line(op).name)
            for op in ops
        }
        for op, copy in self._copies.items():
            copy.inputs = tuple(map(self.output, inputs(op)))
            copy.control_inputs = tuple(dict.fromkeys(map(self.operation, controls(op))))
        graph._nodes.add(*self._copies.values(), rename=True)

    def _survivor(self, op: Operation) -> Operation:
        return self._replaced.get(op, op)

    def operation(self, op: Operation) -> Operation:
        return self._copies[self._survivor(op)]

    def output(self, output: Output) -> Output:
        supplied = self._supplied.get(output)
        return self.operation(output.op)._output(output.index) if supplied is None else supplied


def first_of_line(op: Operation) -> Operation:
    return op.graph._nodes.originals.get(op, op)


def merged_graph(graph: Graph) -> Graph:
    """The whole graph with its stand-ins merged; the graph itself if it has none."""
    nodes = graph._nodes
    with nodes.lock:
        if not nodes.stand_ins:
            return graph
        ops, copy = graph.operations(), Graph()
        kept = [op for op in ops if op not in nodes.superseded]
        merged = Merged(copy, kept, chosen_stand_ins(set(ops)), {})
        copy._nodes.initializers = [merged.operation(op) for op in nodes.initializers]
        copy._nodes.library, copy._nodes.record = nodes.library, nodes.record
        return copy
