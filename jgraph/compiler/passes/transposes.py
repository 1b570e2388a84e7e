"""Cancels transposes.

- Two in a row become one, or none.
- One that undoes the transposes before some element-wise work goes, and they go with it.
- That of a matrix becomes a flag of the product that reads it.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jgraph.compiler.passes.peephole import Makers, Uses, apply_rule
from jgraph.program import Instruction, Subgraph, Value, constant, prims as p
from jgraph.program.primitive import Trait
from jgraph.program.primitives.products import matmul

_LARGEST_REGION = 64  # The search for element-wise work stops here, which keeps the pass linear.


def cancel_transposes(body: Subgraph) -> None:
    if any(step.primitive is p.transpose for step in body.walk()):
        apply_rule(body, partial(_cancelled, Uses(body)))


def permutation(step: Instruction | None) -> list[int] | None:
    """The order of the axes, if the instruction is a transpose and the order is known."""
    array = step.operands[1].constant if step and step.primitive is p.transpose else None
    return None if array is None else [int(axis) % array.size for axis in array]


def _cancelled(uses: Uses, step: Instruction, makers: Makers) -> Value | None:
    if step.primitive is matmul:
        return _into_product(step, makers)
    if (order := permutation(step)) is None:
        return None
    x = step.operands[0]
    if (inner := permutation(makers.get(x))) is not None:
        return p.transpose(makers[x].operands[0], [inner[axis] for axis in order])
    region = _elementwise_region(step, order, makers, uses)
    if not region:
        return None
    moved: dict[Value, Value] = {}
    for each in region:
        operands = [moved[x] if x in moved else _transposed(x, order, makers) for x in each.operands]
        moved[each.results[0]] = each.primitive(*operands, **each.attrs)
    return moved[x]


def _elementwise_region(transpose: Instruction, order: list[int], makers: Makers, uses: Uses) -> list[Instruction]:
    """The element-wise work that only this transpose needs, in running order.

    It is empty unless every operand from outside the region is a constant, a scalar, or transposed the other way.
    """
    undoing = [order.index(axis) for axis in range(len(order))]
    region: dict[Instruction, None] = {}

    def gather(x: Value, depth: int) -> bool:
        maker = makers.get(x)
        if x.constant is not None or x.shape == ():
            return (x.rank or 0) <= len(order)
        if maker in region or permutation(maker) == undoing:
            return True
        if maker is None or not maker.primitive.has_trait(Trait.ELEMENTWISE) or len(region) + depth > _LARGEST_REGION:
            return False
        fits = all(gather(operand, depth + 1) for operand in maker.operands)
        region[maker] = None
        return fits and x not in uses.results

    if not gather(transpose.operands[0], 0):
        return []
    is_private = all(reader in region or reader is transpose for s in region for reader in uses.readers[s.results[0]])
    return list(region) if is_private else []


def _transposed(x: Value, order: Sequence[int], makers: Makers) -> Value:
    if x.shape == ():
        return x
    if x.constant is None:
        return makers[x].operands[0]
    aligned = x.constant.reshape((1,) * (len(order) - x.constant.ndim) + x.constant.shape)
    return constant(np.ascontiguousarray(aligned.transpose(order)), x.dtype)


def _into_product(step: Instruction, makers: Makers) -> Value | None:
    operands, attrs = list(step.operands), dict(step.attrs)
    for side, flag in enumerate(("transpose_a", "transpose_b")):
        maker = makers.get(operands[side])
        if maker and permutation(maker) == [1, 0] and maker.operands[0].rank == 2:
            operands[side], attrs[flag] = maker.operands[0], not attrs[flag]
    return None if attrs == step.attrs else matmul(*operands, **attrs)
