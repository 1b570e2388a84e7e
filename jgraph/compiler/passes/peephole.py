"""What passes share: replacing instructions one at a time, and finding the readers of values."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from jgraph.program import Instruction, Origin, Subgraph, Value, tracing

Makers = Mapping[Value, Instruction]
Rule = Callable[[Instruction, Makers], Value | None]


def apply_rule(body: Subgraph, rule: Rule) -> None:
    """Offer the rule each instruction of one result, in order, together with the makers of the values before it.

    The rule returns a value to use in place of the result, or None. It may call primitives to make that value.
    """

    def for_one_result(step: Instruction, makers: Makers) -> list[Value] | None:
        value = rule(step, makers) if len(step.results) == 1 else None
        return None if value is None else [value]

    replace_instructions(body, for_one_result)


def replace_instructions(body: Subgraph, rule: Callable[[Instruction, Makers], list[Value] | None]) -> None:
    """Like `apply_rule`, for a rule that takes any instruction and returns a value for each of its results."""
    makers: dict[Value, Instruction] = {}
    replaced: dict[Value, Value] = {}

    def visit(subgraph: Subgraph) -> None:
        with tracing.tracing(tracing.Trace(Origin("", ""), True)) as trace:
            for step in subgraph.instructions:
                step.operands = tuple([replaced.get(x, x) for x in step.operands])
                trace.origin, start = step.origin, len(trace.instructions)
                for nested in step.subgraphs:
                    visit(nested)
                values = rule(step, makers)
                if values is not None and [x.shape for x in values] == [x.shape for x in step.results]:
                    replaced.update(zip(step.results, values, strict=True))
                else:
                    trace.instructions[start:] = [step]
                for kept in trace.instructions[start:]:
                    makers.update(dict.fromkeys(kept.results, kept))
        subgraph.instructions = trace.instructions
        subgraph.results = [replaced.get(x, x) for x in subgraph.results]

    visit(body)


class Uses:
    """Who reads each value, as things stood when it was made."""

    def __init__(self, body: Subgraph) -> None:
        subgraphs = [body, *(nested for step in body.walk() for nested in step.subgraphs)]
        self.results = {result for subgraph in subgraphs for result in subgraph.results}
        self.nested_results = {result for subgraph in subgraphs[1:] for result in subgraph.results}
        self.homes = {step: subgraph for subgraph in subgraphs for step in subgraph.instructions}
        self.readers: dict[Value, list[Instruction]] = defaultdict(list)
        for step in self.homes:
            for operand in step.operands:
                self.readers[operand].append(step)
