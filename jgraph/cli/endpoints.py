"""Works out what a model takes and gives, from flags, signatures or the graph's shape."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from jgraph.errors import InvalidArgumentError, NotFoundError, suggestion
from jgraph.formats.tensorflow.guessing import likely_outputs
from jgraph.graph import Output, Signature, Trait
from jgraph.graph.lookup import default_signature, signature_named, signatures_with_outputs
from jgraph.program import DEFAULT_ENTRY, Array
from jgraph.public_graph import Graph
from jgraph.rewrite.graph_editor import Endpoints
from jgraph.runtime.arguments import port_named
from jgraph.runtime.defaults import default_value, has_default
from jgraph.runtime.model import Model

_SHOWN = 8


def placeholders(outputs: Sequence[Output], fed: Sequence[Output] = ()) -> list[Output]:
    """The placeholders that the outputs need, when the graph is cut at `fed`."""
    needed = Endpoints(fed, outputs).needed()
    return [op.output() for op in needed if op.has_trait(Trait.MUST_BE_FED) and op.output() not in fed]


def entries(
    graph: Graph, feeds: list[str] | None, fetches: list[str] | None, names: list[str] | None
) -> dict[str, Signature]:
    """The entry points that the flags describe."""
    if not (feeds or fetches):
        require_signatures(names or [], graph.signatures)
        if usable := names or signatures_with_outputs(graph):
            return {name: signature_named(graph, name) for name in usable}
    if names and len(names) > 1:
        raise InvalidArgumentError(
            "--feed and --fetch describe one entry point. Give at most one --signature with them."
        )
    name = names[0] if names else None
    return {name or DEFAULT_ENTRY: chosen(graph, feeds or [], fetches or [], name)}


def chosen(graph: Graph, feeds: Sequence[str], fetches: Sequence[str], signature: str | None) -> Signature:
    """The tensors that flags name, each as TENSOR or NEW_NAME=TENSOR, with the rest filled in if there is no doubt."""
    require_signatures([signature], graph.signatures)
    known = default_signature(graph, signature)
    known_inputs, known_outputs = known or ({}, {})
    outputs = _named(graph, fetches, known_outputs) or dict(known_outputs if known else _only_output(graph))
    inputs = _named(graph, feeds, known_inputs) if feeds or fetches else dict(known_inputs)
    names = {x: name for name, x in known_inputs.items()}
    for x in Endpoints(list(inputs.values()), list(outputs.values())).unfed_placeholders(Trait.PLACEHOLDER):
        if x in names and default_value(x) is not None:
            inputs[names[x]] = x
    for x in placeholders(list(outputs.values()), list(inputs.values())):
        inputs[names.get(x, x.name)] = x
    return Signature(inputs, outputs)


def required(inputs: Mapping[str, Output]) -> list[str]:
    """The names of the inputs that have no default."""
    return [name for name, x in inputs.items() if not has_default(x)]


def _named(graph: Graph, flags: Sequence[str], aliases: Mapping[str, Output]) -> dict[str, Output]:
    named: dict[str, Output] = {}
    for flag in flags:
        name, _, tensor = flag.rpartition("=")
        if (name or tensor) in named and named[name or tensor] != _tensor(graph, tensor, aliases):
            raise InvalidArgumentError(f"{name!r} is the name of two tensors. Give each its own.")
        named[name or tensor] = _tensor(graph, tensor, aliases)
    return named


def _tensor(graph: Graph, name: str, aliases: Mapping[str, Output]) -> Output:
    """The tensor with a signature's name or a node's. A name that is misspelt or lacks its scopes gets a hint."""
    node = re.sub(r":\d+$", "", name)
    if name not in aliases and graph.operation(name) is None and graph.operation(node) is None:
        scoped = [op.name for op in graph.operations() if op.name.lower().endswith(f"/{node.lower()}")]
        if hint := suggestion(name, aliases) or (scoped and f" Did you mean {scoped[-1]!r}?"):
            raise NotFoundError(f"The graph has no node named {node!r}.{hint}")
    return aliases[name] if name in aliases else graph.output(name)


def _only_output(graph: Graph) -> dict[str, Output]:
    if usable := signatures_with_outputs(graph):
        raise InvalidArgumentError(
            f"The model has several signatures: {', '.join(usable)}. Choose one with --signature."
        )
    outputs = likely_outputs(graph)
    if len(outputs) != 1:
        listed = ", ".join(x.name for x in outputs[:_SHOWN]) + ", ..." * (len(outputs) > _SHOWN)
        raise InvalidArgumentError(f"Name the outputs with --fetch.{f' Likely ones: {listed}.' if outputs else ''}")
    return {outputs[0].name: outputs[0]}


def picked(results: dict[str, Array], fetches: Sequence[str]) -> dict[str, Array]:
    """The results of a compiled model that flags name, or all of them."""
    found: dict[str, Array] = {}
    for flag in fetches:
        name, _, wanted = flag.rpartition("=")
        result = results[port_named(list(results), wanted, "output")]
        if found.setdefault(name or wanted, result) is not result:
            raise InvalidArgumentError(f"{name or wanted!r} is the name of two tensors. Give each its own.")
    return found or results


def require_signatures(names: Iterable[str | None], known: Collection[str], word: str = "signature") -> None:
    for name in names:
        if name is not None and name not in known:
            listed = ", ".join(known) or "none"
            raise NotFoundError(f"The model has no {word} {name!r}. It has: {listed}.{suggestion(name, known)}")


def entry_of(model: Model, signature: str | None) -> str:
    require_signatures([signature], model.entry_points, "entry point")
    return model.program.entry(signature).name
