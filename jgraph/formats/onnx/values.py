"""What an ONNX name can stand for: a tensor, a sequence of tensors, or an optional."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Output, apply
from jgraph.ops.lists.elements import ANY_SHAPE
from jgraph.program import DType


@dataclass(frozen=True, eq=False)
class TensorSequence:
    """While its length is known, a sequence is just its tensors, and costs a run nothing. Else it is a tensor list."""

    items: tuple[Output, ...] | Output
    dtype: DType

    def as_list(self, graph: BaseGraph) -> Output:
        if isinstance(self.items, Output):
            return self.items
        items = apply("EmptyTensorList", ANY_SHAPE, -1, graph=graph, element_dtype=self.dtype)
        for item in self.items:
            items = apply("TensorListPushBack", items, item)
        return items


@dataclass(frozen=True, eq=False)
class OptionalValue:
    """An optional is a boolean scalar that tells whether it has a value, and a value that is a stand-in if not."""

    present: Output
    value: Output | TensorSequence


OnnxValue: TypeAlias = Output | TensorSequence | OptionalValue


def tensors_in(values: Iterable[OnnxValue | None]) -> list[Output]:
    """The graph's tensors that make up the values."""
    tensors: list[Output] = []
    for value in values:
        if isinstance(value, OptionalValue):
            tensors += [value.present, *tensors_in([value.value])]
        elif isinstance(value, TensorSequence):
            tensors += [value.items] if isinstance(value.items, Output) else value.items
        elif value is not None:
            tensors.append(value)
    return tensors


def packed(value: OnnxValue, like: OnnxValue, graph: BaseGraph) -> list[Output]:
    """The tensors that carry a value through a loop or out of a branch, in a place whose type is that of `like`."""
    if isinstance(like, OptionalValue):
        optional = value if isinstance(value, OptionalValue) else OptionalValue(graph.constant(True), value)
        return [optional.present, *packed(optional.value, like.value, graph)]
    if isinstance(value, OptionalValue) or isinstance(value, Output) != isinstance(like, Output):
        raise InvalidArgumentError("One of its values must be either a tensor, a sequence or an optional, but changes.")
    return [value.as_list(graph) if isinstance(value, TensorSequence) else value]


def unpacked(tensors: Iterator[Output], like: OnnxValue) -> OnnxValue:
    """The reverse of `packed`. It takes as many of the tensors as it needs."""
    if isinstance(like, OptionalValue):
        present, value = next(tensors), next(tensors)
        return OptionalValue(
            present, value if isinstance(like.value, Output) else TensorSequence(value, like.value.dtype)
        )
    return TensorSequence(next(tensors), like.dtype) if isinstance(like, TensorSequence) else next(tensors)
