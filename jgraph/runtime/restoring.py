"""Runs, at load time, the ops with which a model reads its checkpoint and assets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jgraph.compiler.entries import Request, lower_request
from jgraph.formats.model_folder import read_inside
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.importing import add_initializers, grouped_ops
from jgraph.formats.tensorflow.meta_graph import assets_of, import_meta_graph, init_op_names
from jgraph.graph import Operation, Trait
from jgraph.ops.restoring import ModelFiles, loading
from jgraph.program import Array, Instruction, Program, Subgraph, Value
from jgraph.program.primitives.control import MISSING
from jgraph.protos.saved_model_pb2 import MetaGraphDef
from jgraph.public_graph import Graph
from jgraph.runtime.engines.numpy_engine import NumpyEngine
from jgraph.runtime.initial_state import cell_name, set_initial_state


def load_meta_graph(graph: Graph, meta: MetaGraphDef, folder: Path, checkpoint: Path | None) -> None:
    """Import the MetaGraph, and make its saved variables and tables the graph's initial state."""
    weights = Checkpoint(checkpoint, folder) if checkpoint else None
    import_meta_graph(graph, meta, weights)
    restorer = Restorer(_Files(folder, weights))
    if checkpoint and meta.saver_def.restore_op_name:
        restorer.run(_operation(graph, meta.saver_def.restore_op_name))
    elif checkpoint:
        restorer.restore_by_name(graph)
    init_ops = grouped_ops(_operation(graph, name) for name in init_op_names(meta))
    if assets_of(meta):
        graph.store.initializers.clear()
        init_ops = restorer.run_with_assets(init_ops)
    later = [*graph.store.initializers, *init_ops]
    graph.store.initializers.clear()
    set_initial_state(graph, restorer.values())
    add_initializers(graph, later)


def _operation(graph: Graph, name: str) -> Operation:
    return graph.store.named(name.removeprefix("^").partition(":")[0])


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
            if op.has_trait(Trait.VARIABLE) and (value := self._files.tensor(op.name, "")) is not None:
                self._by_name[cell_name(op)] = value

    def run(self, op: Operation, frozen_cells: Mapping[str, Array] | None = None) -> bool:
        """Run all that can be run of what the op needs, and say whether that was everything.

        So a variable that cannot be restored stops only the runs that use it.
        """
        token = loading.set(self._files)
        try:
            entry = lower_request(Request(op.name, {}, [], [op]), frozen_cells=frozen_cells)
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
        used = [*(x for each in step.walk() for x in each.operands), *(x for s in step.subgraphs for x in s.results)]
        return any(each.primitive is MISSING for each in step.walk()) or not lost.isdisjoint(used)

    kept = []
    for step in body.instructions:
        if is_lost(step):
            lost.update(step.results)
        else:
            kept.append(step)
    complete, body.instructions = len(kept) == len(body.instructions), kept
    return complete


class _Files:
    def __init__(self, folder: Path, checkpoint: Checkpoint | None) -> None:
        self._folder, self._checkpoint = folder, checkpoint

    def tensor(self, name: str, slice_spec: str) -> Array | None:
        return self._checkpoint.tensor(name, slice_spec) if self._checkpoint else None

    def asset(self, name: str) -> bytes:
        return read_inside(self._folder, self._folder / "assets" / name, "assets")
