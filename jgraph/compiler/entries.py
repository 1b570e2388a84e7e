"""Compiles one entry point, in two steps: `lower_request`, and then `optimize_entry`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from jgraph.compiler.lowering import lower_entry
from jgraph.compiler.passes import PASSES
from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.control_flow.bypassing import feeds_around
from jgraph.control_flow.wiring import Wiring
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.graph import Function, Operation, Output, edge, reachable
from jgraph.graph.collector import collector_paused
from jgraph.graph.core import name_to_feed
from jgraph.graph.names import unescaped
from jgraph.program import Array, Entry, Origin
from jgraph.program.primitives.control import MISSING

_SHOWN_NODES = 3


class Request(NamedTuple):
    """What an entry point takes, gives and does, under the names that its callers use."""

    name: str
    feeds: Mapping[str, Output]
    fetches: Sequence[tuple[str, Output]]
    targets: Sequence[Operation] = ()


class Advice(NamedTuple):
    """The tensors to feed so that a run no longer needs a node."""

    feeds: tuple[str, ...] = ()
    are_its_own: bool = True  # False if they only follow from it, as the results of a loop around it do


class UnsupportedNode(NamedTuple):
    """A node that cannot be run."""

    origin: Origin
    reason: str  # empty if its op type is unknown
    advice: Advice


class UnsupportedOpsError(UnimplementedError):
    """Lists every node that stops a run."""

    nodes: Sequence[UnsupportedNode] = ()


@collector_paused()
def lower_request(
    request: Request, *, frozen_cells: Mapping[str, Array] | None = None, check_numerics: bool = False
) -> Entry:
    """The instructions that the request needs. A `missing` one stands for an unsupported node or an unfed input.

    `frozen_cells` has the values of variables and tables that never change. Reading one gives a constant.
    """
    try:
        entry = lower_entry(*request, frozen_cells=frozen_cells, check_numerics=check_numerics)
    except (InvalidArgumentError, UnimplementedError):
        # The types of an unknown op's outputs are guessed, so it is the likelier cause of a misfit.
        if unsupported := _unknown_ops(request):
            raise _refusal(unsupported) from None
        raise
    remove_dead_code(entry.body)
    if lacking := [step for step in entry.body.walk() if step.primitive is MISSING and "reason" in step.attrs]:
        advice = _advice(request, [step.attrs["node"] for step in lacking])
        for step in lacking:
            step.attrs = {**step.attrs, "advice": advice.get(step.attrs["node"], Advice())}
    return entry


@collector_paused()
def optimize_entry(entry: Entry) -> Entry:
    """Optimize a lowered entry point in place, or raise an error that lists every node that cannot run."""
    require_complete(entry)
    for run_pass in PASSES:
        run_pass(entry.body)
    return entry


def require_complete(entry: Entry) -> None:
    """Raise an error that lists the unsupported nodes, or else the unfed inputs, if there are any."""
    missing = [step for step in entry.body.walk() if step.primitive is MISSING]
    if unsupported := [
        UnsupportedNode(s.origin, s.attrs["reason"], s.attrs["advice"]) for s in missing if "reason" in s.attrs
    ]:
        raise _refusal(unsupported)
    if unfed := dict.fromkeys(step.origin for step in missing):
        names = ", ".join(repr(unescaped(origin.node) or f"{origin.node}:0") for origin in unfed)
        raise InvalidArgumentError(f"{'; '.join(map(str, unfed))}: The run needs a value for it. Feed {names}.")


def _advice(request: Request, nodes: Collection[str]) -> dict[str, Advice]:
    if not request.fetches:
        return {}
    fed, fetched = list(map(edge, request.feeds.values())), [edge(x) for _, x in request.fetches]
    try:
        found = feeds_around(dict.fromkeys(nodes), fed, fetched, request.targets)
    except Error:
        return {}  # The graph is malformed too, which must not hide what it lacks.
    return {
        node: Advice(tuple(map(name_to_feed, xs)), all(x.op.name == node for x in xs)) for node, xs in found.items()
    }


def _unknown_ops(request: Request) -> list[UnsupportedNode]:
    """Of a function that several nodes run, only the ops in one place are listed."""
    fed = set(map(edge, request.feeds.values()))
    roots = [*(x.op for _, x in request.fetches if edge(x) not in fed), *request.targets]
    wiring = Wiring(roots, fed)
    pending, seen = [("", op) for op in wiring.needs if op not in wiring.opened], set[Function]()
    unknown: dict[str, Origin] = {}
    for prefix, op in pending:
        if op.definition is None:
            unknown[prefix + op.name] = op.origin(prefix)
        for function in (each for each in op.functions() if each not in seen):
            seen.add(function)
            ends = [*(x.op for x in function.code.outputs), *function.code.effects]
            inner = f"{prefix}{op.name}/" if function.scoped else prefix
            pending += [(inner, each) for each in reachable(ends, Operation.dependencies)]
    advice = _advice(request, unknown) if unknown else {}
    return [UnsupportedNode(origin, "", advice.get(node, Advice())) for node, origin in unknown.items()]


def _refusal(unsupported: Sequence[UnsupportedNode]) -> UnsupportedOpsError:
    groups: dict[tuple[str, str], list[UnsupportedNode]] = defaultdict(list)
    for node in unsupported:
        groups[node.origin.op_type, node.reason].append(node)
    lines = [f"The run needs ops that jgraph cannot run: {', '.join(sorted({op_type for op_type, _ in groups}))}."]
    for (op_type, reason), alike in sorted(groups.items()):
        nodes = list(dict.fromkeys(node.origin.node for node in alike))
        more = f" and {len(nodes) - _SHOWN_NODES} more" if len(nodes) > _SHOWN_NODES else ""
        shown = nodes[:_SHOWN_NODES]
        remedy = _remedy([node.advice for node in alike if node.origin.node in shown])
        lines.append(" ".join(filter(None, (f"  {op_type}, at {', '.join(map(repr, shown))}{more}.", reason, remedy))))
    error = UnsupportedOpsError("\n".join(lines))
    error.nodes = unsupported
    return error


def _remedy(advice: Sequence[Advice]) -> str:
    feeds = ", ".join({repr(name): None for each in advice for name in each.feeds})
    what = "its result" if all(each.are_its_own for each in advice) else "the result that it leads to"
    return feeds and f"Compute {what} outside, and feed {feeds} instead."
