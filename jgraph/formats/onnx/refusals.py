"""Keeps an import going past the nodes that cannot be translated, so that they matter only if a run needs them."""

from collections.abc import Iterable, Sequence

import onnx

from jgraph.errors import UnimplementedError
from jgraph.formats.onnx.tensors import dtype_of, shape_of
from jgraph.graph import BaseGraph, Output
from jgraph.ops.unsupported import Refusal, unsupported
from jgraph.program import dtypes


class BlockedError(Exception):
    """A node cannot be translated, because the type of an input is unknown: a refused node makes it."""

    def __init__(self, cause: Refusal) -> None:
        self.cause = cause


class Refusals:
    def __init__(self) -> None:
        self.made: list[Refusal] = []
        self._untyped: dict[Output, Refusal] = {}

    def require_typed(self, tensors: Iterable[Output]) -> None:
        for tensor in tensors:
            if tensor in self._untyped:
                raise BlockedError(self._untyped[tensor])

    def add(
        self, graph: BaseGraph, refusal: Refusal, inputs: Sequence[Output], declared: onnx.TypeProto | None, name: str
    ) -> Output:
        """The node that stands for one output of a refused node. If its type is known, a run may feed it."""
        self.made.append(refusal)
        tensor_type = (declared or onnx.TypeProto()).tensor_type
        try:
            return unsupported(graph, refusal, inputs, dtype_of(tensor_type.elem_type), shape_of(tensor_type), name)
        except UnimplementedError:
            refusal = refusal._replace(tensor="")
        result = unsupported(graph, refusal, inputs, dtypes.float32, None, name)
        self._untyped[result] = refusal
        return result
