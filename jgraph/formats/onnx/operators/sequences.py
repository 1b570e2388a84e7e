"""Sequences and optionals. ONNX defines SequenceMap as a Loop."""

from collections.abc import Callable

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.loops import Collected, item_at, moved, repeat
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.tensors import dtype_of, shape_of
from jgraph.formats.onnx.values import OnnxValue, OptionalValue, TensorSequence
from jgraph.graph import Output, ShapeAttr, apply
from jgraph.ops.lists.elements import length_of

_MOST_UNROLLED = 1024  # A tensor that splits into more pieces does so in a loop.


def _sequence(node: Node) -> TensorSequence:
    if not isinstance(node.values[0], TensorSequence):
        raise InvalidArgumentError("Its input 0 must be a sequence.")
    return node.values[0]


def _length(node: Node, sequence: TensorSequence) -> Output:
    items = sequence.items
    return ops.cast(length_of(items), "int64") if isinstance(items, Output) else node.const(len(items))


def _tabulated(node: Node, count: Output, item: Callable[[Output], Output]) -> Collected:
    return repeat(node, count, [], lambda number, _: ([], [item(number)]), 1)[1][0]


def _rearranged(
    node: Node, sequence: TensorSequence, count: Output, source: Callable[[Output], Output]
) -> TensorSequence:
    items = sequence.as_list(node.graph)
    return TensorSequence(
        _tabulated(node, count, lambda k: item_at(items, source(k), sequence.dtype)).items, sequence.dtype
    )


def _checked(value: Output, condition: Output, message: str) -> Output:
    with value.graph.control_dependencies([ops.assert_(condition, [message])]):
        return ops.identity(value)


def _position(node: Node, index: int, length: Output, last: Output) -> Output:
    """A position in a sequence that only a run decides, counted from the front. Omitted, it is `last`."""
    given = node.optional(index)
    position = last if given is None else ops.reshape(ops.cast(given, "int64"), [])
    position = ops.where(position < 0, position + length, position)
    return _checked(position, (position >= 0) & (position <= last), "The position is outside the sequence.")


def _known_position(node: Node, index: int, length: int, last: int) -> int | None:
    """The same as `_position`, or None if it is not a constant."""
    given = node.constant(index)
    if given is None and node.optional(index) is not None:
        return None
    position = last if given is None else int(given.item())
    if not -length <= position <= last or last < 0:
        raise InvalidArgumentError(f"The position {position} is outside a sequence of {length} items.")
    return position + length if position < 0 else position


@translates("SequenceEmpty")
def _empty(node: Node) -> TensorSequence:
    return TensorSequence((), dtype_of(node.attr("dtype", 1)))


@translates("SequenceConstruct")
def _construct(node: Node) -> TensorSequence:
    return TensorSequence(tuple(node.operands), node.input(0).dtype)


@translates("SequenceLength")
def _sequence_length(node: Node) -> Output:
    return _length(node, _sequence(node))


@translates("SequenceAt")
def _at(node: Node) -> Output:
    sequence = _sequence(node)
    items, length = sequence.items, _length(node, sequence)
    if isinstance(items, tuple) and (k := _known_position(node, 1, len(items), len(items) - 1)) is not None:
        return items[k]
    return item_at(sequence.as_list(node.graph), _position(node, 1, length, length - 1), sequence.dtype)


@translates("SequenceInsert")
def _insert(node: Node) -> TensorSequence:
    sequence, item = _sequence(node), node.input(1)
    items = sequence.items
    if item.dtype is not sequence.dtype:
        raise InvalidArgumentError(f"A sequence of {sequence.dtype} cannot take an item of {item.dtype}.")
    if isinstance(items, tuple) and (k := _known_position(node, 2, len(items), len(items))) is not None:
        return TensorSequence((*items[:k], item, *items[k:]), item.dtype)
    longer = TensorSequence(apply("TensorListPushBack", sequence.as_list(node.graph), item), item.dtype)
    if node.optional(2) is None:
        return longer
    length = _length(node, sequence)
    at = _position(node, 2, length, length)
    return _rearranged(node, longer, length + 1, lambda k: ops.where(k == at, length, k - ops.cast(k > at, "int64")))


@translates("SequenceErase")
def _erase(node: Node) -> TensorSequence:
    sequence = _sequence(node)
    items, length = sequence.items, _length(node, sequence)
    if isinstance(items, tuple) and (k := _known_position(node, 1, len(items), len(items) - 1)) is not None:
        return TensorSequence((*items[:k], *items[k + 1 :]), sequence.dtype)
    at = _position(node, 1, length, length - 1)
    return _rearranged(node, sequence, length - 1, lambda k: k + ops.cast(k >= at, "int64"))


@translates("SplitToSequence")
def _split(node: Node) -> TensorSequence:
    x, split = node.input(0), node.optional(1)
    axis = node.axis(node.attr("axis"), node.rank(x))
    size, drops_axis = node.shape(x)[axis], split is None and not node.attr("keepdims")
    if split is None or node.rank(split) == 0:
        each = node.const(1) if split is None else ops.cast(split, "int64")
        lengths = ops.minimum(each, size - ops.range(node.const(0), size, each))
    else:
        lengths = ops.cast(split, "int64")
    count = lengths.shape[0] if lengths.shape else None
    if count and count <= _MOST_UNROLLED:
        pieces = ops.split(x, lengths, axis, num=count)
        return TensorSequence(tuple(ops.squeeze(piece, axis) if drops_axis else piece for piece in pieces), x.dtype)
    rows = moved(node, x, axis, 0)
    listed = apply("TensorListSplit", rows, node.const(-1), lengths)

    def piece(number: Output) -> Output:
        item = item_at(listed, number, x.dtype)
        return ops.squeeze(item, 0) if drops_axis else moved(node, item, 0, axis)

    return TensorSequence(_tabulated(node, ops.size(lengths, "int64"), piece).items, x.dtype)


@translates("ConcatFromSequence")
def _concat(node: Node) -> Output:
    sequence, axis, stacks = _sequence(node), node.attr("axis"), node.attr("new_axis")
    items = sequence.items
    if isinstance(items, tuple):
        return ops.stack(list(items), axis) if stacks else ops.concat(list(items), axis)

    def rows(number: Output) -> Output:
        item = item_at(items, number, sequence.dtype)
        return ops.expand_dims(item, 0) if stacks else moved(node, item, axis, 0)

    parts = _tabulated(node, _length(node, sequence), rows)
    shape = parts.shape and (None, *parts.shape[1:])
    joined = apply("TensorListConcat", parts.items, element_dtype=parts.dtype, element_shape=ShapeAttr(shape))
    return moved(node, joined, 0, axis)


@translates("Optional")
def _optional(node: Node) -> OptionalValue:
    value = node.values[0] if node.values else None
    if isinstance(value, Output | TensorSequence):
        return OptionalValue(node.const(True), value)
    declared = node.attr("type")
    if declared.HasField("sequence_type"):
        dtype = dtype_of(declared.sequence_type.elem_type.tensor_type.elem_type)
        return OptionalValue(node.const(False), TensorSequence((), dtype))
    shape = [size or 0 for size in shape_of(declared.tensor_type) or ()]
    return OptionalValue(node.const(False), ops.zeros(node.const(shape), dtype_of(declared.tensor_type.elem_type)))


@translates("OptionalHasElement")
def _has_element(node: Node) -> Output:
    value = node.values[0] if node.values else None
    return value.present if isinstance(value, OptionalValue) else node.const(value is not None)


@translates("OptionalGetElement")
def _get_element(node: Node) -> OnnxValue:
    optional = node.values[0]
    if not isinstance(optional, OptionalValue):
        return _sequence(node) if isinstance(optional, TensorSequence) else node.input(0)
    value, message = optional.value, "The optional has no value."
    if isinstance(value, Output):
        return _checked(value, optional.present, message)
    return TensorSequence(_checked(value.as_list(node.graph), optional.present, message), value.dtype)
