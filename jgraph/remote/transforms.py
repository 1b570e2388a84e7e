"""The transforms that fuse nodes, now or later."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, check_name
from jgraph.remote import placement, selection
from jgraph.remote.clusters import clusters, require_one_cluster
from jgraph.remote.fusing import Cluster, copyable
from jgraph.remote.inputs import declare_inputs
from jgraph.remote.placement import Choice, Role
from jgraph.rewrite import Editor, register
from jgraph.rewrite.functions import FunctionRewriter
from jgraph.runtime.executors import check_executor_name
from jgraph.transforms.stage import require_outputs

DEFAULT_NAME = "remote_fused_graph"
Selector = Callable[[Editor], list[Operation]]


def _fuse_or_place(
    only_places: bool,
    editor: Editor,
    *,
    remote_fused_graph_executor_name: str = "",
    remote_fused_graph_node_name: str = "",
    input_types: str = "",
    input_shapes: str = "",
    fused_nodes: str = "",
    border_inputs: str = "",
    border_outputs: str = "",
    fused_op_types: str = "",
    fuse_by_executor: bool = False,
) -> None:
    stage = require_outputs(editor)
    has_selector = bool(fused_nodes or border_inputs or border_outputs or fused_op_types or fuse_by_executor)
    earlier = None if has_selector or only_places else placement.placed(editor.nodes())
    if not (has_selector or earlier):
        raise InvalidArgumentError(
            "It needs nodes to fuse. Give fused_nodes, border_inputs with border_outputs, fused_op_types or "
            "fuse_by_executor=true."
        )
    executor = remote_fused_graph_executor_name or (earlier.executor if earlier else "")
    name = remote_fused_graph_node_name or (earlier.name if earlier else DEFAULT_NAME)
    if not executor:
        raise InvalidArgumentError("It needs the argument 'remote_fused_graph_executor_name'.")
    check_executor_name(executor)
    check_name(name)
    if not only_places:
        placement.clear(editor)
    if not only_places or input_types or input_shapes:
        declare_inputs(editor, stage.inputs, input_types, input_shapes)
        editor.prune()
    choice, selector = Choice(executor, name, dict(earlier.tensors) if earlier else {}), None
    if fused_nodes:
        choice.tensors[Role.FUSED_NODE] = [editor.node(each).output_at(0) for each in _items(fused_nodes)]
    elif border_inputs or border_outputs:
        if not (border_inputs and border_outputs):
            raise InvalidArgumentError("A border needs both border_inputs and border_outputs.")
        for role, names in ((Role.BORDER_INPUT, border_inputs), (Role.BORDER_OUTPUT, border_outputs)):
            choice.tensors[role] = [selection.tensor(editor, each) for each in _items(names)]
    elif not earlier:
        types = set(_items(fused_op_types))
        by_type = partial(selection.fusable, is_wanted=lambda op: op.type in types)
        selector = by_type if types else selection.supported_by(executor)
    if only_places:
        if selector:
            choice.tensors[Role.FUSED_NODE] = [op.output_at(0) for op in selector(editor)]
        choice.tensors.update({Role.GRAPH_INPUT: stage.inputs, Role.GRAPH_OUTPUT: editor.fetches})
        placement.place(editor, choice)
    elif selector:
        fuse_selected(editor, selector, executor, name)
    else:
        _fuse_chosen(editor, choice)


register("fuse_remote_graph")(partial(_fuse_or_place, False))
register("place_remote_graph_arguments")(partial(_fuse_or_place, True))


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _fuse_chosen(editor: Editor, choice: Choice) -> None:
    inputs, outputs, nodes = (
        [x for x in choice.tensors.get(role, ()) if x.op in editor]
        for role in (Role.BORDER_INPUT, Role.BORDER_OUTPUT, Role.FUSED_NODE)
    )
    if outputs:
        members = selection.inside_border(editor, inputs, outputs)
        require_one_cluster(editor, members)
        cluster = Cluster(editor, members, copyable(editor, members, arguments=False), (inputs, outputs))
        cluster.fuse(choice.name, choice.executor)
    else:
        chosen = selection.required(editor, [x.op for x in nodes])
        _fuse_clusters(editor, chosen, choice.executor, _names(choice.name), lambda members: True)


def fuse_selected(
    editor: Editor,
    selector: Selector,
    executor: str,
    name: str,
    is_worthwhile: Callable[[Sequence[Operation]], bool] = lambda members: True,
) -> None:
    """Fuse every cluster of the selected nodes, inside loops and branches too."""
    names = _names(name)

    def fuse(each: Editor) -> None:
        _fuse_clusters(each, selector(each), executor, names, is_worthwhile)
        FunctionRewriter(fuse)(each)

    fuse(editor)


def _names(name: str) -> Iterator[str]:
    return (f"{name}/{index}" for index in itertools.count())


def _fuse_clusters(
    editor: Editor,
    chosen: Sequence[Operation],
    executor: str,
    names: Iterator[str],
    is_worthwhile: Callable[[Sequence[Operation]], bool],
) -> None:
    constants = copyable(editor, chosen, arguments=True)
    for members in filter(is_worthwhile, clusters(editor, chosen)):
        Cluster(editor, members, constants).fuse(next(name for name in names if name not in editor), executor)
