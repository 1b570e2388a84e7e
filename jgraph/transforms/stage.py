"""A graph between two transforms, and the editor that takes it to the next."""

from collections.abc import Sequence
from typing import NamedTuple

from jgraph.control_flow.substitution import merged_graph
from jgraph.control_flow.tf1.scopes import loop_depth
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, Trait, Variable, edge, reachable
from jgraph.public_graph import Graph, public
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.graphs import Ends, GraphEditor


class Stage(NamedTuple):
    """`feeds` is None if nobody has said what will be fed. With no fetch and no target, all sinks count."""

    graph: Graph
    feeds: Sequence[Output] | None
    fetches: Sequence[Output]
    targets: Sequence[Operation]

    def needed(self) -> list[Operation]:
        """What the fetches and targets need, when the graph is cut at the feeds."""
        fed = set(map(edge, self.feeds or ()))
        roots = [*(x.op for x in self.fetches if edge(x) not in fed), *self.targets]
        return sorted(reachable(roots, lambda op: op.dependencies(fed)), key=lambda op: op.id)

    def unlisted_inputs(self, trait: Trait = Trait.MUST_BE_FED) -> list[Output]:
        """The placeholders that are needed, and are not among the feeds."""
        fed = set(self.feeds or ())
        found = (op.output_at(0) for op in self.needed() if op.has_trait(trait))
        return [x for x in found if x not in fed and loop_depth(x) <= 0]


class StageEditor(GraphEditor):
    """Its `feeds` are the listed `inputs`, and then the other placeholders that a user may feed."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.has_outputs = bool(stage.fetches or stage.targets)
        if not self.has_outputs:
            stage = stage._replace(targets=_sinks(stage.graph))
        listed = list(dict.fromkeys(map(edge, stage.feeds or ())))
        kind = Trait.PLACEHOLDER if stage.feeds is None else Trait.MUST_BE_FED
        super().__init__(stage.graph, Ends([*listed, *stage.unlisted_inputs(kind)], stage.fetches, stage.targets))
        self._positions = {x: k for k, x in enumerate(listed)}
        self._signatures = {}  # The pipeline writes the result's.

    @property
    def inputs(self) -> list[Output]:
        return self.feeds[: len(self._positions)]

    def move_feed(self, old: Output, new: Output) -> None:
        """Let users feed `new`, and fetch it, where they would have named `old`."""
        self._fed[new] = self._fed.pop(old)
        self.feeds, self.fetches = ([new if x is old else x for x in side] for side in (self.feeds, self.fetches))
        self._kept.add(new.op)

    def move_fetch(self, position: int, new: Output) -> None:
        self.fetches[position] = new
        self._kept.add(new.op)

    def next_stage(self) -> Stage:
        graph, stage = self.finished(), self._stage

        def tensor(x: Output, given: Output) -> Output:
            op = graph.store.named(x.op.name)
            return (
                Variable(op, 0) if isinstance(given, Variable) and op.type == "VarHandleOp" else op.output_at(x.index)
            )

        return Stage(
            public(graph),
            None if stage.feeds is None else [tensor(self.feeds[self._positions[edge(x)]], x) for x in stage.feeds],
            [tensor(x, given) for x, given in zip(self.fetches, stage.fetches, strict=True)],
            [graph.store.named(op.name) for op in self._targets] if self.has_outputs else [],
        )


def require_outputs(editor: Editor) -> StageEditor:
    """For the transforms that would otherwise have to guess what matters."""
    if not isinstance(editor, StageEditor):
        raise InvalidArgumentError("This transform runs only in a pipeline. Use `jgraph.transform`.")
    if not editor.has_outputs:
        raise InvalidArgumentError("It needs the graph's outputs. Name them with `fetches`, or --outputs.")
    return editor


def _sinks(graph: Graph) -> list[Operation]:
    """The nodes that nothing uses, as the graph is exported."""
    ops = merged_graph(graph).operations()
    used = {source for op in ops for source in op.dependencies()}
    return [sink for op in ops if op not in used and (sink := graph.operation(op.name))]
