"""The gradient of an If, a Case or a call.

A twin of the op also returns its intermediate values, and a backward op of the same kind computes gradients from them.
"""

from collections.abc import Sequence

from jgraph.autodiff.backprop import Gradients, backpropagate, zeros_for
from jgraph.autodiff.forward_copy import BackwardBody, ForwardCopy
from jgraph.control_flow.builders import add_branches, dummy_result
from jgraph.control_flow.op_types import IF_OPS, branches_of, is_call
from jgraph.control_flow.substitution import add_twin, latest_twin
from jgraph.graph import BaseGraph, Function, Operation, Output, building_graph
from jgraph.graph.body import shared_captures


class _Branch:
    """One branch, copied and differentiated."""

    def __init__(
        self,
        function: Function,
        base: Operation,
        inputs: Sequence[Output],
        target: BaseGraph,
        grads: Gradients,
        chosen: list[int],
    ) -> None:
        self.forward = forward = ForwardCopy(function, base.graph, inputs)
        self.kept: dict[Output, Output] = {}  # from forward tensors to the backward body's arguments
        self.backward = body = BackwardBody(target, forward, dict(zip(forward.inputs, inputs, strict=True)), self._keep)
        with body.building():
            seeds = [(y, body.capture(dy)) for y, dy in zip(forward.outputs, grads, strict=False) if dy is not None]
            self.results = backpropagate(body.graph, seeds, [forward.inputs[k] for k in chosen])

    def _keep(self, value: Output) -> Output:
        return self.kept.setdefault(value, self.backward.new_argument(value.dtype))


def branch_gradient(op: Operation, grads: Gradients, wanted: Sequence[bool]) -> list[Output | None]:
    base, target = latest_twin(op), building_graph(op.graph)
    first = int(not is_call(op))
    selector, inputs = base.inputs[0] if first else None, base.inputs[first:]
    chosen = [k for k, is_wanted in enumerate(wanted[first:]) if is_wanted]
    branches = [_Branch(function, base, inputs, target, grads, chosen) for function in branches_of(base)]
    flowing = [j for j in range(len(chosen)) if any(branch.results[j] is not None for branch in branches)]
    if not flowing:
        return []
    if any(branch.kept for branch in branches):
        _add_twin(base, selector, inputs, branches)
    results = []
    for branch in branches:
        with branch.backward.building():
            found = [(branch.results[j], inputs[chosen[j]]) for j in flowing]
            results.append([branch.backward.capture(zeros_for(x) if dx is None else dx) for dx, x in found])
    captured = shared_captures(*(branch.backward for branch in branches))
    functions = [
        branch.backward.finish("gradient", each, captured) for branch, each in zip(branches, results, strict=True)
    ]
    backward = add_branches(target, selector, functions, captured, "branch", boolean=op.type in IF_OPS)
    gradients = {first + chosen[j]: gradient for j, gradient in zip(flowing, backward.outputs, strict=True)}
    return [gradients.get(k) for k in range(len(op.inputs))]


def _add_twin(base: Operation, selector: Output | None, inputs: Sequence[Output], branches: Sequence[_Branch]) -> None:
    """Add the twin, and connect its extra outputs to the backward bodies that need them."""
    graph, functions = base.graph, []
    for branch in branches:
        body = branch.forward.body
        with body.building():
            more = [
                x if other is branch else dummy_result(body.graph, x.dtype) for other in branches for x in other.kept
            ]
        functions.append(branch.forward.finish(more))
    with graph.store.contexts.changed(body=None, controls=()):
        twin = add_branches(graph, selector, functions, inputs, "keeping", boolean=base.type in IF_OPS, like=base)
    add_twin(base, twin)
    kept = iter(twin.outputs[len(base.outputs) :])
    for branch in branches:
        for argument in branch.kept.values():
            branch.backward.captures[branch.backward.parent.store.capture(next(kept))] = argument
