"""Operators that join tensors, cut them apart, or add a border to them."""

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import (
    constant_items,
    count_of,
    filled,
    known_items,
    listed,
    long,
    rank_of,
    scalar,
    with_items,
)
from jgraph.graph import Output, require_choice

_LARGEST = 2**63 - 1
_LARGEST_INT32 = 2**31 - 1


@translates("Concat")
def _concat(node: Node) -> Output:
    return ops.concat(node.operands, node.attr("axis"))


@translates("Split")
def _split(node: Node) -> list[Output]:
    x, axis, count = node.input(0), node.attr("axis"), node.output_count
    if (sizes := listed(node, "split", 1)) is not None and sizes.shape != (0,):
        return ops.split(x, sizes, axis, num=count)
    if node.attr("num_outputs") is None:
        return ops.split(x, count, axis)
    if node.attr("num_outputs") != count:
        raise InvalidArgumentError(f"Its num_outputs is {node.attr('num_outputs')}, but it has {count} outputs.")
    # The last parts are shorter, if the axis does not divide evenly.
    length = node.shape(x)[axis]
    bounds = ops.minimum((length + (count - 1)) // count * np.arange(count + 1, dtype=np.int64), length)
    return ops.split(x, bounds[1:] - bounds[:-1], axis, num=count)


@translates("Slice")
def _slice(node: Node) -> Output:
    x = node.input(0)
    starts, ends, axes, steps = (listed(node, name, k) for k, name in enumerate(("starts", "ends", "axes", "steps"), 1))
    assert starts is not None and ends is not None
    axes = ops.range(count_of(starts)) if axes is None else axes
    strides = [1] if steps is None else constant_items(steps)
    steps = ops.ones_like(starts) if steps is None else steps
    if strides is None or min(strides, default=1) < 0:
        starts, ends = _backward_bounds(node, x, starts, ends, axes, steps)
    given, positions = (starts, ends, steps), constant_items(axes)
    if positions is not None and x.shape is not None:
        positions = [node.axis(axis, len(x.shape)) for axis in positions]
    if positions is None or min(positions, default=-1) < 0:
        whole = [filled(node, rank_of(node, x), bound) for bound in (0, _LARGEST, 1)]
        return ops.strided_slice(x, *(with_items(*each) for each in zip(whole, [axes] * 3, given, strict=True)))
    if len(set(positions)) < len(positions):
        raise InvalidArgumentError(f"Its axes, {positions}, name an axis twice.")
    # An axis that is left whole takes the bounds of another, which a mask then tells the op to ignore.
    places = [positions.index(axis) if axis in positions else -1 for axis in range(max(positions) + 1)]
    mask = sum(1 << axis for axis, place in enumerate(places) if place < 0)
    starts, ends, steps = (_spread(node, bounds, places) for bounds in given)
    return ops.strided_slice(x, starts, ends, steps, begin_mask=mask, end_mask=mask)


def _spread(node: Node, bounds: Output, places: list[int]) -> Output:
    """The bound at each place, and 1 for a place of -1."""
    if (items := constant_items(bounds)) is not None:
        return node.const([[*items, 1][place] for place in places])
    skipped = places.count(-1)
    if places[skipped:] == list(range(len(places) - skipped)):
        return ops.concat([node.const([1] * skipped), bounds], 0) if skipped else bounds
    return ops.gather(ops.concat([node.const([1]), bounds], 0), [place + 1 for place in places])


def _backward_bounds(
    node: Node, x: Output, starts: Output, ends: Output, axes: Output, steps: Output
) -> tuple[Output, Output]:
    """Bounds for Python's rules. ONNX's differ only for a negative step.

    A start before the first element means that element. ONNX Runtime takes the largest integer as an open end.
    """
    backward = steps < 0
    is_open = backward & (ops.equal(ends, _LARGEST) | ops.equal(ends, _LARGEST_INT32))
    ends, firsts = ops.where(is_open, -_LARGEST, ends), constant_items(starts)
    if firsts is not None and min(firsts, default=0) >= -1:
        return starts, ends
    sizes = ops.gather(node.shape(x), axes % rank_of(node, x))
    return ops.where(backward, ops.maximum(starts, -sizes), starts), ends


@translates("Pad")
def _pad(node: Node) -> Output:
    x, pads, axes, mode = node.input(0), listed(node, "pads", 1), listed(node, "axes", 3), node.attr("mode")
    require_choice(mode, ("constant", "reflect", "edge", "wrap"), "The mode")
    assert pads is not None
    count = rank_of(node, x) if axes is None else count_of(axes)
    before, after = ops.unstack(ops.reshape(pads, [2, count] if x.shape is not None or axes is not None else [2, -1]))
    if axes is not None:
        before, after = (with_items(filled(node, rank_of(node, x), 0), axes, side) for side in (before, after))
    if mode != "constant":
        return _extended(node, _cropped(node, x, before, after), ops.maximum(before, 0), ops.maximum(after, 0), mode)
    value = node.optional(2)
    if value is not None and value.shape != (0,):
        return _padded(node, x, before, after, scalar(value))
    return _padded(node, x, before, after, node.attr("value") or None)


def _crops_nothing(before: Output, after: Output) -> bool:
    sides = [constant_items(before), constant_items(after)]
    return all(side is not None and min(side, default=0) >= 0 for side in sides)


def _cropped(node: Node, x: Output, before: Output, after: Output) -> Output:
    """`x` without the elements that negative amounts take away."""
    if _crops_nothing(before, after):
        return x
    start = ops.maximum(-before, 0)
    return ops.slice(x, start, node.shape(x) - start + ops.minimum(after, 0))


def _padded(node: Node, x: Output, before: Output, after: Output, value: Output | float | None) -> Output:
    """Padding comes first, since one side may crop what the other has added."""
    amounts = ops.maximum(ops.stack([before, after], 1), 0)
    return _cropped(node, ops.pad(x, amounts, constant_values=value), before, after)


def _extended(node: Node, x: Output, before: Output, after: Output, mode: str) -> Output:
    """`x` with a border that repeats its own elements, and that may be wider than `x`."""
    firsts, lasts = known_items(before), known_items(after)
    if firsts is None or lasts is None:
        node.refuse("The rank of its input is unknown. Export the model with the ranks of its inputs.")
    sizes = node.shape(x)
    for axis, amounts in enumerate(zip(firsts, lasts, strict=True)):
        if amounts != (0, 0):
            size = sizes[axis]
            places = ops.range(-before[axis], size + after[axis])
            if mode == "edge":
                sources = ops.clip_by_value(places, 0, size - 1)
            elif mode == "wrap":
                sources = places % ops.maximum(size, 1)
            else:
                period = ops.maximum(2 * (size - 1), 1)
                sources = ops.minimum(places % period, -places % period)
            x = ops.gather(x, sources, axis=axis)
    return x


@translates("CenterCropPad")
def _center_crop_pad(node: Node) -> Output:
    x, wanted = node.input(0), long(node.input(1))
    sizes = node.shape(x)
    if node.attr("axes") is not None:
        wanted = with_items(sizes, node.const(node.attr("axes")), wanted)
    before = ops.truncatediv(wanted - sizes, 2)
    return ops.reshape(_padded(node, x, before, wanted - sizes - before, None), wanted)
