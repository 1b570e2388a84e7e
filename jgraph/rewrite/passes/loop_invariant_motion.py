"""Moves work that is the same on every iteration out of a loop."""

from jgraph.control_flow.op_types import loop_invariants
from jgraph.graph import Operation, Output, Trait
from jgraph.program import dtypes, shapes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.function_editor import FunctionEditor
from jgraph.rewrite.functions import known_arguments
from jgraph.rewrite.passes.dead_arguments import change_signature


def hoist_invariants(editor: Editor, op: Operation) -> None:
    if editor.graph.has_frames:
        return  # Copies of the body's constants would lie in no frame.
    cond, body = op.get_attr("cond"), op.get_attr("body")
    step = FunctionEditor(body, known_arguments(editor, op))
    outside = {step.feeds[k]: op.inputs[k] for k in loop_invariants(body)}
    moved: list[Operation] = []
    invariant = {x.op for x in outside}
    for node in step.nodes():
        if node.type == "Const" and not node.control_inputs:
            invariant.add(node)
        elif all(x.op in invariant for x in node.inputs) and _can_move(step, node):
            invariant.add(node)
            moved.append(node)
    results = [node.output_at(0) for node in moved if any(user not in invariant for user in step.users(node))]
    if not results:
        return
    prefix = f"{op.name}/" if body.scoped else ""
    for node in moved:
        for each in (*(x.op for x in node.inputs if x not in outside), node):
            if each.output_at(0) not in outside:
                copy = editor.graph.add_copy(each, prefix + each.name, [outside[x] for x in each.inputs], (), op)
                outside[each.output_at(0)] = copy.output_at(0)
    test = FunctionEditor(cond)
    arguments = [_pass_in(test, step, x) for x in results]
    step.change(step.results, inputs=[*step.results.inputs, *arguments])
    attrs = {**op.stored_attrs, "cond": test.to_function(), "body": step.to_function()}
    attrs["T"] = (*op.get_attr("T"), *(x.dtype for x in results))
    change_signature(editor, op, [*op.inputs, *(outside[x] for x in results)], attrs, range(len(attrs["T"])))


def _pass_in(test: FunctionEditor, step: FunctionEditor, x: Output) -> Output:
    test.add_argument(x.dtype)
    argument = step.add_argument(x.dtype)
    step.redirect(x, argument)
    step.redirect_controls(x.op, [])
    return argument


def _can_move(step: FunctionEditor, node: Operation) -> bool:
    """A loop may run no iteration, so only a node that cannot fail is moved."""
    if not (node.has_trait(Trait.ELEMENTWISE) or node.has_trait(Trait.CANNOT_FAIL)):
        return False
    if node.control_inputs or not step.is_pure(node) or node.output_at(0).dtype not in dtypes.STORED:
        return False
    if all(step.value(x) is not None for x in node.inputs):
        return False  # Constant folding handles it.
    if len(node.inputs) == 1:
        return True  # No shapes have to fit each other.
    divides_integers = node.type in ("RealDiv", "Pow") and node.output_at(0).dtype not in dtypes.INEXACT
    return not divides_integers and all(shapes.known(step.shape(x)) is not None for x in (*node.inputs, *node.outputs))
