"""A stage of a pipeline, which is the graph between two transforms, and the editor that makes the next stage."""

from collections.abc import Sequence
from typing import NamedTuple

from jgraph.control_flow.substitution import merged_graph
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, Trait, Variable, edge
from jgraph.public_graph import Graph, public
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.graph_editor import Endpoints, GraphEditor


class Stage(NamedTuple):
    """`feeds` is None if nobody has said what will be fed. Without fetches or targets, every sink is a target."""

    graph: Graph
    feeds: Sequence[Output] | None
    fetches: Sequence[Output]
    targets: Sequence[Operation]

    def endpoints(self) -> Endpoints:
        """They have no signatures, since the pipeline writes those of its result."""
        return Endpoints(self.feeds or (), self.fetches, self.targets, {})


class StageEditor(GraphEditor):
    """Its `feeds` are the listed `inputs`, and then the other placeholders that a user may feed."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.has_outputs = bool(stage.fetches or stage.targets)
        if not self.has_outputs:
            stage = stage._replace(targets=_sinks(stage.graph))
        listed = list(dict.fromkeys(map(edge, stage.feeds or ())))
        kind = Trait.PLACEHOLDER if stage.feeds is None else Trait.MUST_BE_FED
        ends = stage.endpoints()
        super().__init__(stage.graph, ends._replace(feeds=[*listed, *ends.unfed_placeholders(kind)]))
        self._positions = {x: k for k, x in enumerate(listed)}
        self.is_sort_requested = False  # If so, a new order of the nodes counts as a change.

    @property
    def inputs(self) -> list[Output]:
        return self.feeds[: len(self._positions)]

    def move_feed(self, old: Output, new: Output) -> None:
        """Let users feed `new`, and fetch it, where they would have named `old`."""
        self.values.fed[new] = self.values.fed.pop(old)
        self.feeds, self.fetches = ([new if x is old else x for x in side] for side in (self.feeds, self.fetches))
        self.graph.kept.add(new.op)

    def move_fetch(self, position: int, new: Output) -> None:
        self.fetches[position] = new
        self.graph.kept.add(new.op)

    def next_stage(self) -> Stage:
        graph, stage = self.to_graph(), self._stage

        def tensor(x: Output, given: Output) -> Output:
            op = graph.store.named(x.op.name)
            is_variable = isinstance(given, Variable) and op.type == "VarHandleOp"
            return Variable(op, 0) if is_variable else op.output_at(x.index)

        return Stage(
            public(graph),
            None if stage.feeds is None else [tensor(self.feeds[self._positions[edge(x)]], x) for x in stage.feeds],
            [tensor(x, given) for x, given in zip(self.fetches, stage.fetches, strict=True)],
            [graph.store.named(op.name) for op in self.targets] if self.has_outputs else [],
        )


def require_outputs(editor: Editor) -> StageEditor:
    """For the transforms that must know which nodes are the graph's outputs."""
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
