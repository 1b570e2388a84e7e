"""Completes the node store with the services that build ops and infer their types."""

from collections.abc import Sequence
from typing import Any

from jgraph.errors import UnimplementedError
from jgraph.graph import inference, operators
from jgraph.graph.core import NodeStore, Output
from jgraph.program import DType, Value


class GraphStore(NodeStore):
    def add_operator(self, op_type: str, operands: Sequence[Any], name: str | None = None) -> Output:
        return operators.add_operator(op_type, operands, name)

    def infer(self, output: Output) -> Value:
        return inference.value_of(output)

    def dtype_from_consumer(self, output: Output) -> DType:
        with self.lock:
            self.require_open()
            for op in filter(None, self.by_id[self._scanned :]):
                for x in op.inputs if op.definition else ():
                    if x.op.definition is None:
                        self._first_consumers.setdefault(x, op)
            self._scanned = len(self.by_id)
            consumer = self._first_consumers.get(output)
        if consumer and (definition := consumer.definition):
            attrs = consumer.stored_attrs
            for (arg, k), given in zip(definition.slots(definition.inputs, attrs), consumer.inputs, strict=False):
                if given is output:
                    return definition.slot_dtype(arg, k, attrs)
        raise UnimplementedError(
            f"The type of {output.name!r} is unknown: jgraph lacks the op {output.op.type}, and no known op uses it."
        )
