"""Carries gradients back through the ops of one graph or function."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from jgraph.autodiff.dependence import dependence, is_differentiable, sources
from jgraph.control_flow.op_types import is_call
from jgraph.control_flow.substitution import chosen_substitutes, stand_ins
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.graph import ARGUMENT, BaseGraph, Operation, Output, apply, as_output, inference, reachable, upstream
from jgraph.graph.gradient_marks import GRADIENT_FUNCTION, override_of
from jgraph.program import dtypes

Gradients = Sequence[Output | None]
# A rule takes the op, the gradients of its outputs, and a flag for each input that tells if its gradient is wanted.
Rule = Callable[[Operation, Gradients, Sequence[bool]], Sequence[Any]]
# These rules override an op's declared gradient. They are for ops that run functions, and from `register_gradient`.
RULES: dict[str, Rule] = {}


def gradient_dtype(x: Output) -> dtypes.DType:
    """A variable's gradient is that of its value."""
    held = inference.value_of(x).type.element if x.dtype is dtypes.resource else None
    return x.dtype if held is None else held.dtype


def zeros_for(x: Output) -> Output:
    """The gradient of a tensor, a list or a variable that nothing flows to."""
    if x.dtype is dtypes.resource:
        x = apply("ReadVariableOp", x, dtype=gradient_dtype(x))
    return apply("ZerosLike", x)


def backpropagate(
    graph: BaseGraph, seeds: Sequence[tuple[Output, Output]], xs: Sequence[Output]
) -> list[Output | None]:
    """The gradient of each x, or None if it has none. `seeds` pairs each y with its gradient. New ops go to `graph`."""
    # If an op and its twin are both differentiated, the op passes its gradients on, so one backward op serves both.
    substitutes = chosen_substitutes(reachable((y.op for y, _ in seeds), lambda op: [x.op for x in sources(op)]))
    twinned = {op: substitute.outputs for op, substitute in substitutes.items() if substitute.is_twin}

    def sources_of(op: Operation) -> Sequence[Output]:
        return twinned.get(op) or sources(op)

    ops = upstream((y.op for y, _ in seeds), lambda op: [x.op for x in sources_of(op)])
    active = {x for x in xs if is_differentiable(x)}
    for op in ops:
        given = sum(1 << k for k, x in enumerate(sources_of(op)) if x in active)
        masks = [1 << k for k in range(len(op.outputs))] if op in twinned else dependence(op)
        active.update(x for x, mask in zip(op.outputs, masks, strict=True) if mask & given)
    terms: dict[Output, list[Output]] = defaultdict(list)
    for y, dy in seeds:
        if y in active:
            terms[y].append(dy)

    def total(x: Output) -> Output | None:
        if len(terms.get(x, ())) > 1:
            terms[x] = [apply("AddN", terms[x], graph=graph)]
        return terms[x][0] if x in terms else None

    contexts = graph.store.contexts
    scope = contexts.current().scope
    for op in reversed(ops):
        wanted = [x in active for x in sources_of(op)]
        if op in twinned:
            for x, y in zip(twinned[op], op.outputs, strict=True):
                if x in active and (gradient := total(y)) is not None:
                    terms[x].append(gradient)
        elif any(wanted) and any(x in terms for x in op.outputs):
            with contexts.changed(scope=f"{scope}{_label(op)}_grad/", forward=_described(op)):
                for x, gradient in _input_gradients(graph, op, list(map(total, op.outputs)), wanted):
                    terms[x].append(gradient)
    return list(map(total, xs))


def _label(op: Operation) -> str:
    # Names grow with each order of derivative, so only the end of a long one is kept.
    return op.name[-100:].lstrip("/_->")


def _described(op: Operation) -> str:
    place = f", {op.source.file}:{op.source.line}" if op.source else ""
    return f"{op.name!r} ({op.type}{place})"


def _input_gradients(
    graph: BaseGraph, op: Operation, grads: Gradients, wanted: Sequence[bool]
) -> list[tuple[Output, Output]]:
    if stand_ins(op) is not None or op.type == ARGUMENT:
        items: Sequence[Any] = grads
    elif rule := _rule(op):
        items = rule(op, grads, wanted)
    elif op.definition is not None and op.definition.gradient is not None:
        try:
            items = op.definition.gradient(op, *grads)
        except Error as error:
            raise error.within(f"The gradient of {op.origin()}") from None
    else:
        raise UnimplementedError(
            f"{op.origin()} has no gradient. Give it one with `jgraph.register_gradient({op.type!r})`, "
            "or cut it off with `ops.stop_gradient`."
        )
    results = []
    for x, item, is_wanted in zip(sources(op), items, wanted, strict=False):
        if is_wanted and (item := item() if callable(item) else item) is not None:
            gradient = as_output(item, graph, x.dtype)
            if x.dtype is not dtypes.resource and gradient.dtype is not x.dtype:
                raise InvalidArgumentError(
                    f"The gradient of {op.origin()} gives {gradient.dtype} for {x.name!r}, which is {x.dtype}."
                )
            results.append((x, gradient))
    return results


def _rule(op: Operation) -> Rule | None:
    name = None if GRADIENT_FUNCTION in op.stored_attrs else override_of(op)
    if name is None:
        return RULES.get(op.type) or (RULES["PartitionedCall"] if is_call(op) else None)
    if name in RULES:
        return RULES[name]
    remedy = f"Write it with `jgraph.register_gradient({name!r})`"
    if op.type == "IdentityN":
        remedy += " (the node's inputs are the results, the arguments and the variables)"
        remedy += ", load a SavedModel that was saved with its custom gradients"
    raise UnimplementedError(
        f"{op.origin()} has the custom gradient {name!r}, which was Python code that jgraph cannot get from the file. "
        f"{remedy}, or cut it off with `ops.stop_gradient`."
    )
