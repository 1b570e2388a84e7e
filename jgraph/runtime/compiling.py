"""Compiles a graph, or a Session's present state, to a Model."""

from collections.abc import Iterable, Mapping

from jgraph.compiler.entries import Request, lower_request, optimize_entry, require_complete
from jgraph.compiler.passes.paths import remove_paths
from jgraph.compiler.quantizing import quantize_weights
from jgraph.compiler.state import assigning, used_state, written_cells
from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError
from jgraph.graph import Operation, Output, Signature, listed, require_type
from jgraph.graph.lookup import as_operation, as_tensor, signature_named, signatures_with_outputs
from jgraph.program.ir import DEFAULT_ENTRY, Entry, Program
from jgraph.program.primitives import cells
from jgraph.public_graph import Graph
from jgraph.runtime.defaults import default_values
from jgraph.runtime.model import Model
from jgraph.runtime.session import Session

Tensors = Output | str | Iterable[Output | str] | Mapping[str, Output | str]


def compile(
    source: Graph | Session,
    *,
    feeds: Tensors | None = None,
    fetches: Tensors | None = None,
    targets: Iterable[Operation | Output | str] = (),
    signatures: Iterable[str] | Mapping[str, Signature] | None = None,
    metadata: Mapping[str, str] | None = None,
    quantize: bool = False,
) -> Model:
    """A Model of one entry point, from `feeds` to `fetches`, or of one for each signature.

    Lists keep the tensors' names, and dicts give them new ones. `signatures` names some of the graph's,
    or gives new ones; with no other argument, all that have outputs are compiled. Variables start from the
    Session's values, or the graph's initial ones; those that are only read become constants.
    With `quantize`, large constant weights are rounded to 8 bits, which changes the results a little.
    """
    session = source if isinstance(source, Session) else Session(source, engine="numpy")
    requests = entry_requests(session.graph, feeds, fetches, targets, signatures)
    require_type(metadata, Mapping | None, "a dict as the metadata")
    require_type(quantize, bool, "True or False as `quantize`")
    notes = session.graph.metadata | dict(metadata or {})
    if not all(isinstance(text, str) for item in notes.items() for text in item):
        raise InvalidArgumentError("The keys and values of metadata must be strings. Convert them with str().")
    entries = [lower_request(request) for request in requests]
    _require_complete(entries)
    state = session.context.snapshot(used_state(entries))
    written = written_cells(entries)
    frozen_cells = {} if None in written else {name: value for name, value in state.items() if name not in written}
    if frozen_cells:
        entries = [lower_request(request, frozen_cells=frozen_cells) for request in requests]
    require_values(entries, {*state, *written})
    for entry, request in zip(entries, requests, strict=True):
        entry.defaults = default_values(request.feeds)
    used = used_state(entries)
    initial = {name: value for name, value in state.items() if name in used or cells.owner_name(name) in used}
    program = Program([optimize_entry(entry) for entry in entries], assigning(initial), notes)
    if quantize:
        quantize_weights(program.entries)
    remove_paths(program)
    return Model(program)


def _require_complete(entries: list[Entry]) -> None:
    """If only some of the entry points cannot run, the error says how to compile the others."""
    failures: dict[str, Error] = {}
    for entry in entries:
        try:
            require_complete(entry)
        except Error as error:
            failures[entry.name] = error
    for name, failure in failures.items():
        if others := [entry.name for entry in entries if entry.name not in failures]:
            note = f"That stops the signature {name!r}. To compile only the others, name them: {', '.join(others)}."
            failure.args = (f"{failure}\n{note}",)
        raise failure


def entry_requests(
    graph: Graph,
    feeds: Tensors | None,
    fetches: Tensors | None,
    targets: Iterable[Operation | Output | str],
    signatures: Iterable[str] | Mapping[str, Signature] | None,
) -> list[Request]:
    named = listed(targets, Operation | Output | str, "an Operation or its name as a target")
    effects = [as_operation(graph, target) for target in named]
    if fetches is not None or effects:
        if signatures is not None:
            raise InvalidArgumentError("Give either feeds, fetches and targets, or signatures, but not both.")
        chosen = {DEFAULT_ENTRY: (feeds, fetches)}
    elif feeds is not None:
        raise InvalidArgumentError("There are feeds, but no fetches. Name the tensors to compute with `fetches`.")
    elif isinstance(signatures, Mapping):
        for name, signature in signatures.items():
            require_type(name, str, "a string as a signature's name")
            require_type(signature, Signature, "a `jgraph.Signature(inputs, outputs)`")
        chosen = {name: (inputs, outputs) for name, (inputs, outputs) in signatures.items()}
    else:
        names = signatures_with_outputs(graph) if signatures is None else listed(signatures, str, "a signature's name")
        chosen = {name: signature_named(graph, name) for name in names}
    requests = [Request(k, _named(graph, i), list(_named(graph, o).items()), effects) for k, (i, o) in chosen.items()]
    for request in requests:
        if request.name in graph.signatures and fetches is None and not (request.fetches or request.targets):
            raise InvalidArgumentError(f"The signature {request.name!r} has no outputs to compute. Leave it out.")
    if not requests or not all(request.fetches or request.targets for request in requests):
        raise InvalidArgumentError("There is nothing to compute. Name tensors with `fetches`, or give `signatures`.")
    return requests


def _named(graph: Graph, tensors: Tensors | None) -> dict[str, Output]:
    if isinstance(tensors, Mapping):
        if not all(isinstance(name, str) for name in tensors):
            raise InvalidArgumentError("A dict of feeds or fetches maps new names, which are strings, to tensors.")
        return {name: as_tensor(graph, tensor) for name, tensor in tensors.items()}
    items = [] if tensors is None else listed(tensors, Output | str, "an Output or a tensor's name")
    given = [(tensor, as_tensor(graph, tensor)) for tensor in items]
    return {tensor if isinstance(tensor, str) else output.name: output for tensor, output in given}


def require_values(entries: Iterable[Entry], available: set[str | None]) -> None:
    """Refuse now what every run would fail on."""
    for step in () if None in available else (step for entry in entries for step in entry.body.instructions):
        if step.primitive is cells.read_cell and (name := step.operands[0].type.cell) and name not in available:
            raise FailedPreconditionError(
                f"{step.origin}: {name!r} has no value. Load the model with its checkpoint, or compile a Session "
                "in which it has been assigned."
            )
