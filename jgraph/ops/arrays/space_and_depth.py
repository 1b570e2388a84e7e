"""Ops that move blocks of space to the channels or to the batch, and back."""

import operator

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import INDEX, Operand, Operation, Output, apply, choice, define, gradient
from jgraph.ops.arrays.shape_arithmetic import combine_sizes, exact_quotient, interleaved, require_early
from jgraph.ops.gradient_rules import attrs_of
from jgraph.program import Value, prims as p

__all__ = ["batch_to_space", "depth_to_space", "space_to_batch", "space_to_depth"]

_FORMAT = choice("NHWC", "NCHW", "NCHW_VECT_C", default="NHWC")
# The six axes of an image cut into blocks: y and x are positions within a block.
_IN_SPACE = {"NHWC": "NHyWxC", "NCHW": "NCHyWx"}
_IN_DEPTH = {"NHWC": "NHWyxC", "NCHW": "NyxCHW"}


def _require_block(block_size: int) -> None:
    if block_size < 2:
        raise InvalidArgumentError(f"The block_size must be at least 2, but is {block_size}.")


def _image_sizes(x: Value, block_size: int, data_format: str) -> dict[str, p.Index]:
    if data_format not in _IN_SPACE:
        raise UnimplementedError(f"The data_format {data_format} is not supported. Use NHWC or NCHW.")
    _require_block(block_size)
    x = p.expect_rank(x, 4, "the input")
    return {"y": block_size, "x": block_size, **{axis: p.dim(x, k) for k, axis in enumerate(data_format)}}


def _rearranged(x: Value, sizes: dict[str, p.Index], source: str, target: str) -> Value:
    blocked = p.reshape(x, p.vector(*(sizes[axis] for axis in source)))
    return p.transpose(blocked, [source.index(axis) for axis in target])


@define("DepthToSpace", "input: T -> output: T", block_size=int, data_format=_FORMAT)
def _depth_to_space(x: Value, *, block_size: int, data_format: str) -> Value:
    sizes = _image_sizes(x, block_size, data_format)
    sizes["C"] = exact_quotient(p.long(sizes["C"]), block_size**2, "The number of channels")
    moved = _rearranged(x, sizes, _IN_DEPTH[data_format], _IN_SPACE[data_format])
    return p.reshape(moved, p.vector(*(sizes[k] * block_size if k in "HW" else sizes[k] for k in data_format)))


@define("SpaceToDepth", "input: T -> output: T", block_size=int, data_format=_FORMAT)
def _space_to_depth(x: Value, *, block_size: int, data_format: str) -> Value:
    sizes = _image_sizes(x, block_size, data_format)
    for axis, what in (("H", "The height"), ("W", "The width")):
        sizes[axis] = exact_quotient(p.long(sizes[axis]), block_size, what)
    moved = _rearranged(x, sizes, _IN_SPACE[data_format], _IN_DEPTH[data_format])
    sizes["C"] *= block_size**2
    return p.reshape(moved, p.vector(*(sizes[axis] for axis in data_format)))


def depth_to_space(input: Operand, block_size: int, data_format: str = "NHWC", *, name: str | None = None) -> Output:
    """Spread each pixel's channels over a square block of pixels."""
    return apply("DepthToSpace", input, name=name, block_size=block_size, data_format=data_format)


def space_to_depth(input: Operand, block_size: int, data_format: str = "NHWC", *, name: str | None = None) -> Output:
    """Gather each square block of pixels into the channels of one."""
    return apply("SpaceToDepth", input, name=name, block_size=block_size, data_format=data_format)


def _checked_blocks(x: Value, block: Value, amounts: Value, what: str) -> tuple[Value, Value, Value]:
    """The block's shape, the paddings or crops, and the number of spatial axes."""
    block = p.expect_rank(p.long(block), 1, "block_shape")
    count = p.dim(block, 0)
    amounts = p.expect_shape(p.long(amounts), [count, 2], what)
    require_early(block >= 1, "The sizes of a block must be positive, but are {}.", block)
    require_early(amounts >= 0, f"None of {what} can be negative, but they are {{}}.", amounts)
    require_early(count < p.rank(x), "A block of {} axes needs an input of higher rank than {}.", count, p.rank(x))
    return block, amounts, count


@define(
    "SpaceToBatchND",
    "input: T, block_shape: Tblock_shape, paddings: Tpaddings -> output: T",
    Tblock_shape=INDEX,
    Tpaddings=INDEX,
)
def _space_to_batch(x: Value, block: Value, paddings: Value) -> Value:
    block, paddings, count = _checked_blocks(x, block, paddings, "the paddings")
    other_axes = p.reshape(p.vector(1, p.rank(x) - count - 1, 0, 0), [2, 2])
    x = p.pad(x, p.pad(paddings, other_axes, 0), p.zeros([], x.dtype))
    batch, space, rest = p.dim(x, 0), p.cut(p.shape(x), 1, count + 1), p.cut(p.shape(x), count + 1, None)
    require_early(p.equal(p.remainder(space, block), 0), "The padded sizes {} must be multiples of {}.", space, block)
    grid = combine_sizes(operator.truediv, space, block)
    blocked = p.reshape(x, p.vector(batch, interleaved(grid, block), rest))
    axes, end = p.iota(p.rank(x) + count), 2 * count + 1
    order = p.vector(p.cut(axes, 2, end, 2), 0, p.cut(axes, 1, end, 2), p.cut(axes, end, None))
    return p.reshape(p.transpose(blocked, order), p.vector(batch * p.reduce_prod(block), grid, rest))


@define(
    "BatchToSpaceND",
    "input: T, block_shape: Tblock_shape, crops: Tcrops -> output: T",
    Tblock_shape=INDEX,
    Tcrops=INDEX,
)
def _batch_to_space(x: Value, block: Value, crops: Value) -> Value:
    block, crops, count = _checked_blocks(x, block, crops, "the crops")
    batch = exact_quotient(p.dim(x, 0), p.reduce_prod(block), "The batch size")
    grid, rest = p.cut(p.shape(x), 1, count + 1), p.cut(p.shape(x), count + 1, None)
    blocked = p.reshape(x, p.vector(block, batch, grid, rest))
    within = p.iota(count)
    trailing = p.cut(p.iota(p.rank(x) + count), 2 * count + 1, None)
    order = p.vector(count, interleaved(within + (count + 1), within), trailing)
    space = combine_sizes(operator.mul, grid, block)
    whole = p.reshape(p.transpose(blocked, order), p.vector(batch, space, rest))
    begin, end = p.column(crops, 0), combine_sizes(operator.sub, space, p.column(crops, 1))
    require_early(begin <= end, "The crops {} exceed the sizes {}.", crops, space)
    strides = p.broadcast_to(1, p.vector(count + 1))
    return p.strided_slice(whole, p.vector(0, begin), p.vector(0, end), strides, masks=(1, 1, 0, 0, 0))


@define("SpaceToBatch", "input: T, paddings: Tpaddings -> output: T", Tpaddings=INDEX, block_size=int)
def _image_to_batch(x: Value, paddings: Value, *, block_size: int) -> Value:
    _require_block(block_size)
    return _space_to_batch(p.expect_rank(x, 4, "the input"), p.vector(block_size, block_size), paddings)


@define("BatchToSpace", "input: T, crops: Tidx -> output: T", Tidx=INDEX, block_size=int)
def _batch_to_image(x: Value, crops: Value, *, block_size: int) -> Value:
    _require_block(block_size)
    return _batch_to_space(p.expect_rank(x, 4, "the input"), p.vector(block_size, block_size), crops)


def space_to_batch(input: Operand, block_shape: Operand, paddings: Operand, *, name: str | None = None) -> Output:
    """Pad the axes after the first, cut them into blocks, and move the position within a block to the batch."""
    return apply("SpaceToBatchND", input, block_shape, paddings, name=name)


def batch_to_space(input: Operand, block_shape: Operand, crops: Operand, *, name: str | None = None) -> Output:
    """The inverse of `space_to_batch`."""
    return apply("BatchToSpaceND", input, block_shape, crops, name=name)


def _declare_inverses(first: str, second: str, *attrs: str) -> None:
    """Declare the gradients of two ops that undo each other: each is the other one."""

    @gradient(f"{first} {second}")
    def inverse(op: Operation, grad: Output) -> list[Output]:
        other = second if op.type == first else first
        return [apply(other, grad, *op.inputs[1:], **attrs_of(op, *attrs))]


_declare_inverses("DepthToSpace", "SpaceToDepth", "block_size", "data_format")
_declare_inverses("BatchToSpaceND", "SpaceToBatchND")
_declare_inverses("BatchToSpace", "SpaceToBatch", "block_size")
