"""Turns the tensors that a caller names into the endpoints that a rewrite must keep."""

from collections.abc import Iterable, Mapping

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, Signature, Trait, edge, listed
from jgraph.graph.lookup import as_target
from jgraph.public_graph import Graph
from jgraph.rewrite.graph_editor import Endpoints
from jgraph.runtime.compiling import Tensors, entry_requests


def endpoints_of(
    graph: Graph,
    feeds: Tensors | None,
    fetches: Tensors | None,
    targets: Iterable[Operation | Output | str],
    signatures: Iterable[str] | Mapping[str, Signature] | None,
) -> Endpoints:
    """The arguments are `compile`'s, except that a fetch may be an op, and that feeds default to the placeholders."""
    if not isinstance(graph, Graph) or graph.store.root is not graph:
        raise InvalidArgumentError(f"Expected a whole Graph, but got {graph!r:.80}. Open a file with `jgraph.load`.")
    effects = listed(targets, Operation | Output | str, "an Operation or its name as a target")
    if fetches is not None and not isinstance(fetches, Mapping):
        named = listed(fetches, Operation | Output | str, "an Output or a tensor's name")
        effects += [fetch for fetch in named if as_target(graph, fetch)]
        fetches = [fetch for fetch in named if not as_target(graph, fetch)]
    requests = entry_requests(graph, feeds, fetches, effects, signatures)
    ends = Endpoints(
        list({edge(x): None for request in requests for x in request.feeds.values()}),
        list({edge(x): None for request in requests for _, x in request.fetches}),
        requests[0].targets,
        {request.name: Signature(request.feeds, dict(request.fetches)) for request in requests if request.fetches},
    )
    if feeds is not None or (fetches is None and not effects):
        return ends
    ends = ends._replace(feeds=[*ends.feeds, *ends.unfed_placeholders(Trait.PLACEHOLDER)])
    required = {x.name: x for x in ends.feeds if x.op.has_trait(Trait.MUST_BE_FED)}
    return ends._replace(signatures={k: Signature(required, s.outputs) for k, s in (ends.signatures or {}).items()})
