"""Drops the instructions, loop variables and branch results that nothing needs."""

from jgraph.program import Instruction, Subgraph, Value
from jgraph.program.primitive import Effect
from jgraph.program.primitives.control import CASE, WHILE


def remove_dead_code(body: Subgraph) -> None:
    _sweep(body, *_live(body))


def _live(body: Subgraph) -> tuple[set[Instruction], set[Value]]:
    makers: dict[Value, tuple[Instruction, int]] = {}
    around: dict[Instruction, Instruction] = {}
    pending: list[Instruction | Value] = [*body.results]
    for instruction in body.walk():
        for values in (instruction.results, *(nested.parameters for nested in instruction.subgraphs)):
            makers.update((value, (instruction, k)) for k, value in enumerate(values))
        around.update((inner, instruction) for nested in instruction.subgraphs for inner in nested.instructions)
        if instruction.primitive.effect is Effect.WRITES or instruction.attrs.get("awaited"):
            pending.append(instruction)
    instructions: set[Instruction] = set()
    values_seen: set[Value] = set()
    while pending:
        item = pending.pop()
        if isinstance(item, Instruction):
            if item not in instructions:
                instructions.add(item)
                pending += item.subgraphs[0].results if item.primitive is WHILE else item.operands
                pending += [around[item]] if item in around else []
        elif item not in values_seen:
            values_seen.add(item)
            if item in makers:
                maker, k = makers[item]
                pending.append(maker)
                if maker.primitive is WHILE:
                    pending += [maker.operands[k], maker.results[k], maker.subgraphs[1].results[k]]
                elif maker.primitive is CASE:
                    pending += [branch.results[k] for branch in maker.subgraphs]
    return instructions, values_seen


def _sweep(subgraph: Subgraph, instructions: set[Instruction], values: set[Value]) -> None:
    subgraph.instructions = [instruction for instruction in subgraph.instructions if instruction in instructions]
    for instruction in subgraph.instructions:
        if not instruction.subgraphs:
            continue
        kept = [k for k, result in enumerate(instruction.results) if result in values]
        instruction.results = tuple(instruction.results[k] for k in kept)
        is_loop = instruction.primitive is WHILE
        if is_loop:
            instruction.operands = tuple(instruction.operands[k] for k in kept)
        for position, nested in enumerate(instruction.subgraphs):
            if is_loop:
                nested.parameters = [nested.parameters[k] for k in kept]
            if not (is_loop and position == 0):
                nested.results = [nested.results[k] for k in kept]
            _sweep(nested, instructions, values)
