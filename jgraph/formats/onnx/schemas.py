"""What ONNX itself says of an operator: its attributes, the types of its outputs, and its definition as a function."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import AttributeProto, defs, helper

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.formats.onnx.node import ML
from jgraph.formats.onnx.tensors import array_of, code_of, dense_array_of
from jgraph.formats.onnx.values import OnnxValue, OptionalValue, TensorSequence

# The versions that the translations were written for. Before 7, broadcasting had other rules.
_OPSETS = {"": range(7, 30), ML: range(1, 6)}
# ONNX Runtime had these before the standard did, and its optimizers write them into models of older opsets.
_USED_EARLY = {("", "LayerNormalization"): 17, ("", "ThresholdedRelu"): 10}


def domain_named(name: str) -> str:
    return "" if name == "ai.onnx" else name


@functools.lru_cache(maxsize=1024)
def schema_for(domain: str, op_type: str, opset: int) -> defs.OpSchema | None:
    """None for an operator that ONNX does not define. Refuses a version whose meaning jgraph does not know."""
    opset = max(opset, _USED_EARLY.get((domain, op_type), opset))
    schema = defs.get_schema(op_type, opset, domain) if 0 < opset < 2**31 and defs.has(op_type, opset, domain) else None
    known = _OPSETS.get(domain)
    if known and opset not in known:
        # Outside the range, only an operator that is the same as in some version inside it is safe.
        nearest = min(max(opset, known[0]), known[-1])
        same = schema and defs.has(op_type, nearest, domain) and defs.get_schema(op_type, nearest, domain)
        newest = defs.onnx_ml_opset_version() if domain else defs.onnx_opset_version()
        if not (schema and same and same.since_version == schema.since_version and opset <= newest):
            raise UnimplementedError(
                f"The model has it from opset {opset}, but jgraph reads {known[0]} to {known[-1]}. "
                "Export the model with one of those, or use `onnx.version_converter`."
            )
    if known and not schema and defs.has(op_type, domain):
        raise InvalidArgumentError(f"The model imports opset {opset}, which does not have it yet.")
    return schema


def require_inputs(schema: defs.OpSchema, inputs: Sequence[OnnxValue | None]) -> None:
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise InvalidArgumentError(f"It cannot have {len(inputs)} inputs.")
    for declared, value in zip(schema.inputs, inputs, strict=False):
        if value is None and declared.option == defs.OpSchema.FormalParameterOption.Single:
            raise InvalidArgumentError(f"It lacks its input {declared.name!r}.")


def attributes_of(given: Sequence[AttributeProto], schema: defs.OpSchema | None, folder: Path | None) -> dict[str, Any]:
    """A node's attributes as Python values, checked against the schema and completed with its defaults."""
    protos = {attribute.name: attribute for attribute in given}
    for name, declared in schema.attributes.items() if schema else ():
        if name in protos:
            if protos[name].type != int(declared.type):
                raise InvalidArgumentError(f"Its attribute {name!r} must be of type {declared.type.name}.")
        elif declared.required:
            raise InvalidArgumentError(f"It lacks the attribute {name!r}.")
        elif declared.default_value.type:
            protos[name] = declared.default_value
    return {name: _plain(helper.get_attribute_value(proto), folder) for name, proto in protos.items()}


def _plain(value: Any, folder: Path | None) -> Any:
    if isinstance(value, list):
        return value if value and isinstance(value[0], int | float) else [_plain(item, folder) for item in value]
    if isinstance(value, onnx.TensorProto):
        return array_of(value, folder)
    if isinstance(value, onnx.SparseTensorProto):
        return dense_array_of(value, folder)
    return value.decode() if isinstance(value, bytes) else value


def type_of(value: OnnxValue | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    if isinstance(value, OptionalValue):
        return helper.make_optional_type_proto(type_of(value.value))
    if isinstance(value, TensorSequence):
        return helper.make_sequence_type_proto(helper.make_tensor_type_proto(code_of(value.dtype), None))
    return helper.make_tensor_type_proto(code_of(value.dtype), value.shape)


def expansion(
    schema: defs.OpSchema, opset: int, node: onnx.NodeProto, inputs: Sequence[OnnxValue | None]
) -> onnx.FunctionProto:
    """The function of other operators that ONNX defines this node to be."""

    def newest(versions: Sequence[int]) -> int | None:
        return max((version for version in versions if version <= opset), default=min(versions, default=None))

    if version := newest(schema.context_dependent_function_opset_versions):
        types = [type_of(value).SerializeToString() for value in inputs]
        try:
            data = schema.get_context_dependent_function_with_opset_version(version, node.SerializeToString(), types)
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError) as error:
            raise InvalidArgumentError(str(error)) from None
    else:
        data = schema.get_function_with_opset_version(newest(schema.function_opset_versions))
    function = onnx.FunctionProto.FromString(data)
    function.attribute_proto.extend(a.default_value for a in schema.attributes.values() if a.default_value.type)
    if not function.node:
        raise UnimplementedError("ONNX does not define it for these inputs and attributes.")
    return function


def names_read_inside(node: onnx.NodeProto) -> set[str]:
    """The names that the node's subgraphs use, among which are those of the tensors that they capture."""
    names: set[str] = set()
    pending = [node]
    while pending:
        for attribute in pending.pop().attribute:
            names.update(name for inner in attribute.g.node for name in inner.input)
            names.update(each.name for each in attribute.g.output)
            pending += attribute.g.node
    return names


def opsets_of(imports: Sequence[onnx.OperatorSetIdProto]) -> Mapping[str, int]:
    return {domain_named(each.domain): each.version for each in imports}
