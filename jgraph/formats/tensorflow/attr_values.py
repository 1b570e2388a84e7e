"""AttrValue messages, to and from the graph's attributes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError, NotFoundError, UnimplementedError
from jgraph.formats.tensorflow.tensors import read_shape, read_tensor, write_shape, write_tensor
from jgraph.graph import DEFINITIONS, Code, Function, ShapeAttr
from jgraph.graph.attrs import as_bytes
from jgraph.program import DType, dtypes
from jgraph.protos.graph_pb2 import AttrValue, NameAttrList, NodeDef
from jgraph.protos.tensor_pb2 import TensorProto

# The kind of attribute that each field holds.
_KINDS = {"s": "string", "i": "int", "f": "float", "b": "bool"} | {k: k for k in ("type", "shape", "tensor", "func")}


class ImportedAttrs(Mapping[str, Any]):
    """A NodeDef's attributes, each decoded when it is first read."""

    __slots__ = ("_decoded", "library", "node")

    def __init__(self, node: NodeDef, library: Mapping[str, Function]) -> None:
        self.node, self.library = node, library
        self._decoded: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._decoded:
            if name not in self.node.attr:
                raise KeyError(name)
            self._decoded[name] = self._value(name, self.node.attr[name])
        return self._decoded[name]

    def __contains__(self, name: object) -> bool:
        return name in self.node.attr

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.node.attr))

    def __len__(self) -> int:
        return len(self.node.attr)

    def _value(self, name: str, message: AttrValue) -> Any:
        kind = message.WhichOneof("value")
        if kind == "placeholder":
            raise UnimplementedError(f"Functions with attribute parameters (${message.placeholder}) are not supported.")
        if kind not in (None, "list"):
            self._require_kind(name, _KINDS[kind])
            return self._item(kind, getattr(message, kind))
        fields = [field for field in _KINDS if getattr(message.list, field)]
        self._require_kind(name, f"list({', '.join(_KINDS[field] for field in fields)})")
        return tuple(self._item(field, item) for field in fields for item in getattr(message.list, field))

    def _require_kind(self, name: str, kind: str) -> None:
        """Check an attribute against its op's declaration, so that code which reads it can trust its kind."""
        definition = DEFINITIONS.get(self.node.op)
        wanted = definition.attrs[name].kind if definition and name in definition.attrs else kind
        if kind != wanted and not (kind == "list()" and wanted.startswith("list(")):
            raise InvalidArgumentError(f"The attribute {name!r} must be of kind {wanted}, but is of kind {kind}.")

    def _item(self, field: str, item: Any) -> Any:
        match field:
            case "s":
                return item.decode("utf-8", "surrogateescape")
            case "type":
                return dtypes.from_code(item)
            case "shape":
                return ShapeAttr(read_shape(item))
            case "tensor":
                return read_tensor(item)
            case "func":
                return self.library.get(item.name) or _absent(item.name)
        return item


def _absent(name: str) -> Function:
    def fail() -> Code:
        raise NotFoundError(f"The function {name!r} is not in the graph's library. Export the model with its library.")

    return Function(name, fail)


def write_attr(value: Any, message: AttrValue, name_of: Callable[[Function], str]) -> None:
    if not isinstance(value, tuple):
        field, item = _item(value, name_of)
        message.MergeFrom(AttrValue(**{field: item}))
        return
    message.list.SetInParent()
    for field, item in (_item(each, name_of) for each in value):
        getattr(message.list, field).append(item)


def _item(value: Any, name_of: Callable[[Function], str]) -> tuple[str, Any]:
    holder = AttrValue()
    match value:
        case bool():
            return "b", value
        case int():
            return "i", value
        case float():
            return "f", value
        case str():
            return "s", as_bytes(value)
        case DType():
            return "type", value.code
        case ShapeAttr():
            write_shape(value.dims, holder.shape)
            return "shape", holder.shape
        case np.ndarray():
            write_tensor(value, holder.tensor)
            return "tensor", holder.tensor
        case TensorProto():
            return "tensor", value
    return "func", NameAttrList(name=name_of(value))


def copy_call_attrs(source: AttrValue, target: AttrValue) -> None:
    """A reference to a function can have attributes of its own, which the graph does not hold."""
    for before, now in zip(_references(source), _references(target), strict=False):
        if before.name == now.name:
            now.CopyFrom(before)


def _references(value: AttrValue) -> Sequence[NameAttrList]:
    return [value.func] if value.HasField("func") else value.list.func


def function_references(node: NodeDef) -> Iterator[NameAttrList]:
    pending = list(node.attr.values())
    while pending:
        for reference in _references(pending.pop()):
            yield reference
            pending += reference.attr.values()
