"""Makes given values the initial state of a graph's variables and tables."""

from collections.abc import Mapping

from jgraph.errors import UnimplementedError
from jgraph.graph import Operation, Output, Trait, apply, apply_op, inference, traits_of
from jgraph.ops.tables.storage import Layout
from jgraph.program import Array, dtypes, tracing
from jgraph.public_graph import Graph

_KEYS, _VALUES = "#keys", "#values"


def cell_name(op: Operation) -> str:
    """The name under which engines keep the variable or table of a top-level node."""
    with tracing.tracing(tracing.Trace(op.origin(), False)):
        return inference.lowered(op, list(map(inference.value_of, op.inputs)))[0].type.cell or ""


def set_initial_state(graph: Graph, values: Mapping[str, Array]) -> None:
    """Add init ops that set each cell to its value. Cells that belong to no variable or table are left out."""
    owners = {
        cell_name(op): op.output()
        for op in graph.operations()
        if op.has_trait(Trait.VARIABLE) or op.has_trait(Trait.TABLE)
    }
    for name, value in values.items():
        table = name.removesuffix(_KEYS)
        if table != name and table + _VALUES in values:
            filled = values[table + _VALUES]
            owner = owners[table] if table in owners else _shared_table(graph, table, value, filled)
            _initialize_table(owner, value, filled)
        elif name in owners:
            _initialize_variable(owners[name], value)


def _initialize_variable(variable: Output, value: Array) -> None:
    graph, op = variable.graph, variable.op
    with graph.store.contexts.changed(scope=f"{op.name}/", unchecked=True):
        constant = graph.constant(value, dtype=op.get_attr("dtype"), name="saved_value")
        if op.type == "VarHandleOp":
            assignment = apply_op("AssignVariableOp", variable, constant, name="restore")
        else:
            assignment = apply_op("Assign", variable, constant, name="restore", validate_shape=False)
    graph.store.add_initializer(assignment)


def _shared_table(graph: Graph, name: str, keys: Array, values: Array) -> Output:
    """A second node for a table whose own is inside a function."""
    for function in graph.store.library.values():
        for node in function.record.node_def:
            if Trait.TABLE in traits_of(node.op) and node.attr["shared_name"].s == name.encode():
                return _copied_table(graph, function.code.graph.store.named(node.name))
    attrs = {"key_dtype": dtypes.dtype_of(keys), "value_dtype": dtypes.dtype_of(values), "shared_name": name}
    if values.ndim == 1:
        return apply("MutableHashTableV2", graph=graph, name="table", **attrs)
    return apply("MutableHashTableOfTensorsV2", graph=graph, name="table", value_shape=values.shape[1:], **attrs)


def _copied_table(graph: Graph, op: Operation) -> Output:
    reserved = [inference.value_of(key).constant for key in op.inputs]
    if any(key is None for key in reserved):
        raise UnimplementedError(f"{op.origin()}: Its empty_key and deleted_key must be constants of its function.")
    attrs = {name: value for name, value in op.stored_attrs.items() if not name.startswith("_")}
    return apply(op.type, *map(graph.constant, reserved), graph=graph, name="table", **attrs)


def _initialize_table(table: Output, keys: Array, values: Array) -> None:
    graph, layout = table.graph, Layout.of(inference.value_of(table))
    # A dense table would import buckets, not entries.
    op_type = "LookupTableInsert" if layout and layout.buckets else "LookupTableImport"
    with graph.store.contexts.changed(scope=f"{table.op.name}/", unchecked=True):
        contents = graph.constant(keys, name="saved_keys"), graph.constant(values, name="saved_values")
        version = "V2" if table.dtype is dtypes.resource else ""
        graph.store.add_initializer(apply_op(op_type + version, table, *contents, name="restore"))
