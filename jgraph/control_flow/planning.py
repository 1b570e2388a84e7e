"""Decides which ops a run needs, and in what order. TF1 frames end here: a plan has loops and branches instead."""

from collections.abc import Sequence
from typing import NamedTuple

from jgraph.control_flow.substitution import Merged, chosen_substitutes
from jgraph.control_flow.tf1.raising import Raiser
from jgraph.control_flow.tf1.references import stale_reads
from jgraph.control_flow.tf1.scopes import FRAME_OPS, Branch, Frame, Scopes, loop_depth
from jgraph.control_flow.wiring import Wiring
from jgraph.errors import InvalidArgumentError
from jgraph.graph import ARGUMENT, Function, Operation, Output, apply, apply_op, upstream
from jgraph.graph.copying import argument_for
from jgraph.graph.core import BUILT_IN
from jgraph.graph.names import unescaped


class Plan(NamedTuple):
    """Structured ops in running order. They are a copy if any had to be raised, merged or wired anew."""

    ops: list[Operation]
    inputs: Sequence[Output]
    outputs: Sequence[Output]
    targets: Sequence[Operation]


def plan(inputs: Sequence[Output], outputs: Sequence[Output], targets: Sequence[Operation]) -> Plan:
    """What the outputs and targets need, when the graph is cut at the inputs."""
    fed = set(inputs)
    roots = [*(x.op for x in outputs if x not in fed), *targets]
    wiring = Wiring(roots, fed)
    needs = wiring.needs
    for op in needs:
        if op.type == ARGUMENT and op.record is not None and op.output_at(0) not in fed:
            raise InvalidArgumentError(f"{op.origin()}: The run needs a value for it. Feed '{op.name}:0'.")
    chosen = chosen_substitutes(needs)
    must_merge = chosen or not wiring.is_as_built
    if not must_merge and not any(op.type in FRAME_OPS for op in needs) and not stale_reads(needs, fed):
        return Plan(upstream(roots, needs.__getitem__), inputs, outputs, targets)
    copy = type(roots[0].graph)()
    supplied = {x: argument_for(x, copy) for x in inputs}
    arguments = [supplied[x] for x in inputs]
    if must_merge:
        merged = Merged(copy, roots, chosen, supplied, wiring)
        return plan(arguments, [merged.output(x) for x in outputs], [merged.operation(op) for op in targets])
    scopes = Scopes(roots, fed)
    for op in roots:
        if any(isinstance(level, Frame) for level in scopes.of[op]):
            raise InvalidArgumentError(f"{op.name!r} is inside a while loop. Fetch one of the loop's Exit nodes.")
    raiser = Raiser(scopes, copy, supplied)
    raiser.run(outputs)
    taken = [
        _assert_taken(x, level, raiser) for x in outputs for level in scopes.of_output(x) if isinstance(level, Branch)
    ]
    return plan(arguments, [raiser.top.tensors[x] for x in outputs], [*raiser.top.following(targets), *taken])


def _assert_taken(output: Output, branch: Branch, raiser: Raiser) -> Operation:
    selector = raiser.top.tensors.get(branch.selector)
    if selector is None:
        raise InvalidArgumentError(f"{output.name!r} is inside nested branches. Fetch a Merge that follows it.")
    is_taken = apply("Equal", selector, branch.side)
    return apply_op("Assert", is_taken, [f"{output.name!r} has no value, because its branch was not taken."])


def require_feedable(output: Output) -> None:
    if BUILT_IN in output.op.stored_attrs:
        raise InvalidArgumentError(
            f"{unescaped(output.op.name) or output.name!r} cannot be fed, because its value was built into other "
            "nodes when the model was loaded. Export the model with it as an input that has no default."
        )
    if loop_depth(output) > 0:
        raise InvalidArgumentError(f"{output.name!r} is inside a while loop, so it cannot be fed. Feed a loop input.")


def function_plan(function: Function) -> Plan:
    return function.cached("plan", lambda: plan(*function.code[1:]))
