"""Gives a SavedModel that has no signature one for each trace of its `__call__`, as hub-style models are used."""

import itertools
from collections.abc import Container, Iterator, Mapping, Sequence

from jgraph.protos.graph_pb2 import FunctionDef, NodeDef
from jgraph.protos.object_graph_pb2 import FunctionSpec, SavedConcreteFunction, StructuredValue
from jgraph.protos.saved_model_pb2 import MetaGraphDef
from jgraph.protos.tensor_pb2 import DT_RESOURCE, DT_VARIANT

_CALL = "__call__"
_PYTHON_VALUES = ("bool_value", "int64_value", "float64_value", "string_value")


def add_call_signatures(meta: MetaGraphDef, object_nodes: Mapping[int, NodeDef]) -> None:
    """A trace is for certain values of the arguments that are not tensors, such as `training`.

    Only the traces for their default values are offered. If there are none, each trace is named after its values.
    """
    objects = meta.object_graph_def
    children = objects.nodes[0].children if objects.nodes else ()
    found = (
        objects.nodes[x.node_id] for x in children if x.local_name == _CALL and x.node_id in range(len(objects.nodes))
    )
    if (call := next(found, None)) is None:
        return
    functions = {function.signature.name: function for function in meta.graph_def.library.function}
    traces = {
        name: _Trace(functions[name], objects.concrete_functions[name], call.function.function_spec)
        for name in call.function.concrete_functions
        if name in functions and name in objects.concrete_functions
    }
    offered = [trace for trace in traces.values() if not trace.settings] or list(traces.values())
    distinct: dict[str, _Trace] = {}
    for trace in offered:
        if trace.can_be_called(object_nodes):
            distinct.setdefault(trace.key(), trace)
    for trace in distinct.values():
        stem = f"{_CALL}({', '.join(trace.settings)})" if trace.settings else _CALL
        trace.add_signature(meta, _free_name(stem, meta.signature_def), object_nodes)


class _Trace:
    def __init__(self, function: FunctionDef, saved: SavedConcreteFunction, spec: FunctionSpec) -> None:
        self._function, self._saved = function, saved
        count = len(function.signature.input_arg) - len(saved.bound_inputs)
        self._inputs = function.signature.input_arg[: max(count, 0)]
        self._shapes = function.attr["_input_shapes"].list.shape[:count] if "_input_shapes" in function.attr else []
        names, defaults = _parameters(spec)
        positional, keywords, *_ = *_items(saved.canonicalized_input_signature), StructuredValue(), StructuredValue()
        names += [f"arg_{k}" for k in range(len(names), len(_items(positional)))]
        self._arguments = [*zip(names, _items(positional), strict=False), *sorted(keywords.dict_value.fields.items())]
        self.settings = [
            f"{name}={_python_value(value)!r}"
            for name, value in self._arguments
            if value.WhichOneof("kind") in _PYTHON_VALUES and not _is_default(value, defaults.get(name))
        ]

    def key(self) -> str:
        """Keras saves traces that differ only in the names of their inputs."""
        return str([self.settings, [arg.type for arg in self._inputs], list(self._shapes)])

    def can_be_called(self, object_nodes: Mapping[int, NodeDef]) -> bool:
        signature, captured = self._function.signature, self._saved.bound_inputs
        takes_tensors = all(arg.type not in (DT_RESOURCE, DT_VARIANT) for arg in (*self._inputs, *signature.output_arg))
        return takes_tensors and len(captured) <= len(signature.input_arg) and all(k in object_nodes for k in captured)

    def add_signature(self, meta: MetaGraphDef, name: str, object_nodes: Mapping[int, NodeDef]) -> None:
        nodes, signature, declared = meta.graph_def.node, meta.signature_def[name], self._function.signature
        taken = {node.name for node in nodes}
        call = NodeDef(name=_free_name("call", taken), op="StatefulPartitionedCall")
        input_keys = [key for name, value in self._arguments for key in _tensor_keys(value, name)]
        for k, key in enumerate(_if_fitting(input_keys, [arg.name for arg in self._inputs])):
            node = nodes.add(name=_free_name(f"{call.name}_{self._inputs[k].name}", taken), op="Placeholder")
            taken.add(node.name)
            node.attr["dtype"].type = signature.inputs[key].dtype = self._inputs[k].type
            if k < len(self._shapes):
                node.attr["shape"].shape.CopyFrom(self._shapes[k])
            signature.inputs[key].name = f"{node.name}:0"
            call.input.append(node.name)
        call.input.extend(object_nodes[k].name for k in self._saved.bound_inputs)
        call.attr["f"].func.name = declared.name
        for attr, args in (("Tin", declared.input_arg), ("Tout", declared.output_arg)):
            call.attr[attr].list.SetInParent()
            call.attr[attr].list.type.extend(arg.type for arg in args)
        nodes.append(call)
        numbered = [f"output_{k}" for k in range(len(declared.output_arg))]
        for k, key in enumerate(_if_fitting(list(_tensor_keys(self._saved.output_signature, "")), numbered)):
            signature.outputs[key].name, signature.outputs[key].dtype = f"{call.name}:{k}", declared.output_arg[k].type


def _items(value: StructuredValue) -> Sequence[StructuredValue]:
    return value.tuple_value.values or value.list_value.values


def _parameters(spec: FunctionSpec) -> tuple[list[str], dict[str, StructuredValue]]:
    """The names of the positional parameters, and the default of each parameter that has one."""
    fields = {each.key: each.value for each in spec.fullargspec.named_tuple_value.values}
    names, defaults, keywords = (fields.get(key, StructuredValue()) for key in ("args", "defaults", "kwonlydefaults"))
    positional = [each.string_value for each in _items(names)][spec.is_method :]
    return positional, {
        **dict(zip(positional[::-1], _items(defaults)[::-1], strict=False)),
        **keywords.dict_value.fields,
    }


def _python_value(value: StructuredValue) -> object:
    kind = value.WhichOneof("kind")
    return getattr(value, kind) if kind in _PYTHON_VALUES else None


def _is_default(value: StructuredValue, default: StructuredValue | None) -> bool:
    """Keras declares `training=None`, and traces that as False."""
    given = _python_value(value)
    return default is not None and (
        given == _python_value(default) or (given is False and default.HasField("none_value"))
    )


def _tensor_keys(value: StructuredValue, key: str) -> Iterator[str]:
    """A name for each tensor of a structure, in the order in which TensorFlow flattens it."""
    if value.HasField("tensor_spec_value"):
        yield key
    named = sorted(value.dict_value.fields.items()) or [(x.key, x.value) for x in value.named_tuple_value.values]
    for name, item in named:
        yield from _tensor_keys(item, name)
    for k, item in enumerate(_items(value)):
        yield from _tensor_keys(item, key and f"{key}_{k}")


def _if_fitting(keys: list[str], otherwise: list[str]) -> list[str]:
    """The keys if there is a distinct one for each tensor. A ragged tensor, for one, has none for its parts."""
    return keys if all(keys) and len(set(keys)) == len(keys) == len(otherwise) else otherwise


def _free_name(stem: str, taken: Container[str]) -> str:
    numbered = (f"{stem}_{k}" for k in itertools.count(1))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)
