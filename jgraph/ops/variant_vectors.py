"""Vectors of variants, in which TensorFlow passes the rows of a ragged tensor to a loop.

An engine has no tensor of variants, so such a vector is a list. Only its static shape tells it from any other list.
"""

from collections.abc import Callable

from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives.lists import list_add, list_get, list_length, list_new, list_push

SHAPE = (None,)


def is_vector(x: Value) -> bool:
    return x.dtype is dtypes.variant and x.shape == SHAPE


def shape(x: Value) -> Value:
    """The shape of any value, as TensorFlow has it."""
    return p.vector(list_length(x)) if is_vector(x) else p.shape(x)


def item(vector: Value, index: Value) -> Value:
    return list_get(vector, index, -1, dtype=dtypes.variant)


def built(count: Value, make: Callable[[Value], Value]) -> Value:
    """The vector of `make(k)` for each k below `count`."""
    (items,) = p.repeat(count, lambda k, items: [list_push(items, make(k))], [list_new(-1, 0)])
    items.type, items.shape = items.type._replace(shape=SHAPE), SHAPE
    return items


def as_list(vector: Value, element_shape: Value) -> Value:
    # Adding a list with no item set only declares the items' shape.
    items = list_add(vector, list_new(element_shape, list_length(vector)))
    items.type, items.shape = vector.type._replace(shape=()), ()
    return items
