"""Works out which outputs of an entry point need each op, looking into calls, branches and loops.

An op that nothing needs is not lowered, so its checks cannot fail and its inputs need not be fed. The other ops'
effects are marked with the outputs that need them, so that Java can run an entry point for only some of its outputs.

A set of outputs is an integer. Its lowest bit stands for a run of the whole entry point, and bit k + 1 for output k.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from jgraph.control_flow.op_types import FUNCTION_CALLERS, WHILE_OPS, branches_of, is_call
from jgraph.control_flow.planning import Plan, function_plan
from jgraph.control_flow.substitution import OPENED_CALL
from jgraph.errors import Error
from jgraph.graph import Function, Operation, Output
from jgraph.program import Instruction
from jgraph.program.primitive import Effect

_WHOLE_RUN = 1


class Demand(NamedTuple):
    """The sets of outputs that need a plan's targets, and each of its results."""

    targets: int
    results: Sequence[int]

    @staticmethod
    def of_entry(output_count: int) -> "Demand":
        return Demand(_WHOLE_RUN, [_WHOLE_RUN | 2 << k for k in range(output_count)])


class Liveness:
    """The set of outputs that need each op and tensor of one plan."""

    def __init__(self, steps: Plan, demand: Demand) -> None:
        self.needed_by: dict[Operation | Output, int] = defaultdict(int)
        self.demands: dict[Operation, dict[Function, Demand]] = {}  # for each op that runs functions
        self._fed = set(steps.inputs)
        self._mark(steps.outputs, demand.results)
        for op in steps.targets:
            self.needed_by[op] |= demand.targets
        for op in reversed(steps.ops):
            if op.has_effects():
                self.needed_by[op] |= _WHOLE_RUN
            if outputs := self.needed_by[op]:
                self._mark(op.inputs, self._through_functions(op) or [outputs] * len(op.inputs))
                for control in op.control_inputs:
                    self.needed_by[control] |= outputs

    def is_live(self, op: Operation) -> bool:
        return bool(self.needed_by[op])

    def leaves_out(self, op: Operation, index: int) -> bool:
        """Whether that is a result of a call, a branch or a loop which is not computed, since nothing needs it."""
        return op in self.demands and not self.needed_by[op.output_at(index)]

    def record_effects(self, source: Operation | Output, instructions: Iterable[Instruction]) -> None:
        """Mark the effects among the instructions of an op, or among those that prepare a fed tensor."""
        if isinstance(source, Operation) and source in self.demands and is_call(source):
            return  # The ops of its function have marked their own.
        for instruction in instructions:
            if any(step.primitive.effect is Effect.WRITES for step in instruction.walk()):
                instruction.needed_by = tuple(_members(self.needed_by[source] >> 1))

    def _mark(self, tensors: Sequence[Output], sets: Sequence[int]) -> None:
        for x, outputs in zip(tensors, sets, strict=True):
            self.needed_by[x] |= outputs
            if x not in self._fed:
                self.needed_by[x.op] |= outputs

    def _through_functions(self, op: Operation) -> list[int] | None:
        """The set for each input of a call, a branch or a loop. None for another op, or for one that is malformed."""
        if op.type == "IdentityN" and OPENED_CALL in op.stored_attrs and len(op.inputs) == len(op.outputs):
            return [self.needed_by[x] for x in op.outputs]
        if not (is_call(op) or op.type in FUNCTION_CALLERS):
            return None
        outputs = self.needed_by[op]
        try:
            demand = Demand(outputs, [self.needed_by[x] for x in op.outputs])
            if op.type in WHILE_OPS:
                demands = _of_loop(op.get_attr("cond"), op.get_attr("body"), demand)
            else:
                demands = dict.fromkeys(branches_of(op), demand)
            arguments = [_argument_sets(function, each) for function, each in demands.items()]
            sets = [reduce(or_, column) for column in zip(*arguments, strict=True)]
        except (Error, ValueError):
            return None  # The op's own lowering says what is wrong with it.
        if op.type in WHILE_OPS:
            sets = [a | b for a, b in zip(sets, demand.results, strict=False)]  # The loop may make no trip.
        elif not is_call(op):
            sets.insert(0, outputs)  # This input chooses the branch.
        if len(sets) != len(op.inputs):
            return None
        self.demands[op] = demands
        # A call is spelled out, but a branch or a loop is one instruction, which runs whole or not at all.
        return sets if is_call(op) else [outputs if each else 0 for each in sets]


def _of_loop(cond: Function, body: Function, demand: Demand) -> dict[Function, Demand]:
    """A loop variable is needed if it is read after the loop, by the condition, or for another that is needed."""
    test = Demand(demand.targets, [demand.targets])
    variables = [a | b for a, b in zip(demand.results, _argument_sets(cond, test), strict=True)]
    while True:
        step = Demand(demand.targets, variables)
        variables = [a | b for a, b in zip(variables, _argument_sets(body, step), strict=True)]
        if variables == step.results:
            return {cond: test, body: step}


def _argument_sets(function: Function, demand: Demand) -> list[int]:
    """The outputs that need each argument of a function."""
    steps = function_plan(function)
    if len(steps.outputs) != len(demand.results):
        raise ValueError("The function gives another number of results.")

    def summarize() -> list[list[int]]:
        """For each argument, the positions in `sets` of what needs it. Every call of the function shares this."""
        inner = Liveness(steps, Demand(2, [4 << k for k in range(len(steps.outputs))]))
        return [list(_members(inner.needed_by[x])) for x in steps.inputs]

    sets = [_WHOLE_RUN, demand.targets, *demand.results]
    return [reduce(or_, (sets[k] for k in users), 0) for users in function.cached("liveness", summarize)]


def _members(bits: int) -> Iterator[int]:
    return (k for k in range(bits.bit_length()) if bits >> k & 1)
