"""Completes the node store with the two services that depend on the rest of this package."""

from collections.abc import Sequence
from typing import Any

from jgraph.graph import inference, operators
from jgraph.graph.core import NodeStore, Output
from jgraph.program import Value


class GraphStore(NodeStore):
    def add_operator(self, op_type: str, operands: Sequence[Any], name: str | None = None) -> Output:
        return operators.add_operator(op_type, operands, name)

    def infer(self, output: Output) -> Value:
        return inference.value_of(output)
