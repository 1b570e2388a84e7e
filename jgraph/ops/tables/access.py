"""Ops that fill, change and search a table of any kind."""

import math

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Output, Trait, add_op, apply, apply_op, as_output, define, graph_of, zero_gradient
from jgraph.ops.tables.buckets import buckets_of, entries_of
from jgraph.ops.tables.storage import Table, define_v1_and_v2
from jgraph.program import DType, Value, ValueType, dtypes, prims as p

__all__ = ["lookup"]


@define_v1_and_v2("InitializeTable", "HANDLE, keys: Tkey, values: Tval ->")
def _initialize(handle: Value, keys: Value, values: Value) -> None:
    if table := Table.of(handle, keys.dtype, values.dtype):
        table.fill_once(*table.entries(p.expect_rank(keys, 1, "the keys"), values), same_size=True)


@define_v1_and_v2("LookupTableImport", "HANDLE, keys: Tin, values: Tout ->")
def _import(handle: Value, keys: Value, values: Value) -> None:
    if table := Table.of(handle, keys.dtype, values.dtype):
        entries = entries_of(table, keys, values) if table.layout.buckets else table.entries(keys, values)
        if table.layout.is_mutable:
            table.write(*table.distinct(*entries))
        else:
            table.fill_once(*entries, same_size=True)


def _mutable(handle: Value, *expected: DType) -> Table | None:
    table = Table.of(handle, *expected)
    if table and not table.layout.is_mutable:
        raise UnimplementedError("A HashTable cannot change once it is initialized. Use a MutableHashTable.")
    return table


@define_v1_and_v2("LookupTableInsert", "HANDLE, keys: Tin, values: Tout ->")
def _insert(handle: Value, keys: Value, values: Value) -> None:
    if table := _mutable(handle, keys.dtype, values.dtype):
        table.require_usable(keys)
        pairs = zip(table.read(), table.entries(keys, values), strict=True)
        table.write(*table.distinct(*(p.concat(pair, 0) for pair in pairs)))


@define("LookupTableRemoveV2", "table_handle: resource, keys: Tin ->", stateful=True)
def _remove(handle: Value, removed: Value) -> None:
    if table := _mutable(handle, removed.dtype):
        table.require_usable(removed)
        keys, values = table.read()
        kept = p.positions(table.find(table.key_rows(removed), keys) < 0)
        table.write(p.gather(keys, kept), p.gather(values, kept))


def _defaults(table: Table, default: Value, sizes: Value) -> Value:
    """The default, which is one value or has the result's `sizes`, in a form that broadcasts to those."""
    layout = table.layout
    if default.shape == layout.value_shape:
        return default
    rank = p.select(p.rank(default) > len(layout.value_shape), p.size(sizes), len(layout.value_shape))
    default = p.expect_shape(default, p.cut(sizes, p.size(sizes) - rank, None), "a default that is not one value")
    if layout.is_mutable and not layout.buckets:
        return default
    # From the other tables, TensorFlow reads only the first.
    width = math.prod(layout.value_shape)
    return p.reshape(
        p.cut(p.concat([p.flat(default), p.zeros([width], default.dtype)], 0), None, width), layout.value_shape
    )


@define_v1_and_v2("LookupTableFind", "HANDLE, keys: Tin, default_value: Tout -> values: Tout", traits=Trait.READ_ONLY)
def _find(handle: Value, queries: Value, default: Value) -> Value:
    table = Table.of(handle, queries.dtype, default.dtype)
    if table is None:
        return Value(ValueType(default.dtype, None))
    table.require_usable(queries)
    value_shape = table.layout.value_shape
    sizes = p.vector(table.batch_shape(queries), value_shape)
    default, (keys, values) = _defaults(table, default, sizes), table.read()
    found = table.find(keys, queries, keep_index=True)

    def chosen() -> list[Value]:
        is_absent = p.expand_dims(found, -1) < 0 if value_shape else found < 0
        return [p.select(is_absent, default, p.gather(values, p.maximum(found, 0)))]

    if table.layout.is_mutable:
        (result,) = p.cond(p.dim(keys, 0) > 0, chosen, lambda: [p.broadcast_to(default, sizes)])
    else:
        (result,) = chosen()
    return result if found.shape is None or result.shape == (*found.shape, *value_shape) else p.reshape(result, sizes)


@define_v1_and_v2("LookupTableExport", "HANDLE -> keys: Tkeys, values: Tvalues", traits=Trait.READ_ONLY)
def _export(handle: Value, *, Tkeys: DType, Tvalues: DType) -> list[Value]:
    table = Table.of(handle, Tkeys, Tvalues)
    if table is None:
        return [Value(ValueType(dtype, None)) for dtype in (Tkeys, Tvalues)]
    return buckets_of(table) if table.layout.buckets else table.read()


@define_v1_and_v2("LookupTableSize", "HANDLE -> size: int64", traits=Trait.READ_ONLY)
def _size(handle: Value) -> Value:
    table = Table.of(handle)
    return p.dim(table.read_or_empty()[0], 0) if table else Value(ValueType(dtypes.int64, ()))


zero_gradient("LookupTableFind LookupTableFindV2 LookupTableExport LookupTableExportV2")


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
