"""Attaches the functions that a SavedModel holds for `tf.custom_gradient` to the nodes that they belong to.

The file keeps them apart, and only its object graph says what they capture. Here the captured tensors become inputs
of the node, as for `jgraph.custom_gradient`, so every later copy, rewrite and export has all that the gradient needs.
A node whose gradient cannot be attached stays as it is, and refuses to be differentiated.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jgraph.control_flow.op_types import FUNCTION_CALLERS, WHILE_OPS
from jgraph.errors import Error
from jgraph.formats.tensorflow.attr_values import ImportedAttrs, function_references
from jgraph.formats.tensorflow.object_graph import data_inputs
from jgraph.graph import DEFINITIONS, reachable
from jgraph.graph.gradient_marks import GRADIENT_COUNTS, GRADIENT_FUNCTION, GRADIENT_TARGETS, OVERRIDE
from jgraph.protos.graph_pb2 import FunctionDef, NodeDef
from jgraph.protos.object_graph_pb2 import StructuredValue, TypeSpec
from jgraph.protos.saved_model_pb2 import MetaGraphDef
from jgraph.protos.tensor_pb2 import DT_RESOURCE, DataType

_TOP = ""  # in place of a function's name, the graph itself
_WRITES = ("Assign", "ResourceApply", "ResourceScatter")


class _Tensor(NamedTuple):
    owner: str  # the function that it is in
    reference: str
    dtype: DataType
    position: int  # that of its node in the function, or -1 for an argument or a top-level node


class _Site(NamedTuple):
    """A node, and where it is."""

    owner: str
    position: int
    node: NodeDef


def attach_saved_gradients(meta: MetaGraphDef, object_nodes: Mapping[int, NodeDef]) -> None:
    if meta.graph_def.library.registered_gradients:
        _Library(meta, object_nodes).attach_all()


class _Library:
    def __init__(self, meta: MetaGraphDef, object_nodes: Mapping[int, NodeDef]) -> None:
        library = meta.graph_def.library
        self._objects, self._object_nodes = meta.object_graph_def, object_nodes
        self._functions = {function.signature.name: function for function in library.function}
        self._gradients = {x.registered_op_type.encode(): x.gradient_func for x in library.registered_gradients}
        self._sites: dict[tuple[str, str], _Site] = {}
        self._callers: dict[str, list[_Site]] = defaultdict(list)
        self._marked: dict[bytes, list[_Site]] = defaultdict(list)
        self._passed: dict[tuple[str, _Tensor], str] = {}  # the arguments that have been added
        for owner, nodes in ((_TOP, meta.graph_def.node), *((k, f.node_def) for k, f in self._functions.items())):
            for position, node in enumerate(nodes):
                site = self._sites[owner, node.name] = _Site(owner, position, node)
                for callee in self._callees(node):
                    self._callers[callee].append(site)
                if node.op == "IdentityN" and OVERRIDE in node.attr and GRADIENT_FUNCTION not in node.attr:
                    self._marked[node.attr[OVERRIDE].s].append(site)

    def attach_all(self) -> None:
        for name, sites in self._marked.items():
            function = self._functions.get(self._gradients.get(name, ""))
            # For a `gradient_override_map`, TensorFlow saves what it traced for only the first node that names it.
            if name.startswith(b"CustomGradient") and function:
                for site in sites:
                    self._attach(site, function, {each.owner for each in sites})

    def _attach(self, site: _Site, function: FunctionDef, copies: set[str]) -> None:
        """`copies` are the functions with a node of this gradient, which TensorFlow made from one trace."""
        node, signature = site.node, function.signature
        if signature.name not in self._objects.concrete_functions:
            return
        saved, count = self._objects.concrete_functions[signature.name], len(data_inputs(node))
        targets, captures = _targets(saved.output_signature, count), signature.input_arg[count:]
        if targets is None or (len(targets), len(captures)) != (len(signature.output_arg), len(saved.bound_inputs)):
            return
        if any(arg.type == DT_RESOURCE for arg in captures) and self._writes_variables(signature.name):
            return  # The model could no longer be frozen.
        found = [self._captured(k, arg.type, site, copies) for k, arg in zip(saved.bound_inputs, captures, strict=True)]
        routes = [(x, route) for x in found if x and (route := self._route(x, site)) is not None]
        if len(routes) < len(found):
            return
        for tensor, route in routes:
            self._pass(tensor, route)
            _add_input(node, self._reference(tensor, site.owner), "T", tensor.dtype)
        node.attr[GRADIENT_FUNCTION].func.name = signature.name
        node.attr[GRADIENT_COUNTS].list.i[:] = [count, 0, 0]
        node.attr[GRADIENT_TARGETS].list.i[:] = targets

    def _callees(self, node: NodeDef) -> list[str]:
        names = (node.op, *(reference.name for reference in function_references(node)))
        return [name for name in names if name in self._functions]

    def _writes_variables(self, name: str) -> bool:
        called = reachable([name], lambda f: [x for node in self._functions[f].node_def for x in self._callees(node)])
        return any(node.op.startswith(_WRITES) for f in called for node in self._functions[f].node_def)

    def _captured(self, number: int, dtype: DataType, user: _Site, copies: set[str]) -> _Tensor | None:
        """The tensor that an object stands for."""
        if number in self._object_nodes:
            return _Tensor(_TOP, self._object_nodes[number].name, dtype, -1)
        if not 0 <= number < len(self._objects.nodes):
            return None
        captured = self._objects.nodes[number].captured_tensor
        if captured.concrete_function not in self._functions:
            return None
        named = self._functions[captured.concrete_function]
        name, _, index = captured.name.rpartition(":")
        # Copies differ in their names, but not in their order.
        owner = user.owner if captured.concrete_function in copies and user.owner != _TOP else named.signature.name
        function = self._functions[owner]
        arguments = [k for k, arg in enumerate(named.signature.input_arg) if arg.name == name]
        # A node is renamed if an argument or a result has its name.
        sites = [self._sites.get((named.signature.name, each)) for each in (name, f"{name}_0")]
        match arguments, [site for site in sites if site]:
            case [k], [] if k < len(function.signature.input_arg) and function.signature.input_arg[k].type == dtype:
                return _Tensor(owner, function.signature.input_arg[k].name, dtype, -1)
            case [], [(_, k, node), *_] if k < len(function.node_def) and function.node_def[k].op == node.op:
                reference = _output_reference(function.node_def[k], index, dtype)
                return _Tensor(owner, reference, dtype, k) if reference else None
        return None

    def _route(self, tensor: _Tensor, user: _Site) -> list[str] | None:
        """The functions that need the tensor as an argument if it is to reach the node. None if it cannot."""

        def neighbours(name: str) -> Iterator[str]:
            for site in self._callers[name]:
                yield from self._callees(site.node)  # Both branches of an If take the same arguments.
                if site.owner != tensor.owner:
                    yield site.owner

        route = list(reachable([user.owner] if user.owner != tensor.owner else [], neighbours))
        sites = [user, *(site for name in route for site in self._callers[name])]
        if not {_TOP, tensor.owner, *self._gradients.values()}.isdisjoint(route):
            return None
        if any(site.node.op not in FUNCTION_CALLERS and site.node.op not in self._functions for site in sites[1:]):
            return None
        # Nodes are in the order built. A closure can capture a later one, which may itself need the user's result.
        return None if any(s.owner == tensor.owner and s.position <= tensor.position for s in sites) else route

    def _pass(self, tensor: _Tensor, route: list[str]) -> None:
        route = [name for name in route if (name, tensor) not in self._passed]
        for name in route:
            self._passed[name, tensor] = _add_argument(self._functions[name], tensor.dtype)
        sites = {(site.owner, site.position): site for name in route for site in self._callers[name]}
        for owner, _, node in sites.values():
            types = "T" if node.op in WHILE_OPS else "Tin" if node.op in FUNCTION_CALLERS else None
            _add_input(node, self._reference(tensor, owner), types, tensor.dtype)
            if node.op in WHILE_OPS and node.attr["output_shapes"].list.shape:
                node.attr["output_shapes"].list.shape.add(unknown_rank=True)
        bodies = {site.node.attr["body"].func.name for site in sites.values() if site.node.op in WHILE_OPS}
        for name in bodies.intersection(route):
            body = self._functions[name]
            result = body.signature.output_arg.add(name=_free_name(body), type=tensor.dtype)
            body.ret[result.name] = self._passed[name, tensor]

    def _reference(self, tensor: _Tensor, owner: str) -> str:
        return tensor.reference if owner == tensor.owner else self._passed[owner, tensor]


def _targets(structure: StructuredValue, count: int) -> list[int] | None:
    """The input that each of a gradient function's outputs belongs to. It has none where Python returned None."""
    items = structure.list_value.values or structure.tuple_value.values
    targets: list[int] = []
    for k, item in enumerate(items):
        if item.HasField("tensor_spec_value"):
            targets.append(k)
        elif item.type_spec_value.type_spec_class == TypeSpec.INDEXED_SLICES_SPEC:
            dense_shape = item.type_spec_value.type_state.tuple_value.values[3:4]
            targets += [k] * (2 + sum(not each.HasField("none_value") for each in dense_shape))
        elif not item.HasField("none_value"):
            return None
    return targets if len(items) == count else None


def _output_reference(node: NodeDef, number: str, dtype: DataType) -> str | None:
    """How a function writes an output of the node, if it has one of that number and type."""
    definition, attrs = DEFINITIONS.get(node.op), ImportedAttrs(node, {})
    if definition is None:
        return None
    try:
        for index, (arg, k) in enumerate(definition.slots(definition.outputs, attrs)):
            if number == str(index) and definition.slot_dtype(arg, k, attrs).code == dtype:
                return f"{node.name}:{arg.name}:{k}"
    except Error:
        pass  # The node's own lowering says what is wrong with it.
    return None


def _free_name(function: FunctionDef) -> str:
    signature = function.signature
    taken = {each.name for group in (function.node_def, signature.input_arg, signature.output_arg) for each in group}
    return next(name for k in itertools.count() if (name := f"gradient_capture_{k}") not in taken)


def _add_argument(function: FunctionDef, dtype: DataType) -> str:
    if "_input_shapes" in function.attr:
        function.attr["_input_shapes"].list.shape.add(unknown_rank=True)
    return function.signature.input_arg.add(name=_free_name(function), type=dtype).name


def _add_input(node: NodeDef, reference: str, types_attr: str | None, dtype: DataType) -> None:
    node.input.insert(len(data_inputs(node)), reference)
    node.attr.pop("_output_shapes", None)
    if types_attr:
        node.attr[types_attr].list.type.append(dtype)
