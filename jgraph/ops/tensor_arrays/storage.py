"""How a tensor array is kept in the members of a cell, and the rules for reading and writing it."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.ops.lists.parts import ANY_SHAPE, pattern, tensor_dtype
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
        items = lists.list_new(pattern(element_shape), p.expect_rank(size, 0, "the size"))
        array._start(items, grows=grows, clears=clears, uniform=uniform, adds=False, mirrors=False)
        return array

    @classmethod
    def opened(cls, handle: Value, dtype: DType | None = None) -> "TensorArray":
        """The array, checked to be open and to hold items of that type."""
        array = cls(handle)
        if dtype is not None and array._element is not None and array._element.dtype is not dtypes.plain(dtype):
            raise InvalidArgumentError(f"The tensor array holds {array._element.dtype}, not {dtype}.")
        p.require(array._get("open"), "The tensor array is closed.")
        return array

    def _start(self, items: Value, **flags: bool) -> None:
        marks = lists.list_new([], _MOST_ITEMS)
        self._set(items=items, marks=marks, open=True, split_count=-1, concat_count=-1, **flags)

    def _member(self, key: str) -> Value:
        member: Value = cells.cell_member(self.handle, key=key)
        # Even if the handle came off a stack, writing here changes no variable.
        member.type = member.type._replace(cell="")
        return member

    def _get(self, key: str) -> Value:
        dtype = _MEMBERS[key]
        member = self._member(key)
        member.type = member.type._replace(element=ValueType(dtype, ()))
        value: Value = cells.read_cell(member, dtype=dtype)
        return value

    def _set(self, **values: Any) -> None:
        for key, value in values.items():
            cells.write_cell(self._member(key), value)

    def _shape(self, also: Shape = None) -> Shape:
        return shapes.merge(self._element and self._element.shape, also, "The tensor array's item shapes")

    def size(self) -> Value:
        length: Value = lists.list_length(self._get("items"))
        return length

    def close(self) -> None:
        self._set(open=False, items=lists.list_new(ANY_SHAPE, 0))

    def _mark(self, index: Value, mark: int, *, may_grow: Value | bool) -> Value:
        """Record what is done to an index, and return what was done to it before."""
        size, marks = self.size(), self._get("marks")
        fits = (index >= 0) & p.bit_or(index < size, may_grow)
        p.require(fits, "Index {} is out of range for a tensor array of {} items.", index, size)
        self._set(marks=lists.list_set(marks, index, mark, grow=False))
        before: Value = lists.list_get(marks, index, [], dtype=dtypes.int64)
        return before

    def _mark_read(self, index: Value) -> list[Value]:
        is_cleared = p.equal(self._mark(index, _READ, may_grow=False), _READ) & self._get("clears")
        p.require(~is_cleared, "Item {} was cleared when it was first read. Set clear_after_read to false.", index)
        return []

    def read(self, index: Value, dtype: DType) -> Value:
        self._mark_read(index)
        item: Value = lists.list_get(self._get("items"), index, pattern(self._shape()), dtype=dtypes.plain(dtype))
        return item

    def gather(self, indices: Value, dtype: DType, element_shape: Shape) -> Value:
        p.repeat(p.size(indices), lambda k: self._mark_read(p.gather(indices, k)), [])
        wanted = pattern(self._shape(element_shape))
        stacked: Value = lists.list_gather(self._get("items"), indices, wanted, dtype=tensor_dtype(dtype))
        return stacked

    def concat(self, dtype: DType, row_shape: Shape) -> Sequence[Value]:
        limit = self._get("concat_count")
        count = p.select(limit < 0, self.size(), limit)
        p.repeat(count, self._mark_read, [])
        wanted = pattern(self._shape(None if row_shape is None else (None, *row_shape)))
        items = lists.list_resize(self._get("items"), count)
        results: list[Value] = lists.list_concat(items, wanted, p.vector(), dtype=tensor_dtype(dtype))
        return results

    def expect_items(self, shape: Value) -> None:
        """If all items must be alike, require this shape of them from now on."""

        def narrow() -> None:
            self._set(items=lists.list_add(self._get("items"), lists.list_new(shape, self.size())))

        _when(self._get("uniform"), narrow)

    def expect_pieces(self, count: Value) -> None:
        """Check that a split into so many pieces fills the array."""
        size = self.size()
        fits = p.equal(count, size) | p.select(count < size, self._get("adds"), self._get("grows"))
        p.require(fits, "There are {} lengths for a tensor array of {} items.", count, size)
        self._set(split_count=count)

    def write(self, index: Value, item: Value) -> list[Value]:
        before = self._mark(index, _WRITTEN, may_grow=self._get("grows"))
        p.require(before < _READ, "Item {} cannot be written, because it has been read.", index)
        is_first, items = p.equal(before, _UNTOUCHED), self._get("items")
        p.require(is_first | self._get("adds"), "Item {} cannot be written twice.", index)

        def added() -> list[Value]:
            term = lists.list_set(lists.list_new(ANY_SHAPE, self.size()), index, item, grow=False)
            return [lists.list_add(items, term)]

        self._set(items=p.cond(is_first, lambda: [lists.list_set(items, index, item, grow=True)], added)[0])
        return []

    def _gradient(
        self, source: str, element: ValueType | None, items: Callable[[], Value], mirrors: bool
    ) -> "TensorArray":
        gradient = TensorArray(_holding(self._member(f"gradient of {source}"), element))
        flags = {"grows": False, "clears": False, "uniform": False, "adds": True, "mirrors": mirrors}
        _when(~cells.cell_is_set(gradient._member("open")), lambda: gradient._start(items(), **flags))
        gradient._set(concat_count=self._get("split_count"))
        return gradient

    def gradient(self, source: str) -> "TensorArray":
        """The array of this one's gradients in one backward pass."""
        gradient = self._gradient(source, self._element, lambda: lists.list_new(ANY_SHAPE, 0), mirrors=True)

        def catch_up() -> None:
            # Nothing makes the pass's first op wait for the last forward write, so each takes the shapes anew.
            written = lists.list_resize(gradient._get("items"), self.size())
            gradient._set(items=lists.list_add(lists.list_zeros(self._get("items")), written))

        _when(gradient._get("mirrors"), catch_up)
        return gradient

    def batched_gradient(self, source: str, leading: Value, dtype: DType) -> "TensorArray":
        """A gradient array whose items have further axes in front."""

        def zeros() -> Value:
            forward, marks = self._get("items"), self._get("marks")

            def with_zeros(k: Value, items: Value) -> list[Value]:
                def widened() -> list[Value]:
                    sizes = p.vector(leading, p.shape(lists.list_get(forward, k, ANY_SHAPE, dtype=dtype)))
                    return [lists.list_set(items, k, p.zeros(sizes, dtype), grow=False)]

                has_shape = (lists.list_get(marks, k, [], dtype=dtypes.int64) > _UNTOUCHED) | self._get("adds")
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
