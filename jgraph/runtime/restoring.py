"""Runs, at load time, the ops with which a model reads its checkpoint and assets."""

from collections.abc import Mapping, Sequence

from jgraph.compiler.entries import Request, draft
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Operation
from jgraph.ops.restoring import ModelFiles, loading
from jgraph.program.dtypes import Array
from jgraph.program.ir import Instruction, Program, Subgraph
from jgraph.program.primitives.control import MISSING
from jgraph.program.values import Value
from jgraph.runtime.engines.numpy_engine import NumpyEngine
from jgraph.runtime.initial_state import VARIABLE_OPS, cell_name


class Restorer:
    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self._engine = NumpyEngine()
        self._by_name: dict[str, Array] = {}

    def values(self) -> dict[str, Array]:
        """What has been restored, by the names of the cells."""
        return self._by_name | self._engine.snapshot(lambda name: True)

    def restore_by_name(self, graph: Graph) -> None:
        """For a graph that was saved without its saver."""
        for op in graph.operations():
            if op.type in VARIABLE_OPS and (value := self._files.tensor(op.name, "")) is not None:
                self._by_name[cell_name(op)] = value

    def run(self, op: Operation, settled: Mapping[str, Array] | None = None) -> bool:
        """Run all that can be run of what the op needs, and say whether that was everything.

        So a variable that cannot be restored stops only the runs that use it.
        """
        token = loading.set(self._files)
        try:
            entry = draft(Request(op.name, {}, [], [op]), settled=settled)
        finally:
            loading.reset(token)
        complete = _drop_missing(entry.body)
        self._engine.load(Program([entry]))[entry.name]([], None)
        return complete

    def run_with_assets(self, ops: Sequence[Operation]) -> list[Operation]:
        """Run init ops, and return those that could not be run whole."""
        unfinished = [op for op in ops if not self.run(op)]
        # TensorFlow 2 passes an asset's name through a variable, which the first round has set.
        names = {name: x for name, x in self.values().items() if x.ndim == 0 and x.dtype.hasobject}
        return [op for op in unfinished if not self.run(op, names)]


def _drop_missing(body: Subgraph) -> bool:
    lost: set[Value] = set()

    def is_lost(step: Instruction) -> bool:
        inner = [each for nested in step.subgraphs for each in nested.walk()]
        used = [*(x for each in (step, *inner) for x in each.operands), *(x for s in step.subgraphs for x in s.results)]
        return any(each.primitive is MISSING for each in (step, *inner)) or not lost.isdisjoint(used)

    kept = []
    for step in body.instructions:
        if is_lost(step):
            lost.update(step.results)
        else:
            kept.append(step)
    complete, body.instructions = len(kept) == len(body.instructions), kept
    return complete
