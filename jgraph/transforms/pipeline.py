"""Runs a pipeline of transforms."""

import warnings
from typing import NamedTuple

from jgraph.errors import Error, UnimplementedError, from_user_code
from jgraph.graph import require_type
from jgraph.graph.collector import collector_paused
from jgraph.public_graph import Graph
from jgraph.rewrite.registry import Rewrite, bind_rewrite, parse_argument
from jgraph.transforms.changes import Snapshot
from jgraph.transforms.ports import Names, Ports
from jgraph.transforms.saved_models import prepared
from jgraph.transforms.stage import Stage, StageEditor
from jgraph.transforms.syntax import Call, parse

_IGNORE = "ignore_errors"
_EIGHT_BITS = "Use quantize_weights for a smaller file, or TensorFlow Lite's converter for eight-bit arithmetic"
_FUSED = "Leave it out: the separate ops give the same values, and `jgraph optimize` simplifies them"
# TensorFlow's transforms that jgraph lacks, each with what to use instead.
REFUSED = {
    **dict.fromkeys(("quantize_nodes", "freeze_requantization_ranges"), _EIGHT_BITS),
    "sparsify_gather": "Use quantize_weights or round_weights to shrink an embedding",
    **dict.fromkeys(("fuse_pad_and_conv", "fuse_resize_and_conv", "fuse_resize_pad_and_conv"), _FUSED),
}


class _Step(NamedTuple):
    name: str
    rewrite: Rewrite | Error  # the error of one that is refused
    ignores_errors: bool


def transform(
    graph: Graph, pipeline: str, *, feeds: Names | None = None, fetches: Names | None = None, verbose: bool = False
) -> Graph:
    """A new Graph, made by the transforms of a pipeline such as "strip_unused_nodes remove_nodes(op=Identity)".

    Feeds and fetches keep their names, and a fetch may be an op with no outputs. A SavedModel is frozen and
    inlined first, and its signature gives the feeds and fetches. `verbose` prints what each transform changed.
    """
    result, report = run_pipeline(graph, pipeline, feeds, fetches)
    for line in report if verbose else ():
        print(line)
    return result


@collector_paused()
def run_pipeline(graph: Graph, pipeline: str, feeds: Names | None, fetches: Names | None) -> tuple[Graph, list[str]]:
    """The new graph, and a line for each transform, after one for a SavedModel that was frozen or inlined."""
    require_type(graph, Graph, "a Graph to transform, such as `jgraph.load` gives")
    require_type(pipeline, str, "the pipeline as a string")
    graph.store.require_open()
    steps = [_step(call) for call in parse(pipeline)]
    ports = Ports(graph, feeds, fetches)
    stage, report = prepared(ports)
    for step in steps:
        editor = StageEditor(stage)
        try:
            stage, outcome = _applied(step, editor) or (stage, "changed nothing")
        except Error as error:
            if not step.ignores_errors:
                raise error.within(f"The transform {step.name}") from error.__cause__
            warnings.warn(f"The transform {step.name} was skipped: {error}", stacklevel=4)
            outcome = f"skipped: {str(error).partition(chr(10))[0]}"
        report.append(f"{step.name}: {outcome}")
    if stage.graph is graph:
        stage = StageEditor(stage).next_stage()
    stage.graph.signatures = ports.signatures(stage)
    return stage.graph, report


def _step(call: Call) -> _Step:
    name, arguments = call
    ignores_errors = parse_argument(name, _IGNORE, arguments.get(_IGNORE, ["false"]), bool)
    if name not in REFUSED:
        return _Step(name, bind_rewrite(name, arguments, others=[_IGNORE]), ignores_errors)
    refusal = UnimplementedError(f"jgraph does not have {name}. {REFUSED[name]}.")
    if not ignores_errors:
        raise refusal
    return _Step(name, refusal, True)


def _applied(step: _Step, editor: StageEditor) -> tuple[Stage, str] | None:
    """None if nothing changed. The editor has copies of the nodes, so a failure leaves the graph as it was."""
    if isinstance(step.rewrite, Error):
        raise step.rewrite
    snapshot = Snapshot(editor)
    try:
        step.rewrite(editor)
        changes = snapshot.changes()
        return (editor.next_stage(), changes) if changes else None
    except Error:
        raise
    except Exception as error:
        raise from_user_code(error) from error
