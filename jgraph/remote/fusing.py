"""Replaces one cluster of nodes by a fused node."""

from collections.abc import Container, Sequence

from jgraph.formats.tensorflow.fused import FUSED_OP, INFO, Embedded
from jgraph.graph import ARGUMENT, Operation, Output, ShapeAttr
from jgraph.graph.copying import Copy, forwarding_type
from jgraph.program import ValueType, dtypes
from jgraph.public_graph import Graph
from jgraph.remote.clusters import is_free_constant
from jgraph.remote.op import compiled_entry, for_executor
from jgraph.rewrite.editor import Editor
from jgraph.runtime.binding import as_executor
from jgraph.runtime.executors import FusedHere, python_executor


class Cluster:
    """Some nodes, in running order, with what crosses their edge. `constants` are those that may be copied in."""

    def __init__(
        self,
        editor: Editor,
        members: Sequence[Operation],
        constants: Container[Operation],
        border: tuple[Sequence[Output], Sequence[Output]] = ((), ()),
    ) -> None:
        self._editor, self._members = editor, [op for op in members if not is_free_constant(op)]
        self._inside = inside = set(self._members)
        read = dict.fromkeys([*border[0], *(x for op in self._members for x in op.inputs if x.op not in inside)])
        self._copied = [x for x in read if x.op in constants and x not in border[0] and editor.value(x) is not None]
        self._inputs = [x for x in read if x not in self._copied]
        used = [x for op in self._members for x in self._used_outside(op)]
        self._outputs = list(dict.fromkeys([*(x for x in border[1] if x.op in inside), *used]))

    def fuse(self, name: str, executor: str) -> None:
        """Nodes that give no tensor to the rest are left as they are."""
        if not self._outputs:
            return
        editor, inside = self._editor, self._inside
        input_types, output_types = ([self._type(x) for x in side] for side in (self._inputs, self._outputs))
        attrs = {
            "Tinputs": tuple(each.dtype for each in input_types),
            "Toutputs": tuple(each.dtype for each in output_types),
            INFO: FusedHere(_translated(self._embedded(executor)).attribute(input_types, output_types)),
        }
        controls = dict.fromkeys(c for op in self._members for c in op.control_inputs if c not in inside)
        fused = editor.add(FUSED_OP, self._inputs, attrs, name=name, near=self._members[-1], controls=controls)
        results = {x: fused.output_at(k) for k, x in enumerate(self._outputs)}
        for op in self._members:
            editor.change(op, inputs=[], controls=[])
        for op in self._members:
            editor.graph.redirect_outputs(op, results)
            editor.redirect_controls(op, [fused])
            if editor.is_kept(op):
                _forward_results(editor, op, fused, [results[x] for x in op.outputs])
            else:
                editor.remove(op)
        editor.graph.remove_unused()

    def _used_outside(self, op: Operation) -> list[Output]:
        if self._editor.is_kept(op):
            return list(op.outputs)
        reads = (user.inputs[slot] for user, slot in self._editor.graph.reads(op) if user not in self._inside)
        return sorted(set(reads), key=lambda x: x.index)

    def _type(self, x: Output) -> ValueType:
        return ValueType(x.dtype, self._editor.shape(x))

    def _embedded(self, executor: str) -> Embedded:
        graph, supplied = Graph(), {}
        taken = {op.name for op in self._members}
        for x in (*self._copied, *self._inputs):
            if x in self._inputs:
                op_type, attrs = "Placeholder", {"dtype": x.dtype, "shape": ShapeAttr(self._editor.shape(x))}
            else:
                op_type, attrs = "Const", {"dtype": x.dtype, "value": self._editor.value(x)}
            name = f"{x.op.name}_{x.index}" if x.index else x.op.name
            while name in taken:
                name += "_"
            taken.add(name)
            graph.store.add(source := Operation(graph, name, op_type, attrs, x.op.device))
            supplied[x] = source.output_at(0)
        copy = Copy(graph, self._members, supplied)
        return Embedded(graph, [supplied[x] for x in self._inputs], [*map(copy.output, self._outputs)], executor)


def copyable(editor: Editor, chosen: Sequence[Operation], *, arguments: bool) -> set[Operation]:
    """The nodes whose values a cluster may copy: the chosen constants and, optionally, a function's arguments."""
    constants = {op for op in chosen if is_free_constant(op)}
    passed = (x.op for x in editor.feeds if x.op.type == ARGUMENT and x.dtype in dtypes.STORED)
    return constants.union(passed) if arguments else constants


def _translated(embedded: Embedded) -> Embedded:
    """Adds the executor's translation, unless the executor is installed only where the model will run."""
    executor = python_executor(embedded.executor)
    if executor is None:
        return embedded
    subgraph = for_executor(embedded, compiled_entry(embedded))
    return embedded._replace(parameters=as_executor(embedded.executor, lambda: bytes(executor.translate(subgraph))))


def _forward_results(editor: Editor, op: Operation, fused: Operation, values: Sequence[Output]) -> None:
    """A node whose name is known outside stays, as an Identity of the fused node's results."""
    op_type, attrs = forwarding_type([x.dtype for x in values])
    editor.change(op, op_type=op_type, inputs=values, controls=[] if values else [fused], attrs=attrs)
    op.record = None
