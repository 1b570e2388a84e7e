"""Records which outputs of an entry point need each effect, so that a run can ask for only some outputs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from jgraph.control_flow.planning import Plan
from jgraph.graph import Operation, Output
from jgraph.program import Instruction
from jgraph.program.primitive import Effect


def record_effects(plan: Plan, emitted: Mapping[Operation | Output, Sequence[Instruction]]) -> None:
    """`emitted` has the instructions of each op, and those that prepare each fed tensor."""
    fed = set(plan.inputs)
    needed_by: dict[Operation | Output, int] = defaultdict(int)  # a bit for each output
    for position, output in enumerate(plan.outputs):
        needed_by[output if output in fed else output.op] |= 1 << position
    for op in reversed(plan.ops):
        for source in (*(x if x in fed else x.op for x in op.inputs), *op.control_inputs):
            needed_by[source] |= needed_by[op]
    for source, instructions in emitted.items():
        for instruction in filter(_has_effects, instructions):
            bits = needed_by[source]
            instruction.needed_by = tuple(k for k in range(bits.bit_length()) if bits >> k & 1)


def _has_effects(instruction: Instruction) -> bool:
    nested = (each for subgraph in instruction.subgraphs for each in subgraph.walk())
    return any(each.primitive.effect is Effect.WRITES for each in (instruction, *nested))
