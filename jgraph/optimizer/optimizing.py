"""Optimizes a graph, and tells what each pass did."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from jgraph.errors import DeadlineExceededError, Error, from_user_code
from jgraph.graph import Operation, Output, Signature, require_type
from jgraph.graph.collector import collector_paused
from jgraph.optimizer.cluster import Cluster, estimate_cost
from jgraph.optimizer.config import Settings, settings_of
from jgraph.optimizer.endpoints import endpoints_of
from jgraph.public_graph import Graph, public
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.fixpoint import Pass, run_passes
from jgraph.rewrite.graph_editor import Endpoints, GraphEditor
from jgraph.runtime.compiling import Tensors

Log = Callable[[str], None]


def optimize(
    graph: Graph,
    *,
    feeds: Tensors | None = None,
    fetches: Tensors | None = None,
    targets: Iterable[Operation | Output | str] = (),
    signatures: Iterable[str] | Mapping[str, Signature] | None = None,
    config: Any = None,
    verbose: bool = False,
    cluster: Cluster | None = None,
) -> Graph:
    """A new Graph that gives the same fetches from the same feeds, under the same names, with less work.

    The tensors are named as for `compile`. Only they may be fed or fetched afterwards; without `feeds`, every
    placeholder may be fed. `config` is a dict of RewriterConfig's fields, that message or a ConfigProto.
    `verbose` prints what each pass did, and the cost on `cluster` before and after.
    """
    require_type(cluster, Cluster | None, "a `jgraph.optimizer.Cluster`")
    ends = endpoints_of(graph, feeds, fetches, targets, signatures)
    return optimized(graph, ends, settings_of(config), cluster, print if verbose else None)


@collector_paused()
def optimized(graph: Graph, ends: Endpoints, settings: Settings, cluster: Cluster | None, log: Log | None) -> Graph:
    editor = GraphEditor(graph, ends)
    progress = _Progress(editor, settings.seconds, log)
    try:
        if settings.passes and len(editor.nodes()) >= settings.min_nodes:
            run_passes(editor, [_guarded(each) for each in settings.passes], settings.rounds, progress.after)
    except _PassError as failure:
        if settings.strict:
            raise failure.error from failure.__cause__
        warnings.warn(f"{failure.error}\nThe graph is optimized without it.", stacklevel=4)
        others = [each for each in settings.passes if each.name != failure.name]
        return optimized(graph, ends, settings._replace(passes=others), cluster, log)
    result = public(editor.to_graph())
    if log:
        cluster = cluster or Cluster()
        log(f"Before: {_estimate(cluster, ends)}")
        log(f"After:  {_estimate(cluster, editor.endpoints_in(result))}")
    return result


class _PassError(Exception):
    def __init__(self, name: str, error: Error) -> None:
        self.name, self.error = name, error.within(f"The pass {name!r} failed")


def _guarded(step: Pass) -> Pass:
    """A failure of a custom pass becomes one that names it."""
    if getattr(step.rewrite, "func", step.rewrite).__module__.startswith("jgraph.rewrite."):
        return step

    def rewrite(editor: Editor) -> None:
        try:
            step.rewrite(editor)
        except Exception as error:
            raise _PassError(step.name, error if isinstance(error, Error) else from_user_code(error)) from error

    return Pass(step.name, rewrite)


def _estimate(cluster: Cluster, ends: Endpoints) -> str:
    try:
        return str(estimate_cost(cluster, ends, {}))
    except Error as error:
        return f"the cost is unknown. {error}"


class _Progress:
    def __init__(self, editor: Editor, seconds: float | None, log: Log | None) -> None:
        self._editor, self._seconds, self._log = editor, seconds, log
        self._start = time.monotonic()
        self._size = self._measured() if log else (0, 0)

    def after(self, name: str, seconds: float) -> None:
        if self._log:
            (old_nodes, old_edges), (nodes, edges) = self._size, self._measured()
            self._size = nodes, edges
            self._log(
                f"  {name}: {nodes} nodes ({nodes - old_nodes:+}), {edges} edges ({edges - old_edges:+}), "
                f"{seconds * 1000:.1f} ms"
            )
        if self._seconds is not None and time.monotonic() - self._start > self._seconds:
            raise DeadlineExceededError(
                f"The optimizer was not done after {self._seconds} s, at {name}. Raise meta_optimizer_timeout_ms."
            )

    def _measured(self) -> tuple[int, int]:
        ops = self._editor.nodes()
        return len(ops), sum(len(op.inputs) + len(op.control_inputs) for op in ops)
