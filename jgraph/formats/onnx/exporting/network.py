"""An ONNX model being written."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.program import Array, Value, dtypes

# Old enough for the runtimes of accelerators, and for ONNX Runtime 1.13 and later.
_OPSET, _IR_VERSION = 17, 8
# ONNX's numbers for the types that every provider computes with.
TYPES = {dtypes.float32: 1, dtypes.int32: 6, dtypes.int64: 7, dtypes.bool_: 9}
Operand = Value | str | Array


def require(condition: object, what: str) -> None:
    if not condition:
        raise UnimplementedError(f"It cannot translate {what}.")


def integers(values: Any) -> Array:
    return np.array(values, np.int64)


class Network:
    """Its inputs are named "input0" and so on, and its outputs "output0"."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = []
        self._weights: dict[str, Array] = {}
        self._inputs: list[tuple[str, Value]] = []
        self._outputs: list[tuple[str, Value]] = []

    def add_input(self, value: Value) -> None:
        require(value.dtype in TYPES, f"a tensor of {value.dtype}")
        self._names[value] = f"input{len(self._inputs)}"
        self._inputs.append((self._names[value], value))

    def add_output(self, value: Value) -> None:
        name = f"output{len(self._outputs)}"
        self._nodes.append(("Identity", [self.name(value)], [name], {}))
        self._outputs.append((name, value))

    def add(self, op_type: str, *inputs: Operand, **attrs: Any) -> str:
        return self.add_many(op_type, 1, *inputs, **attrs)[0]

    def add_many(self, op_type: str, count: int, *inputs: Operand, **attrs: Any) -> list[str]:
        names = list(map(self.name, inputs))
        outputs = [f"v{len(self._nodes)}_{k}" for k in range(count)]
        self._nodes.append((op_type, names, outputs, attrs))
        return outputs

    def define(self, values: Sequence[Value], names: Sequence[str]) -> None:
        self._names.update(zip(values, names, strict=True))

    def name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        if isinstance(operand, np.ndarray):
            require(dtypes.dtype_of(operand) in TYPES, f"a constant of {operand.dtype}")
            self._weights[name := f"w{len(self._weights)}"] = operand
            return name
        if operand not in self._names:
            assert operand.constant is not None
            self._names[operand] = self.name(operand.constant)
        return self._names[operand]

    def serialized(self) -> bytes:
        from onnx import helper, numpy_helper

        def described(ports: list[tuple[str, Value]]) -> list[Any]:
            return [helper.make_tensor_value_info(name, TYPES[x.dtype], x.shape) for name, x in ports]

        nodes = [helper.make_node(op_type, ins, outs, **attrs) for op_type, ins, outs, attrs in self._nodes]
        weights = [numpy_helper.from_array(np.array(array, order="C"), name) for name, array in self._weights.items()]
        graph = helper.make_graph(nodes, "fused", described(self._inputs), described(self._outputs), weights)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, producer_name="jgraph", ir_version=_IR_VERSION, opset_imports=opsets)
        return bytes(model.SerializeToString())
