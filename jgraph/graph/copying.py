"""Copies ops from one graph to another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.graph.function import ARGUMENT
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Operation, Output


def clone(op: Operation, graph: Graph, name: str | None = None) -> Operation:
    """An op like this one, with no inputs yet, that is not yet in the graph."""
    copy = Operation(graph, name or op.name, op.type, op._attrs, op.device)
    copy._definition, copy._source, copy._record = op._definition, op._source, op._record
    return copy


def replacement(
    op: Operation, graph: Graph, op_type: str, attrs: Mapping[str, Any], inputs: Iterable[Output] = ()
) -> Operation:
    """An op of another type, with the name of `op`, that is not yet in the graph."""
    other = Operation(graph, op.name, op_type, attrs, op.device)
    other._source, other.inputs = op._source, tuple(inputs)
    return other


def forwarding(op: Operation, graph: Graph, values: Sequence[Output]) -> Operation:
    """A replacement for `op` whose outputs are the given values."""
    if len(values) > 1:
        return replacement(op, graph, "IdentityN", {"T": tuple(value.dtype for value in values)}, values)
    return (
        replacement(op, graph, "Identity", {"T": values[0].dtype}, values)
        if values
        else replacement(op, graph, "NoOp", {})
    )


def argument_for(output: Output, graph: Graph) -> Output:
    """A node that stands for a tensor which is supplied from outside."""
    op = Operation(graph, f"{output.op.name}/fed", ARGUMENT, {"T": output.dtype})
    graph._nodes.add(op, rename=True)
    return op._output(0)


class Copy:
    """The copies of some ops in a graph. `supplied` has the tensors to use in place of certain outputs."""

    def __init__(self, graph: Graph, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> None:
        self._supplied = supplied
        self.ops = {op: clone(op, graph) for op in ops}
        for op, copy in self.ops.items():
            copy.inputs = tuple(map(self.output, op.inputs))
            copy.control_inputs = tuple(self.ops[control] for control in op.control_inputs if control in self.ops)
        graph._nodes.add(*self.ops.values(), rename=True)

    def output(self, output: Output) -> Output:
        supplied = self._supplied.get(output)
        return self.ops[output.op]._output(output.index) if supplied is None else supplied
