"""Stacks, on which TensorFlow 1's forward loops leave values for their backward loops."""

from jgraph.graph import define
from jgraph.ops.lists.elements import ANY_SHAPE
from jgraph.program import DType, Value, dtypes, prims as p
from jgraph.program.primitives import cells, lists


def _items(handle: Value) -> Value:
    return cells.read_cell(handle, dtype=dtypes.variant)


@define("StackV2", "max_size: int32 -> handle: resource", elem_type=DType, stack_name="", stateful=True)
@define("Stack", "-> handle: &string", elem_type=DType, stack_name="", stateful=True)
def _create(limit: Value | int = -1) -> Value:
    handle: Value = cells.new_cell()
    cells.write_cell(handle, lists.list_new(ANY_SHAPE, 0, limit))
    return handle


@define("StackPushV2", "handle: resource, elem: T -> output: T", swap_memory=False, stateful=True)
@define("StackPush", "handle: &string, elem: T -> output: T", swap_memory=False, stateful=True)
def _push(handle: Value, item: Value) -> Value:
    cells.write_cell(handle, lists.list_push(_items(handle), item))
    return item


@define("StackPopV2", "handle: resource -> elem: elem_type", stateful=True)
@define("StackPop", "handle: &string -> elem: elem_type", stateful=True)
def _pop(handle: Value, *, elem_type: DType) -> Value:
    items = _items(handle)
    p.require(lists.list_length(items) > 0, "The stack is empty.")
    results: list[Value] = lists.list_pop(items, ANY_SHAPE, dtype=dtypes.plain(elem_type))
    cells.write_cell(handle, results[0])
    return results[1]


@define("StackCloseV2", "handle: resource ->", stateful=True)
@define("StackClose", "handle: &string ->", stateful=True)
def _close(handle: Value) -> None:
    # With no items and no room for any, it can be neither popped nor pushed.
    cells.write_cell(handle, lists.list_new(ANY_SHAPE, 0, 0))
