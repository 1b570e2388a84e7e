"""Translates the nodes of a model's main graph, of its subgraphs and of its functions, in order."""

import importlib
import pkgutil
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from jgraph import limits, ops
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.formats.onnx import operators, schemas
from jgraph.formats.onnx.naming import Naming
from jgraph.formats.onnx.node import ML, TRANSLATIONS, Node, Results, Scope
from jgraph.formats.onnx.refusals import BlockedError, Refusals
from jgraph.formats.onnx.tensors import array_of, dense_array_of, dtype_of, shape_of
from jgraph.formats.onnx.values import OnnxValue, OptionalValue, tensors_in
from jgraph.graph import BaseGraph, Operation, Output, ShapeAttr, apply, building_graph, inference, reachable
from jgraph.graph.core import BUILT_IN
from jgraph.graph.source import Source
from jgraph.ops.unsupported import Refusal
from jgraph.program import Array, dtypes
from jgraph.program.values import MAX_HINT_SIZE

for _module in pkgutil.walk_packages(operators.__path__, f"{operators.__name__}."):
    importlib.import_module(_module.name)

# What a translation raises when a node's attributes or inputs are not as its schema describes them.
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, AssertionError, StopIteration)
_Types = Mapping[str, onnx.TypeProto]


@dataclass
class _Import:
    """What all the scopes of one model share."""

    graph: BaseGraph
    folder: Path | None
    functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    naming: Naming
    refusals: Refusals = field(default_factory=Refusals)
    calls: list[tuple[str, str]] = field(default_factory=list)  # the functions being expanded
    depth: int = 0  # of functions and subgraphs
    nodes: int = 0  # translated so far, which functions can make many more than the file holds
    uses_defaults: bool = False  # whether an input's default value counts as a constant


class _InnerScope(Scope):
    """A subgraph, or a call of a function."""

    def __init__(
        self,
        shared: _Import,
        opsets: Mapping[str, int],
        values: ChainMap[str, OnnxValue | None],
        arguments: Mapping[str, onnx.AttributeProto] | None = None,
    ) -> None:
        """In a function, `arguments` has the attributes of the call, and `values` has None for an omitted input."""
        self.graph, self.metadata = building_graph(shared.graph), shared.graph.metadata
        self._shared, self._opsets, self._values, self._arguments = shared, opsets, values, arguments

    def constant_of(self, tensor: Output) -> Array | None:
        has_default = self._shared.uses_defaults and tensor.op.type == "PlaceholderWithDefault"
        value = inference.value_of(tensor.op.inputs[0] if has_default else tensor).constant
        if value is not None:
            _mark_built_in(tensor)
        return value

    def subgraph(self, graph: onnx.GraphProto, inputs: Sequence[OnnxValue]) -> list[OnnxValue]:
        if len(inputs) != len(graph.input):
            raise InvalidArgumentError(f"Its subgraph takes {len(graph.input)} inputs, but is given {len(inputs)}.")
        values = self._values.new_child()
        inner = _InnerScope(self._shared, self._opsets, values, self._arguments)
        with self._nested():
            inner.add_initializers(graph, {})
            values.update({declared.name: value for declared, value in zip(graph.input, inputs, strict=True)})
            inner.add_nodes(graph.node, [*graph.value_info, *graph.output])
        results = [inner.named(each.name) for each in graph.output]
        self._shared.refusals.require_typed(tensors_in(results))
        return results

    def named(self, name: str) -> OnnxValue:
        value = self._values.get(name)
        if value is None:
            raise InvalidArgumentError(f"The model uses {name!r} before any node makes it. Export the model again.")
        return value

    def add_initializers(self, graph: onnx.GraphProto, inputs: _Types) -> None:
        """Those that are among the inputs can be fed other values."""
        for tensor in (*graph.initializer, *graph.sparse_initializer):
            dense = isinstance(tensor, onnx.TensorProto)
            name = tensor.name if dense else tensor.values.name
            try:
                array = (array_of if dense else dense_array_of)(tensor, self._shared.folder)
            except UnimplementedError as error:
                self._refuse(Refusal("initializer", name, str(error)), [name], [], {})
                continue
            with self._making(name, f"the ONNX initializer {name!r}") as first:
                value = self.graph.constant(array)
                if name in inputs:
                    shape = shape_of(inputs[name].tensor_type) or array.shape
                    value = apply("PlaceholderWithDefault", value, shape=ShapeAttr(shape))
            self._define(name, value, first)

    def add_nodes(self, nodes: Sequence[onnx.NodeProto], declared: Sequence[onnx.ValueInfoProto]) -> None:
        types = {each.name: each.type for each in declared}
        for node in nodes:
            self._shared.nodes += 1
            limits.require("nodes", self._shared.nodes, "The model's nodes")
            given = [name if name and self._values.get(name, name) is not None else None for name in node.input]
            self._add_or_refuse(node, [None if name is None else self.named(name) for name in given], types)

    def _add_or_refuse(self, node: onnx.NodeProto, inputs: Sequence[OnnxValue | None], types: _Types) -> None:
        shared, label = self._shared, node.name or next(filter(None, node.output), node.op_type)
        earlier = len(shared.refusals.made)
        try:
            with self.graph.store.transaction():
                self._add_node(node, label, inputs, types)
            return
        except BlockedError as blocked:
            refusal, types = blocked.cause, {}
        except (UnimplementedError, InvalidArgumentError) as error:
            refusal = Refusal(node.op_type, label, str(error))
        except Error:
            raise
        except _MALFORMED as error:
            reason = f"Its attributes or inputs are not as ONNX defines them ({type(error).__name__}: {error})."
            refusal = Refusal(node.op_type, label, reason)
        tensors = tensors_in([*inputs, *(self._values.get(name) for name in schemas.names_read_inside(node))])
        if not shared.uses_defaults and any(x.op.type == "PlaceholderWithDefault" for x in tensors):
            # The node may need a constant where the model has an input with a default.
            del shared.refusals.made[earlier:]
            shared.uses_defaults = True
            self._add_or_refuse(node, inputs, types)
            shared.uses_defaults = False
            return
        for inner in dict.fromkeys(shared.refusals.made[earlier:]):  # These were undone with the node's subgraphs.
            name = f"{shared.naming.scope(next(filter(None, node.output), label))}/refused"
            tensors.append(shared.refusals.add(self.graph, inner, [], None, name))
        self._refuse(refusal, node.output, tensors, types)

    def _add_node(self, node: onnx.NodeProto, label: str, inputs: Sequence[OnnxValue | None], types: _Types) -> None:
        place = f"the ONNX {node.op_type} node {label!r}"
        with self._making(next(filter(None, node.output), label), place) as first:
            results = self._translate(node, inputs)
        listed = list(results) if isinstance(results, Sequence) else [results]
        self._shared.refusals.require_typed(tensors_in(listed))
        for k, name in enumerate(node.output):
            if name:
                result = listed[k] if k < len(listed) else None
                if result is None:
                    raise UnimplementedError(f"jgraph does not compute its output {k}.")
                with self._making(name, place):
                    self._define(name, _with_rank(result, types.get(name)), first)
                first = len(self.graph.store.by_id)

    def _translate(self, node: onnx.NodeProto, inputs: Sequence[OnnxValue | None]) -> Results:
        domain, attributes = schemas.domain_named(node.domain), self._attributes(node)
        if local := self._shared.functions.get((domain, node.op_type, node.overload)):
            return self._call(local, attributes, inputs)
        if domain not in self._opsets and domain in ("", ML):
            raise InvalidArgumentError("The model does not say which opset it is from. Export the model again.")
        opset, translation = self._opsets.get(domain, 1), TRANSLATIONS.get((domain, node.op_type))
        schema = schemas.schema_for(domain, node.op_type, opset)
        if not (translation or (schema and (schema.has_function or schema.has_context_dependent_function))):
            raise UnimplementedError(f"It is from the domain {domain}." if domain else "")
        self._shared.refusals.require_typed(tensors_in(inputs))
        if schema:
            schemas.require_inputs(schema, inputs)
        attrs = schemas.attributes_of(attributes, schema, self._shared.folder)
        if translation:
            return translation(Node(node, opset, inputs, attrs, self))
        names = [name if value is not None else "" for name, value in zip(node.input, inputs, strict=True)]
        whole = onnx.NodeProto(op_type=node.op_type, input=names, output=node.output, attribute=attributes)
        earlier = len(self._shared.refusals.made)
        results = self._call(schemas.expansion(schema, opset, whole, inputs), attributes, inputs)
        if inner := self._shared.refusals.made[earlier:]:
            del self._shared.refusals.made[earlier:]
            raise UnimplementedError(
                f"ONNX defines it with {inner[0].op_type}, which cannot run. {inner[0].reason}".strip()
            )
        return results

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
        calls, key = self._shared.calls, (function.domain, f"{function.name}:{function.overload}")
        if key in calls:
            raise InvalidArgumentError("The function calls itself, which ONNX forbids.")
        arguments = {attribute.name: attribute for attribute in (*function.attribute_proto, *attributes)}
        opsets = {**self._opsets, **schemas.opsets_of(function.opset_import)}
        values = ChainMap(dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False)))
        calls.append(key)
        try:
            with self._nested():
                _InnerScope(self._shared, opsets, values, arguments).add_nodes(function.node, [])
        finally:
            calls.pop()
        return [values.get(name) for name in function.output]

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._shared.depth += 1
        try:
            limits.require_nesting(self._shared.depth, "The depth of the model's functions and subgraphs")
            yield
        finally:
            self._shared.depth -= 1

    @contextmanager
    def _making(self, tensor: str, place: str) -> Iterator[int]:
        """A block whose ops make the tensor. It gives the number that the first of them will have."""
        contexts = self.graph.store.contexts
        outer = contexts.current()
        # Inside a function, errors name the call, which is the node that users know.
        source = Source("", 0, part_of=place) if self._arguments is None else outer.source
        with contexts.changed(scope=f"{outer.scope}{self._shared.naming.scope(tensor)}/", source=source):
            yield len(self.graph.store.by_id)

    def _define(self, name: str, value: OnnxValue, first: int) -> None:
        """Give the name a value. The ops numbered from `first` on were added for it."""
        self._values[name] = value

    def _refuse(self, refusal: Refusal, outputs: Sequence[str], inputs: Sequence[Output], types: _Types) -> None:
        for name in filter(None, outputs):
            own = refusal._replace(tensor=name) if isinstance(self, MainScope) else refusal
            node_name = self._shared.naming.node(name)
            self._values[name] = self._shared.refusals.add(self.graph, own, inputs, types.get(name), node_name)


class MainScope(_InnerScope):
    """The main graph, whose tensors users can feed and fetch by name."""

    def __init__(self, graph: BaseGraph, model: onnx.ModelProto, folder: Path | None) -> None:
        functions = {(schemas.domain_named(f.domain), f.name, f.overload): f for f in model.functions}
        shared = _Import(graph, folder, functions, Naming(model.graph))
        super().__init__(shared, schemas.opsets_of(model.opset_import), ChainMap())

    def add_inputs(self, declared: _Types) -> dict[str, Output]:
        """Add the inputs that have no default, and return those that a run can feed."""
        inputs = {}
        for name, given in declared.items():
            if name in self._values:
                continue
            is_optional = given.HasField("optional_type")
            held = given.optional_type.elem_type if is_optional else given
            try:
                if not held.HasField("tensor_type"):
                    raise UnimplementedError("A model's inputs must be tensors, not sequences or maps.")
                dtype, shape = dtype_of(held.tensor_type.elem_type), ShapeAttr(shape_of(held.tensor_type))
            except UnimplementedError as error:
                self._refuse(Refusal("input", name, str(error)), [name], [], {})
                continue
            with self._making(name, f"the ONNX input {name!r}") as first:
                inputs[name] = apply("Placeholder", graph=self.graph, dtype=dtype, shape=shape)
                self._define(name, inputs[name], first)
                if is_optional:
                    self._values[name] = OptionalValue(self.graph.constant(True), inputs[name])
        return inputs

    def call(self, graph: onnx.GraphProto, inputs: Mapping[str, Output], output: str) -> Output:
        """Add the whole graph as a part of a larger one, on these inputs. Its tensors get no names of their own."""
        inner = _InnerScope(self._shared, self._opsets, ChainMap[str, OnnxValue | None](dict(inputs)))
        inner.add_initializers(graph, {})
        inner.add_nodes(graph.node, [*graph.value_info, *graph.output])
        result = inner.named(output)
        if not isinstance(result, Output):
            raise UnimplementedError(f"The model's output {output!r} is not a tensor. Export the model again.")
        return result

    def fetchable(self, name: str) -> Output:
        value = self.named(name)
        if isinstance(value, Output):
            return value
        reason = "A run can fetch only tensors, not sequences or optionals. Make the model give a tensor."
        node_name = self._shared.naming.node(name)
        return self._shared.refusals.add(self.graph, Refusal("output", name, reason), [], None, node_name)

    def _define(self, name: str, value: OnnxValue, first: int) -> None:
        if isinstance(value, Output):
            store, op = self.graph.store, value.op
            if not (op.id == len(store.by_id) - 1 >= first and len(op.outputs) == 1):
                value = ops.identity(value)
            store.rename_last(self._shared.naming.node(name))
            # Known integers may be sizes or axes, which decide the shapes that later translations rely on.
            hint = inference.value_of(value).hint
            if hint is not None and value.dtype in dtypes.INDICES and hint.size <= MAX_HINT_SIZE:
                _mark_built_in(value)
        self._values[name] = value


def _with_rank(value: OnnxValue, declared: onnx.TypeProto | None) -> OnnxValue:
    """The value, with the rank that the model declares for it if jgraph cannot infer one. Each run checks that rank."""
    shape = shape_of(declared.tensor_type) if declared and isinstance(value, Output) and value.shape is None else None
    return ops.ensure_shape(value, [None] * len(shape)) if isinstance(value, Output) and shape is not None else value


def _mark_built_in(tensor: Output) -> None:
    """Forbid feeding a tensor whose value the import relies on, or any of the known values that it follows from."""

    def sources(op: Operation) -> list[Operation]:
        known = (x.op for x in op.inputs if inference.value_of(x).hint is not None)
        return [] if BUILT_IN in op.stored_attrs else list(known)

    for op in reachable([tensor.op], sources):
        op.stored_attrs = {**op.stored_attrs, BUILT_IN: True}
