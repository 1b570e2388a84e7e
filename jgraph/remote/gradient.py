"""The gradient of a fused node is that of its subgraph, computed again on our own engine."""

from collections.abc import Sequence

from jgraph.autodiff.backprop import RULES, Gradients, backpropagate
from jgraph.autodiff.forward_copy import ForwardCopy
from jgraph.control_flow.builders import add_branches
from jgraph.formats.tensorflow.fused import FUSED_OP, INFO, Embedded
from jgraph.graph import Code, Function, Operation, Output, building_graph, inference


def _gradient(op: Operation, grads: Gradients, wanted: Sequence[bool]) -> list[Output | None]:
    embedded, graph = Embedded.read(op.get_attr(INFO), type(op.graph)()), building_graph(op.graph)
    forward = ForwardCopy(Function("fused", Code(embedded.graph, embedded.inputs, embedded.outputs)), graph, op.inputs)
    body, given = forward.body, [(y, dy) for y, dy in zip(forward.outputs, grads, strict=True) if dy is not None]
    seeds = [(y, body.add_argument(dy.dtype, inference.value_of(dy).type)) for y, dy in given]
    positions = [k for k, is_wanted in enumerate(wanted) if is_wanted]
    with body.building():
        found = backpropagate(body.graph, seeds, [forward.inputs[k] for k in positions])
    flowing = {k: dx for k, dx in zip(positions, found, strict=True) if dx is not None}
    if not flowing:
        return []
    function = body.finish("fused_gradient", list(flowing.values()))
    call = add_branches(graph, None, [function], [*op.inputs, *(dy for _, dy in given)], "fused", boolean=False)
    results = dict(zip(flowing, call.outputs, strict=True))
    return [results.get(k) for k in range(len(op.inputs))]


RULES[FUSED_OP] = _gradient
