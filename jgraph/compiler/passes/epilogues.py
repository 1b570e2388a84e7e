"""Folds what follows a float32 product or convolution into it: a scale, a bias, a clamp.

So a batch norm and a ReLU cost no pass of their own.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from jgraph.program import Array, Instruction, Subgraph, Value, affine, constant, dtypes
from jgraph.program.affine import Step

_PRODUCTS = ("matmul", "convolve", "convolve_depthwise")
_MOST_STEPS = 8


class _Uses:
    """Who reads each value."""

    def __init__(self, subgraphs: list[Subgraph]) -> None:
        self._results = {result for subgraph in subgraphs for result in subgraph.results}
        self._readers: dict[Value, list[Instruction]] = defaultdict(list)
        self._homes = {instruction: subgraph for subgraph in subgraphs for instruction in subgraph.instructions}
        for instruction in self._homes:
            for operand in instruction.operands:
                self._readers[operand].append(instruction)

    def only_reader(self, instruction: Instruction) -> tuple[Instruction, Value] | None:
        """The binary instruction beside this one that alone reads its result, and its other operand."""
        (result,) = instruction.results
        readers = self._readers[result]
        if result in self._results or len(readers) != 1 or self._homes[readers[0]] is not self._homes[instruction]:
            return None
        operands = readers[0].operands
        return (readers[0], operands[operands[0] is result]) if len(operands) == 2 else None

    def shows_rounding(self, start: Instruction) -> bool:
        """Whether a last digit of the result may matter, before another product rounds it anyway."""

        def readers(step: Instruction) -> list[Instruction]:
            results = () if step.primitive.name in _PRODUCTS else step.results
            return [reader for x in results if x.dtype in dtypes.INEXACT for reader in self._readers[x]]

        def magnifies(step: Instruction) -> bool:
            if step.primitive.name == "cast":
                return step.results[0].dtype not in dtypes.INEXACT
            if step.primitive.name in ("add", "subtract") and any(affine.is_large(x.constant) for x in step.operands):
                return True
            return step.origin.op_type in affine.STEP_OPS

        return affine.reaches(start, readers, magnifies)


def fold_epilogues(body: Subgraph) -> None:
    subgraphs = [body, *(nested for instruction in body.walk() for nested in instruction.subgraphs)]
    uses = _Uses(subgraphs)
    for subgraph in subgraphs:
        changes: dict[Instruction, Instruction | None] = {}
        for product in subgraph.instructions:
            if product.primitive.name in _PRODUCTS and product.results[0].dtype is dtypes.float32:
                folded, parts = _with_clamps(*_with_steps(product, uses), uses)
                if len(parts) > 1:
                    changes |= {**dict.fromkeys(parts), parts[-1]: replace(folded, results=parts[-1].results)}
        subgraph.instructions = [new for old in subgraph.instructions if (new := changes.get(old, old))]


def _with_steps(product: Instruction, uses: _Uses) -> tuple[Instruction, list[Instruction]]:
    """The product with as many scales and shifts as can be folded, and the instructions that it stands for."""
    parts, steps = [product], list[Step]()
    x, weights, *bias = product.operands
    channels = (product.results[0].shape or (None,))[-1]
    if bias or "low" in product.attrs or weights.constant is None or not channels:
        return product, parts
    spread = partial(_spread, product, weights.constant)
    # A kernel starts its sums from the bias, which would make exact ones round.
    if np.any(affine.exact_sums(weights.constant, spread, channels)):
        return product, parts
    while len(steps) < _MOST_STEPS:
        following = uses.only_reader(parts[-1])
        if following is None or (step := _step(*following, product.results[0])) is None:
            break
        parts.append(following[0])
        steps.append(step)
    for count in range(len(steps), 0, -1):
        folded = affine.fold(steps[:count], weights.constant, spread)
        if folded and not uses.shows_rounding(parts[count]):
            operands = [x, weights if folded.weights is None else constant(folded.weights)]
            operands += [] if folded.bias is None else [constant(folded.bias.astype(np.float32))]
            return replace(product, operands=tuple(operands)), parts[: count + 1]
    return product, [product]


def _step(instruction: Instruction, other: Value, result: Value) -> Step | None:
    shape, operation = result.shape, instruction.primitive.name
    if operation not in ("add", "subtract", "multiply") or not shape or not shape[-1]:
        return None
    if (amounts := _per_channel(other, len(shape), shape[-1])) is None:
        return None
    if operation == "subtract":
        return Step(shift=-amounts) if other is instruction.operands[1] else None
    return Step(shift=amounts) if operation == "add" else Step(amounts)


def _with_clamps(product: Instruction, parts: list[Instruction], uses: _Uses) -> tuple[Instruction, list[Instruction]]:
    while following := uses.only_reader(parts[-1]):
        instruction, other = following
        bound = {"maximum": max, "minimum": min}.get(instruction.primitive.name)
        if bound is None or other.constant is None or other.shape != () or np.isnan(other.constant):
            break
        limit, attrs = float(other.constant), product.attrs
        low, high = bound(attrs.get("low", -np.inf), limit), bound(attrs.get("high", np.inf), limit)
        product, parts = replace(product, attrs={**attrs, "low": low, "high": high}), [*parts, instruction]
    return product, parts


def _per_channel(value: Value, rank: int, channels: int) -> Array | None:
    array = value.constant
    if array is None or array.ndim > rank or array.size not in (1, channels) or array.size != (array.shape or (1,))[-1]:
        return None
    return np.broadcast_to(array.reshape(-1).astype(np.float64), (channels,))


def _spread(product: Instruction, weights: Array, vector: Array) -> Array:
    """A vector of channels, shaped to broadcast against the weights."""
    if product.primitive.name == "convolve_depthwise":
        return vector.reshape(weights.shape[-2:])
    return vector[:, None] if product.attrs.get("transpose_b") else vector
