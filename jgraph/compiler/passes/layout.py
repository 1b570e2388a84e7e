"""Makes a channels-first network run channels-last.

Convolutions and pools work channels-last, so in such a network each one stands between two transposes. This pass moves
the second one later, until it meets the first one of the next layer and both go. It can pass:

- element-wise work, such as a batch norm, an activation or a residual sum;
- a pad, a slice, a concatenation, a split, and a gather along one axis, of which a resize is made;
- a reduction, a reshape of the spatial axes alone, and a reading of the shape.

A transpose that is left becomes a reshape if it moves only axes of size 1, as it does after a global pool.
"""

from collections.abc import Callable
from functools import partial

from jgraph.compiler.passes.peephole import Makers, apply_rule, replace_instructions
from jgraph.compiler.passes.transposes import permutation
from jgraph.program import Instruction, Subgraph, Value, prims as p, shapes
from jgraph.program.primitive import Trait
from jgraph.program.primitives import indexing, reduction, shaping, windows

_WINDOWS = (windows.convolve, windows.convolve_depthwise, windows.pool, windows.patches, windows.overlap_add)


def keep_channels_last(body: Subgraph) -> None:
    if movable := _transposed_images(body):
        replace_instructions(body, partial(_before_transpose, movable))
        apply_rule(body, _as_reshape)


def _transposed_images(body: Subgraph) -> set[Value]:
    """The results of the transposes that put an image's channels first.

    At rank 3 the same order also puts channels last, so there the operand must come from a convolution or a pool.
    """
    images: set[Value] = set()
    transposed: set[Value] = set()
    for step in body.walk():
        if step.primitive is p.transpose:
            if images and _puts_channels_first(step) and (step.results[0].rank != 3 or step.operands[0] in images):
                transposed.update(step.results)
        elif step.primitive in _WINDOWS or not (step.primitive is p.shape or images.isdisjoint(step.operands)):
            images.update(step.results)
    return transposed


def _first_order(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def _last_order(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def _puts_channels_first(step: Instruction | None) -> bool:
    order = permutation(step)
    if step is None or order is None:
        return False
    return len(order) > 2 and step.operands[0].rank == len(order) and order == _first_order(len(order))


class _Layout:
    """Converts the tensors and the axes of one rank between the two layouts."""

    def __init__(self, rank: int, makers: Makers) -> None:
        self.rank, self._makers = rank, makers

    def is_transposed(self, x: Value) -> bool:
        """Whether a transpose made `x` from a channels-last tensor."""
        return x.rank == self.rank and _puts_channels_first(self._makers.get(x))

    def last(self, x: Value) -> Value:
        """`x` with its channels last. One of a lower rank first gains the axes that broadcasting would give it."""
        if x.shape == ():
            return x
        for _ in range(self.rank - (x.rank or 0)):
            x = p.expand_dims(x, 0)
        return _transposed(x, _last_order(self.rank), self._makers)

    def first(self, x: Value) -> Value:
        return p.transpose(x, _first_order(self.rank))

    def axis(self, axis: int) -> int:
        """Where an axis of a channels-first tensor lies in the channels-last one."""
        return _first_order(self.rank)[axis]


def _transposed(x: Value, order: list[int], makers: Makers) -> Value:
    inner = permutation(makers.get(x))
    return p.transpose(x, order) if inner is None else p.transpose(makers[x].operands[0], [inner[k] for k in order])


def _before_transpose(movable: set[Value], step: Instruction, makers: Makers) -> list[Value] | None:
    """The instruction's results, computed from the channels-last form of its operands."""
    image = next((x for x in step.operands if x in movable and _puts_channels_first(makers.get(x))), None)
    if image is None or image.rank is None:
        return None
    if (order := permutation(step)) is not None:
        return [_transposed(image, order, makers)]
    rule = _elementwise if step.primitive.has_trait(Trait.ELEMENTWISE) else _RULES.get(step.primitive)
    results = rule(step, _Layout(image.rank, makers)) if rule else None
    movable.update(results or ())
    return results


def _elementwise(step: Instruction, layout: _Layout) -> list[Value] | None:
    (result,) = step.results
    if result.rank != layout.rank:
        return None

    def is_whole(x: Value) -> bool:
        return x.rank == layout.rank and all(
            size != 1 or full == 1 for size, full in zip(x.shape or (), result.shape or (), strict=True)
        )

    # It would not pay to transpose a whole image for the sake of an operand that is only broadcast over it.
    whole = [x for x in step.operands if x.constant is None and is_whole(x)]
    if whole and not any(map(layout.is_transposed, whole)):
        return None
    moved = step.primitive(*map(layout.last, step.operands), **step.attrs)
    moved.deviation = result.deviation
    return [layout.first(moved)]


def _shape(step: Instruction, layout: _Layout) -> list[Value]:
    return [p.gather(p.shape(layout.last(step.operands[0])), _first_order(layout.rank))]


def _pad(step: Instruction, layout: _Layout) -> list[Value]:
    x, paddings, fill = step.operands
    return [layout.first(p.pad(layout.last(x), p.gather(paddings, _last_order(layout.rank)), fill))]


def _concat(step: Instruction, layout: _Layout) -> list[Value] | None:
    axis, parts = step.operands[0].scalar(), step.operands[1:]
    if axis is None or any(part.rank != layout.rank for part in parts):
        return None
    return [layout.first(p.concat([layout.last(part) for part in parts], layout.axis(axis)))]


def _split(step: Instruction, layout: _Layout) -> list[Value] | None:
    x, axis, sizes = step.operands
    if (position := axis.scalar()) is None:
        return None
    return [layout.first(part) for part in p.split(layout.last(x), sizes, layout.axis(position), len(step.results))]


def _gather(step: Instruction, layout: _Layout) -> list[Value] | None:
    x, indices, axis = step.operands
    if (position := axis.scalar()) is None or indices.rank != 1 or step.attrs["batch_dims"]:
        return None
    return [layout.first(p.gather(layout.last(x), indices, layout.axis(position)))]


def _slice(step: Instruction, layout: _Layout) -> list[Value] | None:
    x, *bounds = step.operands
    open_begin, open_end, ellipsis, new_axis, shrink = step.attrs["masks"]
    count = shapes.size(bounds[0].shape)
    if count is None or new_axis or shrink or any(bound.shape != (count,) for bound in bounds):
        return None
    # The item of the bounds that each axis takes. One more item, which takes everything, serves the other axes.
    at = ellipsis.bit_length() - 1 if 0 < ellipsis < 1 << count else count
    before, after = list(range(at)), list(range(at + 1, count))
    items = [*before, *[count] * (layout.rank - len(before) - len(after)), *after]
    items = [items[k] for k in _last_order(layout.rank)]
    masks = [
        sum(((mask | 1 << count) >> item & 1) << k for k, item in enumerate(items)) for mask in (open_begin, open_end)
    ]
    bounds = [p.gather(p.vector(bound, 1), items) for bound in bounds]
    return [layout.first(p.strided_slice(layout.last(x), *bounds, masks=(*masks, 0, 0, 0)))]


def _reshape(step: Instruction, layout: _Layout) -> list[Value] | None:
    """One that only regroups the spatial axes, as when the pixels of an image become a sequence."""
    x = step.operands[0]
    before, after = x.shape, step.results[0].shape
    if not layout.is_transposed(x) or before is None or after is None or len(after) < 3 or before[1] != after[1]:
        return None
    sizes = shapes.known(after[1:])
    if sizes is None or 0 in sizes or shapes.size(before[2:]) != shapes.size(after[2:]):
        return None
    return [p.transpose(p.reshape(layout.last(x), [-1, *sizes[1:], sizes[0]]), _first_order(len(after)))]


def _reduce(step: Instruction, layout: _Layout) -> list[Value] | None:
    x, axes = step.operands
    if axes.constant is None:
        return None
    reduced = sorted(layout.axis(axis) for axis in axes.constant.reshape(-1).tolist())
    result = reduction.reduce(layout.last(x), reduced, **step.attrs)
    kept = [k for k in _first_order(layout.rank) if step.attrs["keep"] or k not in reduced]
    return [p.transpose(result, p.long([sorted(kept).index(k) for k in kept]))]


def _as_reshape(step: Instruction, makers: Makers) -> Value | None:
    order, shape = permutation(step), step.results[0].shape
    if order is None or shape is None or shape.count(None) > 1 or 0 in shape:
        return None
    moved = [axis for axis, size in zip(order, shape, strict=True) if size != 1]
    sizes = [-1 if size is None else size for size in shape]
    return p.reshape(step.operands[0], p.long(sizes)) if moved == sorted(moved) else None


_RULES: dict[object, Callable[[Instruction, _Layout], list[Value] | None]] = {
    shaping.shape: _shape,
    shaping.reshape: _reshape,
    shaping.pad: _pad,
    shaping.concat: _concat,
    shaping.split: _split,
    indexing.gather: _gather,
    indexing.strided_slice: _slice,
    reduction.reduce: _reduce,
}
