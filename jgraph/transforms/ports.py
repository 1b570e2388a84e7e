"""Works out which tensors the feeds and fetches of a pipeline name, and the signature of its result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from jgraph.errors import InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph import Operation, Output, Signature, Trait, listed
from jgraph.graph.lookup import as_tensor, signatures_with_outputs
from jgraph.program.ir import DEFAULT_ENTRY
from jgraph.public_graph import Graph
from jgraph.transforms.stage import Stage

Names = Output | Operation | str | Iterable[Output | Operation | str]
_INPUTS, _OUTPUTS = 0, 1


class Port(NamedTuple):
    """An input or an output of the graph."""

    tensor: Output
    key: str  # its name in the result's signature
    names_node: bool = False  # it was asked for by a signature's key, so the result needs a node of that name


class Ports:
    def __init__(self, graph: Graph, feeds: Names | None, fetches: Names | None) -> None:
        self._graph = graph
        usable = signatures_with_outputs(graph)
        default = usable[0] if len(usable) == 1 else DEFAULT_ENTRY
        self._entry, self._default = default, graph.signatures.get(default)
        fed, fetched = _items(feeds, "feed"), _items(fetches, "fetch")
        targets = [self._target(item) for item in fetched]
        self.targets = [op for op in targets if op]
        self.outputs = [self._port(item, _OUTPUTS) for item, op in zip(fetched, targets, strict=True) if not op]
        self.inputs = [self._port(item, _INPUTS) for item in fed]
        self._has_inputs = bool(fed or graph.signatures)
        if graph.signatures and not fetched:
            inputs, outputs = self._required_default()
            self.outputs = [Port(x, key) for key, x in outputs.items()]
            self.inputs = self.inputs or [Port(x, key) for key, x in inputs.items()]
        if graph.signatures:
            keys = self._keys(_INPUTS)
            others = self.stage().endpoints().unfed_placeholders(Trait.PLACEHOLDER)
            self.inputs += [Port(x, keys[x]) for x in others if x in keys]

    def stage(self) -> Stage:
        feeds = [port.tensor for port in self.inputs] if self._has_inputs else None
        return Stage(self._graph, feeds, [port.tensor for port in self.outputs], self.targets)

    def signatures(self, last: Stage) -> dict[str, Signature]:
        if not last.fetches:
            return {}
        inputs = _keyed(self.inputs, last.feeds or ()) | {x.name: x for x in last.endpoints().unfed_placeholders()}
        return {self._entry: Signature(inputs, _keyed(self.outputs, last.fetches))}

    def _required_default(self) -> Signature:
        if self._default is None:
            raise InvalidArgumentError(
                f"The model has several signatures and no default: {', '.join(self._graph.signatures)}. "
                "Name the outputs to keep."
            )
        return self._default

    def _target(self, item: Output | Operation | str) -> Operation | None:
        if isinstance(item, Operation):
            self._graph.store.require_own(item)
            return item
        op = self._graph.operation(item.removeprefix("^")) if isinstance(item, str) else None
        return op if op and (op.name != item or not op.outputs) else None

    def _port(self, item: Output | Operation | str, side: int) -> Port:
        if isinstance(item, Operation):
            raise InvalidArgumentError(f"{item!r} is an op, and cannot be fed. Give one of its outputs.")
        if isinstance(item, str) and not self._graph.operation(item) and (keyed := self._by_key(item, side)):
            return keyed
        try:
            tensor = as_tensor(self._graph, item)
        except NotFoundError as error:
            keys = sorted({key for signature in self._graph.signatures.values() for key in signature[side]})
            if not keys:
                raise
            hint = suggestion(str(item), keys) or f" Its signatures have: {', '.join(keys)}."
            raise NotFoundError(f"{error}{hint}") from None
        return Port(tensor, self._keys(side).get(tensor) or (item if isinstance(item, str) else tensor.name))

    def _by_key(self, key: str, side: int) -> Port | None:
        found = {name: each[side][key] for name, each in self._graph.signatures.items() if key in each[side]}
        if self._entry not in found and len(set(found.values())) > 1:
            choices = ", ".join(f"{x.name} in {name}" for name, x in found.items())
            raise InvalidArgumentError(f"Several signatures have {key!r}. Name one of its tensors: {choices}.")
        if not found:
            return None
        tensor = found.get(self._entry, next(iter(found.values())))
        return Port(tensor, key, key != tensor.name)

    def _keys(self, side: int) -> Mapping[Output, str]:
        signatures = [*self._graph.signatures.values(), *([self._default] if self._default else [])]
        return {x: key for signature in signatures for key, x in signature[side].items()}


def _items(given: Names | None, what: str) -> list[Output | Operation | str]:
    if isinstance(given, Mapping):
        raise InvalidArgumentError(f"Give a list of tensors to {what}, not a dict. `rename_node` gives new names.")
    return [] if given is None else listed(given, Output | Operation | str, f"an Output or a name to {what}")


def _keyed(ports: Sequence[Port], tensors: Sequence[Output]) -> dict[str, Output]:
    """The tensors by their keys. A key that was just the tensor's name, or is taken, becomes its present name."""
    keyed: dict[str, Output] = {}
    for port, x in zip(ports, tensors, strict=True):
        if port.key == port.tensor.op.name and not port.names_node:
            key = x.name if x.index else x.op.name
        else:
            key = x.name if port.key == port.tensor.name else port.key
        keyed[key if keyed.get(key, x) == x else x.name] = x
    return keyed
