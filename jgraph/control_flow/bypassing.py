"""Finds the tensors to feed so that a run no longer needs certain nodes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from jgraph.control_flow.opening import node_around
from jgraph.control_flow.tf1.scopes import FRAME_OPS, Scopes
from jgraph.control_flow.wiring import Wiring
from jgraph.errors import Error
from jgraph.graph import Operation, Output, reachable
from jgraph.graph.core import BUILT_IN, name_to_feed
from jgraph.program import dtypes


def feeds_around(
    names: Iterable[str], inputs: Sequence[Output], outputs: Sequence[Output], targets: Sequence[Operation]
) -> dict[str, list[Output]]:
    """For each node, the first tensors after it that can be fed. Feeding them all skips every node that has any.

    They are its own results if possible. But those may be inside a loop or a branch, or be lists or tables.
    """
    fed = set(inputs)
    roots = [*(x.op for x in outputs if x not in fed), *targets]
    sites = {name: site for name in names if roots and (site := node_around(roots[0].graph, name))}
    wiring = Wiring(roots, fed, sites.values())
    scopes = Scopes(roots, fed) if any(op.type in FRAME_OPS for op in wiring.needs) else None
    readers: dict[Output, list[Operation]] = defaultdict(list, {x: [] for x in outputs})
    for op in wiring.needs:
        for x in wiring.inputs(op):
            readers[x].append(op)

    def results(op: Operation) -> list[Output]:
        return [x for x in op.outputs if x in readers and x not in fed]

    def can_feed(x: Output) -> bool:
        # The flow of a tensor array is a number that stands for the array's contents.
        is_flow = any(op.type.startswith("TensorArray") and op.inputs[-1] is x for op in readers[x])
        return _holds_tensor(x) and not is_flow and not (scopes and x.op in scopes.of and scopes.of_output(x))

    def onward(x: Output) -> list[Output]:
        following = () if can_feed(x) else readers[x]
        return [
            y for op in following for y in results(op) if op not in wiring.opened or wiring.inputs(op)[y.index] is x
        ]

    found = {name: list(filter(can_feed, reachable(results(site), onward))) for name, site in sites.items()}
    all_fed = fed.union(*found.values())
    cut = Wiring([*(x.op for x in outputs if x not in all_fed), *targets], all_fed, sites.values())
    read = {*outputs, *(x for op in cut.needs for x in cut.inputs(op))}
    return {
        name: sorted(read.intersection(tensors), key=lambda x: (x.op.id, x.index))
        for name, tensors in found.items()
        if sites[name] not in cut.needs
    }


def _holds_tensor(x: Output) -> bool:
    try:
        return dtypes.plain(x.dtype) in dtypes.STORED and bool(name_to_feed(x)) and BUILT_IN not in x.op.stored_attrs
    except Error:
        return False  # Its type is unknown.
