"""Activity analysis: finds which outputs of an op depend differentiably on which of its inputs.

A set of inputs is a bit mask, in which bit k stands for input k. So -1 means all of them.
"""

from collections.abc import Callable, Sequence

from jgraph.control_flow.op_types import WHILE_OPS, branches_of, is_call
from jgraph.control_flow.planning import function_plan
from jgraph.control_flow.substitution import stand_ins
from jgraph.errors import UnimplementedError
from jgraph.graph import ARGUMENT, Body, Function, Operation, Output, has_custom_gradient
from jgraph.graph.definition import stops_gradient
from jgraph.program import dtypes

_DIFFERENTIABLE = frozenset((*dtypes.INEXACT, dtypes.variant, dtypes.resource))


def is_differentiable(output: Output) -> bool:
    return output.op.definition is None or output.dtype in _DIFFERENTIABLE


def passes_gradient(op: Operation) -> bool:
    """False if the op's outputs are piecewise constant, and nobody has given it another gradient."""
    return op.definition is None or op.definition.gradient is not stops_gradient or has_custom_gradient(op)


def sources(op: Operation) -> Sequence[Output]:
    """The tensors that a gradient flows back to: usually the op's inputs.

    For a raised op or an opened call they are its stand-ins, and for a body's argument the tensor that it captures.
    """
    if (others := stand_ins(op)) is not None:
        return others
    if op.type == ARGUMENT and isinstance(op.graph.store, Body):
        return [outer for outer, argument in op.graph.store.captures.items() if argument.op is op]
    return op.inputs


def dependence(op: Operation) -> list[int]:
    """For each output, the sources that it depends on differentiably."""
    outputs = op.outputs
    if stand_ins(op) is not None:
        masks = [1 << k for k in range(len(outputs))]
    elif has_custom_gradient(op):
        masks = [-1] * len(outputs)
    elif op.type in WHILE_OPS:
        masks = loop_dependence(op.get_attr("body"))
    elif branches_of(op):
        masks = _through_branches(op, dependence)
    elif op.type == "IdentityN":
        masks = [1 << k for k in range(len(outputs))]
    elif op.type.startswith("StackPop"):
        # What it gives was pushed by a node that is not among its inputs, so a gradient would miss a term.
        raise UnimplementedError(
            f"{op.origin()} belongs to a backward loop that TensorFlow 1 made, which cannot be differentiated. "
            "Export the forward graph, and take both derivatives with `add_gradients`."
        )
    else:
        masks = [-1 if passes_gradient(op) else 0] * len(outputs)
    return [mask if is_differentiable(output) else 0 for output, mask in zip(outputs, masks, strict=True)]


def union(masks: Sequence[int], chosen: int) -> int:
    """The union of the masks whose positions are set in `chosen`."""
    total = 0
    for k, mask in enumerate(masks):
        if chosen >> k & 1:
            total |= mask
    return total


def influence(op: Operation) -> list[int]:
    """For each output, the sources that can change it at all, even if only through a predicate."""
    if op in op.graph.store.openings:
        return [1 << k for k in range(len(op.outputs))]
    if op.type in WHILE_OPS:
        (deciding,) = _through_function(op.get_attr("cond"), influence)
        return _transitive_closure([mask | deciding for mask in _through_function(op.get_attr("body"), influence)])
    if branches_of(op):
        return [mask | (not is_call(op)) for mask in _through_branches(op, influence)]
    return [-1] * len(op.outputs)


def _through_branches(op: Operation, rule: Callable[[Operation], list[int]]) -> list[int]:
    masks, first = [0] * len(op.outputs), int(not is_call(op))
    for function in branches_of(op):
        masks = [a | b << first for a, b in zip(masks, _through_function(function, rule), strict=True)]
    return masks


def _through_function(function: Function, rule: Callable[[Operation], list[int]]) -> list[int]:
    def compute() -> list[int]:
        steps = function_plan(function)
        masks = {x: 1 << k for k, x in enumerate(steps.inputs) if rule is influence or is_differentiable(x)}
        for op in steps.ops:
            if op.inputs:
                given = [masks.get(x, 0) for x in op.inputs]
                masks.update((x, union(given, chosen)) for x, chosen in zip(op.outputs, rule(op), strict=True))
        return [masks.get(x, 0) for x in steps.outputs]

    return function.cached(rule.__name__, compute)


def _transitive_closure(step: Sequence[int]) -> list[int]:
    masks = [1 << k for k in range(len(step))]
    while (wider := [mask | union(step, mask) for mask in masks]) != masks:
        masks = wider
    return masks


def loop_dependence(body: Function) -> list[int]:
    """For each loop variable, the initial values that it depends on differentiably."""
    return _transitive_closure(_through_function(body, dependence))
