"""Builds an op of any type, piece by piece."""

from collections.abc import Sequence
from typing import Any, Self

from jgraph.errors import FailedPreconditionError
from jgraph.graph.arguments import require_type
from jgraph.graph.attrs import ShapeAttr
from jgraph.graph.building import add_op
from jgraph.graph.core import BaseGraph, Operation, Output, control_ops


class OperationBuilder:
    """Made by `Graph.op_builder`. Nothing is checked or added until `build`."""

    def __init__(self, graph: BaseGraph, op_type: str, name: str) -> None:
        self._graph, self._type, self._name = graph, op_type, name
        self._inputs: list[Output | list[Output]] = []
        self._controls: list[Operation] = []
        self._attrs: dict[str, Any] = {}
        self._device = ""
        self._built = False

    def add_input(self, input: Output) -> Self:
        self._require_unbuilt()
        self._inputs.append(input)
        return self

    def add_input_list(self, inputs: Sequence[Output]) -> Self:
        self._require_unbuilt()
        self._inputs.append(list(inputs))
        return self

    def add_control_input(self, control: Operation | Output) -> Self:
        self._require_unbuilt()
        self._controls += control_ops(control)
        return self

    def set_attr(self, name: str, value: Any) -> Self:
        """Set an attribute. A dtype may be given by name, and None is a shape of unknown rank."""
        require_type(name, str, "an attribute's name")
        self._require_unbuilt()
        self._attrs[name] = ShapeAttr(None) if value is None else value
        return self

    def set_device(self, device: str) -> Self:
        """Record a device for export. jgraph itself runs everything on the CPU."""
        require_type(device, str, "a device's name")
        self._require_unbuilt()
        self._device = device
        return self

    def build(self) -> Operation:
        """Add the op under exactly its name, which must be free."""
        self._require_unbuilt()
        op = add_op(
            self._type,
            self._inputs,
            self._attrs,
            name=self._name,
            graph=self._graph,
            controls=self._controls,
            device=self._device,
            exact_name=True,
        )
        self._built = True
        return op

    def _require_unbuilt(self) -> None:
        if self._built:
            raise FailedPreconditionError(f"The op {self._name!r} has already been built. Start a new builder.")
