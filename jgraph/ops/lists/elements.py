"""The types and shapes of a list's elements, and loops that cut a tensor into elements. Tensor arrays use them too."""

from collections.abc import Callable, Sequence

from jgraph.errors import UnimplementedError
from jgraph.graph import Output, apply
from jgraph.ops import variant_vectors
from jgraph.ops.basic import with_shape
from jgraph.ops.gradient_rules import shape_of
from jgraph.program import DType, Shape, Value, dtypes, prims as p
from jgraph.program.primitives.lists import list_gather

ANY_SHAPE = -1


def shape_operand(shape: Shape) -> int | list[int]:
    """A static shape as a list op's `element_shape` input, in which -1 means unknown."""
    return ANY_SHAPE if shape is None else [-1 if size is None else size for size in shape]


def tensor_dtype(dtype: DType) -> DType:
    """The type of items that are joined into one tensor."""
    if dtype in (dtypes.variant, dtypes.resource):
        raise UnimplementedError(f"Items of type {dtype} cannot be joined into a tensor. Read them one by one.")
    return dtypes.plain(dtype)


def stacked_items(items: Value, indices: Value, element_shape: Value | int | list[int], dtype: DType) -> Value:
    if dtype is not dtypes.variant:
        return list_gather(items, indices, element_shape, dtype=tensor_dtype(dtype))
    if items.type.element and items.type.element.shape == variant_vectors.SHAPE:
        raise UnimplementedError("Vectors of variants cannot be stacked. Read them one by one.")
    indices = p.expect_rank(indices, 1, "the indices")
    return variant_vectors.built(p.size(indices), lambda k: variant_vectors.item(items, p.gather(indices, k)))


def gathered(items: Value, indices: Value, element_shape: Value, dtype: DType) -> Value:
    """The chosen items, stacked, with all that is known of their shape."""
    stacked = stacked_items(items, indices, element_shape, dtype)
    if dtype is dtypes.variant:
        return stacked
    row = items.type.element and items.type.element.shape
    count = indices.shape[0] if indices.shape else None
    return with_shape(stacked, None if row is None else (count, *row), "the items")


def _row_count(x: Value) -> Value:
    p.require(p.rank(x) > 0, "The tensor must have rows, but is a scalar.")
    return p.item(variant_vectors.shape(x), 0)


def for_each_row(
    x: Value, indices: Value, step: Callable[..., Sequence[Value]], initial: Sequence[Value]
) -> list[Value]:
    """The values after `step(index, row, *values)` for each of the indices and its row of `x`."""
    indices = p.long(p.expect_rank(indices, 1, "the indices"))
    count, rows = p.size(indices), _row_count(x)
    p.require(p.equal(count, rows), "There are {} indices for {} rows.", count, rows)
    row = variant_vectors.item if x.dtype is dtypes.variant else p.gather
    return p.repeat(count, lambda k, *values: step(p.gather(indices, k), row(x, k), *values), initial)


def for_each_piece(
    x: Value, lengths: Value, step: Callable[..., Sequence[Value]], initial: Sequence[Value]
) -> list[Value]:
    """The values after `step(position, piece, *values)` for each piece of `x`, cut along its first axis."""
    lengths, rows = p.expect_rank(lengths, 1, "the lengths"), _row_count(x)
    p.require(lengths >= 0, "The lengths {} cannot be negative.", lengths)
    p.require(p.equal(p.reduce_sum(lengths), rows), "The lengths {} must add up to the {} rows.", lengths, rows)

    def cut_next(k: Value, start: Value, *values: Value) -> list[Value]:
        stop = start + p.gather(lengths, k)
        return [stop, *step(k, p.cut(x, start, stop), *values)]

    return p.repeat(p.size(lengths), cut_next, [p.long(0), *initial])[1:]


def length_of(items: Output) -> Output:
    return apply("TensorListLength", items)


def row_shape_of(x: Output) -> Output:
    return apply("Slice", shape_of(x), [1], [-1])


def unset_like(items: Output, dtype: DType) -> Output:
    """The gradient of a list that nothing flows to."""
    if dtype is dtypes.variant:
        # No shape can tell the reader of an unset item what list of zeros it stands for.
        return apply("ZerosLike", items)
    return apply("TensorListReserve", ANY_SHAPE, length_of(items), element_dtype=dtype)


def item_dtype(item: Output) -> DType:
    """The type of an item, which is also that of its gradient."""
    if item.dtype is dtypes.resource:
        raise UnimplementedError("A variable's gradient cannot pass through a list. Put the variable's value in it.")
    return item.dtype
