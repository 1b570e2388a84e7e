"""Prints the values of chosen nodes whenever they run."""

from collections.abc import Sequence
from typing import Any

from jgraph.control_flow.tf1.scopes import EXIT, FRAME_OPS
from jgraph.graph import Operation, Output, reachable
from jgraph.program import dtypes
from jgraph.rewrite import Editor, register
from jgraph.rewrite.effect_analysis import is_reference_output
from jgraph.rewrite.functions import in_functions_too, ordinary_nodes
from jgraph.transforms.node_attrs import known_dtype


@register("insert_logging")
@in_functions_too
def insert_logging(
    editor: Editor,
    *,
    op: Sequence[str] = (),
    prefix: Sequence[str] = (),
    show_op: bool = False,
    show_name: bool = False,
    message: str = "",
    first_n: int = -1,
    summarize: int = 1024,
) -> None:
    # This is asked first, since inferring through the new Prints is slow.
    in_place = {x.op for x in editor.fetches if _can_log_in_place(editor, x.op)}
    silent = _unknown_element_shapes(editor)
    for node in ordinary_nodes(editor, *op):
        if node.name.startswith(tuple(prefix) or "") and node.type not in FRAME_OPS - EXIT and node not in silent:
            text = f";{node.type};" * show_op + f";{node.name}__print__;" * show_name + message
            attrs = {"message": text, "first_n": first_n, "summarize": summarize}
            if node in in_place:
                _log_in_place(editor, node, attrs)
            else:
                _log_reads(editor, node, attrs)


def _unknown_element_shapes(editor: Editor) -> set[Operation]:
    """The nodes that give a list the scalar shape -1. TensorFlow will not load one that is behind a Print."""

    def constants(op: Operation) -> list[Operation]:
        arrays = {x.op: editor.value(x) for x in op.inputs}
        return [source for source, array in arrays.items() if array is not None and array.shape == () and array == -1]

    lists = (op for op in editor.nodes() if "TensorList" in op.type)
    return set(reachable((source for op in lists for source in constants(op)), constants))


def _is_printable(editor: Editor, x: Output) -> bool:
    dtype = known_dtype(x)
    # The Switches of one TF1 cond must be seen to share a predicate.
    is_predicate = editor.graph.has_frames and x.op.type == "Identity" and dtype is dtypes.bool_
    return dtype not in (None, dtypes.resource, dtypes.variant) and not is_reference_output(x) and not is_predicate


def _typed(x: Output, attrs: dict[str, Any]) -> dict[str, Any]:
    return {"T": x.dtype, "U": (x.dtype,), **attrs}


def _log_reads(editor: Editor, op: Operation, attrs: dict[str, Any]) -> None:
    prints = {}
    for x in editor.graph.used_outputs(op):
        if _is_printable(editor, x):
            name = f"{op.name}__print__{x.index or ''}"
            prints[x] = editor.add("Print", [], _typed(x, attrs), name=name, near=op).output_at(0)
    editor.graph.redirect_outputs(op, prints)
    for x, printed in prints.items():
        editor.change(printed.op, inputs=[x, x])


def _can_log_in_place(editor: Editor, op: Operation) -> bool:
    is_computed = editor.is_replaceable(op) and len(op.outputs) == 1
    return is_computed and _is_printable(editor, op.output_at(0))


def _log_in_place(editor: Editor, op: Operation, attrs: dict[str, Any]) -> None:
    """Turn a fetched node into the Print, which would not run under another name."""
    x = editor.graph.add_copy(op, f"{op.name}__value__", op.inputs, op.control_inputs, op).output_at(0)
    editor.change(op, op_type="Print", inputs=[x, x], controls=[], attrs=_typed(x, attrs))
    op.record = None
