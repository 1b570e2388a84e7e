"""Computes once what several pure instructions compute alike."""

from collections import ChainMap
from collections.abc import Hashable, MutableMapping

from jgraph.program import Instruction, Subgraph, Value
from jgraph.program.primitive import Effect
from jgraph.program.primitives.control import MISSING

_SMALL_CONSTANT = 16


def eliminate_common_subexpressions(body: Subgraph) -> None:
    _merge(body, {}, {})


def _identity(value: Value) -> Hashable:
    array = value.constant
    if array is None or array.size > _SMALL_CONSTANT or array.dtype.kind == "O":
        return value
    return value.dtype.code, array.shape, array.tobytes()


def _merge(subgraph: Subgraph, seen: MutableMapping[Hashable, Instruction], same: dict[Value, Value]) -> None:
    kept = []
    for instruction in subgraph.instructions:
        instruction.operands = tuple([same.get(operand, operand) for operand in instruction.operands])
        primitive, earlier = instruction.primitive, instruction
        for nested in instruction.subgraphs:
            _merge(nested, ChainMap({}, seen), same)
        if primitive.effect is Effect.NONE and primitive is not MISSING and not instruction.subgraphs:
            key = (primitive, tuple(instruction.attrs.items()), *map(_identity, instruction.operands))
            earlier = seen.setdefault(key, instruction)
        if earlier is instruction:
            kept.append(instruction)
        else:
            same.update(zip(instruction.results, earlier.results, strict=True))
    subgraph.instructions = kept
    subgraph.results = [same.get(result, result) for result in subgraph.results]
