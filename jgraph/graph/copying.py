"""Copies ops from one graph to another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.graph.core import ARGUMENT, BaseGraph, Operation, Output


def clone(op: Operation, graph: BaseGraph, name: str | None = None) -> Operation:
    """An op like this one, with no inputs yet, that is not yet in the graph."""
    copy = Operation(graph, name or op.name, op.type, op.stored_attrs, op.device)
    copy.definition, copy.source, copy.record = op.definition, op.source, op.record
    return copy


def replacement(
    op: Operation, graph: BaseGraph, op_type: str, attrs: Mapping[str, Any], inputs: Iterable[Output] = ()
) -> Operation:
    """An op of another type, with the name of `op`, that is not yet in the graph."""
    other = Operation(graph, op.name, op_type, attrs, op.device)
    other.source, other.inputs = op.source, tuple(inputs)
    return other


def forwarding(op: Operation, graph: BaseGraph, values: Sequence[Output]) -> Operation:
    """A replacement for `op` whose outputs are the given values."""
    if len(values) > 1:
        return replacement(op, graph, "IdentityN", {"T": tuple(value.dtype for value in values)}, values)
    return (
        replacement(op, graph, "Identity", {"T": values[0].dtype}, values)
        if values
        else replacement(op, graph, "NoOp", {})
    )


def argument_for(output: Output, graph: BaseGraph) -> Output:
    """Add an argument node to `graph`, to take the place of a tensor that is fed."""
    op = Operation(graph, f"{output.op.name}/fed", ARGUMENT, {"T": output.dtype})
    graph.store.add(op, rename=True)
    return op.output_at(0)


class Copy:
    """The copies of some ops in a graph. `supplied` has the tensors to use in place of certain outputs."""

    def __init__(self, graph: BaseGraph, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> None:
        self._supplied = supplied
        self.ops = {op: clone(op, graph) for op in ops}
        for op, copy in self.ops.items():
            copy.inputs = tuple(map(self.output, op.inputs))
            copy.control_inputs = tuple(self.ops[control] for control in op.control_inputs if control in self.ops)
        graph.store.add(*self.ops.values(), rename=True)

    def output(self, output: Output) -> Output:
        supplied = self._supplied.get(output)
        return self.ops[output.op].output_at(output.index) if supplied is None else supplied
