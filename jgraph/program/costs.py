"""Counts the arithmetic and the memory traffic of instructions. An unknown size counts as 1, and a loop as one trip."""

import math
from collections.abc import Callable

from jgraph.program import dtypes
from jgraph.program.ir import Instruction, Subgraph
from jgraph.program.primitive import Trait
from jgraph.program.values import Value


def elements(value: Value) -> int:
    return math.prod(1 if size is None else size for size in value.shape or ())


def byte_size(value: Value) -> int:
    return elements(value) * value.dtype.dtype.itemsize if value.dtype in dtypes.STORED else 0


def flops(step: Instruction) -> int:
    """A multiplication and an addition count as two."""
    primitive = step.primitive
    if step.subgraphs:
        return _of_subgraphs(step, flops)
    if primitive.flops:
        return primitive.flops(step)
    if primitive.has_trait(Trait.BOOKKEEPING) or (primitive.moves and not primitive.has_trait(Trait.ELEMENTWISE)):
        return 0
    return max([sum(map(elements, step.results)), *map(elements, step.operands)])


def traffic(step: Instruction) -> int:
    """The bytes read and written."""
    if step.subgraphs:
        return _of_subgraphs(step, traffic)
    if step.primitive.has_trait(Trait.VIEW) or step.primitive.has_trait(Trait.BOOKKEEPING):
        return 0
    written = sum(map(byte_size, step.results))
    return 2 * written if step.primitive.moves else written + sum(map(byte_size, step.operands))


def _of_subgraphs(step: Instruction, cost: Callable[[Instruction], int]) -> int:
    """A loop costs its condition and its body. Of several branches, the dearest counts."""
    costs = [sum(map(cost, subgraph.instructions)) for subgraph in step.subgraphs]
    return max(costs) if step.primitive.name == "case" else sum(costs)


def peak_bytes(body: Subgraph) -> int:
    """The most that is held at once: the constants, and each other value from its making to its last use."""
    used = (*body.results, *(value for step in body.walk() for value in step.operands))
    constants = {id(value.constant): byte_size(value) for value in used if value.constant is not None}
    return sum(constants.values()) + _working_bytes(body)


def _working_bytes(body: Subgraph) -> int:
    live = set(body.results)
    held = peak = sum(byte_size(value) for value in live if value.constant is None)
    for step in reversed(body.instructions):
        read = {*step.operands, *(x for sub in step.subgraphs for inner in sub.walk() for x in inner.operands)}
        made_inside = {
            x for sub in step.subgraphs for x in (*sub.parameters, *(y for i in sub.walk() for y in i.results))
        }
        arriving = {value for value in read - made_inside - live if value.constant is None}
        live |= arriving
        held += sum(map(byte_size, arriving))
        if not step.primitive.has_trait(Trait.VIEW):
            peak = max(peak, held + max(map(_working_bytes, step.subgraphs), default=0))
        held -= sum(byte_size(value) for value in step.results if value in live)
    return peak
