"""Fuses a graph in one call."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Signature, Trait, require_type
from jgraph.optimizer.config import settings_of
from jgraph.optimizer.endpoints import endpoints_of
from jgraph.optimizer.optimizing import optimized
from jgraph.program import Program, costs, dtypes
from jgraph.program.primitives.remote import REMOTE
from jgraph.public_graph import Graph, public
from jgraph.remote import placement, selection
from jgraph.remote.placement import Role
from jgraph.remote.transforms import DEFAULT_NAME, fuse_selected
from jgraph.rewrite.graph_editor import GraphEditor
from jgraph.runtime.compiling import Tensors
from jgraph.runtime.executors import check_executor_name
from jgraph.runtime.freezing import freeze
from jgraph.transforms.pipeline import transform


def offload(
    graph: Graph,
    executor: str,
    *,
    feeds: Tensors | None = None,
    fetches: Tensors | None = None,
    signatures: Iterable[str] | Mapping[str, Signature] | None = None,
) -> Graph:
    """A frozen and optimized Graph, in which the executor runs the products and convolutions and what adjoins them.

    The tensors are named as for `compile`, and the result's signatures hold them.
    """
    check_executor_name(executor)
    ends, selector = endpoints_of(graph, feeds, fetches, (), signatures), selection.supported_by(executor)
    if any(op.has_trait(Trait.VARIABLE) for op in graph.operations()):
        graph = freeze(graph, signatures=ends.signatures)
        ends = endpoints_of(graph, None, None, (), None)
    graph = optimized(graph, ends, settings_of(None), None, None)
    editor = GraphEditor(graph, endpoints_of(graph, None, None, (), None))
    fuse_selected(editor, selector, executor, DEFAULT_NAME, _is_worth_offloading)
    return public(editor.to_graph())


def _is_worth_offloading(members: Sequence[Operation]) -> bool:
    return any(op.has_trait(Trait.PRODUCT) or op.definition is None for op in members)


def fuse_placed(graph: Graph, inputs: Mapping[str, Any] | None = None) -> Graph:
    """A new Graph, fused as `place_remote_graph_arguments` recorded. Arrays in `inputs` fix their inputs' shapes."""
    require_type(graph, Graph, "a Graph")
    require_type(inputs, Mapping | None, "a dict from the inputs' names to arrays")
    choice = placement.placed(graph.operations())
    if choice is None:
        raise InvalidArgumentError("The graph has no placed arguments. Run place_remote_graph_arguments on it first.")
    shapes = {graph.output(name): dtypes.as_array(value).shape for name, value in (inputs or {}).items()}
    feeds = list(dict.fromkeys([*choice.tensors[Role.GRAPH_INPUT], *shapes]))
    if shapes and (missing := [x.name for x in feeds if x not in shapes]):
        raise InvalidArgumentError(f"There is no array for the input {missing[0]!r}. Give all of them, or none.")
    sizes = ":".join(",".join(map(str, shapes[x])) or " " for x in feeds if shapes)
    pipeline = f'fuse_remote_graph(input_shapes="{sizes}")'
    return transform(graph, pipeline, feeds=feeds, fetches=choice.tensors[Role.GRAPH_OUTPUT])


def remote_share(program: Program) -> tuple[int, float]:
    """The number of fused nodes, and their part of the FLOPs. Unknown sizes count as 1, and each branch once."""
    steps = [step for entry in program.entries for step in entry.body.walk() if not step.subgraphs]
    remote = [costs.flops(step) for step in steps if step.primitive is REMOTE]
    return len(remote), sum(remote) / (sum(map(costs.flops, steps)) or 1)
