"""Runs passes over a graph and its functions until none finds more to do."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jgraph.rewrite.editor import Editor
from jgraph.rewrite.functions import FunctionRewriter
from jgraph.rewrite.registry import Rewrite

MOST_ROUNDS = 16  # The built-in passes settle in a few. This stops custom ones that undo each other.


class Pass(NamedTuple):
    name: str
    rewrite: Rewrite


def run_passes(
    editor: Editor,
    passes: Sequence[Pass],
    rounds: int = MOST_ROUNDS,
    observe: Callable[[str, float], None] | None = None,
) -> None:
    """`observe` is told the name and the seconds of each pass over the outermost graph."""

    def run(target: Editor) -> None:
        idle = 0
        for name, rewrite in steps * rounds:
            edits, start = target.graph.edit_count, time.perf_counter()
            rewrite(target)
            target.graph.remove_unused()
            if observe and target is editor:
                observe(name, time.perf_counter() - start)
            idle = idle + 1 if target.graph.edit_count == edits else 0
            if idle == len(steps):
                return

    steps = [*passes, Pass("functions", FunctionRewriter(run))]
    run(editor)
