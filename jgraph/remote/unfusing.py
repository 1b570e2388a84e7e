"""Puts the nodes of fused subgraphs back."""

from jgraph.errors import InvalidArgumentError, errors_within
from jgraph.formats.tensorflow.fused import FUSED_OP, INFO, Embedded
from jgraph.graph import Operation, Output, upstream
from jgraph.graph.copying import NodeMap
from jgraph.program.contents import key_of
from jgraph.public_graph import Graph
from jgraph.rewrite import Editor, register
from jgraph.rewrite.functions import FunctionRewriter


@register("unfuse_remote_graph")
def unfuse_remote_graph(editor: Editor) -> None:
    for op in editor.nodes(FUSED_OP):
        with errors_within(str(op.origin())):
            _unfuse(editor, op)
    FunctionRewriter(unfuse_remote_graph)(editor)


def _unfuse(editor: Editor, fused: Operation) -> None:
    embedded = Embedded.read(fused.get_attr(INFO), Graph())
    if (len(embedded.inputs), len(embedded.outputs)) != (len(fused.inputs), len(fused.outputs)):
        raise InvalidArgumentError("Its inputs and outputs are not those of its subgraph.")
    tensors = dict(zip(embedded.inputs, fused.inputs, strict=True))
    restored = NodeMap(tensors)
    inner_ops = [op for op in upstream(embedded.graph.operations()) if op.output_at(0) not in tensors]
    for inner in inner_ops:
        controls = restored.copied(inner.control_inputs)
        if inner.type == "Const":
            controls += editor.controls_for_constant(fused)
        elif all(x in tensors or x.op.type == "Const" for x in inner.inputs):
            controls += fused.control_inputs
        restored.ops[inner] = _restore(editor, fused, inner, restored.outputs(inner.inputs), controls)
    results = restored.outputs(embedded.outputs)
    editor.graph.redirect_outputs(fused, dict(zip(fused.outputs, results, strict=True)))
    used = {source for op in inner_ops for source in op.dependencies()}
    editor.redirect_controls(fused, [restored.ops[op] for op in inner_ops if op not in used])
    if editor.is_kept(fused):
        editor.forward(fused, *results)
    else:
        editor.remove(fused)
    editor.graph.remove_unused()


def _restore(
    editor: Editor, fused: Operation, inner: Operation, inputs: list[Output], controls: list[Operation]
) -> Operation:
    """Put a node back under its old name. The Identity or the equal constant that has the name is reused."""
    present = editor.node(inner.name) if inner.name in editor else None
    if present and present.type in ("Identity", "IdentityN", "NoOp") and set(present.dependencies()) == {fused}:
        editor.change(present, op_type=inner.type, inputs=inputs, controls=controls, attrs=inner.stored_attrs)
        return present
    if present and not controls and not present.control_inputs and _is_same_constant(editor, present, inner):
        return present
    copy = editor.graph.add_copy(inner, inner.name, inputs, controls, fused)
    if present is None and copy.name != inner.name:
        editor.rename(copy, inner.name)
    return copy


def _is_same_constant(editor: Editor, a: Operation, b: Operation) -> bool:
    if not a.type == b.type == "Const" or editor.is_fed(a):
        return False
    return all(key_of(a.get_attr(name)) == key_of(b.get_attr(name)) for name in ("dtype", "value"))
