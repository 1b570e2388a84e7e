"""Finds the tensors, ops and signatures that a caller names."""

from collections.abc import Iterable
from typing import Any

from jgraph.errors import InvalidArgumentError, NotFoundError
from jgraph.graph.core import BaseGraph, Operation, Output, Signature
from jgraph.program.ir import DEFAULT_ENTRY


def as_tensor(graph: BaseGraph, given: object) -> Output:
    if isinstance(given, str):
        return graph.output(given)
    if not isinstance(given, Output):
        raise InvalidArgumentError(f"Expected an Output or a tensor's name, but got {given!r:.80}.")
    graph.store.require_own(given.op)
    return given


def as_operation(graph: BaseGraph, given: Operation | Output | str) -> Operation:
    if isinstance(given, Operation):
        graph.store.require_own(given)
        return given
    return (isinstance(given, str) and graph.operation(given)) or as_tensor(graph, given).op


def as_items(given: Any) -> Iterable[Any]:
    """A collection, or one item that stands for a list of one."""
    return (given,) if isinstance(given, str | Output | Operation) else given


def signature_named(graph: BaseGraph, name: str) -> Signature:
    if name not in graph.signatures:
        raise NotFoundError(f"The graph has no signature {name!r}. It has: {', '.join(graph.signatures) or 'none'}.")
    return graph.signatures[name]


def signatures_with_outputs(graph: BaseGraph) -> list[str]:
    """A SavedModel may have others, which name nothing to run."""
    return [name for name, signature in graph.signatures.items() if signature.outputs]


def default_signature(graph: BaseGraph, name: str | None) -> Signature | None:
    if name is None and len(usable := signatures_with_outputs(graph)) == 1:
        return graph.signatures[usable[0]]
    return graph.signatures.get(DEFAULT_ENTRY) if name is None else signature_named(graph, name)


def as_target(graph: BaseGraph, fetch: Operation | Output | str) -> Operation | None:
    """The op, if a fetch is one, or names one that has no outputs."""
    op = graph.operation(fetch) if isinstance(fetch, str) else fetch
    return op if isinstance(op, Operation) and (op is fetch or not op.outputs) else None
