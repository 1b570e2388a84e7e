"""The loop that ONNX's Loop and Scan, and the operators on sequences, are built from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from jgraph import ops
from jgraph.control_flow.builders import while_loop
from jgraph.formats.onnx.node import Node
from jgraph.formats.onnx.values import OnnxValue, TensorSequence, packed, unpacked
from jgraph.graph import BaseGraph, Output, apply
from jgraph.ops.lists.elements import ANY_SHAPE, length_of
from jgraph.program import DType, Shape, dtypes

# Takes the iteration's number and the state, and gives the next state and an item for each collected list.
Step: TypeAlias = Callable[[Output, list[OnnxValue]], tuple[Sequence[OnnxValue], Sequence[Output]]]


class Collected(NamedTuple):
    """A tensor list with an item from each iteration."""

    items: Output
    dtype: DType
    shape: Shape

    def stacked(self) -> Output:
        """If the list is empty, the unknown sizes of its items are 0, as in ONNX Runtime."""
        shape: Output | list[Output | int] | int = ANY_SHAPE
        if self.shape is not None:
            unknown = -ops.minimum(length_of(self.items), 1)
            shape = [unknown if size is None else size for size in self.shape]
        return apply("TensorListStack", self.items, shape, element_dtype=self.dtype)


class _ItemTypesError(Exception):
    """The lists are made before the loop's body, which is the first to know their types. So the loop is built again."""

    def __init__(self, types: list[DType]) -> None:
        self.types = types


def repeat(
    node: Node, count: Output | None, state: Sequence[OnnxValue], step: Step, lists: int, *, conditional: bool = False
) -> tuple[list[OnnxValue], list[Collected]]:
    """Take `count` steps, or no end of them for None. With `conditional`, stop too once the first state is false."""
    shapes: list[Shape] = []

    def parts(values: Sequence[OnnxValue]) -> list[Output]:
        return [x for value, like in zip(values, state, strict=True) for x in packed(value, like, node.graph)]

    def values_in(tensors: Sequence[Output]) -> list[OnnxValue]:
        rest = iter(tensors)
        return [unpacked(rest, like) for like in state]

    def build(types: list[DType]) -> list[Output]:
        def condition(_: BaseGraph, variables: list[Output]) -> Output:
            going = node.const(True) if count is None else variables[0] < count
            return going & variables[1 + lists] if conditional else going

        def body(_: BaseGraph, variables: list[Output]) -> list[Output]:
            following, items = step(variables[0], values_in(variables[1 + lists :]))
            if [item.dtype for item in items] != types:
                raise _ItemTypesError([item.dtype for item in items])
            shapes[:] = [item.shape for item in items]
            pushed = [apply("TensorListPushBack", variables[1 + k], item) for k, item in enumerate(items)]
            return [variables[0] + 1, *pushed, *parts(following)]

        empty = [TensorSequence((), dtype).as_list(node.graph) for dtype in types]
        return while_loop(node.graph, [node.const(0), *empty, *parts(state)], condition, body, "while", None)[1:]

    types = [dtypes.float32] * lists
    try:
        with node.graph.store.transaction():
            results = build(types)
    except _ItemTypesError as found:
        types = found.types
        if len(types) != lists:
            node.refuse(f"Its body must give {lists} values to collect, but gives {len(types)}.")
        results = build(types)
    return values_in(results[lists:]), list(map(Collected, results[:lists], types, shapes))


def item_at(items: Output, index: Output, dtype: DType) -> Output:
    return apply("TensorListGetItem", items, ops.cast(index, "int32"), ANY_SHAPE, element_dtype=dtype)


def moved(node: Node, x: Output, source: int, destination: int) -> Output:
    """The tensor, with one axis in another place."""
    if source == destination == 0:
        return x
    rank = node.rank(x)
    order = list(range(rank))
    order.insert(node.axis(destination, rank), order.pop(node.axis(source, rank)))
    return ops.transpose(x, order)
