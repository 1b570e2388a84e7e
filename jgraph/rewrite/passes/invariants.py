"""Moves work that is the same on every trip out of a loop."""

from jgraph.control_flow.op_types import WHILE_OPS, loop_invariants
from jgraph.graph import Operation, Output, Trait
from jgraph.program import dtypes, shapes
from jgraph.rewrite.bodies import passed
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.passes.trimming import rebuild
from jgraph.rewrite.plans import PlanEditor, opened


def hoist_invariants(editor: Editor, op: Operation) -> None:
    assert op.type in WHILE_OPS
    if editor._has_frames:
        return  # Copies of the body's constants would lie in no frame.
    cond, body = op.get_attr("cond"), op.get_attr("body")
    step = opened(body, passed(editor, op))
    outside = {step.feeds[k]: op.inputs[k] for k in loop_invariants(body)}
    moved: list[Operation] = []
    fixed = {x.op for x in outside}
    for node in step.nodes():
        if node.type == "Const" and not node.control_inputs:
            fixed.add(node)
        elif all(x.op in fixed for x in node.inputs) and _can_move(step, node):
            fixed.add(node)
            moved.append(node)
    results = [node.output_at(0) for node in moved if any(user not in fixed for user in step.users(node))]
    if not results:
        return
    prefix = f"{op.name}/" if body.scoped else ""
    for node in moved:
        for each in (*(x.op for x in node.inputs if x not in outside), node):
            if each.output_at(0) not in outside:
                inputs = [outside[x] for x in each.inputs]
                outside[each.output_at(0)] = editor._copy(each, prefix + each.name, inputs, (), op).output_at(0)
    test = opened(cond)
    arguments = [_pass_in(test, step, x) for x in results]
    step.change(step.ending, inputs=[*step.ending.inputs, *arguments])
    attrs = {**op.stored_attrs, "cond": test.function(cond), "body": step.function(body)}
    attrs["T"] = (*op.get_attr("T"), *(x.dtype for x in results))
    rebuild(editor, op, [*op.inputs, *(outside[x] for x in results)], attrs, range(len(attrs["T"])))


def _pass_in(test: PlanEditor, step: PlanEditor, x: Output) -> Output:
    test.add_argument(x.dtype)
    argument = step.add_argument(x.dtype)
    step.redirect(x, argument)
    step.redirect_controls(x.op, [])
    return argument


def _can_move(step: PlanEditor, node: Operation) -> bool:
    """A loop may run no iteration, so only a node that cannot fail is moved."""
    if not (node.has_trait(Trait.ELEMENTWISE) or node.has_trait(Trait.CANNOT_FAIL)):
        return False
    if node.control_inputs or not step.is_pure(node) or node.output_at(0).dtype not in dtypes.STORED:
        return False
    if all(step.value(x) is not None for x in node.inputs):
        return False  # It is for folding.
    if len(node.inputs) == 1:
        return True  # No shapes have to fit each other.
    divides_integers = node.type in ("RealDiv", "Pow") and node.output_at(0).dtype not in dtypes.INEXACT
    return not divides_integers and all(shapes.known(step.shape(x)) is not None for x in (*node.inputs, *node.outputs))
