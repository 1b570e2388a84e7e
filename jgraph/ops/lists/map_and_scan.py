"""Loops over the rows of tensors: `map_fn` and `scan`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jgraph.control_flow.builders import add_loop
from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Body, Output, apply, as_output, graph_of, inference
from jgraph.ops.gradient_rules import shape_of
from jgraph.ops.lists.elements import ANY_SHAPE, length_of, row_shape_of, shape_operand
from jgraph.program import dtypes, shapes

__all__ = ["map_fn", "scan"]


def _leaves(nest: Any) -> list[Any]:
    return [leaf for item in nest for leaf in _leaves(item)] if isinstance(nest, list | tuple) else [nest]


def _arranged(leaves: Sequence[Output], like: Any) -> Any:
    """The tensors, in lists and tuples as the leaves of `like` are."""

    def fill(nest: Any, rest: Iterator[Output]) -> Any:
        if not isinstance(nest, list | tuple):
            return next(rest)
        items = [fill(item, rest) for item in nest]
        return getattr(nest, "_make", type(nest))(items)

    return fill(like, iter(leaves))


def _returned(result: Any) -> list[Any]:
    leaves = _leaves(result)
    if not leaves or any(leaf is None for leaf in leaves):
        raise InvalidArgumentError(f"fn returned {result!r:.80}. Return a tensor, or a list or tuple of them.")
    return leaves


class _RowLoop:
    """A loop that reads the rows of some tensors in step, and collects rows of results.

    Its lists of results are made after its body, which is the first to know how many there are and their types.
    """

    def __init__(self, graph: BaseGraph, elems: Any, *, reverse: bool = False) -> None:
        self.tensors = [as_output(leaf, graph) for leaf in _leaves(elems)]
        if not self.tensors or any(x.shape == () for x in self.tensors):
            raise InvalidArgumentError(f"elems must be tensors with at least one axis, but is {elems!r:.80}.")
        sizes = {x.shape[0] for x in self.tensors if x.shape} - {None}
        if len(sizes) > 1:
            raise InvalidArgumentError(f"The tensors of elems must have equally many rows, but are {elems!r:.200}.")
        self._known_count = sizes.pop() if sizes else -1
        self._graph, self._reverse = graph, reverse
        self.lists = [apply("TensorListFromTensor", x, ANY_SHAPE) for x in self.tensors]
        self.count = length_of(self.lists[0])
        self.step = Body(graph)
        self._trip = self.step.add_argument(dtypes.int32)

    def read(self) -> list[Output]:
        """In the body, the rows of this trip."""
        self._index = self.count - 1 - self._trip if self._reverse else self._trip
        return [
            apply("TensorListGetItem", items, self._index, ANY_SHAPE, element_dtype=x.dtype)
            for items, x in zip(self.lists, self.tensors, strict=True)
        ]

    def reserve(self, like: Output) -> Output:
        return apply("TensorListReserve", ANY_SHAPE, self.count, element_dtype=like.dtype)

    def finish(
        self, name: str, first_trip: int, state: Sequence[Output], lists: Sequence[Output], rows: Sequence[Output]
    ) -> tuple[Sequence[Output], Sequence[Output]]:
        """Add the loop, and return its last state and its filled lists. A state, if any, becomes the rows."""
        step, test = self.step, Body(self._graph)
        with step.building():
            filled = [apply("TensorListSetItem", step.add_argument(dtypes.variant), self._index, row) for row in rows]
            results = [self._trip + 1, *rows[: len(state)], *filled]
        for argument in step.arguments:
            test.add_argument(argument.dtype)
        with test.building():
            condition = test.arguments[0] < self.count
        initial = [self._graph.constant(first_trip), *state, *lists]
        outputs = add_loop(name, initial, test, condition, step, results).outputs[1 : len(initial)]
        return outputs[: len(state)], outputs[len(state) :]

    def stack(self, items: Output, row: Output, element_shape: Any, name: str) -> Output:
        return apply(
            "TensorListStack", items, element_shape, name=name, element_dtype=row.dtype, num_elements=self._known_count
        )


def map_fn(fn: Callable[[Any], Any], elems: Any, *, name: str | None = None) -> Any:
    """The results of `fn` for each row of `elems`, stacked.

    `elems`, and what `fn` returns, are each a tensor or a list or tuple of them. `fn` is called once, to build
    a loop's body. With no rows, the shapes of its results must be static: see `ops.ensure_shape`.
    """
    graph, name = graph_of(elems), name or "map"
    with graph.store.transaction():
        loop = _RowLoop(graph, elems)
        with loop.step.building():
            result = fn(_arranged(loop.read(), elems))
            rows = [as_output(leaf, loop.step.graph) for leaf in _returned(result)]
        _, lists = loop.finish(f"{name}/while", 0, [], [loop.reserve(row) for row in rows], rows)
        stacked = [
            loop.stack(items, row, shape_operand(row.shape), name) for items, row in zip(lists, rows, strict=True)
        ]
        return _arranged(stacked, result)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    *,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Every state that `state = fn(state, row)` gives for the rows of `elems`, stacked in the rows' order.

    Without `initializer`, the first row is the first state. `elems` and the state are each a tensor or a list or
    tuple of them. `fn` is called once, to build a loop's body.
    """
    graph, name = graph_of(elems, initializer), name or "scan"
    with graph.store.transaction():
        loop = _RowLoop(graph, elems, reverse=reverse)
        if initializer is None:
            like, (state, lists) = elems, _first_rows(loop, reverse)
        else:
            like, state = initializer, [as_output(leaf, graph) for leaf in _leaves(initializer)]
            lists = [loop.reserve(x) for x in state]
        state = [apply("Identity", x) for x in state]  # A TF1 variable is read here.
        arguments = [loop.step.add_argument(x.dtype, inference.value_of(x).type) for x in state]
        with loop.step.building():
            rows = _next_state(fn(_arranged(arguments, like), _arranged(loop.read(), elems)), state, loop.step)
        last, filled = loop.finish(f"{name}/while", int(initializer is None), state, lists, rows)
        stacked = []
        for items, row, final in zip(filled, rows, last, strict=True):
            items = apply("TensorListResize", items, loop.count) if initializer is None else items
            element_shape = shape_of(final) if shapes.known(row.shape) is None else shape_operand(row.shape)
            stacked.append(loop.stack(items, row, element_shape, name))
        return _arranged(stacked, like)


def _first_rows(loop: _RowLoop, reverse: bool) -> tuple[list[Output], list[Output]]:
    """The first state, and lists of results that hold it. Zeros stand in for it if there are no rows."""
    length = apply("Maximum", loop.count, 1)
    index = length - 1 if reverse else 0
    padded = [apply("TensorListResize", items, length) for items in loop.lists]
    state = [
        apply("TensorListGetItem", items, index, row_shape_of(x), element_dtype=x.dtype)
        for items, x in zip(padded, loop.tensors, strict=True)
    ]
    return state, [
        apply("TensorListSetItem", loop.reserve(x), index, x, resize_if_index_out_of_bounds=True) for x in state
    ]


def _next_state(result: Any, state: Sequence[Output], body: Body) -> list[Output]:
    leaves = _returned(result)
    if len(leaves) != len(state):
        raise InvalidArgumentError(f"fn returned {len(leaves)} tensors, but the state has {len(state)}.")
    rows = [as_output(leaf, body.graph, x.dtype) for leaf, x in zip(leaves, state, strict=True)]
    for row, x in zip(rows, state, strict=True):
        if row.dtype is not x.dtype:
            raise InvalidArgumentError(f"fn returned {row.dtype} for a state of {x.dtype}. Cast one of them.")
    return rows
