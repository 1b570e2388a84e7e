"""Folds what follows a product or a convolution into it, so that a batch norm and a ReLU cost no pass of their own.

- A scale for each channel goes into constant weights, where `jgraph.program.affine` allows it.
- In float32, the shifts become the product's bias, and a maximum and a minimum become its clamp.
- A transposed convolution, which is a product whose windows are then added up, takes a scale in the same way.
- Reshapes, transposes and slices may lie between them, if they keep the channels together.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from jgraph.compiler.passes.peephole import Uses, apply_rule
from jgraph.compiler.passes.transposes import permutation
from jgraph.program import Array, Instruction, Subgraph, affine, constant, dtypes, prims as p, shapes
from jgraph.program.affine import Step
from jgraph.program.primitive import Trait
from jgraph.program.primitives.conversion import cast
from jgraph.program.primitives.windows import convolve_depthwise, overlap_add

_MOST_FOLLOWERS = 12


class _Follower(NamedTuple):
    """An instruction that combines a product's result, or what was made from it alone, with a constant."""

    instruction: Instruction
    side: int  # which operand comes from the product
    axis: int  # where that operand has its channels, counted from the end

    @property
    def constant(self) -> Array:
        array = self.instruction.operands[1 - self.side].constant
        assert array is not None
        return array


def fold_epilogues(body: Subgraph) -> None:
    uses = Uses(body)
    sides: dict[Instruction, int] = {}  # for each instruction that is folded away, the operand that replaces it
    for product in uses.homes:
        dtype = product.results[0].dtype if product.primitive.has_trait(Trait.PRODUCT) else None
        if dtype in (dtypes.float32, dtypes.float64) and len(product.operands) == 2 and "low" not in product.attrs:
            end = _window_sum(product, uses) or product
            followers = list(islice(_followers(end, uses), _MOST_FOLLOWERS))
            folded = _fold_scales_and_shifts(product, end, followers, uses)
            if dtype is dtypes.float32 and end is product:
                folded += _fold_clamps(product, followers[folded:])
            sides.update((each.instruction, each.side) for each in followers[:folded])
    if sides:
        apply_rule(body, lambda step, _: step.operands[sides[step]] if step in sides else None)


def _only_reader(step: Instruction, uses: Uses) -> Instruction | None:
    """The instruction beside this one that alone reads the elements of its result, if it has one result too."""
    x = step.results[0]
    readers = [reader for reader in uses.readers[x] if reader.primitive is not p.shape]
    if x in uses.results or len(readers) != 1 or uses.homes[readers[0]] is not uses.homes[step]:
        return None
    return readers[0] if len(readers[0].results) == 1 else None


def _window_sum(product: Instruction, uses: Uses) -> Instruction | None:
    """The `overlap_add` that ends a transposed convolution. Each row of its product is a window of whole channels."""
    reshape = _only_reader(product, uses)
    total = _only_reader(reshape, uses) if reshape and reshape.primitive is p.reshape else None
    if total is None or total.primitive is not overlap_add or product.primitive is convolve_depthwise:
        return None
    columns, channels = (_last_size(step) for step in (product, total))
    return total if columns and channels and columns % channels == 0 else None


def _last_size(step: Instruction) -> int | None:
    return (step.results[0].shape or (None,))[-1]


def _followers(step: Instruction, uses: Uses) -> Iterator[_Follower]:
    axis = -1
    while reader := _only_reader(step, uses):
        x, step = step.results[0], reader
        if step.primitive.has_trait(Trait.ELEMENTWISE) and len(step.operands) == 2:
            side = step.operands.index(x)
            if step.operands[1 - side].constant is None or step.results[0].shape != x.shape:
                return
            yield _Follower(step, side, axis)
        elif step.operands[0] is x and (moved := _channel_axis_after(step, axis)) is not None:
            axis = moved
        else:
            return


def _channel_axis_after(step: Instruction, axis: int) -> int | None:
    """Where the channels are after an instruction that only rearranges elements, if it keeps them on one axis."""
    before, after = step.operands[0].shape, step.results[0].shape
    if not before or not after:
        return None
    if (order := permutation(step)) is not None:
        return order.index(len(order) + axis) - len(order)
    if step.primitive.has_trait(Trait.VIEW):
        return axis if shapes.known(before[axis:]) is not None and before[axis:] == after[axis:] else None
    if step.primitive is p.strided_slice and not any(step.attrs["masks"][2:]):
        sliced_axes = shapes.size(step.operands[1].shape)
        return axis if sliced_axes is not None and sliced_axes <= len(before) + axis else None
    return None


def _fold_scales_and_shifts(product: Instruction, end: Instruction, followers: list[_Follower], uses: Uses) -> int:
    """Change the product to do the work of the first followers of `end`, and return how many those are."""
    x, weights = product.operands
    channels = _last_size(end)
    if weights.constant is None or not channels:
        return 0
    steps = [step for step in takewhile(bool, (_step(each, channels) for each in followers)) if step]
    spread = partial(_spread, product, weights.constant)
    for count in range(len(steps), 0, -1):
        last = followers[count - 1]
        folded = affine.fold(steps[:count], weights.constant, spread)
        if folded is None or _shows_rounding(last.instruction, steps[:count], uses):
            continue
        product.operands = (x, weights if folded.weights is None else constant(folded.weights))
        if folded.bias is None:
            return count
        bias = folded.bias.astype(weights.constant.dtype)
        if x.dtype is dtypes.float32 and end is product:
            product.operands += (constant(bias),)
            return count
        # The last follower stays, to add the bias.
        shift = constant(bias.reshape(-1, *[1] * (-1 - last.axis)))
        last.instruction.primitive, last.instruction.operands = p.add, (last.instruction.operands[last.side], shift)
        return count - 1
    return 0


def _step(follower: _Follower, channels: int) -> Step | None:
    """What the instruction does, if that is a scale or a shift for each channel."""
    amounts, primitive = affine.per_channel(follower.constant, follower.axis, channels), follower.instruction.primitive
    if amounts is None:
        return None
    if primitive in (p.add, p.multiply):
        deviation = follower.instruction.results[0].deviation
        return Step(shift=amounts, deviation=deviation) if primitive is p.add else Step(amounts)
    if primitive in (p.subtract, p.divide) and follower.side == 0:
        with np.errstate(all="ignore"):
            return Step(shift=-amounts) if primitive is p.subtract else Step(1 / amounts)
    return None


def _shows_rounding(start: Instruction, steps: list[Step], uses: Uses) -> bool:
    """Whether a last digit of the result may matter, before another product rounds it anyway."""

    def readers(step: Instruction) -> list[Instruction]:
        results = () if step.primitive.has_trait(Trait.PRODUCT) else step.results
        return [reader for x in results if x.dtype in dtypes.INEXACT for reader in uses.readers[x]]

    def leaves_subgraph(step: Instruction) -> bool:
        is_result = not (step.primitive.has_trait(Trait.PRODUCT) or uses.nested_results.isdisjoint(step.results))
        return is_result and affine.changes_units(steps)

    def magnifies(step: Instruction) -> bool:
        if leaves_subgraph(step) or (step.subgraphs and affine.changes_units(steps)):
            return True  # What becomes of it there is not followed.
        if step.primitive is cast:
            return step.results[0].dtype not in dtypes.INEXACT
        if step.primitive in (p.add, p.subtract) and any(affine.is_large(x.constant) for x in step.operands):
            return True
        return step.origin.op_type in affine.STEP_OPS

    return leaves_subgraph(start) or affine.reaches(start, readers, magnifies)


def _fold_clamps(product: Instruction, followers: list[_Follower]) -> int:
    """Give the product the bounds that the first followers set, and return how many those are."""
    for count, follower in enumerate(followers):
        bound = {p.maximum: max, p.minimum: min}.get(follower.instruction.primitive)
        if bound is None or follower.constant.ndim or np.isnan(follower.constant):
            return count
        limit, attrs = float(follower.constant), product.attrs
        low, high = bound(attrs.get("low", -np.inf), limit), bound(attrs.get("high", np.inf), limit)
        product.attrs = {**attrs, "low": low, "high": high}
    return len(followers)


def _spread(product: Instruction, weights: Array, vector: Array) -> Array:
    """A vector of channels, shaped to broadcast against the weights."""
    if product.primitive is convolve_depthwise:
        return vector.reshape(weights.shape[-2:])
    vector = np.resize(vector, _last_size(product) or vector.size)  # Each place in a window has every channel.
    return vector[:, None] if product.attrs.get("transpose_b") else vector
