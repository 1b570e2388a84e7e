"""Drops the inputs, outputs and variables of loops and branches that nothing needs, or that are duplicates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.control_flow.op_types import loop_invariants
from jgraph.graph import Operation, Output, ShapeAttr, reachable
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.function_editor import FunctionEditor
from jgraph.rewrite.functions import with_functions

# These attributes of TensorFlow's refer to inputs or outputs by position, so they go stale.
_POSITIONAL = ("_output_shapes", "_read_only_resource_inputs", "_num_original_outputs")


def remove_dead_branch_arguments(editor: Editor, op: Operation) -> None:
    bodies = {function: FunctionEditor(function) for function in op.functions()}
    used = _used_outputs(editor, op)
    outputs = [k for k in range(len(op.outputs)) if k in used or any(_has_effect(b, k) for b in bodies.values())]
    selector, *given = op.inputs
    for body in bodies.values():
        _merge_duplicate_arguments(body, given, range(len(given)))
        body.keep_results(outputs)
    inputs = [k for k in range(len(given)) if any(body.users(body.feeds[k]) for body in bodies.values())]
    if len(inputs) == len(given) and len(outputs) == len(op.outputs):
        return
    for body in bodies.values():
        body.keep_arguments(inputs)
    attrs = with_functions(op, lambda function: bodies[function].to_function())
    attrs["Tin"] = tuple(op.get_attr("Tin")[k] for k in inputs)
    attrs["Tout"] = tuple(op.get_attr("Tout")[k] for k in outputs)
    change_signature(editor, op, [selector, *(given[k] for k in inputs)], attrs, outputs)


def remove_dead_loop_variables(editor: Editor, op: Operation) -> None:
    cond, body = op.get_attr("cond"), op.get_attr("body")
    if not editor.effects.follows_effects(op):
        editor.graph.redirect_outputs(op, {op.output_at(k): op.inputs[k] for k in loop_invariants(body)})
    test, step = FunctionEditor(cond), FunctionEditor(body)
    used = _used_outputs(editor, op)
    for part in (test, step):
        _merge_duplicate_arguments(part, op.inputs, sorted(loop_invariants(body)))
    positions = {x.op: k for part in (test, step) for k, x in enumerate(part.feeds)}

    def needs(node: Operation) -> list[Operation]:
        return [step.results.inputs[positions[node]].op] if node in positions else node.dependencies()

    wanted = [step.feeds[k].op for k in range(len(op.inputs)) if k in used or _has_effect(step, k)]
    needed = reachable([test.results, *step.results.control_inputs, *wanted], needs)
    live = sorted({k for node, k in positions.items() if node in needed})
    if len(live) in (0, len(op.inputs)):
        return
    step.keep_results(live)
    for part in (test, step):
        part.keep_arguments(live)
    attrs = {**op.stored_attrs, "cond": test.to_function(), "body": step.to_function()}
    attrs["T"] = tuple(op.get_attr("T")[k] for k in live)
    change_signature(editor, op, [op.inputs[k] for k in live], attrs, live)


def change_signature(
    editor: Editor, op: Operation, inputs: Sequence[Output], attrs: Mapping[str, Any], outputs: Sequence[int]
) -> None:
    """Give the node a new signature. `outputs` has the old number of each output; a new one's is past them all."""
    shapes = op.get_attr("output_shapes")
    attrs = {name: value for name, value in attrs.items() if name not in _POSITIONAL}
    if shapes:
        attrs["output_shapes"] = tuple(ShapeAttr(shapes[k] if k < len(shapes) else None) for k in outputs)
    editor.replace(op, op.type, inputs, attrs)
    editor.graph.redirect_outputs(op, {op.output_at(old): op.output_at(new) for new, old in enumerate(outputs)})


def _used_outputs(editor: Editor, op: Operation) -> set[int]:
    if editor.is_kept(op):
        return set(range(len(op.outputs)))
    return {x.index for x in editor.graph.used_outputs(op)}


def _has_effect(body: FunctionEditor, position: int) -> bool:
    return body.effects.follows_effects(body.results.inputs[position].op)


def _merge_duplicate_arguments(body: FunctionEditor, given: Sequence[Output], positions: Iterable[int]) -> None:
    """Where one tensor is passed twice, read the first argument only."""
    first: dict[Output, int] = {}
    for k in positions:
        body.redirect(body.feeds[k], body.feeds[first.setdefault(given[k], k)], but=body.results)
