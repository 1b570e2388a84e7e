"""The gradient of a While.

A twin of the loop pushes each iteration's intermediate values onto lists, the tapes. A backward loop then pops them.
"""

from collections.abc import Sequence

from jgraph.autodiff.backprop import Gradients, backpropagate, zeros_for
from jgraph.autodiff.dependence import loop_dependence, union
from jgraph.autodiff.forward_copy import BackwardBody, ForwardCopy
from jgraph.control_flow.builders import add_loop
from jgraph.control_flow.op_types import loop_invariants
from jgraph.control_flow.substitution import add_twin, latest_twin
from jgraph.graph import Body, Operation, Output, add_op, apply, apply_all, building_graph
from jgraph.program import dtypes

_ANY_SHAPE = _NO_LIMIT = -1


def loop_gradient(op: Operation, grads: Gradients, wanted: Sequence[bool]) -> list[Output | None]:
    # Each new twin extends the one before it, so that a run needs only the last.
    base = latest_twin(op)
    target, function = building_graph(op.graph), base.get_attr("body")
    depends = loop_dependence(function)
    useful = union(depends, sum(1 << k for k, grad in enumerate(grads) if grad is not None))
    given = sum(1 << k for k, is_wanted in enumerate(wanted) if is_wanted)
    carried = [k for k, mask in enumerate(depends) if useful >> k & 1 and mask & given]
    if not carried:
        return []

    forward = ForwardCopy(function, op.graph, base.outputs)
    taped: list[Output] = []
    rewound: list[Output] = []

    def pop(value: Output) -> Output:
        if value.dtype is dtypes.resource:
            # TensorFlow cannot pop a handle, but it can pop an optional that holds one.
            with forward.body.building():
                wrapped = apply("OptionalFromValue", [value])
            return apply("OptionalGetValue", pop(wrapped), output_types=[value.dtype], output_shapes=[None])
        tape, item = apply_all(
            "TensorListPopBack", step.add_argument(dtypes.variant), _ANY_SHAPE, element_dtype=value.dtype
        )
        taped.append(value)
        rewound.append(tape)
        return item

    def outer(k: int) -> Output:
        return base.inputs[k] if k in loop_invariants(function) else base.output_at(k)

    initial = [grad if k < len(grads) and (grad := grads[k]) is not None else zeros_for(outer(k)) for k in carried]
    step = BackwardBody(target, forward, {forward.inputs[k]: base.inputs[k] for k in loop_invariants(function)}, pop)
    trips_left, *incoming = (step.add_argument(dtype) for dtype in (dtypes.int32, *(x.dtype for x in initial)))
    with step.building():
        xs = [forward.inputs[k] for k in carried]
        outgoing = backpropagate(
            step.graph, [(forward.outputs[k], dy) for k, dy in zip(carried, incoming, strict=True)], xs
        )
        results = [step.capture(zeros_for(x) if dx is None else dx) for x, dx in zip(xs, outgoing, strict=True)]
        results = [trips_left - 1, *results, *rewound]

    trips, *tapes = _add_twin(base, forward, taped)
    test = Body(target)
    for argument in step.arguments:
        test.add_argument(argument.dtype)
    with test.building():
        condition = test.arguments[0] > 0
    backward = add_loop("while", [trips, *initial, *tapes], test, condition, step, results)
    found = dict(zip(carried, backward.outputs[1:], strict=False))
    return [found.get(k) for k in range(len(op.inputs))]


def _add_twin(base: Operation, forward: ForwardCopy, taped: Sequence[Output]) -> Sequence[Output]:
    """Add the loop that also counts its iterations and tapes the values, and return the count and the tapes."""
    graph, body = base.graph, forward.body
    test = ForwardCopy(base.get_attr("cond"), graph, base.outputs)
    with body.building():
        more = [body.add_argument(dtypes.int32) + 1]
        more += [apply("TensorListPushBack", body.add_argument(dtypes.variant), value) for value in taped]
    for result in more:
        test.body.add_argument(result.dtype)
    with graph.store.contexts.changed(body=None, controls=()):
        starts = [graph.constant(0)]
        starts += [apply("EmptyTensorList", _ANY_SHAPE, _NO_LIMIT, graph=graph, element_dtype=x.dtype) for x in taped]
        attrs = {"cond": test.finish([]), "body": forward.finish(more)}
        twin = add_op("While", [[*base.inputs, *starts]], attrs, name="taping", graph=graph, like=base)
    add_twin(base, twin)
    return twin.outputs[len(base.inputs) :]
