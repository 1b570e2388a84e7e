"""Computes before a loop what would be the same on every trip.

A condition runs at least once, so work that can fail may leave it. A body may never run, so only work that cannot
fail leaves it.
"""

from jgraph.program import Instruction, Subgraph, dtypes, shapes
from jgraph.program.primitive import Effect, Trait
from jgraph.program.primitives.control import WHILE


def hoist_loop_invariants(body: Subgraph) -> None:
    steps: list[Instruction] = []
    for step in body.instructions:
        for nested in step.subgraphs:
            hoist_loop_invariants(nested)
        if step.primitive is WHILE:
            condition, loop_body = step.subgraphs
            steps += _taken_out(condition, is_sure_to_run=True) + _taken_out(loop_body, is_sure_to_run=False)
        steps.append(step)
    body.instructions = steps


def _taken_out(subgraph: Subgraph, *, is_sure_to_run: bool) -> list[Instruction]:
    changing, moved, kept = set(subgraph.parameters), [], []
    for step in subgraph.instructions:
        # An effect must happen before a later failure, and may itself be a failure.
        is_sure_to_run &= step.primitive.effect is not Effect.WRITES and not step.subgraphs
        is_invariant = step.primitive.effect is Effect.NONE and changing.isdisjoint(step.operands)
        if is_invariant and (is_sure_to_run or _cannot_fail(step)):
            moved.append(step)
        else:
            changing.update(step.results)
            kept.append(step)
    subgraph.instructions = kept
    return moved


def _cannot_fail(step: Instruction) -> bool:
    primitive, operands = step.primitive, step.operands
    if not primitive.has_trait(Trait.CANNOT_FAIL):
        return False
    if primitive.has_trait(Trait.FAILS_ON_INTEGERS) and operands[0].dtype not in dtypes.INEXACT:
        return False
    if primitive.traits & (Trait.ELEMENTWISE | Trait.BOOKKEEPING) and sum(x.shape != () for x in operands) <= 1:
        return True  # A scalar fits any shape.
    # The type rule has checked the shapes, if it knew them all, and the values of any sizes and axes.
    data = operands[primitive.moves] if primitive.moves else operands
    return all(shapes.known(x.shape) is not None if x in data else x.constant is not None for x in operands)
