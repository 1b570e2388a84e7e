"""What an ONNX name can stand for: a tensor, a sequence of tensors, or an optional."""

from dataclasses import dataclass
from typing import TypeAlias

from jgraph.graph import Output
from jgraph.program import DType


@dataclass(frozen=True, eq=False)
class TensorSequence:
    """A sequence is a tensor list, whose items may differ in shape."""

    items: Output
    dtype: DType


@dataclass(frozen=True, eq=False)
class OptionalValue:
    """An optional is a boolean scalar that tells whether it has a value, and a value that is a stand-in if not."""

    present: Output
    value: Output | TensorSequence


OnnxValue: TypeAlias = Output | TensorSequence | OptionalValue


def parts_of(value: OnnxValue) -> list[Output]:
    """The graph's tensors that make up a value."""
    if isinstance(value, OptionalValue):
        return [value.present, *parts_of(value.value)]
    return [value.items if isinstance(value, TensorSequence) else value]
