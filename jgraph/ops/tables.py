"""Lookup tables. A table is a cell whose members "keys" and "values" hold two vectors, with no key twice."""

import codecs
from collections.abc import Callable
from typing import Any, NamedTuple

from jgraph.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError, errors_within
from jgraph.graph import Operand, Output, Trait, add_op, apply, apply_op, as_output, define, graph_of, zero_gradient
from jgraph.graph.attrs import as_bytes
from jgraph.ops.restoring import read_asset
from jgraph.ops.variables import load, shared_cell
from jgraph.program import Array, DType, Value, ValueType, dtypes, prims as p, tracing
from jgraph.program.primitives.cells import cell_is_set, cell_member, write_cell
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.lookup import find_keys
from jgraph.program.primitives.numerals import PARSED_TYPES, parse_number

__all__ = ["lookup"]

_KEY_TYPES = (*dtypes.INDICES, dtypes.string)
# What a text file's key_index or value_index may name besides a column.
_LINE_NUMBER, _WHOLE_LINE = -1, -2
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class _Table(NamedTuple):
    keys: Value
    values: Value
    key_dtype: DType
    value_dtype: DType
    is_mutable: bool

    def read(self) -> list[Value]:
        """The keys and the values. A mutable table starts empty, and any other must be initialized."""
        if self.is_mutable:
            return self.read_or_empty()
        message = "The table is not initialized. Run its init op first, or load the model that it belongs to."
        p.require(cell_is_set(self.keys), message, error=FailedPreconditionError)
        return self._stored()

    def read_or_empty(self) -> list[Value]:
        held = (self.key_dtype, self.value_dtype)
        return p.cond(cell_is_set(self.keys), self._stored, lambda: [p.zeros([0], dtype) for dtype in held])

    def _stored(self) -> list[Value]:
        return [load(self.keys, self.key_dtype), load(self.values, self.value_dtype)]

    def write(self, keys: Value, values: Value) -> list[Value]:
        # The keys go last, since they tell that the table is set.
        write_cell(self.values, values)
        write_cell(self.keys, keys)
        return []


def _table_lowering(kind: str) -> Callable[..., Value]:
    def lower(*, container: str, shared_name: str, key_dtype: DType, value_dtype: DType) -> Value:
        if key_dtype not in _KEY_TYPES or value_dtype not in dtypes.STORED:
            raise UnimplementedError(f"A table cannot have the key_dtype {key_dtype} and value_dtype {value_dtype}.")
        handle = shared_cell(container, shared_name)
        # The handle's type describes the table, so that the description follows it through calls and loops.
        description = ValueType(dtypes.resource, (), cell=f"{kind} {key_dtype} {value_dtype}")
        handle.type = handle.type._replace(element=description)
        return handle

    return lower


def _table(handle: Value, *expected: DType) -> _Table:
    """The table of a handle. If types are given, its keys and values must be of those."""
    description = handle.type.element and handle.type.element.cell
    if description:
        kind, *names = description.split()
        held = tuple(map(dtypes.as_dtype, names))
    elif tracing.compiling():
        raise UnimplementedError("Its table_handle is not known to be one kind of table until the run.")
    else:
        # Only shapes are wanted, as in a function that has not been called yet.
        handle, kind, held = shared_cell("", ""), "mutable", (*expected, dtypes.int64, dtypes.int64)[:2]
    require(held[: len(expected)] == expected, f"The table maps {held[0]} to {held[1]}, but is used with {expected}.")
    members = [cell_member(handle, key=key) for key in ("keys", "values")]
    for member, dtype in zip(members, held, strict=True):
        member.type = member.type._replace(element=ValueType(dtype, (None,)))
    return _Table(members[0], members[1], held[0], held[1], kind == "mutable")


def _define_v1_and_v2(op_type: str, signature: str, **attrs: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare an op whose HANDLE is a string reference, and its V2, whose HANDLE is a resource."""

    def register(lower: Callable[..., Any]) -> Callable[..., Any]:
        for suffix, handle in (("", "&string"), ("V2", "resource")):
            typed = signature.replace("HANDLE", f"table_handle: {handle}")
            define(op_type + suffix, typed, stateful=True, **attrs)(lower)
        return lower

    return register


for _op_type, _kind in (("HashTable", "fixed"), ("MutableHashTable", "mutable")):
    _define_v1_and_v2(
        _op_type, "-> HANDLE", container="", shared_name="", use_node_name_sharing=False, key_dtype=DType,
        value_dtype=DType, traits=Trait.TABLE,
    )(_table_lowering(_kind))  # fmt: skip


def _entries(keys: Value, values: Value) -> tuple[Value, Value]:
    return p.flat(keys), p.flat(p.same_shape(values, keys, "the keys and the values"))


def _distinct(keys: Value, values: Value, *, must_agree: bool = False) -> list[Value]:
    """Each key once, with its last value."""
    last = find_keys(keys, keys, keep_index=False)
    is_last = p.equal(last, p.iota(p.size(keys)))
    if must_agree:
        agrees = is_last | p.equal(values, p.gather(values, last))
        message = "The table is given different values for the keys {}."
        p.require(agrees, message, p.gather(keys, p.positions(~agrees)), error=FailedPreconditionError)
    return [p.gather(column, p.positions(is_last)) for column in (keys, values)]


def _fill_once(table: _Table, keys: Value, values: Value, *, same_size: bool) -> None:
    """As in TensorFlow, a table that is already initialized stays as it is."""
    require(not table.is_mutable or not tracing.compiling(), "A mutable table is not initialized: import into it.")
    p.require(p.size(keys) > 0, "A table cannot be initialized with no keys.")
    keys, values = _distinct(keys, values, must_agree=True)

    def compare() -> list[Value]:
        message = "The table was already initialized with different data."
        p.require(p.equal(p.size(load(table.keys, keys.dtype)), p.size(keys)), message, error=FailedPreconditionError)
        return []

    p.cond(cell_is_set(table.keys), compare if same_size else list, lambda: table.write(keys, values))


@_define_v1_and_v2("InitializeTable", "HANDLE, keys: Tkey, values: Tval ->")
def _initialize(handle: Value, keys: Value, values: Value) -> None:
    entries = _entries(p.expect_rank(keys, 1, "the keys"), values)
    _fill_once(_table(handle, keys.dtype, values.dtype), *entries, same_size=True)


@_define_v1_and_v2("LookupTableImport", "HANDLE, keys: Tin, values: Tout ->")
def _import(handle: Value, keys: Value, values: Value) -> None:
    table = _table(handle, keys.dtype, values.dtype)
    if table.is_mutable:
        table.write(*_distinct(*_entries(keys, values)))
    else:
        _fill_once(table, *_entries(keys, values), same_size=True)


def _mutable(handle: Value, *expected: DType) -> _Table:
    table = _table(handle, *expected)
    if not table.is_mutable:
        raise UnimplementedError("A HashTable cannot change once it is initialized. Use a MutableHashTable.")
    return table


@_define_v1_and_v2("LookupTableInsert", "HANDLE, keys: Tin, values: Tout ->")
def _insert(handle: Value, keys: Value, values: Value) -> None:
    table = _mutable(handle, keys.dtype, values.dtype)
    table.write(*_distinct(*(p.concat(pair, 0) for pair in zip(table.read(), _entries(keys, values), strict=True))))


@define("LookupTableRemoveV2", "table_handle: resource, keys: Tin ->", stateful=True)
def _remove(handle: Value, removed: Value) -> None:
    table = _mutable(handle, removed.dtype)
    keys, values = table.read()
    kept = p.positions(find_keys(p.flat(removed), keys, keep_index=False) < 0)
    table.write(p.gather(keys, kept), p.gather(values, kept))


@_define_v1_and_v2("LookupTableFind", "HANDLE, keys: Tin, default_value: Tout -> values: Tout", traits=Trait.READ_ONLY)
def _find(handle: Value, queries: Value, default: Value) -> Value:
    table = _table(handle, queries.dtype, default.dtype)
    if default.shape != ():
        wanted = p.cut(p.shape(queries), None, p.select(p.rank(default) > 0, p.rank(queries), 0))
        default = p.expect_shape(default, wanted, "a default that is not a scalar")
        if not table.is_mutable:  # TensorFlow reads only the first.
            default = p.item(p.concat([p.flat(default), p.zeros([1], default.dtype)], 0), 0)
    keys, values = table.read()
    found = find_keys(keys, queries, keep_index=True)

    def chosen() -> list[Value]:
        return [p.select(found < 0, default, p.gather(values, p.maximum(found, 0)))]

    if table.is_mutable:
        (result,) = p.cond(p.size(keys) > 0, chosen, lambda: [p.broadcast_to(default, p.shape(queries))])
    else:
        (result,) = chosen()
    return result if result.shape == queries.shape else p.reshape(result, p.shape(queries))


@_define_v1_and_v2("LookupTableExport", "HANDLE -> keys: Tkeys, values: Tvalues", traits=Trait.READ_ONLY)
def _export(handle: Value, *, Tkeys: DType, Tvalues: DType) -> list[Value]:
    return _table(handle, Tkeys, Tvalues).read()


@_define_v1_and_v2("LookupTableSize", "HANDLE -> size: int64", traits=Trait.READ_ONLY)
def _size(handle: Value) -> Value:
    return p.size(_table(handle).read_or_empty()[0])


zero_gradient("LookupTableFind LookupTableFindV2 LookupTableExport LookupTableExportV2")


@_define_v1_and_v2(
    "InitializeTableFromTextFile", "HANDLE, filename: string ->", key_index=int, value_index=int, vocab_size=-1,
    delimiter="\t", offset=0,
)  # fmt: skip
def _initialize_from_file(
    handle: Value,
    filename: Value,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int,
    delimiter: str,
    offset: int,
) -> None:
    if not tracing.compiling():
        return
    mark = as_bytes(delimiter)
    require(len(mark) == 1, f"The delimiter must be one byte, but is {delimiter!r}.")
    table, (name, contents) = _table(handle), read_asset(filename)
    with errors_within(f"The asset {name!r}"):
        lines = _lines(contents, vocab_size)
        keys = _column(lines, key_index, mark, offset, table.key_dtype)
        values = _column(lines, value_index, mark, offset, table.value_dtype)
    _fill_once(table, p.constant(keys), p.constant(values), same_size=False)


def _lines(contents: bytes, count: int) -> list[bytes]:
    lines = [line.removesuffix(b"\r") for line in contents.split(b"\n")]
    _require_plain_text(lines)
    if not lines[-1]:
        lines.pop()
    require(-1 <= count <= len(lines), f"vocab_size is {count}, but the file has {len(lines)} lines.")
    lines = lines if count == -1 else lines[:count]
    if b"" in lines:
        raise InvalidArgumentError(f"Line {lines.index(b'') + 1} of the file is empty.")
    return lines


def _require_plain_text(lines: list[bytes]) -> None:
    """Words are compared as bytes, so those of such a file would silently match nothing."""
    remedy = "Save it as UTF-8 with no byte-order mark, and with LF or CRLF line ends."
    if lines[0].startswith(_BYTE_ORDER_MARKS):
        kind = "UTF-8" if lines[0].startswith(codecs.BOM_UTF8) else "UTF-16 or UTF-32"
        raise InvalidArgumentError(f"It starts with the byte-order mark of {kind}. {remedy}")
    # A vocabulary of characters may list NUL on a line of its own. Any other zero byte is part of a wide character.
    if any(b"\0" in line and line != b"\0" for line in lines) or lines[-1] == b"\0":
        raise InvalidArgumentError(f"Its lines hold zero bytes, as text in UTF-16 or UTF-32 does. {remedy}")
    for number, line in enumerate(lines, 1):
        if b"\r" in line:
            raise InvalidArgumentError(f"Line {number} holds a bare carriage return (CR), which ends no line. {remedy}")


def _column(lines: list[bytes], index: int, delimiter: bytes, offset: int, dtype: DType) -> Array:
    if index == _LINE_NUMBER:
        require(dtype is dtypes.int64, f"Line numbers are int64, but the table holds {dtype}.")
        return dtypes.as_array(range(offset, offset + len(lines)), dtype)
    if index == _WHOLE_LINE:
        require(dtype in _KEY_TYPES, f"Whole lines are strings or integers, but the table holds {dtype}.")
        fields = lines
    else:
        rows = [line.split(delimiter) for line in lines]
        for number, row in enumerate(rows, 1):
            if not 0 <= index < len(row):
                raise InvalidArgumentError(f"Line {number} of the file has no column {index} (counted from 0).")
        fields = [row[index] for row in rows]
    texts = dtypes.as_array(fields, dtypes.string)
    if dtype is dtypes.string:
        return texts
    require(dtype in PARSED_TYPES, f"A table of {dtype} cannot be read from a text file.")
    numbers: Array = parse_number.compute(texts, dtype=dtype)
    # TensorFlow adds the offset to columns of this type alone.
    return numbers + offset if dtype is dtypes.int32 else numbers


def lookup(
    keys: Operand, table_keys: Operand, table_values: Operand, default: Operand, *, name: str | None = None
) -> Output:
    """The value of each key in a table, or the scalar `default` for a key that it lacks.

    Keys are strings, int32 or int64. The table is filled once in each Session, so its keys and values cannot
    depend on feeds.
    """
    graph = graph_of(keys, table_keys, table_values, default)
    root, nodes = graph.store.root, graph.store.root.store
    with nodes.transaction():
        with nodes.lock, nodes.contexts.changed(body=None, controls=()):
            table_name = nodes.free_name(f"{nodes.contexts.current().scope}{name or 'lookup'}_table")
            with nodes.contexts.changed(scope=f"{table_name}/"):
                known_keys = as_output(table_keys, root, keys.dtype if isinstance(keys, Output) else None)
                values = as_output(table_values, root, default.dtype if isinstance(default, Output) else None)
                attrs = {"key_dtype": known_keys.dtype, "value_dtype": values.dtype, "shared_name": table_name}
                table = add_op("HashTableV2", [], attrs, name=table_name, graph=root, exact_name=True).output(0)
                nodes.add_initializer(apply_op("LookupTableImportV2", table, known_keys, values, graph=root))
        types = {"Tin": known_keys.dtype, "Tout": values.dtype}
        return apply("LookupTableFindV2", table, keys, default, name=name, graph=graph, **types)
