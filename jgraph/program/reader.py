"""Reads a `.jgm` file, and verifies all of it before anything can run."""

from collections.abc import Sequence
from typing import Any, TypeVar

from jgraph import limits
from jgraph.errors import DataLossError, InvalidArgumentError, UnimplementedError
from jgraph.program import budget, dtypes, encoding
from jgraph.program.dtypes import Array, DType
from jgraph.program.header import damaged, read_header, verify
from jgraph.program.ir import Entry, Instruction, Origin, Program, Subgraph
from jgraph.program.primitive import Primitive
from jgraph.program.primitives.control import CASE, MISSING, WHILE
from jgraph.program.primitives.parsing import FEATURE_TYPES
from jgraph.program.primitives.remote import BLOBS, REMOTE
from jgraph.program.shapes import compatible
from jgraph.program.signatures import VALUE_TYPES, signature
from jgraph.program.values import PRIMITIVES, Value, ValueType, constant
from jgraph.program.writer import MAX_SIZE
from jgraph.protos import program_pb2 as pb

_Item = TypeVar("_Item")
_BY_CODE = {dtype.code: dtype for dtype in VALUE_TYPES}
_SIZE_ATTRIBUTES = frozenset(("axes", "dilations", "padding", "strides", "window"))
_MOST_IN_JAVA = 2**31 - 9  # the length of an array


def read(data: bytes) -> Program:
    """The file's program. Java's reader refuses the same files. Operand types are left for each engine to check."""
    message, start = read_header(memoryview(data))
    groups = (message.entries, message.initializers)
    limits.require_instructions(sum(len(s.instructions) for group in groups for e in group for s in e.subgraphs))
    weights = _weights(message.weights, memoryview(data)[start:])
    origins = [Origin(origin.node, origin.op_type, origin.note) for origin in message.origins]
    entries, initializers = ([_EntryReader(entry, weights, origins).entry() for entry in group] for group in groups)
    verify(entries and len({entry.name for entry in entries}) == len(entries), "it needs distinct entry points")
    verify(not any(entry.inputs for entry in initializers), "an initializer has inputs")
    return Program(entries, initializers, dict(message.metadata), dict(message.source))


def _at(items: Sequence[_Item], index: int, what: str) -> _Item:
    if index >= len(items):
        raise damaged(f"there is no {what} {index}")
    return items[index]


def _dtype(code: int) -> DType:
    if code not in _BY_CODE:
        raise UnimplementedError(f"Type {code} is not supported.")
    return _BY_CODE[code]


def _sizes(given: Sequence[int], least: int) -> tuple[int, ...]:
    sizes = tuple(given)
    verify(not sizes or least <= min(sizes) <= max(sizes) <= MAX_SIZE, "an index or a size is out of range")
    limits.require_rank(len(sizes))
    return sizes


def _weights(messages: Sequence[pb.Weight], section: memoryview) -> list[Array]:
    weights, end = [], 0
    for weight in messages:
        # Weights that overlapped could ask for far more memory than the file has bytes.
        is_placed = not weight.held and end <= weight.offset <= len(section) - weight.size
        verify(is_placed, "a weight lies outside its place in the file")
        dtype, shape, end = _dtype(weight.dtype), _sizes(weight.shape, 0), weight.offset + weight.size
        limits.require_tensor_bytes(weight.size)
        try:
            weights.append(encoding.decode(section[weight.offset : end], dtype, shape))
        except DataLossError:
            raise damaged("a weight's bytes do not fit its type and shape") from None
        budget.admit(shape, dtype.dtype)
    return weights


class _EntryReader:
    def __init__(self, message: pb.Entry, weights: list[Array], origins: list[Origin]) -> None:
        self._message, self._origins = message, origins
        self._values = [self._value(value, weights) for value in message.values]
        self._visible = {value for value in self._values if value.constant is not None}
        self._defined = set(self._visible)
        self._used_subgraphs: set[int] = set()

    @staticmethod
    def _value(message: pb.Value, weights: list[Array]) -> Value:
        shape = None if message.unknown_rank else tuple(None if n < 0 else n for n in _sizes(message.shape, -1))
        declared = ValueType(_dtype(message.dtype), shape)
        if not message.HasField("weight"):
            return Value(declared)
        value = constant(_at(weights, message.weight, "weight"))
        verify(value.type == declared, "a constant differs from its weight")
        return value

    def entry(self) -> Entry:
        body, message = self._subgraph(0, 0), self._message
        named = (len(message.inputs), len(message.outputs)) == (len(body.parameters), len(body.results))
        verify(named, "an entry's names do not match its values")
        verify(all(v.dtype in dtypes.STORED for v in body.parameters + body.results), "an entry has a non-tensor")
        defaults = {
            name: self._default(self._values[number], message.values[number].default_value)
            for name, number in zip(message.inputs, message.subgraphs[0].parameters, strict=True)
            if message.values[number].HasField("default_value")
        }
        return Entry(message.name, list(message.inputs), list(message.outputs), body, message.records_effects, defaults)

    def _default(self, parameter: Value, number: int) -> Array:
        value = _at(self._values, number, "value")
        if value.constant is None or value.dtype is not parameter.dtype or not compatible(value.shape, parameter.shape):
            raise damaged("a default does not fit its input")
        return value.constant

    def _subgraph(self, index: int, depth: int) -> Subgraph:
        verify(index not in self._used_subgraphs, f"subgraph {index} is used twice")
        limits.require_nesting(depth)
        self._used_subgraphs.add(index)
        message = _at(self._message.subgraphs, index, "subgraph")
        parameters = self._define(message.parameters)
        instructions = [self._instruction(instruction, depth) for instruction in message.instructions]
        results = self._use(message.results)
        self._visible.difference_update(parameters, *(instruction.results for instruction in instructions))
        return Subgraph(parameters, instructions, results)

    def _instruction(self, message: pb.Instruction, depth: int) -> Instruction:
        primitive = PRIMITIVES.get(message.primitive, MISSING)
        if primitive is MISSING:
            raise UnimplementedError(f"The model uses the primitive {message.primitive!r}. Upgrade jgraph.")
        operands = self._use(message.operands)
        nested = tuple(self._subgraph(index, depth + 1) for index in message.subgraphs)
        results = self._define(message.results)
        arities = [(len(subgraph.parameters), len(subgraph.results)) for subgraph in nested]
        count = len(results)
        if primitive is WHILE:
            verify(len(operands) == count and arities == [(count, 1), (count, count)], "a loop is malformed")
        elif primitive is CASE:
            verify(len(operands) == 1 and set(arities) == {(0, count)}, "a branch is malformed")
        else:
            verify(not nested, f"{message.primitive} has a subgraph")
        if primitive is REMOTE:
            blobs = [x for x in operands[-BLOBS:] if x.constant is not None and x.type == ValueType(dtypes.string, ())]
            verify(len(blobs) == BLOBS, "a fused node is malformed")
        attrs = _attributes(primitive, message.attributes)
        origin = _at(self._origins, message.origin, "origin")
        if primitive.verify:
            try:
                primitive.verify(*operands, **attrs)
            except InvalidArgumentError as error:
                raise InvalidArgumentError(f"{origin}: {error}") from None
        verify(max(message.needed_by, default=0) <= MAX_SIZE, "an index or a size is out of range")
        return Instruction(primitive, tuple(operands), tuple(results), attrs, origin, nested, tuple(message.needed_by))

    def _use(self, numbers: Sequence[int]) -> list[Value]:
        values = [_at(self._values, number, "value") for number in numbers]
        verify(self._visible.issuperset(values), "a value is used where it is not defined")
        return values

    def _define(self, numbers: Sequence[int]) -> list[Value]:
        values = [_at(self._values, number, "value") for number in numbers]
        verify(self._defined.isdisjoint(values) and len(set(values)) == len(values), "a value is defined twice")
        self._defined.update(values)
        self._visible.update(values)
        return values


def _attributes(primitive: Primitive[Any], messages: Sequence[pb.Attribute]) -> dict[str, Any]:
    """The attributes that the primitive takes. Any others are ignored."""
    given, expected = {message.name: _attribute(message) for message in messages}, signature(primitive)
    for name, kind in expected.attributes.items():
        if not (isinstance(given[name], kind) if name in given else name in expected.optional):
            raise damaged(f"an instruction lacks its attribute {name!r}")
    attrs = {name: value for name, value in given.items() if name in expected.attributes}
    sizes = (size for name in _SIZE_ATTRIBUTES.intersection(attrs) for size in attrs[name])
    verify(all(size <= _MOST_IN_JAVA for size in sizes), "an index or a size is out of range")
    verify(all(_dtype(code) in FEATURE_TYPES for code in attrs.get("types", ())), "a feature has no valid type")
    return attrs


def _attribute(message: pb.Attribute) -> Any:
    kind = message.WhichOneof("value")
    if kind == "integers":
        return tuple(message.integers.values)
    return _dtype(message.dtype) if kind == "dtype" else kind and getattr(message, kind)
