"""Opens a whole graph for editing, and makes a new Graph of the result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from jgraph.control_flow.op_types import callees
from jgraph.control_flow.planning import require_feedable
from jgraph.control_flow.substitution import merged_graph, original_of
from jgraph.control_flow.tf1.scopes import loop_depth
from jgraph.control_flow.wiring import Wiring
from jgraph.errors import Error
from jgraph.graph import BaseGraph, Operation, Output, Signature, Trait, edge, inference, reachable
from jgraph.graph.copying import Copy
from jgraph.graph.core import BUILT_IN
from jgraph.graph.library import drop_unused_functions
from jgraph.program.values import NOTHING, Value
from jgraph.rewrite.callees import extent
from jgraph.rewrite.editor import Editor


class Endpoints(NamedTuple):
    """The tensors and ops that users of a rewritten graph will name, and which must therefore stay."""

    feeds: Sequence[Output]
    fetches: Sequence[Output]
    targets: Sequence[Operation] = ()
    signatures: Mapping[str, Signature] | None = None  # by default, those of the graph that are among the endpoints

    def needed(self) -> list[Operation]:
        """What the fetches and targets need, when the graph is cut at the feeds."""
        fed = set(map(edge, self.feeds))
        roots = [*(x.op for x in self.fetches if edge(x) not in fed), *self.targets]
        return sorted(Wiring(roots, fed).needs, key=lambda op: op.id)

    def unfed_placeholders(self, kind: Trait = Trait.MUST_BE_FED) -> list[Output]:
        """The placeholders that are needed and could be fed, but are not among the feeds."""
        fed, found = set(self.feeds), (op.output_at(0) for op in self.needed() if op.has_trait(kind))
        return [x for x in found if x not in fed and loop_depth(x) <= 0 and BUILT_IN not in x.op.stored_attrs]


class GraphEditor(Editor):
    """Edits a copy of a graph. Its init ops are kept for as long as the state that they set is used."""

    def __init__(self, graph: BaseGraph, ends: Endpoints) -> None:
        super().__init__(type(graph))
        with graph.store.lock:
            source = merged_graph(graph, [*(x.op for x in (*ends.feeds, *ends.fetches)), *ends.targets])
            self._library, self._record = source.store.library, source.store.record
            self._metadata = graph.metadata
            copies = self.graph.load(source.operations(), {})
            self._initializers = [copies[op] for op in source.store.initializers]

        def copy(x: Output) -> Output:
            return self.node(original_of(x.op).name).output_at(x.index)

        for x in ends.feeds:
            require_feedable(x)
            self.values.fed[copy(x)] = _fed_value(x)
        self.feeds, self.fetches = list(self.values.fed), [copy(x) for x in ends.fetches]
        self.targets = [copy(op.output_at(0)).op for op in ends.targets]
        self.graph.kept = {*self.named_nodes(), *self._initializers}
        named = {*map(edge, ends.feeds), *map(edge, ends.fetches)}
        self._signatures = {
            name: Signature(*({key: copy(x) for key, x in side.items()} for side in signature))
            for name, signature in (graph.signatures if ends.signatures is None else ends.signatures).items()
            if all(edge(x) in named for side in signature for x in side.values())
        }

    def prune(self) -> None:
        """Also drops the init ops of variables and tables that nothing uses."""
        touched = {op: _state(reachable([op], Operation.dependencies)) for op in self._initializers}
        wanted = _state(reachable(self.named_nodes(), Operation.dependencies)) if touched else set()
        while more := [op for op, state in touched.items() if not wanted.isdisjoint(state)]:
            wanted.update(*(touched.pop(op) for op in more))
        self._initializers = [op for op in self._initializers if op not in touched]
        self.graph.kept = {*self.named_nodes(), *self._initializers}
        super().prune()

    def to_graph(self) -> BaseGraph:
        """The nodes as they now are, in running order, as a graph of their own."""
        graph = self.graph.graph_class()
        copy = Copy(graph, self.nodes(), {})
        graph.store.initializers = [copy.ops[op] for op in self._initializers]
        graph.store.library, graph.store.record = dict(self._library), self._record
        graph.metadata = dict(self._metadata)
        drop_unused_functions(graph)
        for name, signature in self._signatures.items():
            graph.signatures[name] = Signature(*({k: copy.output(x) for k, x in side.items()} for side in signature))
        return graph

    def endpoints_in(self, graph: BaseGraph) -> Endpoints:
        """The same endpoints, in a graph that `to_graph` has made."""
        feeds, fetches = (
            [graph.store.named(x.op.name).output_at(x.index) for x in xs] for xs in (self.feeds, self.fetches)
        )
        return Endpoints(feeds, fetches, [graph.store.named(op.name) for op in self.targets])

    def named_nodes(self) -> list[Operation]:
        """The nodes of the endpoints."""
        return [*(x.op for x in (*self.feeds, *self.fetches)), *self.targets]


def _fed_value(x: Output) -> Value:
    try:
        return Value(inference.value_of(edge(x)).type)
    except Error:
        return Value(NOTHING)  # No known op reads it.


def _state(ops: Iterable[Operation]) -> set[str]:
    """The variables and tables that the ops hold, by the names under which engines keep them."""
    inner = reachable(ops, lambda op: [x for f in callees(op) if extent(f) for x in f.code.graph.operations()])
    holders = [op for op in inner if not op.inputs and (op.definition is None or op.definition.stateful)]
    return {op.stored_attrs.get("shared_name") or op.name for op in holders}
