"""Adds the nodes of an ONNX model to a graph."""

import importlib
import pkgutil
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from jgraph import limits, ops
from jgraph.errors import DataLossError, Error, InvalidArgumentError, UnimplementedError
from jgraph.formats.onnx import operators, schemas
from jgraph.formats.onnx.node import TRANSLATIONS, Node, Results, Scope
from jgraph.formats.onnx.tensors import array_of, dense_array_of, dtype_of, shape_of
from jgraph.formats.onnx.values import OnnxValue, parts_of
from jgraph.graph import BaseGraph, Output, ShapeAttr, Signature, apply, building_graph, inference
from jgraph.graph.collector import collector_paused
from jgraph.graph.core import Source
from jgraph.graph.names import escaped, node_name_for
from jgraph.ops.unsupported import Refusal, unsupported
from jgraph.program import Array, dtypes
from jgraph.program.ir import DEFAULT_ENTRY

for _module in pkgutil.walk_packages(operators.__path__, f"{operators.__name__}."):
    importlib.import_module(_module.name)

# What a translation raises when a node's attributes or inputs are not as its schema describes them.
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, AssertionError, RuntimeError)


def parse_model(data: bytes) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        raise DataLossError("The ONNX model is truncated or damaged. Get the file again.") from None
    if not (model.graph.output and model.opset_import):
        raise DataLossError("The ONNX model lacks its outputs or its opsets, so it may be truncated. Get it again.")
    return model


@collector_paused()
def import_model(graph: BaseGraph, model: onnx.ModelProto, folder: Path | None) -> None:
    """Fill an empty graph, and give it a default signature. `folder` is where the model's external data lies."""
    functions = {(schemas.domain_named(f.domain), f.name, f.overload): f for f in model.functions}
    graph.metadata.update({entry.key: entry.value for entry in model.metadata_props})
    shared = _Model(graph, folder, functions)
    names = {name for node in model.graph.node for name in node.output}
    names.update(each.name for each in (*model.graph.input, *model.graph.initializer))
    scope = _Scope(shared, schemas.opsets_of(model.opset_import), ChainMap(), public=names)
    inputs = scope.add_inputs(model.graph, defaults_are_inputs=model.ir_version >= 4)
    scope.add_nodes(model.graph.node, [*model.graph.value_info, *model.graph.output])
    outputs = {each.name: parts_of(scope.named(each.name))[-1] for each in model.graph.output}
    graph.signatures[DEFAULT_ENTRY] = Signature(inputs, outputs)


@dataclass
class _Model:
    """What all the scopes of one model share."""

    graph: BaseGraph
    folder: Path | None
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    untyped: dict[Output, Refusal] = field(default_factory=dict)  # results of refused nodes whose types are guesses
    depth: int = 0  # of functions and subgraphs
    nodes: int = 0  # translated so far, which functions can make many more than the file holds


class _Scope(Scope):
    def __init__(
        self,
        model: _Model,
        opsets: Mapping[str, int],
        values: ChainMap[str, OnnxValue | None],
        *,
        public: set[str] | None = None,
        arguments: Mapping[str, onnx.AttributeProto] | None = None,
    ) -> None:
        """`public` has the names of the main graph. `arguments` has the attributes that a function was called with."""
        self.graph = building_graph(model.graph)
        self.metadata = model.graph.metadata
        self._model, self._opsets, self._values = model, opsets, values
        self._public, self._arguments = public, arguments
        self._folders = {name[:k] for name in public or () for k, letter in enumerate(name) if letter == "/"}

    def constant_of(self, tensor: Output) -> Array | None:
        return inference.value_of(tensor).constant

    def subgraph(self, graph: onnx.GraphProto, inputs: Sequence[OnnxValue]) -> list[OnnxValue]:
        if len(inputs) != len(graph.input):
            raise InvalidArgumentError(f"Its subgraph takes {len(graph.input)} inputs, but is given {len(inputs)}.")
        inner = _Scope(self._model, self._opsets, self._values.new_child(), arguments=self._arguments)
        with self._nested():
            inner.add_initializers(graph, {})
            inner.bind({declared.name: value for declared, value in zip(graph.input, inputs, strict=True)})
            inner.add_nodes(graph.node, [*graph.value_info, *graph.output])
        return [inner.named(each.name) for each in graph.output]

    def bind(self, values: Mapping[str, OnnxValue | None]) -> None:
        self._values.update(values)

    def named(self, name: str) -> OnnxValue:
        value = self._values.get(name)
        if value is None:
            raise InvalidArgumentError(f"The model uses {name!r} before any node makes it. Export the model again.")
        return value

    def add_inputs(self, graph: onnx.GraphProto, *, defaults_are_inputs: bool) -> dict[str, Output]:
        """Add the main graph's inputs and initializers, and return the inputs that a run must feed."""
        declared = {each.name: each.type for each in graph.input}
        self.add_initializers(graph, declared if defaults_are_inputs else {})
        required = {}
        for name, given in declared.items():
            if name not in self._values:
                with self._refusing("input", name, [name], [], {}):
                    if not given.HasField("tensor_type"):
                        raise UnimplementedError("A model's inputs must be tensors, not sequences, maps or optionals.")
                    dtype, shape = dtype_of(given.tensor_type.elem_type), ShapeAttr(shape_of(given.tensor_type))
                    required[name] = self._values[name] = apply(
                        "Placeholder", graph=self.graph, name=self._node_name(name), dtype=dtype, shape=shape
                    )
        return required

    def add_initializers(self, graph: onnx.GraphProto, inputs: Mapping[str, onnx.TypeProto]) -> None:
        for tensor in (*graph.initializer, *graph.sparse_initializer):
            dense = isinstance(tensor, onnx.TensorProto)
            name = tensor.name if dense else tensor.values.name
            try:
                array = (array_of if dense else dense_array_of)(tensor, self._model.folder)
            except UnimplementedError as error:
                self._refuse(Refusal("initializer", name, str(error)), [name], [], {})
            else:
                self._values[name] = self.graph.constant(array, name=self._node_name(name))

    def add_nodes(self, nodes: Sequence[onnx.NodeProto], declared: Sequence[onnx.ValueInfoProto]) -> None:
        types = {each.name: each.type for each in declared}
        for node in nodes:
            self._model.nodes += 1
            limits.require("nodes", self._model.nodes, "The model's nodes")
            self._add_node(node, types)

    def _add_node(self, node: onnx.NodeProto, types: Mapping[str, onnx.TypeProto]) -> None:
        inputs = [
            self.named(name) if name and self._values.get(name, name) is not None else None for name in node.input
        ]
        label = node.name or next(filter(None, node.output), node.op_type)
        contexts = self.graph.store.contexts
        source = Source("", 0, part_of=f"the ONNX {node.op_type} node {label!r}")
        source = source if self._arguments is None else contexts.current().source or source
        tensors = _tensors_in(inputs)
        with contexts.changed(source=source), self._refusing(node.op_type, label, node.output, tensors, types):
            scope = self._scope_name(next(filter(None, node.output), label))
            with contexts.changed(scope=f"{contexts.current().scope}{scope}/"):
                first = len(self.graph.store.by_id)
                results = self._translate(node, inputs)
            listed = list(results) if isinstance(results, Sequence) else [results]
            for k, name in enumerate(node.output):
                if name:
                    result = listed[k] if k < len(listed) else None
                    if result is None:
                        raise UnimplementedError(f"jgraph does not compute its output {k}.")
                    self._values[name] = self._published(name, result, types.get(name), first)
                    first = len(self.graph.store.by_id)

    def _translate(self, node: onnx.NodeProto, inputs: Sequence[OnnxValue | None]) -> Results:
        domain, attributes = schemas.domain_named(node.domain), self._attributes(node)
        opset = self._opsets.get(domain, 1)
        translation = TRANSLATIONS.get((domain, node.op_type))
        if not translation and (local := self._model.functions.get((domain, node.op_type, node.overload))):
            return self._call(local, attributes, inputs)
        schema = schemas.schema_for(domain, node.op_type, opset)
        if not (translation or (schema and (schema.has_function or schema.has_context_dependent_function))):
            raise UnimplementedError(f"It is from the domain {domain}." if domain else "")
        for tensor in _tensors_in(inputs):
            if tensor in self._model.untyped:
                raise _BlockedError(self._model.untyped[tensor])
        if schema and not schema.min_input <= len(inputs) <= schema.max_input:
            raise InvalidArgumentError(f"It cannot have {len(inputs)} inputs.")
        attrs = schemas.attributes_of(attributes, schema, self._model.folder)
        if translation:
            return translation(Node(node, opset, inputs, attrs, self))
        assert schema is not None
        whole = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output, attribute=attributes)
        function = schemas.expansion(schema, opset, whole, inputs)
        if function is None:
            raise UnimplementedError("")
        return self._call(function, attributes, inputs)

    def _attributes(self, node: onnx.NodeProto) -> list[onnx.AttributeProto]:
        """The node's attributes. In a function, some refer to those of the call."""
        attributes = []
        for attribute in node.attribute:
            if not attribute.ref_attr_name:
                attributes.append(attribute)
            elif self._arguments and attribute.ref_attr_name in self._arguments:
                attributes.append(onnx.AttributeProto())
                attributes[-1].CopyFrom(self._arguments[attribute.ref_attr_name])
                attributes[-1].name = attribute.name
        return attributes

    def _call(
        self,
        function: onnx.FunctionProto,
        attributes: Sequence[onnx.AttributeProto],
        inputs: Sequence[OnnxValue | None],
    ) -> Results:
        arguments = {attribute.name: attribute for attribute in (*function.attribute_proto, *attributes)}
        opsets = {**self._opsets, **schemas.opsets_of(function.opset_import)}
        inner = _Scope(self._model, opsets, ChainMap(), arguments=arguments)
        inner.bind(dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False)))
        with self._nested():
            inner.add_nodes(function.node, [])
        return [inner._values.get(name) for name in function.output]

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._model.depth += 1
        try:
            limits.require_nesting(2 * self._model.depth, "Twice the depth of the model's functions and subgraphs")
            yield
        finally:
            self._model.depth -= 1

    def _node_name(self, name: str) -> str:
        # If the model also has "a:0", that name must not find the node "a".
        return escaped(name) if self._public and f"{name}:0" in self._public else node_name_for(name)

    def _scope_name(self, name: str) -> str:
        """For the ops that make the tensor of this name. No tensor of the model has a name inside it."""
        return f"{escaped(name)}-" if name in self._folders else node_name_for(name)

    def _published(self, name: str, value: OnnxValue, declared: onnx.TypeProto | None, first: int) -> OnnxValue:
        """The value, as the first output of a node that has its ONNX name. Ops from `first` on are new."""
        if not isinstance(value, Output):
            return value
        cause = self._model.untyped.get(value)
        if value.shape is None and not cause and declared and (shape := shape_of(declared.tensor_type)) is not None:
            value = ops.ensure_shape(value, [None] * len(shape), name=f"{self._scope_name(name)}/rank")
        if self._public is None:
            return value
        store, op = self.graph.store, value.op
        if not (op.id == len(store.by_id) - 1 >= first and len(op.outputs) == 1):
            value = ops.identity(value, name=f"{self._scope_name(name)}/Identity")
        store.rename_last(self._node_name(name))
        if cause:
            self._model.untyped[value] = cause
        return value

    @contextmanager
    def _refusing(
        self,
        op_type: str,
        label: str,
        outputs: Sequence[str],
        inputs: Sequence[Output],
        types: Mapping[str, onnx.TypeProto],
    ) -> Iterator[None]:
        """If the block fails, undo it, and add nodes that refuse only the runs that need its outputs."""
        try:
            with self.graph.store.transaction():
                yield
        except _BlockedError as blocked:
            self._refuse(blocked.cause, outputs, inputs, {})
        except (UnimplementedError, InvalidArgumentError) as error:
            self._refuse(Refusal(op_type, label, str(error)), outputs, inputs, types)
        except Error:
            raise
        except _MALFORMED as error:
            reason = f"Its attributes or inputs are not as ONNX defines them ({type(error).__name__}: {error})."
            self._refuse(Refusal(op_type, label, reason), outputs, inputs, types)

    def _refuse(
        self, refusal: Refusal, outputs: Sequence[str], inputs: Sequence[Output], types: Mapping[str, onnx.TypeProto]
    ) -> None:
        for name in filter(None, outputs):
            declared = types.get(name, onnx.TypeProto()).tensor_type
            try:
                dtype, shape = dtype_of(declared.elem_type), shape_of(declared)
            except UnimplementedError:
                dtype, shape = None, None
            result = unsupported(self.graph, refusal, inputs, dtype or dtypes.float32, shape, self._node_name(name))
            self._values[name] = result
            if dtype is None:
                self._model.untyped[result] = refusal


def _tensors_in(values: Sequence[OnnxValue | None]) -> list[Output]:
    return [part for value in values if value is not None for part in parts_of(value)]


class _BlockedError(Exception):
    """A node cannot be translated, because the type of an input is unknown: a refused node makes it."""

    def __init__(self, cause: Refusal) -> None:
        self.cause = cause
