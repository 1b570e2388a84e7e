"""The interface between the importer and the translations of ONNX's operators.

A translation is a function in any module of `operators`. It takes a `Node`, builds with `jgraph.ops` and
`jgraph.graph.apply`, and returns the node's output, or a list of its outputs:

    @translates("LeakyRelu")
    def _leaky_relu(node: Node) -> Output:
        return ops.leaky_relu(node.input(0), node.attr("alpha"))

- One function serves every version of its operator, and tells them apart by `node.opset`.
- Any size may be unknown, so compute with `node.shape(x)`, which is int64 like all of ONNX's sizes and indices.
  The compiler folds what turns out to be known. Ranks are nearly always known, and `node.rank(x)` refuses the rest.
- Use `node.constant(k)` only where the op cannot take a tensor. Rearrange weights with ops, not with NumPy, so that
  they keep their gradients. The compiler folds that too.
- A translation that raises an error refuses its node, which matters only if a run needs the node.
- An operator with no translation is expanded, if ONNX defines it as a function of other operators.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
import onnx

from jgraph import ops
from jgraph.errors import InternalError, InvalidArgumentError, UnimplementedError
from jgraph.formats.onnx.values import OnnxValue
from jgraph.graph import BaseGraph, Output
from jgraph.program import Array, DTypeLike

ML, MICROSOFT = "ai.onnx.ml", "com.microsoft"

# Outputs that the model does not ask for may be None, or left off the end.
Results: TypeAlias = OnnxValue | Sequence[OnnxValue | None]
Translation: TypeAlias = Callable[["Node"], Results]
_Translation = TypeVar("_Translation", bound=Translation)
TRANSLATIONS: dict[tuple[str, str], Translation] = {}


def translates(op_types: str, domain: str = "") -> Callable[[_Translation], _Translation]:
    """Register the translation of ONNX operators, whose names are separated by spaces."""

    def register(translation: _Translation) -> _Translation:
        for op_type in op_types.split():
            if TRANSLATIONS.setdefault((domain, op_type), translation) is not translation:
                raise InternalError(f"The ONNX operator {op_type} is translated twice.")
        return translation

    return register


class Scope(ABC):
    """The ONNX graph or function in which a node lies."""

    graph: BaseGraph  # where its ops go
    metadata: dict[str, str]  # of the whole model

    @abstractmethod
    def constant_of(self, tensor: Output) -> Array | None:
        """The tensor's value, if it is known before any run."""

    @abstractmethod
    def subgraph(self, graph: onnx.GraphProto, inputs: Sequence[OnnxValue]) -> list[OnnxValue]:
        """Translate the body of a loop or a branch, which may use the names of this scope, and give its outputs."""


class Node:
    """An ONNX node, with its inputs already translated."""

    def __init__(
        self,
        proto: onnx.NodeProto,
        opset: int,
        values: Sequence[OnnxValue | None],
        attrs: Mapping[str, Any],
        scope: Scope,
    ) -> None:
        self.op_type: str = proto.op_type
        self.opset = opset  # the version of the node's domain that the model imports
        self.output_names: list[str] = list(proto.output)  # with "" for one that is omitted
        self.output_count = len(self.output_names)
        self.values = list(values)  # the inputs, for the few operators that take sequences or optionals
        self.attrs = attrs  # with the schema's defaults
        self.scope = scope
        self.graph = scope.graph

    @property
    def inputs(self) -> list[Output | None]:
        """The input tensors, with None for one that is omitted."""
        return [self.optional(k) for k in range(len(self.values))]

    @property
    def operands(self) -> list[Output]:
        """The input tensors of an operator that has no optional ones."""
        return [self.input(k) for k in range(len(self.values))]

    def optional(self, index: int) -> Output | None:
        """An input tensor, or None if it is omitted or lies past the last."""
        value = self.values[index] if index < len(self.values) else None
        if not (value is None or isinstance(value, Output)):
            raise InvalidArgumentError(f"Its input {index} must be a tensor, not a sequence or an optional.")
        return value

    def input(self, index: int) -> Output:
        """An input tensor that must be there."""
        tensor = self.optional(index)
        if tensor is None:
            raise InvalidArgumentError(f"It lacks its input {index}.")
        return tensor

    def wants(self, index: int) -> bool:
        """Whether the model asks for an optional output."""
        return index < self.output_count and bool(self.output_names[index])

    def attr(self, name: str, default: Any = None) -> Any:
        """An attribute, or else the schema's default, or else `default`.

        It is an int, a float, a str, an array, a GraphProto or a TypeProto, or a list of one of those.
        """
        return self.attrs.get(name, default)

    def constant(self, index: int) -> Array | None:
        """An input's value, or None if it is omitted or only a run decides it."""
        tensor = self.optional(index)
        return None if tensor is None else self.scope.constant_of(tensor)

    def required_constant(self, index: int, what: str) -> Array:
        """An input's value. The node is refused if only a run decides it."""
        value = self.scope.constant_of(self.input(index))
        return self.refuse(f"Its {what} must be a constant.") if value is None else value

    def rank(self, tensor: Output) -> int:
        """The node is refused if only a run decides the rank."""
        shape = tensor.shape
        if shape is None:
            self.refuse("The rank of its input is unknown. Export the model with the ranks of its inputs.")
        return len(shape)

    def axis(self, axis: int, rank: int) -> int:
        """An axis, checked, and counted from the front."""
        if not -rank <= axis < rank:
            raise InvalidArgumentError(f"Axis {axis} is out of range for rank {rank}.")
        return axis % rank

    def shape(self, tensor: Output) -> Output:
        """The sizes of a tensor, as an int64 vector."""
        return ops.shape(tensor, "int64")

    def const(self, value: Any, dtype: DTypeLike | None = None) -> Output:
        """Add a constant. Without `dtype`, an array keeps its type, and Python's integers are int64."""
        if dtype is None and not isinstance(value, np.ndarray | np.generic):
            plain = np.asarray(value)
            dtype = "int64" if plain.dtype.kind == "i" or plain.size == 0 else None
        return self.graph.constant(value, dtype=dtype)

    def refuse(self, reason: str) -> NoReturn:
        """Give up on a valid node. The reason is a sentence, which the error shows after the operator and the node."""
        raise UnimplementedError(reason)
