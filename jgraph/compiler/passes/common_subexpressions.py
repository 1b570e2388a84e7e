"""Computes once what several instructions compute alike: pure ones, checks, and loops and branches made of those."""

from collections import ChainMap
from collections.abc import Hashable, MutableMapping

from jgraph.program import Instruction, Subgraph, Value, dtypes
from jgraph.program.contents import key_of
from jgraph.program.primitive import Effect, Trait
from jgraph.program.primitives.control import MISSING, check


def eliminate_common_subexpressions(body: Subgraph) -> None:
    _Merger().merge(body, {})


class _Merger:
    def __init__(self) -> None:
        self._same: dict[Value, Value] = {}
        self._constants: dict[Hashable, Value] = {}

    def merge(self, subgraph: Subgraph, seen: MutableMapping[Hashable, Instruction]) -> None:
        kept = []
        for step in subgraph.instructions:
            step.operands = tuple(map(self._first_equal, step.operands))
            for nested in step.subgraphs:
                self.merge(nested, ChainMap({}, seen))
            earlier = step
            if all(each.primitive.effect is Effect.NONE and each.primitive is not MISSING for each in step.walk()):
                earlier = seen.setdefault(_key(step, {}), step)
            elif all(each.primitive.effect is Effect.NONE or each.primitive is check for each in step.walk()):
                # A run for only some outputs may leave out a check, so one in another subgraph cannot stand in.
                earlier = seen.setdefault((subgraph, _key(step, {})), step)
                earlier.needed_by = tuple(sorted({*earlier.needed_by, *step.needed_by}))
            if earlier is step:
                kept.append(step)
            else:
                self._same.update(zip(step.results, earlier.results, strict=True))
        subgraph.instructions = kept
        subgraph.results = list(map(self._first_equal, subgraph.results))

    def _first_equal(self, value: Value) -> Value:
        if value.constant is not None and value not in self._same:
            self._same[value] = self._constants.setdefault((value.dtype, key_of(value.constant)), value)
        return self._same.get(value, value)


def _key(step: Instruction, numbers: dict[Value, int]) -> Hashable:
    """Equal for instructions that compute the same. Values made inside subgraphs go by their `numbers`."""
    operands = tuple([numbers.get(x, x) for x in step.operands])
    commutes = step.primitive.has_trait(Trait.COMMUTATIVE) and step.operands[0].dtype is not dtypes.string
    nested = tuple(_subgraph_key(subgraph, numbers) for subgraph in step.subgraphs)
    attrs = tuple((name, key_of(value)) for name, value in step.attrs.items())
    return step.primitive, attrs, frozenset(operands) if commutes else operands, nested


def _subgraph_key(subgraph: Subgraph, numbers: dict[Value, int]) -> Hashable:
    for value in (*subgraph.parameters, *(x for step in subgraph.instructions for x in step.results)):
        numbers[value] = len(numbers)
    steps = tuple(_key(step, numbers) for step in subgraph.instructions)
    return steps, tuple(numbers.get(x, x) for x in subgraph.results)
