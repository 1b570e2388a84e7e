"""How a table is kept: as a cell whose members "keys" and "values" hold a row for each entry, with no key twice."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jgraph.errors import FailedPreconditionError, UnimplementedError
from jgraph.graph import define
from jgraph.ops.strings.spans import join_runs
from jgraph.ops.variables import load
from jgraph.program import Array, DType, Value, ValueType, dtypes, prims as p, tracing
from jgraph.program.primitives.cells import cell_is_set, cell_member, write_cell
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.lookup import find_keys
from jgraph.program.primitives.numerals import format_number
from jgraph.program.primitives.text import string_length

KEY_TYPES = (*dtypes.INDICES, dtypes.string)


class Buckets(NamedTuple):
    """The settings of a dense table, which TensorFlow keeps as an array of buckets."""

    reserved: Array  # the key that marks an empty bucket, and then any that marks a deleted one
    least_count: int
    max_load_factor: float


class Layout(NamedTuple):
    """What kind of table it is. A handle's type holds this as text, so that it follows through calls and loops."""

    is_mutable: bool
    key_dtype: DType
    value_dtype: DType
    value_shape: tuple[int, ...] = ()
    buckets: Buckets | None = None

    @property
    def key_shape(self) -> tuple[int, ...]:
        return self.buckets.reserved.shape[1:] if self.buckets else ()

    def describing(self, handle: Value) -> Value:
        """The handle, with this layout in its type."""
        buckets = self.buckets and [self.buckets.reserved.tolist(), *self.buckets[1:]]
        fields = [self.is_mutable, self.key_dtype.name, self.value_dtype.name, self.value_shape, buckets]
        text = json.dumps(fields, default=bytes.hex)
        handle.type = handle.type._replace(element=ValueType(dtypes.resource, (), cell=text))
        return handle

    @staticmethod
    def of(handle: Value) -> "Layout | None":
        if not (text := handle.type.element and handle.type.element.cell):
            return None
        is_mutable, key_name, value_name, value_shape, buckets = json.loads(text)
        key_dtype = dtypes.as_dtype(key_name)
        if buckets:
            reserved = np.array(buckets[0], key_dtype.dtype)
            if key_dtype is dtypes.string:
                reserved = np.frompyfunc(bytes.fromhex, 1, 1)(reserved)
            buckets = Buckets(reserved, *buckets[1:])
        return Layout(is_mutable, key_dtype, dtypes.as_dtype(value_name), tuple(value_shape), buckets)


class Table:
    """Emits the instructions that work on the table behind a handle."""

    def __init__(self, handle: Value, layout: Layout) -> None:
        self.layout = layout
        self._keys, self._values = (cell_member(handle, key=key) for key in ("keys", "values"))
        self._held = [
            ValueType(layout.key_dtype, (None, *layout.key_shape)),
            ValueType(layout.value_dtype, (None, *layout.value_shape)),
        ]
        for member, held in zip((self._keys, self._values), self._held, strict=True):
            member.type = member.type._replace(element=held)

    @staticmethod
    def of(handle: Value, *expected: DType) -> "Table | None":
        """If types are given, its keys and values must be of those.

        It is None only while shapes are inferred, as in a function that has not been called yet.
        """
        layout = Layout.of(handle)
        if layout is None:
            if tracing.compiling():
                raise UnimplementedError("Its table_handle is not known to be one kind of table until the run.")
            return None
        held = (layout.key_dtype, layout.value_dtype)
        message = f"The table maps {held[0]} to {held[1]}, but is used with {expected}."
        require(held[: len(expected)] == expected, message)
        return Table(handle, layout)

    def read(self) -> list[Value]:
        """The keys and the values. A mutable table starts empty, and any other must be initialized."""
        if self.layout.is_mutable:
            return self.read_or_empty()
        message = "The table is not initialized. Run its init op first, or load the model that it belongs to."
        p.require(cell_is_set(self._keys), message, error=FailedPreconditionError)
        return self._stored()

    def read_or_empty(self) -> list[Value]:
        def empty() -> list[Value]:
            return [p.zeros([size or 0 for size in held.shape or ()], held.dtype) for held in self._held]

        return p.cond(cell_is_set(self._keys), self._stored, empty)

    def _stored(self) -> list[Value]:
        return [load(self._keys, self.layout.key_dtype), load(self._values, self.layout.value_dtype)]

    def write(self, keys: Value, values: Value) -> list[Value]:
        # The keys go last, since they tell that the table is set.
        write_cell(self._values, values)
        write_cell(self._keys, keys)
        return []

    def batch_shape(self, keys: Value) -> Value:
        """The shape of some keys, without that of one key."""
        if not self.layout.key_shape:
            return p.shape(keys)
        p.expect_least_rank(keys, 1, "the keys")
        width, given = self.layout.key_shape[0], p.dim(keys, -1)
        p.require(p.equal(given, width), f"A key must have {width} elements, but has {{}}.", given)
        return p.cut(p.shape(keys), None, -1)

    def key_rows(self, keys: Value) -> Value:
        """Any batch of keys, with one in each row."""
        shape = self.layout.key_shape
        return p.reshape(keys, p.vector(p.reduce_prod(self.batch_shape(keys)), shape)) if shape else p.flat(keys)

    def entries(self, keys: Value, values: Value) -> list[Value]:
        """Any batch of keys and of their values, with one of each in a row."""
        rows, shape = self.key_rows(keys), self.layout.value_shape
        values = p.expect_shape(values, p.vector(self.batch_shape(keys), shape), "the keys and the values")
        return [rows, p.reshape(values, p.vector(p.dim(rows, 0), shape))]

    def find(self, rows: Value, queries: Value, *, keep_index: bool = False) -> Value:
        """For each key of a batch, the last of the rows that equals it, or -1."""
        if not self.layout.key_shape:
            return find_keys(rows, queries, keep_index=keep_index)
        found = find_keys(_as_texts(rows), _as_texts(self.key_rows(queries)), keep_index=keep_index)
        return p.reshape(found, self.batch_shape(queries))

    def is_reserved(self, keys: Value) -> Value:
        assert self.layout.buckets
        return self.find(p.constant(self.layout.buckets.reserved), keys) >= 0

    def require_usable(self, keys: Value) -> None:
        if self.layout.buckets:
            p.require(~self.is_reserved(keys), "A dense table's empty_key and deleted_key cannot be used as keys.")

    def distinct(self, keys: Value, values: Value, *, must_agree: bool = False) -> list[Value]:
        """Each key once, with its last value."""
        last = self.find(keys, keys)
        is_last = p.equal(last, p.iota(p.dim(keys, 0)))
        if must_agree:
            agrees = is_last | p.equal(values, p.gather(values, last))
            message = "The table is given different values for the keys {}."
            p.require(agrees, message, p.gather(keys, p.positions(~agrees)), error=FailedPreconditionError)
        return [p.gather(column, p.positions(is_last)) for column in (keys, values)]

    def fill_once(self, keys: Value, values: Value, *, same_size: bool) -> None:
        """As in TensorFlow, a table that is already initialized stays as it is."""
        require(not self.layout.is_mutable, "A mutable table is not initialized: import into it.")
        p.require(p.size(keys) > 0, "A table cannot be initialized with no keys.")
        keys, values = self.distinct(keys, values, must_agree=True)

        def compare() -> list[Value]:
            is_alike = p.equal(p.size(load(self._keys, keys.dtype)), p.size(keys))
            p.require(is_alike, "The table was already initialized with different data.", error=FailedPreconditionError)
            return []

        p.cond(cell_is_set(self._keys), compare if same_size else list, lambda: self.write(keys, values))


def _as_texts(rows: Value) -> Value:
    """A string for each row of a matrix, such that only equal rows give equal strings."""
    is_text = rows.dtype is dtypes.string
    texts = format_number(string_length(rows) if is_text else rows, style="g", precision=0) + p.constant(":")
    return join_runs(
        p.flat(texts + rows if is_text else texts), p.broadcast_to(p.dim(rows, 1), p.vector(p.dim(rows, 0)))
    )


def define_v1_and_v2(op_type: str, signature: str, **attrs: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare an op whose HANDLE is a string reference, and its V2, whose HANDLE is a resource."""

    def register(lower: Callable[..., Any]) -> Callable[..., Any]:
        for suffix, handle in (("", "&string"), ("V2", "resource")):
            typed = signature.replace("HANDLE", f"table_handle: {handle}")
            define(op_type + suffix, typed, stateful=True, **attrs)(lower)
        return lower

    return register
