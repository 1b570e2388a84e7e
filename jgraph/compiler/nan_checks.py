"""Adds checks for NaN to an entry point that is already compiled."""

from dataclasses import replace

from jgraph.control_flow.lowering import require_no_nan
from jgraph.program import Entry, Instruction, Origin, Subgraph, Value, tracing


def with_nan_checks(entry: Entry) -> Entry:
    """A copy in which the first NaN that is fed, or that a node gives, is an error."""
    body, internal = entry.body, _internal_values(entry.body)

    def checked(subgraph: Subgraph) -> Subgraph:
        instructions = []
        for step in subgraph.instructions:
            instructions.append(replace(step, subgraphs=tuple(map(checked, step.subgraphs))))
            for result in step.results:
                instructions += [] if result in internal else _check(result, step.origin, "Its result")
        return replace(subgraph, instructions=instructions)

    result = checked(body)
    fed = zip(entry.inputs, body.parameters, strict=True)
    result.instructions[:0] = [s for name, x in fed for s in _check(x, Origin(name, "input"), "The value that was fed")]
    # An output that was folded to a constant has no instruction.
    for name, x in zip(entry.outputs, body.results, strict=True):
        result.instructions += _check(x, Origin(name, "output"), "Its value")
    return replace(entry, body=result)


def _internal_values(body: Subgraph) -> set[Value]:
    """The values that their own node goes on to use. They may hold a NaN that it discards, as `divide_no_nan` does."""
    origins = {result: step.origin for step in body.walk() for result in step.results}
    return {
        value
        for step in body.walk()
        for value in (*step.operands, *(x for nested in step.subgraphs for x in nested.results))
        if origins.get(value) == step.origin
    }


def _check(value: Value, origin: Origin, what: str) -> list[Instruction]:
    with tracing.tracing(tracing.Trace(origin, True)) as trace:
        require_no_nan(value, what)
    return trace.instructions
