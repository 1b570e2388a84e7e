"""Writes a graph as a GraphDef. What was imported is written back as it came."""

import contextlib
import re
from collections.abc import Container

import numpy as np
from google.protobuf.message import EncodeError

from jgraph.control_flow.op_types import WHILE_OPS, callees
from jgraph.control_flow.substitution import merged_graph
from jgraph.errors import Error, ResourceExhaustedError, UnimplementedError
from jgraph.formats.tensorflow.attr_values import ImportedAttrs, copy_call_attrs, write_attr
from jgraph.formats.tensorflow.functions import write_function
from jgraph.formats.tensorflow.importing import COLOCATION, INIT_MARK, grouped_ops
from jgraph.formats.tensorflow.parsing import MAX_BYTES
from jgraph.graph import DEFINITIONS, BaseGraph, Function, Operation, ShapeAttr, inference, reachable
from jgraph.graph.collector import collector_paused
from jgraph.graph.core import functions_in
from jgraph.graph.gradient_marks import GRADIENT_FUNCTION
from jgraph.protos.graph_pb2 import GraphDef, NodeDef

PRODUCER = 2474  # TensorFlow 2.21's


def export_graph_def(graph: BaseGraph) -> bytes:
    built = (op.stored_attrs["value"] for op in graph.operations() if op.type == "Const" and op.record is None)
    weights = sum(value.nbytes for value in built if isinstance(value, np.ndarray) and not value.dtype.hasobject)
    if weights <= MAX_BYTES:
        message = export_message(graph)
        with contextlib.suppress(EncodeError, ValueError):
            if len(data := message.SerializeToString(deterministic=True)) <= MAX_BYTES:
                return data
    raise ResourceExhaustedError("The graph is too large for a GraphDef, whose limit is 2 GiB. Compile it instead.")


@collector_paused()
def export_message(graph: BaseGraph) -> GraphDef:
    with graph.store.lock:
        graph = merged_graph(graph)
        ops, initializers = graph.operations(), list(graph.store.initializers)
    message = GraphDef.FromString(graph.store.record or b"")
    writer = _Writer(message, graph.store.root.store.library)
    names = {op.name for op in ops}
    for op in ops:
        node = message.node.add()
        writer.write_node(op, node, is_outermost=True)
        _write_inputs(op, node)
        _drop_lost_colocations(node, names)
    if initializers:
        group = _write_init(message, initializers, graph.store.free_name("init"))
        _redirect_init(message, graph.operation("init"), initializers, group)
    writer.write_functions()
    if not message.library.ByteSize():
        message.ClearField("library")
    nodes = (*message.node, *(node for function in message.library.function for node in function.node_def))
    definitions = (DEFINITIONS.get(op_type) for op_type in {node.op for node in nodes})
    message.versions.producer = min([PRODUCER, *(d.removed_in - 1 for d in definitions if d and d.removed_in)])
    return message


def _write_inputs(op: Operation, node: NodeDef) -> None:
    inputs = [x.name if x.index else x.op.name for x in op.inputs] + [f"^{c.name}" for c in op.control_inputs]
    if [name.removesuffix(":0") for name in node.input] != inputs:
        node.input[:] = inputs


def _drop_lost_colocations(node: NodeDef, names: Container[str]) -> None:
    """TensorFlow refuses a node that asks to be placed with one that a copy left behind."""
    if "_class" in node.attr:
        places = node.attr["_class"].list.s
        places[:] = [place for place in places if place.removeprefix(COLOCATION).decode(errors="replace") in names]


def _write_init(message: GraphDef, initializers: list[Operation], name: str) -> str:
    """Gather the init ops under the op that an earlier export made for them, or else a new one."""
    groups = (node for node in message.node if INIT_MARK in node.attr and re.fullmatch(r"init(_\d+)?", node.name))
    group = next(groups, None) or message.node.add(name=name, op="NoOp")
    group.attr[INIT_MARK].b = True
    group.input[:] = dict.fromkeys([*group.input, *(f"^{op.name}" for op in initializers)])
    return group.name


def _redirect_init(message: GraphDef, own: Operation | None, initializers: list[Operation], group: str) -> None:
    """A model's own "init" would put random values in place of its checkpoint's. It keeps only what ours lacks."""
    if own is not None and own.type == "NoOp" and group != own.name:
        covered = {op.inputs[:1] for op in initializers}
        others = [op.name for op in grouped_ops([own]) if op.inputs[:1] not in covered]
        next(node for node in message.node if node.name == own.name).input[:] = [f"^{x}" for x in (*others, group)]


def _functions_named(op: Operation) -> list[Function]:
    if GRADIENT_FUNCTION in op.stored_attrs or (op.definition and op.definition.runs_functions):
        with contextlib.suppress(Error):  # A malformed node is written as it came.
            return [*callees(op), *functions_in(op.stored_attrs.get(GRADIENT_FUNCTION))]
    return []


def _functions_used(function: Function) -> list[Function]:
    return [each for op in function.code.graph.operations() for each in _functions_named(op)]


class _Writer:
    def __init__(self, message: GraphDef, library: dict[str, Function]) -> None:
        self._message = message
        self._names = {function: name for name, function in library.items()}
        self._taken = dict(library)
        self._library = set(self._names)
        self._pending = list(self._names)

    def write_node(self, op: Operation, node: NodeDef, *, is_outermost: bool = False) -> None:
        if op.record is not None:
            node.CopyFrom(op.record)
        node.name, node.op, node.device = op.name, op.type, op.device
        for function in _functions_named(op):
            self._include(function)
        if isinstance(op.stored_attrs, ImportedAttrs):
            return
        node.ClearField("attr")
        for name, value in op.stored_attrs.items():
            write_attr(value, node.attr[name], self._name_of)
            if op.record is not None and name in op.record.attr:
                copy_call_attrs(op.record.attr[name], node.attr[name])
        if op.type in WHILE_OPS and not op.stored_attrs.get("output_shapes"):
            # TensorFlow would take the shapes of the inputs. So might a shape that was inferred inside a body.
            known = tuple(ShapeAttr(inference.value_of(x).shape if is_outermost else None) for x in op.outputs)
            write_attr(known, node.attr["output_shapes"], self._name_of)
        if op.type == "Const":
            node.attr["value"].tensor.dtype = node.attr["dtype"].type  # A quantized type is held as its integers.

    def _include(self, function: Function) -> None:
        """Add an imported function that the library lacks, since its node was copied from another graph.

        It keeps its name, by which imported nodes refer to it.
        """
        if function.record is None or function in self._names:
            return
        present = self._taken.setdefault(function.name, function)
        if present.record != function.record:
            raise UnimplementedError(f"The graph has two functions named {function.name!r}. Export them apart.")
        self._names[function] = function.name
        if present is function:
            self._pending.append(function)

    def _name_of(self, function: Function) -> str:
        if function not in self._names:
            # Names are numbered, and cannot be those of op types, which start with a capital.
            name = f"jgraph_{re.sub(r'[^A-Za-z0-9_]', '_', function.name)}_{len(self._names)}"
            while name in self._taken:
                name += "_"
            self._names[function] = name
            self._taken[name] = function
            self._pending.append(function)
        return self._names[function]

    def write_functions(self) -> None:
        for function in self._pending:
            written = self._message.library.function.add()
            if function.record is None:
                write_function(function, self._names[function], written, self.write_node)
            else:
                written.CopyFrom(function.record)
                if function not in self._library:
                    for callee in reachable([function], _functions_used):
                        self._include(callee)
        self._write_gradient_pairs()

    def _write_gradient_pairs(self) -> None:
        """TensorFlow refuses a library that pairs a function with its gradient, but lacks either."""
        listed = self._message.library.gradient
        names = dict.fromkeys([*(pair.function_name for pair in listed), *self._taken])
        del listed[:]
        for name in names:
            if name in self._taken and (gradient := self._taken[name].gradient) in self._taken:
                listed.add(function_name=name, gradient_func=gradient)
