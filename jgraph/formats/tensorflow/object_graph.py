"""Finds the nodes that hold a SavedModel's variables, tables and constants. Their names do not tell."""

from collections.abc import Iterator

from jgraph.control_flow.op_types import CALL_OPS
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.parsing import parse_binary
from jgraph.protos.graph_pb2 import FunctionDef, NodeDef
from jgraph.protos.object_graph_pb2 import TrackableObjectGraph
from jgraph.protos.saved_model_pb2 import MetaGraphDef

OBJECTS_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def object_nodes(meta: MetaGraphDef, checkpoint: Checkpoint | None) -> dict[int, NodeDef]:
    """The top-level nodes, by the numbers that they have in the object graph."""
    objects = meta.object_graph_def
    if not objects.nodes:
        return {}
    names = {k: each.constant.operation for k, each in enumerate(objects.nodes) if each.HasField("constant")}
    functions = {function.signature.name: function for function in meta.graph_def.library.function}
    for call in meta.graph_def.node:
        if call.op not in CALL_OPS or "f" not in call.attr:
            continue
        callee = call.attr["f"].func.name
        if callee in objects.concrete_functions:
            # The objects that a function captured are its last inputs.
            names.update(
                zip(objects.concrete_functions[callee].bound_inputs[::-1], data_inputs(call)[::-1], strict=False)
            )
        elif checkpoint and call.name == meta.saver_def.restore_op_name and callee in functions:
            restored = dict(_restored(functions[callee], data_inputs(call)))
            names.update((k, restored[key]) for k, key in _checkpoint_keys(checkpoint) if key in restored)
    nodes = {node.name: node for node in meta.graph_def.node}
    return {k: nodes[name] for k, name in names.items() if name in nodes}


def data_inputs(node: NodeDef) -> list[str]:
    return [name for name in node.input if not name.startswith("^")]


def _checkpoint_keys(checkpoint: Checkpoint) -> Iterator[tuple[int, bytes]]:
    stored = checkpoint.tensor(OBJECTS_KEY)
    if stored is not None and stored.dtype.hasobject and stored.size == 1:
        for k, each in enumerate(parse_binary(stored.item(), TrackableObjectGraph).nodes):
            yield from ((k, attribute.checkpoint_key.encode()) for attribute in each.attributes)


def _restored(restore: FunctionDef, inputs: list[str]) -> Iterator[tuple[bytes, str]]:
    """Each checkpoint key that the saver's function reads, with the variable or table that gets the value."""
    passed = dict(zip((arg.name for arg in restore.signature.input_arg), inputs, strict=False))
    nodes = {node.name: node for node in restore.node_def}

    def source(node: NodeDef, position: int) -> NodeDef:
        return nodes.get("".join(node.input[position : position + 1]).partition(":")[0], NodeDef())

    lists = {
        node.name: source(node, 1).attr["value"].tensor.string_val
        for node in restore.node_def
        if node.op == "RestoreV2"
    }
    keys = {f"{name}:tensors:{k}": key for name, each in lists.items() for k, key in enumerate(each)}
    for node in restore.node_def:
        if node.op == "AssignVariableOp" and (value := source(node, 1)).op == "Identity":
            key = keys.get("".join(value.input[:1]))
            if key is not None and node.input[0] in passed:
                yield key, passed[node.input[0]]
        elif node.op == "LookupTableImportV2" and node.input and node.input[0] in passed:
            key = keys.get("".join(node.input[1:2]), b"")
            yield key.removesuffix(b"-keys"), passed[node.input[0]]
