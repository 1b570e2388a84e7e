"""Operators that change a tensor's shape, reorder its elements, or repeat them."""

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import (
    constant_items,
    count_of,
    filled,
    from_front,
    known_items,
    listed,
    rank_of,
    vector,
    with_items,
)
from jgraph.graph import Output, apply, require_choice


@translates("Reshape")
def _reshape(node: Node) -> Output:
    """Unless zeros are allowed, a size of zero stands for the input's size at the same place."""
    x, sizes = node.input(0), vector(node.input(1))
    items = known_items(sizes)
    if node.attr("allowzero") or (items is not None and all(items)):
        return ops.reshape(x, sizes)
    own = node.shape(x)
    if items is None or x.shape is None:
        own = ops.concat([own, ops.zeros_like(sizes)], 0)[: count_of(sizes)]
    elif len(items) != len(x.shape):
        missing = len(items) - len(x.shape)
        own = own[: len(items)] if missing < 0 else ops.concat([own, [0] * missing], 0)
    return ops.reshape(x, ops.where(ops.equal(sizes, 0), own, sizes))


@translates("Flatten")
def _flatten(node: Node) -> Output:
    x, axis = node.input(0), node.attr("axis")
    if x.shape is not None and abs(axis) > len(x.shape):
        raise InvalidArgumentError(f"Axis {axis} is out of range for rank {len(x.shape)}.")
    sizes = node.shape(x)
    return ops.reshape(x, [ops.reduce_prod(sizes[:axis], 0), ops.reduce_prod(sizes[axis:], 0)])


def _other_axes(rank: Output, axes: Output) -> Output:
    """The axes below the rank that are not among these. How many there are is known if the two counts are."""
    return ops.reshape(apply("ListDiff", ops.range(rank), from_front(axes, rank)), [rank - count_of(axes)])


@translates("Squeeze")
def _squeeze(node: Node) -> Output:
    x, axes = node.input(0), listed(node, "axes", 1)
    items = [] if axes is None else constant_items(axes)
    if axes is None or items is not None or axes.shape == (0,):
        return ops.squeeze(x, items or None)
    sizes = node.shape(x)
    if axes.shape == (None,):  # If the run gives none, every axis of size 1 goes.
        ones = vector(ops.where(ops.equal(sizes, 1) & ops.equal(count_of(axes), 0)))
        axes = ops.concat([axes, ones], 0)
    return ops.reshape(x, ops.gather(sizes, _other_axes(rank_of(node, x), axes)))


@translates("Unsqueeze")
def _unsqueeze(node: Node) -> Output:
    x, axes = node.input(0), listed(node, "axes", 1)
    assert axes is not None
    items = constant_items(axes)
    if items is not None and x.shape is not None:
        items = [node.axis(axis, len(x.shape) + len(items)) for axis in items]
    if items is not None and len(set(items)) == len(items) and len({axis < 0 for axis in items}) < 2:
        for axis in sorted(items, key=abs):
            x = ops.expand_dims(x, axis)
        return x
    rank = rank_of(node, x) + count_of(axes)
    return ops.reshape(x, with_items(filled(node, rank, 1), _other_axes(rank, axes), node.shape(x)))


@translates("Transpose")
def _transpose(node: Node) -> Output:
    return ops.transpose(node.input(0), node.attr("perm"))


@translates("Expand")
def _expand(node: Node) -> Output:
    """The input and the sizes broadcast against each other, so a size of 1 keeps the input's."""
    x, sizes = node.input(0), vector(node.input(1))
    items = known_items(sizes)
    if x.shape is not None and items is not None and len(items) >= len(x.shape):
        pairs = zip(reversed(x.shape), reversed(items), strict=False)
        if all(own == 1 or wanted not in (1, None) for own, wanted in pairs):
            return ops.broadcast_to(x, sizes)
    if constant_items(node.shape(x)) is not None and constant_items(sizes) is not None:
        return ops.broadcast_to(x, ops.broadcast_dynamic_shape(node.shape(x), sizes))
    # A choice broadcasts both ways without comparing sizes, which would hide that a batch's rows stay apart.
    return ops.where(ops.fill(sizes, True), x, x)


@translates("Tile")
def _tile(node: Node) -> Output:
    return ops.tile(*node.operands)


@translates("ReverseSequence")
def _reverse_sequence(node: Node) -> Output:
    x, lengths = node.operands
    return ops.reverse_sequence(x, lengths, node.attr("time_axis"), node.attr("batch_axis"))


def _blocks(node: Node) -> tuple[list[Output], int, bool]:
    """The four sizes of the input, the size of a block, and whether a channel's blocks lie together."""
    mode, block = node.attr("mode", "DCR"), node.attr("blocksize")
    require_choice(mode, ("DCR", "CRD"), "The mode")
    if block < 1:
        raise InvalidArgumentError(f"Its blocksize must be positive, but is {block}.")
    return ops.unstack(node.shape(node.input(0)), 4), block, mode == "CRD"


@translates("DepthToSpace")
def _depth_to_space(node: Node) -> Output:
    (batch, depth, height, width), block, by_channel = _blocks(node)
    channels = depth // block**2
    inner = [channels, block, block] if by_channel else [block, block, channels]
    blocks = ops.reshape(node.input(0), [batch, *inner, height, width])
    moved = ops.transpose(blocks, [0, 1, 4, 2, 5, 3] if by_channel else [0, 3, 4, 1, 5, 2])
    return ops.reshape(moved, [batch, channels, height * block, width * block])


@translates("SpaceToDepth")
def _space_to_depth(node: Node) -> Output:
    (batch, channels, height, width), block, by_channel = _blocks(node)
    rows, columns = height // block, width // block
    blocks = ops.reshape(node.input(0), [batch, channels, rows, block, columns, block])
    moved = ops.transpose(blocks, [0, 1, 3, 5, 2, 4] if by_channel else [0, 3, 5, 1, 2, 4])
    return ops.reshape(moved, [batch, channels * block**2, rows, columns])
