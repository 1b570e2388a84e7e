"""Compiles one entry point, in two steps: `lower_request`, and then `optimize_entry`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jgraph.compiler.lowering import lower_entry
from jgraph.compiler.passes import PASSES
from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Operation, Output, reachable
from jgraph.graph.collector import collector_paused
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


class UnsupportedNode(NamedTuple):
    """A node that cannot be run."""

    origin: Origin
    reason: str  # empty if its op type is unknown
    feed: str  # the tensor to feed in its place, if any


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
        UnsupportedNode(s.origin, s.attrs["reason"], s.attrs["feed"]) for s in missing if "reason" in s.attrs
    ]:
        raise _refusal(unsupported)
    if unfed := dict.fromkeys(step.origin for step in missing):
        names = ", ".join(repr(unescaped(origin.node) or f"{origin.node}:0") for origin in unfed)
        raise InvalidArgumentError(f"{'; '.join(map(str, unfed))}: The run needs a value for it. Feed {names}.")


def _unknown_ops(request: Request) -> list[UnsupportedNode]:
    fed = set(request.feeds.values())

    def needs(op: Operation) -> list[Operation]:
        codes = [function.code for function in op.functions()]
        inside = [each for code in codes for each in (*(x.op for x in code.outputs), *code.effects)]
        return [*op.dependencies(fed), *inside]

    ops = reachable([*(x.op for _, x in request.fetches if x not in fed), *request.targets], needs)
    return [UnsupportedNode(op.origin(), "", op.name_to_feed()) for op in ops if op.definition is None]


def _refusal(unsupported: Sequence[UnsupportedNode]) -> UnsupportedOpsError:
    groups: dict[tuple[str, str], list[UnsupportedNode]] = defaultdict(list)
    for node in unsupported:
        groups[node.origin.op_type, node.reason].append(node)
    lines = [f"The run needs ops that jgraph cannot run: {', '.join(sorted({op_type for op_type, _ in groups}))}."]
    for (op_type, reason), alike in sorted(groups.items()):
        nodes = list(dict.fromkeys(node.origin.node for node in alike))
        more = f" and {len(nodes) - _SHOWN_NODES} more" if len(nodes) > _SHOWN_NODES else ""
        remedy = f"Compute its result outside, and feed '{alike[0].feed}' instead." if alike[0].feed else ""
        listed = ", ".join(map(repr, nodes[:_SHOWN_NODES]))
        lines.append(" ".join(filter(None, (f"  {op_type}, at {listed}{more}.", reason, remedy))))
    error = UnsupportedOpsError("\n".join(lines))
    error.nodes = unsupported
    return error
