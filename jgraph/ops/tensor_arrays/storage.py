"""How a tensor array is kept in the members of a cell, and the rules for reading and writing it."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.ops.lists.elements import ANY_SHAPE, shape_operand, stacked_items, tensor_dtype
from jgraph.program import DType, Shape, Value, ValueType, dtypes, prims as p, shapes
from jgraph.program.primitives import cells, lists

_MEMBERS = {
    "items": dtypes.variant,
    "marks": dtypes.variant,  # for each index, what was last done to it
    "open": dtypes.bool_,
    "grows": dtypes.bool_,
    "clears": dtypes.bool_,  # an item can be read only once
    "uniform": dtypes.bool_,  # all items have the shape of the first
    "adds": dtypes.bool_,  # it is a gradient, so writes to one index add up
    "mirrors": dtypes.bool_,  # it is a gradient whose items are shaped like the forward array's
    "split_count": dtypes.int64,  # how many items a split wrote, or -1
    "concat_count": dtypes.int64,  # how many items a concat joins, or -1 for all
}
_UNTOUCHED, _WRITTEN, _READ = range(3)
# Unset items cost nothing, so the marks need not grow with the array.
_MOST_ITEMS = 2**30


def _member(handle: Value, key: str) -> Value:
    member: Value = cells.cell_member(handle, key=key)
    # Even if the handle came off a stack, writing here changes no variable.
    member.type = member.type._replace(cell="")
    return member


def _when(condition: Value, action: Callable[[], Any]) -> None:
    def branch() -> list[Value]:
        action()
        return []

    p.cond(condition, branch, list)


class TensorArray:
    """Emits the instructions that work on the array behind a handle."""

    def __init__(self, handle: Value) -> None:
        self.handle = handle
        held = handle.type.element
        self._element = held.element if held is not None and held.dtype is dtypes.variant else None

    @classmethod
    def create(
        cls, size: Value, dtype: DType, element_shape: Shape, *, grows: bool, clears: bool, uniform: bool
    ) -> "TensorArray":
        array = cls(_holding(cells.new_cell(), ValueType(dtypes.plain(dtype), element_shape)))
        items = lists.list_new(shape_operand(element_shape), p.expect_rank(size, 0, "the size"))
        array.initialize(items, grows=grows, clears=clears, uniform=uniform, adds=False, mirrors=False)
        return array

    @classmethod
    def opened(cls, handle: Value, dtype: DType | None = None) -> "TensorArray":
        """The array, checked to be open and to hold items of that type."""
        array = cls(handle)
        if dtype is not None and array._element is not None and array._element.dtype is not dtypes.plain(dtype):
            raise InvalidArgumentError(f"The tensor array holds {array._element.dtype}, not {dtype}.")
        p.require(array.field("open"), "The tensor array is closed.")
        return array

    def initialize(self, items: Value, **flags: bool) -> None:
        marks = lists.list_new([], _MOST_ITEMS)
        self.set_fields(items=items, marks=marks, open=True, split_count=-1, concat_count=-1, **flags)

    def field(self, key: str) -> Value:
        """Read one of the `_MEMBERS`."""
        dtype = _MEMBERS[key]
        member = _member(self.handle, key)
        member.type = member.type._replace(element=ValueType(dtype, ()))
        return cells.read_cell(member, dtype=dtype)

    def set_fields(self, **values: Any) -> None:
        for key, value in values.items():
            cells.write_cell(_member(self.handle, key), value)

    def _shape(self, also: Shape = None) -> Shape:
        return shapes.merge(self._element and self._element.shape, also, "The tensor array's item shapes")

    def size(self) -> Value:
        return lists.list_length(self.field("items"))

    def close(self) -> None:
        self.set_fields(open=False, items=lists.list_new(ANY_SHAPE, 0))

    def _mark(self, index: Value, mark: int, *, may_grow: Value | bool) -> Value:
        """Record what is done to an index, and return what was done to it before."""
        size, marks = self.size(), self.field("marks")
        fits = (index >= 0) & p.bit_or(index < size, may_grow)
        p.require(fits, "Index {} is out of range for a tensor array of {} items.", index, size)
        self.set_fields(marks=lists.list_set(marks, index, mark, grow=False))
        return lists.list_get(marks, index, [], dtype=dtypes.int64)

    def _mark_read(self, index: Value) -> list[Value]:
        is_cleared = p.equal(self._mark(index, _READ, may_grow=False), _READ) & self.field("clears")
        p.require(~is_cleared, "Item {} was cleared when it was first read. Set clear_after_read to false.", index)
        return []

    def read(self, index: Value, dtype: DType) -> Value:
        self._mark_read(index)
        return lists.list_get(self.field("items"), index, shape_operand(self._shape()), dtype=dtypes.plain(dtype))

    def gather(self, indices: Value, dtype: DType, element_shape: Shape) -> Value:
        p.repeat(p.size(indices), lambda k: self._mark_read(p.gather(indices, k)), [])
        wanted = shape_operand(self._shape(element_shape))
        return stacked_items(self.field("items"), indices, wanted, dtype)

    def concat(self, dtype: DType, row_shape: Shape) -> Sequence[Value]:
        limit = self.field("concat_count")
        count = p.select(limit < 0, self.size(), limit)
        p.repeat(count, self._mark_read, [])
        wanted = shape_operand(self._shape(None if row_shape is None else (None, *row_shape)))
        items = lists.list_resize(self.field("items"), count)
        return lists.list_concat(items, wanted, p.vector(), dtype=tensor_dtype(dtype))

    def expect_items(self, shape: Value) -> None:
        """If all items must be alike, require this shape of them from now on."""

        def narrow() -> None:
            self.set_fields(items=lists.list_add(self.field("items"), lists.list_new(shape, self.size())))

        _when(self.field("uniform"), narrow)

    def expect_pieces(self, count: Value) -> None:
        """Check that a split into so many pieces fills the array."""
        size = self.size()
        fits = p.equal(count, size) | p.select(count < size, self.field("adds"), self.field("grows"))
        p.require(fits, "There are {} lengths for a tensor array of {} items.", count, size)
        self.set_fields(split_count=count)

    def write(self, index: Value, item: Value) -> list[Value]:
        before = self._mark(index, _WRITTEN, may_grow=self.field("grows"))
        p.require(before < _READ, "Item {} cannot be written, because it has been read.", index)
        is_first, items = p.equal(before, _UNTOUCHED), self.field("items")
        p.require(is_first | self.field("adds"), "Item {} cannot be written twice.", index)

        def added() -> list[Value]:
            term = lists.list_set(lists.list_new(ANY_SHAPE, self.size()), index, item, grow=False)
            return [lists.list_add(items, term)]

        self.set_fields(items=p.cond(is_first, lambda: [lists.list_set(items, index, item, grow=True)], added)[0])
        return []

    def _gradient(
        self, source: str, element: ValueType | None, items: Callable[[], Value], mirrors: bool
    ) -> "TensorArray":
        gradient = TensorArray(_holding(_member(self.handle, f"gradient of {source}"), element))
        flags = {"grows": False, "clears": False, "uniform": False, "adds": True, "mirrors": mirrors}
        _when(~cells.cell_is_set(_member(gradient.handle, "open")), lambda: gradient.initialize(items(), **flags))
        gradient.set_fields(concat_count=self.field("split_count"))
        return gradient

    def gradient(self, source: str) -> "TensorArray":
        """The array of this one's gradients in one backward pass."""
        gradient = self._gradient(source, self._element, lambda: lists.list_new(ANY_SHAPE, 0), mirrors=True)

        def match_forward_shapes() -> None:
            # The first backward op need not follow the last forward write, so every one reads the shapes again.
            written = lists.list_resize(gradient.field("items"), self.size())
            gradient.set_fields(items=lists.list_add(lists.list_zeros(self.field("items")), written))

        _when(gradient.field("mirrors"), match_forward_shapes)
        return gradient

    def batched_gradient(self, source: str, leading: Value, dtype: DType) -> "TensorArray":
        """A gradient array whose items have further axes in front."""

        def zeros() -> Value:
            forward, marks = self.field("items"), self.field("marks")

            def with_zeros(k: Value, items: Value) -> list[Value]:
                def widened() -> list[Value]:
                    sizes = p.vector(leading, p.shape(lists.list_get(forward, k, ANY_SHAPE, dtype=dtype)))
                    return [lists.list_set(items, k, p.zeros(sizes, dtype), grow=False)]

                has_shape = (lists.list_get(marks, k, [], dtype=dtypes.int64) > _UNTOUCHED) | self.field("adds")
                return p.cond(has_shape, widened, lambda: [items])

            declared = lists.list_element_shape(forward)
            sizes = p.cond(p.rank(declared) > 0, lambda: [p.vector(leading, declared)], lambda: [declared])[0]
            return p.repeat(self.size(), with_zeros, [lists.list_new(sizes, self.size())])[0]

        return self._gradient(source, ValueType(dtype, None), zeros, mirrors=False)

    @property
    def dtype(self) -> DType | None:
        """The type of the items, if the handle can be traced to the op that made it."""
        return self._element and self._element.dtype


def _holding(handle: Value, element: ValueType | None) -> Value:
    """The handle, typed so that ops on it know what its items are."""
    handle.type = handle.type._replace(element=ValueType(dtypes.variant, (), element))
    return handle
