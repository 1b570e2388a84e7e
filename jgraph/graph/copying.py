"""Copies ops from one graph to another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.graph.core import ARGUMENT, BaseGraph, Operation, Output
from jgraph.program.dtypes import DType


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


def forwarding_type(types: Sequence[DType]) -> tuple[str, dict[str, Any]]:
    """The op type and the attributes of a node that only passes on values of these types."""
    if len(types) > 1:
        return "IdentityN", {"T": tuple(types)}
    return ("Identity", {"T": types[0]}) if types else ("NoOp", {})


def forwarding(op: Operation, graph: BaseGraph, values: Sequence[Output]) -> Operation:
    """A replacement for `op` whose outputs are the given values."""
    return replacement(op, graph, *forwarding_type([x.dtype for x in values]), values)


def argument_for(output: Output, graph: BaseGraph) -> Output:
    """Add an argument node to `graph`, to take the place of a tensor that is fed."""
    op = Operation(graph, f"{output.op.name}/fed", ARGUMENT, {"T": output.dtype})
    graph.store.add(op, rename=True)
    return op.output_at(0)


class NodeMap:
    """Ops and the copies made of them so far. `supplied` has the tensors to use in place of certain outputs."""

    def __init__(self, supplied: Mapping[Output, Output]) -> None:
        self.supplied = supplied
        self.ops: dict[Operation, Operation] = {}

    def output(self, output: Output) -> Output:
        supplied = self.supplied.get(output)
        return self.ops[output.op].output_at(output.index) if supplied is None else supplied

    def outputs(self, outputs: Iterable[Output]) -> list[Output]:
        return list(map(self.output, outputs))

    def copied(self, ops: Iterable[Operation]) -> list[Operation]:
        """The copies of those of the ops that have one."""
        return [self.ops[op] for op in ops if op in self.ops]


class Copy(NodeMap):
    """Adds copies of some ops to a graph."""

    def __init__(self, graph: BaseGraph, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> None:
        super().__init__(supplied)
        self.ops = {op: clone(op, graph) for op in ops}
        for op, copy in self.ops.items():
            copy.inputs, copy.control_inputs = tuple(self.outputs(op.inputs)), tuple(self.copied(op.control_inputs))
        graph.store.add(*self.ops.values(), rename=True)
