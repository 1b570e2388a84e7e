"""Adds the nodes and functions of a GraphDef to a graph. Checks that can wait are left until a run."""

from collections.abc import Iterable, Mapping

from jgraph import limits
from jgraph.errors import InvalidArgumentError, suggestion
from jgraph.formats.tensorflow.attr_values import ImportedAttrs
from jgraph.formats.tensorflow.functions import import_library, imported_op
from jgraph.formats.tensorflow.parsing import parse
from jgraph.graph import BaseGraph, Operation, Output, as_output, building_graph, reachable, require_type, upstream
from jgraph.graph.collector import collector_paused
from jgraph.graph.copying import Copy
from jgraph.graph.definition import DEFINITIONS
from jgraph.graph.names import check_name, spellings
from jgraph.protos.graph_pb2 import GraphDef, NodeDef, OpDef

# Marks the op under which an export gathers the graph's init ops.
INIT_MARK = "_jgraph_init"
COLOCATION = b"loc:@"
_MOST_DIGITS = 18
_TABLES_INIT = "init_all_tables"
_SCALAR_PLACEHOLDERS_SINCE = 22


def import_graph_def(graph: BaseGraph, data: bytes | str, prefix: str, input_map: Mapping[str, Output]) -> None:
    require_type(prefix, str, "a string as the prefix")
    require_type(input_map, Mapping, "a dict from names to Outputs as the input_map")
    import_message(graph, parse(data, GraphDef), prefix, input_map)


def import_message(
    graph: BaseGraph,
    message: GraphDef,
    prefix: str = "",
    input_map: Mapping[str, Output] | None = None,
    *,
    op_list: Iterable[OpDef] = (),
) -> None:
    """Add the message's nodes and functions. The graph keeps the message, and may change it.

    `op_list` has the file's own declarations of its op types, which tell the outputs of those that jgraph lacks.
    """
    graph = building_graph(graph)
    graph.store.require_building()
    if prefix:
        check_name(prefix)
        prefix = prefix.removesuffix("/") + "/"
    count = len(message.node) + sum(len(function.node_def) for function in message.library.function)
    limits.require("nodes", count, "The GraphDef's nodes")
    root = graph.store.root.store
    with collector_paused(), root.transaction(), root.lock:
        library = import_library(message, root.graph, {op.name: op for op in op_list if op.name not in DEFINITIONS})
        ops: dict[str, Operation] = {}
        old_placeholders = (message.versions.producer or message.version) < _SCALAR_PLACEHOLDERS_SINCE
        # Each body has names of its own, but variables and tables belong to the whole graph.
        state = None if graph is graph.store.root else root.claim_scope(f"{prefix}state", exact=False)
        for node in message.node:
            name = node.name
            if not name or name in ops:
                raise InvalidArgumentError(
                    f"The GraphDef has two nodes named {name!r}." if name else "A node of the GraphDef has no name."
                )
            if prefix:
                _add_prefix(node, prefix)
            if state:
                _share(node, state)
            is_old_placeholder = old_placeholders and node.op == "Placeholder"
            if is_old_placeholder and "shape" in node.attr and not node.attr["shape"].shape.dim:
                node.attr["shape"].shape.unknown_rank = True
            ops[name] = imported_op(graph, prefix + name, ImportedAttrs(node, library), library)
        _connect(ops, _mapped(graph, ops, input_map or {}))
        graph.store.add(*ops.values())
        root.library.update(library)
        root.record = (root.record or b"") + _remainder(message)
        groups = ((name, op) for name, op in ops.items() if op.type == "NoOp")
        marked = [op for name, op in groups if name == _TABLES_INIT or INIT_MARK in op.stored_attrs]
        add_initializers(graph.store.root, _hoisted(grouped_ops(marked), graph.store.root) if state else marked)


def _share(node: NodeDef, scope: str) -> None:
    """Give a variable or table a name under `scope`, by which a copy of its node finds the same one."""
    if node.op in DEFINITIONS and "shared_name" in DEFINITIONS[node.op].attrs:
        node.attr["shared_name"].s = f"{scope}/".encode() + (node.attr["shared_name"].s or node.name.encode())


def _hoisted(initializers: list[Operation], root: BaseGraph) -> list[Operation]:
    """Copies, outside any loop or branch, of the init ops of a GraphDef that was imported into one."""
    ops = sorted(reachable(initializers, Operation.dependencies), key=lambda op: op.id)
    if mapped := [op for op in ops if op.record is None]:
        raise InvalidArgumentError(
            f"input_map gives {mapped[0].name!r} to the GraphDef's init ops, which run outside any loop or branch. "
            "Leave it out, or import the GraphDef outside."
        )
    return Copy(root, ops, {}).copied(initializers)


def grouped_ops(ops: Iterable[Operation]) -> list[Operation]:
    """The ops that do the work, looking through the NoOps that only group others."""
    found = upstream(ops, lambda op: op.control_inputs if op.type == "NoOp" else ())
    return [op for op in found if op.type != "NoOp"]


def add_initializers(graph: BaseGraph, ops: Iterable[Operation]) -> None:
    known = set(graph.store.initializers)
    for op in grouped_ops(ops):
        if op not in known:
            graph.store.add_initializer(op)


def _add_prefix(node: NodeDef, prefix: str) -> None:
    """Rename what attributes refer to, so that two imports of one GraphDef share no frame or variable."""
    start = prefix.encode()
    for name in ("frame_name", "shared_name"):
        if name in node.attr and node.attr[name].s:
            node.attr[name].s = start + node.attr[name].s
    if "_class" in node.attr:
        places = node.attr["_class"].list.s
        places[:] = [place.replace(COLOCATION, COLOCATION + start, 1) for place in places]


def _tensor(ops: Mapping[str, Operation], reference: str) -> Output | None:
    if op := ops.get(reference):
        return op.output_at(0)
    name, _, index = reference.rpartition(":")
    if name not in ops or not (index.isascii() and index.isdigit() and len(index) <= _MOST_DIGITS):
        return None
    limits.require("nodes", int(index), "The number of an output")
    return ops[name].output_at(int(index))


def _mapped(graph: BaseGraph, ops: Mapping[str, Operation], input_map: Mapping[str, Output]) -> dict[Output, Output]:
    mapped = {}
    for name, given in input_map.items():
        require_type(name, str, "a tensor's name as a key of input_map")
        found = (_tensor(ops, spelling) for spelling in spellings(name))
        replaced = next((x for x in found if x is not None), None)
        if replaced is None:
            raise InvalidArgumentError(f"input_map names {name!r}, which the GraphDef lacks.{suggestion(name, ops)}")
        declared = replaced.dtype if replaced.op.definition else None
        mapped[replaced] = value = graph.store.capture(as_output(given, graph, declared))
        if declared not in (None, value.dtype):
            raise InvalidArgumentError(f"input_map gives {value.dtype} for {name!r}, which is {declared}. Cast it.")
    return mapped


def _connect(ops: Mapping[str, Operation], mapped: Mapping[Output, Output]) -> None:
    for op in ops.values():
        inputs, controls = [], []
        for reference in op.record.input:
            if reference.startswith("^") and (control := ops.get(reference[1:])):
                controls.append(control)
            elif (tensor := _tensor(ops, reference)) is not None:
                inputs.append(mapped.get(tensor, tensor))
            else:
                raise InvalidArgumentError(f"{op.origin()} has the input {reference!r}, which the GraphDef lacks.")
        op.inputs, op.control_inputs = tuple(inputs), tuple(controls)


def _remainder(message: GraphDef) -> bytes:
    """The fields that the graph does not model, known or not."""
    rest = GraphDef()
    rest.CopyFrom(message)
    rest.ClearField("node")
    rest.ClearField("version")
    rest.library.ClearField("function")
    return rest.SerializeToString()
