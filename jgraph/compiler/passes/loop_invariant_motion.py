"""Computes before a loop what its condition would compute alike on every trip."""

from jgraph.program import Instruction, Subgraph
from jgraph.program.primitive import Effect
from jgraph.program.primitives.control import WHILE


def hoist_from_conditions(body: Subgraph) -> None:
    """A condition runs at least once, so what is moved may be work that can fail."""
    steps: list[Instruction] = []
    for step in body.instructions:
        for nested in step.subgraphs:
            hoist_from_conditions(nested)
        if step.primitive is WHILE:
            steps += _taken_out(step.subgraphs[0])
        steps.append(step)
    body.instructions = steps


def _taken_out(condition: Subgraph) -> list[Instruction]:
    changing, moved, kept = set(condition.parameters), [], []
    follows_effects = False
    for step in condition.instructions:
        follows_effects |= step.primitive.effect is Effect.WRITES or bool(step.subgraphs)
        if follows_effects or step.primitive.effect is not Effect.NONE or not changing.isdisjoint(step.operands):
            changing.update(step.results)
            kept.append(step)
        else:
            moved.append(step)
    condition.instructions = kept
    return moved
