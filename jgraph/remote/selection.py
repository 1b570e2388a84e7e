"""Which nodes can be fused, and which ones a selector names."""

from collections.abc import Callable, Sequence

from jgraph.control_flow.op_types import callees
from jgraph.errors import Error, InvalidArgumentError, NotFoundError
from jgraph.formats.tensorflow.fused import FUSED_OP
from jgraph.graph import ARGUMENT, Operation, Output, Trait, reachable
from jgraph.ops.functions import FUNCTION_OPS
from jgraph.program import dtypes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import is_reference_output
from jgraph.rewrite.frames import is_frame_structure
from jgraph.rewrite.functions import ordinary_nodes
from jgraph.runtime.binding import as_executor
from jgraph.runtime.engines.jvm_engine import java_executor
from jgraph.runtime.executors import python_executor


def is_input(editor: Editor, op: Operation) -> bool:
    """Inputs stay outside, whatever a selector says."""
    return op.has_trait(Trait.PLACEHOLDER) or op.type == ARGUMENT or editor.is_fed(op)


def why_not_fusable(editor: Editor, op: Operation) -> str | None:
    """Why the node cannot be fused, if it cannot. An op that jgraph lacks can be: the executor may know it."""
    if is_frame_structure(editor, op) or any(callees(op)):
        return "it is a loop, a branch or a call, or a part of one"
    if op.type in (FUSED_OP, *FUNCTION_OPS):
        return "it already runs elsewhere"
    if any(map(is_reference_output, op.inputs)) or (op.definition and op.definition.stateful):
        return "it has or reads state. Freeze the model first"
    try:
        types = [
            x.dtype for x in (*op.inputs, *op.outputs) if x.op.definition or editor.users(x) or x in editor.fetches
        ]
    except Error:
        return "the type of one of its inputs or outputs is unknown"
    return None if all(dtypes.plain(t) in dtypes.STORED for t in types) else "it takes or gives a list or a resource"


def required(editor: Editor, ops: Sequence[Operation]) -> list[Operation]:
    """The nodes that are not inputs. It raises if one of them cannot be fused."""
    chosen = [op for op in ops if not is_input(editor, op)]
    for op in chosen:
        if reason := why_not_fusable(editor, op):
            raise InvalidArgumentError(f"{op.origin()} cannot be fused: {reason}.")
    return chosen


def fusable(editor: Editor, is_wanted: Callable[[Operation], bool]) -> list[Operation]:
    ops = (op for op in ordinary_nodes(editor) if not is_input(editor, op))
    return [op for op in ops if not why_not_fusable(editor, op) and is_wanted(op)]


def tensor(editor: Editor, name: str) -> Output:
    node, _, index = name.rpartition(":")
    return editor.node(node).output(int(index)) if node and index.isdecimal() else editor.node(name).output()


def inside_border(editor: Editor, inputs: Sequence[Output], outputs: Sequence[Output]) -> list[Operation]:
    border = set(inputs)

    def needs(op: Operation) -> list[Operation]:
        return [] if is_input(editor, op) else [x.op for x in op.inputs if x not in border]

    inside = reachable([x.op for x in outputs if x not in border], needs)
    read = {x for op in inside for x in op.inputs}
    if idle := [x.name for x in inputs if x not in read]:
        raise InvalidArgumentError(f"The border's outputs do not follow from its input {idle[0]!r}. Leave that out.")
    return required(editor, [op for op in editor.nodes() if op in inside])


def supported_by(name: str) -> Callable[[Editor], list[Operation]]:
    in_python = python_executor(name)
    in_java = java_executor(name) if in_python is None else None
    if in_python is None and in_java is None:
        raise NotFoundError(f"There is no executor named {name!r} to ask. Install or register it, or name the nodes.")

    def supports(op: Operation) -> bool:
        if in_python is not None:
            return bool(as_executor(name, lambda: in_python.supports(op)))
        return bool(in_java.supports(op.type)) and (name != "jvm" or op.definition is not None)  # type: ignore[union-attr]

    def select(editor: Editor) -> list[Operation]:
        for op in editor.nodes():  # An executor reads the nodes' own `shape`s, so they must tell what is known here.
            try:
                op.inferred = editor.values.as_operands(op.outputs)
            except Error:
                op.inferred = []
        return fusable(editor, supports)

    return select
