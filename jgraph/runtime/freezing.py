"""Freezes a graph, or a Session's present state."""

from collections.abc import Iterable, Mapping, Sequence

from jgraph.compiler.entries import Request, lower_request
from jgraph.compiler.lowering import traced_as_written
from jgraph.compiler.state import used_state, written_cells
from jgraph.control_flow.planning import plan
from jgraph.control_flow.wiring import Wiring
from jgraph.errors import Error, FailedPreconditionError
from jgraph.graph import Operation, Output, ShapeAttr, Signature, Trait, Variable, edge, inference
from jgraph.graph.copying import clone, forwarding
from jgraph.graph.library import drop_unused_functions
from jgraph.program import Entry
from jgraph.public_graph import Graph
from jgraph.runtime.compiling import Tensors, entry_requests
from jgraph.runtime.defaults import default_value
from jgraph.runtime.initial_state import cell_name, set_initial_state
from jgraph.runtime.session import Session
from jgraph.runtime.variable_folding import FoldedCopy


def freeze(
    source: Graph | Session,
    *,
    feeds: Tensors | None = None,
    fetches: Tensors | None = None,
    signatures: Iterable[str] | Mapping[str, Signature] | None = None,
) -> Graph:
    """A new Graph of what the fetches need, in which the variables that they only read are constants.

    The arguments are as for `compile`. Tensors keep their names, and each feed becomes a placeholder.
    Tables, and variables that are written, start from the Session's values or the graph's initial ones.
    """
    session = source if isinstance(source, Session) else Session(source, engine="numpy")
    requests = entry_requests(session.graph, feeds, fetches, (), signatures)
    fed, fetched = _ends(requests)
    steps = plan(fed, fetched, [])
    entry = lower_request(Request("", {x.name: x for x in fed}, [(x.name, x) for x in fetched]))
    names = {op: cell_name(op) for op in steps.ops if op.has_trait(Trait.VARIABLE) or op.has_trait(Trait.TABLE)}
    state = session.context.snapshot({*names.values(), *used_state([entry])})
    written = written_cells([entry]) | _written_anywhere(fed, fetched)
    constants = {}
    for op, name in names.items():
        if op.has_trait(Trait.VARIABLE) and name not in written and None not in written:
            if name not in state:
                raise FailedPreconditionError(f"{op.origin()} has no value. Load the model with its checkpoint.")
            constants[op] = state[name]

    frozen = Graph()
    frozen.metadata = dict(session.graph.metadata)
    frozen.store.library = dict(session.graph.store.library)
    placeholders = {x: _placeholder(x, frozen) for x in fed}
    copy = FoldedCopy(steps, frozen, list(placeholders.values()), constants)
    renamed = placeholders | {x: _named_as(x, copy.output(y)) for x, y in zip(fetched, steps.outputs, strict=True)}
    set_initial_state(frozen, state)
    drop_unused_functions(frozen)
    for request in requests:
        inputs = {key: renamed[edge(x)] for key, x in request.feeds.items()}
        frozen.signatures[request.name] = Signature(inputs, {key: renamed[edge(x)] for key, x in request.fetches})
    return frozen


def _written_anywhere(fed: Sequence[Output], fetched: Sequence[Output]) -> set[str | None]:
    """The cells that any branch writes. The compiler drops branches that are never taken, but freezing keeps them."""
    try:
        body = traced_as_written(fed, fetched, [], [inference.value_of(x).type for x in fed])
    except Error:
        return set()
    return written_cells([Entry("", [], [], body)])


def _ends(requests: Sequence[Request]) -> tuple[list[Output], list[Output]]:
    """Where to cut the graph, and what to keep. A tensor that one request feeds and another computes is kept."""
    computed = {x for request in requests for x in _computed(request)}
    fed = {edge(x): None for request in requests for x in request.feeds.values()}
    kept = [*(edge(x) for request in requests for _, x in request.fetches), *(x for x in fed if x in computed)]
    return [x for x in fed if x not in computed], list(dict.fromkeys(kept))


def _computed(request: Request) -> set[Output]:
    fed, fetched = set(map(edge, request.feeds.values())), [edge(x) for _, x in request.fetches]
    wiring = Wiring([x.op for x in fetched if x not in fed], fed)
    return {*fetched, *(x for op in wiring.needs for x in wiring.inputs(op))} - fed


def _placeholder(output: Output, graph: Graph) -> Output:
    """A placeholder for a fed tensor, named after its op. For a variable, it takes the value and not the handle."""
    op = output.op
    if op.type == "Placeholder":
        new = clone(op, graph)
    elif (default := default_value(output)) is not None:
        new = clone(op, graph)
        new.inputs = (graph.constant(default, dtype=output.dtype, name=f"{op.name}/default"),)
    else:
        name = op.name if output.index == 0 and len(op.outputs) == 1 else f"{op.name}_{output.index}"
        value = Variable(op, 0) if op.type == "VarHandleOp" else output
        new = Operation(graph, name, "Placeholder", {"dtype": value.dtype, "shape": ShapeAttr(value.shape)})
    graph.store.add(new, rename=True)
    return new.output_at(0)


def _named_as(original: Output, copy: Output) -> Output:
    """The copy, under the original's name if raising a TF1 cond took its node away."""
    if original.index > 0 or copy.graph.operation(original.op.name):
        return copy
    named = forwarding(original.op, copy.graph, [copy])
    copy.graph.store.add(named)
    return named.output_at(0)
