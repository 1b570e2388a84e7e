"""Gradients that users supply: for an op type, or for a whole subgraph."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from jgraph.autodiff.backprop import RULES, Gradients, zeros_for
from jgraph.autodiff.dependence import is_differentiable
from jgraph.control_flow.builders import add_branches
from jgraph.errors import InvalidArgumentError
from jgraph.graph import ARGUMENT, Function, Operation, Output, reachable
from jgraph.graph.arguments import called
from jgraph.graph.building import apply, as_output, building_graph, graph_of
from jgraph.graph.gradient_marks import GRADIENT_COUNTS, GRADIENT_FUNCTION, GRADIENT_TARGETS
from jgraph.ops.gradient_rules import with_gradient
from jgraph.program import dtypes

_Function = TypeVar("_Function", bound=Callable[..., Any])


def register_gradient(op_type: str) -> Callable[[_Function], _Function]:
    """A decorator that gives an op type a gradient, or a new one, for the whole process.

    The function takes the Operation and one gradient for each output, and returns one for each input, or
    None where nothing flows. `op_type` may also be the name that an imported node has for a gradient which its
    file does not hold, as after `tf.custom_gradient` or `gradient_override_map`.
    """

    what = f"The gradient registered for {op_type}"

    def register(function: _Function) -> _Function:
        def rule(op: Operation, grads: Gradients, wanted: Sequence[bool]) -> Sequence[Any]:
            with op.graph.store.contexts.changed(unchecked=False):
                filled = _filled(op.outputs, grads)
                results = called(function, what, "the op and a gradient for each output", op, *filled)
            return _one_each(results, len(op.inputs), what)

        RULES[op_type] = rule
        return function

    return register


def _filled(outputs: Sequence[Output], grads: Gradients) -> list[Output | None]:
    return [zeros_for(y) if dy is None and is_differentiable(y) else dy for y, dy in zip(outputs, grads, strict=False)]


def _one_each(results: Any, count: int, what: str) -> list[Any]:
    items = list(results) if isinstance(results, list | tuple) else [results]
    if len(items) != count:
        raise InvalidArgumentError(f"{what} returned {len(items)} values for {count} inputs. Use None for no gradient.")
    return items


def custom_gradient(function: Callable[..., tuple[Any, Callable[..., Any]]]) -> Callable[..., Any]:
    """A decorator for a function of tensors that returns its results and a function for their gradient.

    That function takes one gradient for each result, and returns one for each positional argument, or
    None. It may use the results and other tensors, and is built at once, so it survives export.
    """

    @functools.wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        graph = graph_of(*arguments)
        with graph.store.transaction():
            first_new = len(graph.store.by_id)
            xs = [apply("Identity", as_output(argument, graph), graph=graph) for argument in arguments]
            returned = function(*xs, **options)
            if not (isinstance(returned, tuple) and len(returned) == 2 and callable(returned[1])):
                raise InvalidArgumentError(
                    "A custom_gradient function must return its results and a gradient function."
                )
            results, backward = returned
            many = isinstance(results, list | tuple)
            ys = [graph.store.capture(as_output(y, graph)) for y in (results if many else [results])]
            hidden = _hidden_inputs(ys, xs, first_new)
            outputs = with_gradient(ys, xs, functools.partial(_checked, backward, xs), hidden)
        return outputs if many else outputs[0]

    return wrapper


def _hidden_inputs(ys: Sequence[Output], xs: Sequence[Output], first_new: int) -> list[Output]:
    """The tensors that the user's function took from its surroundings, and not through its arguments."""

    def is_older(x: Output) -> bool:
        return x.op.id < first_new or x.op.type in (ARGUMENT, "Placeholder", "VarHandleOp")

    found = reachable(ys, lambda x: () if x in xs or is_older(x) or x.op.type == "StopGradient" else x.op.inputs)
    return [x for x in found if x not in xs and is_older(x) and is_differentiable(x)]


def _checked(backward: Callable[..., Any], xs: list[Output], dys: list[Output]) -> list[Output]:
    returned = called(backward, "A custom gradient", "one gradient for each result", *dys)
    dxs = _one_each(returned, len(xs), "A custom gradient")
    return [zeros_for(x) if dx is None else as_output(dx, dys[0].graph, x.dtype) for x, dx in zip(xs, dxs, strict=True)]


def identity_n_gradient(op: Operation, grads: Gradients, wanted: Sequence[bool]) -> Sequence[Any]:
    function = op.stored_attrs.get(GRADIENT_FUNCTION)
    if not isinstance(function, Function):
        return grads
    results, arguments, hidden = op.get_attr(GRADIENT_COUNTS)
    if GRADIENT_TARGETS in op.stored_attrs:
        return _imported_gradient(op, function, grads[:results])
    first_captured = results + arguments + hidden
    for k in range(results + arguments, first_captured):
        if wanted[k]:
            raise InvalidArgumentError(
                f"{op.origin()} depends on {op.inputs[k].name!r}, which its custom gradient leaves out. "
                "Pass that tensor as a positional argument, or through `ops.stop_gradient`."
            )
    # Where the gradient uses a result, it gets the op's own, so that a second derivative is custom too.
    own = dict(zip(op.inputs[:results], op.outputs, strict=False))
    dys = [zeros_for(y) if dy is None else dy for y, dy in zip(op.outputs[:results], grads, strict=False)]
    inputs = [*dys, *(own.get(x, x) for x in op.inputs[first_captured:])]
    call = add_branches(building_graph(op.graph), None, [function], inputs, "custom", boolean=False)
    return [*[None] * results, *call.outputs]


def _imported_gradient(op: Operation, function: Function, grads: Gradients) -> list[Output | None]:
    """As in TensorFlow, a second derivative follows the forward ops behind the tensors that the function captured."""
    # TensorFlow traced the function with an argument like each result, even where no gradient can flow.
    dys = [
        dy if dy is not None else y if y.dtype is dtypes.resource or not is_differentiable(y) else zeros_for(y)
        for y, dy in zip(op.inputs, grads, strict=False)
    ]
    inputs, targets = [*dys, *op.inputs[len(dys) :]], op.get_attr(GRADIENT_TARGETS)
    if (len(function.code.inputs), len(function.code.outputs)) != (len(inputs), len(targets)):
        raise InvalidArgumentError(f"The gradient function {function.name!r} does not fit {op.origin()}.")
    call = add_branches(building_graph(op.graph), None, [function], inputs, "custom", boolean=False)
    parts = defaultdict(list)
    for k, output in zip(targets, call.outputs, strict=True):
        parts[k].append(output)
    return [_dense(x, *parts[k][:2]) if k in parts else None for k, x in enumerate(op.inputs)]


def _dense(x: Output, values: Output, indices: Output | None = None) -> Output:
    """A gradient that may be given for only some rows of `x`."""
    return values if indices is None else apply("UnsortedSegmentSum", values, indices, apply("Shape", x)[0])
