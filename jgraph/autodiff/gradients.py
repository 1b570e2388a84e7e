"""Implements `Graph.add_gradients`: checks its arguments, seeds the gradients and starts backpropagation."""

import functools
from collections.abc import Sequence
from typing import Any

from jgraph.autodiff.backprop import RULES, backpropagate, gradient_dtype, zeros_for
from jgraph.autodiff.branches import branch_gradient
from jgraph.autodiff.custom import identity_n_gradient
from jgraph.autodiff.dependence import influence, sources
from jgraph.autodiff.loops import loop_gradient
from jgraph.control_flow.frame_substitutes import substitute_frames
from jgraph.control_flow.op_types import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS
from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Operand, Output, apply, as_output, building_graph, check_name, edge, reachable
from jgraph.graph.collector import collector_paused
from jgraph.handles import new_handle
from jgraph.program import dtypes, shapes

RULES.update(dict.fromkeys(WHILE_OPS, loop_gradient))
RULES.update(dict.fromkeys((*IF_OPS, *CASE_OPS, *CALL_OPS), branch_gradient))
RULES["IdentityN"] = identity_n_gradient


def add_gradients(
    graph: BaseGraph,
    ys: Output | Sequence[Output],
    xs: Output | Sequence[Output],
    dx: Sequence[Operand] | None,
    prefix: str | None,
    unconnected: str,
) -> list[Output]:
    if unconnected not in ("error", "zeros"):
        raise InvalidArgumentError(f"unconnected must be 'error' or 'zeros', but is {unconnected!r}.")
    graph = building_graph(graph)
    graph.store.require_building()
    contexts = graph.store.contexts
    if prefix:
        check_name(prefix)
    # Calls take turns, because each call extends the twins that the one before it made.
    with graph.store.root.store.differentiating, collector_paused(), graph.store.transaction():
        outputs, inputs = _tensors(graph, ys, "ys"), _tensors(graph, xs, "xs")
        wanted = prefix or f"{contexts.current().scope}gradients"
        scope = graph.store.claim_scope(wanted.rstrip("/"), exact=bool(prefix))
        with contexts.changed(scope=f"{scope}/"):
            outputs = [graph.store.capture(as_output(y, graph)) for y in outputs]
            seeds = _seeds(graph, outputs, dx)
        with contexts.changed(scope=f"{scope}/", unchecked=True, gradient_pass=f"{scope}@{new_handle():x}"):
            inputs = [edge(x) for x in inputs]
            substitute_frames(graph, outputs, inputs)
            _check_connected(outputs, inputs, unconnected)
            found = backpropagate(graph, seeds, inputs)
            return [zeros_for(x) if gradient is None else gradient for x, gradient in zip(inputs, found, strict=True)]


def _tensors(graph: BaseGraph, given: Output | Sequence[Output], what: str) -> list[Output]:
    items = [given] if isinstance(given, Output) else given
    if not isinstance(items, list | tuple) or not all(isinstance(item, Output) for item in items):
        raise InvalidArgumentError(f"{what} must be a list of Outputs, but is {given!r:.80}.")
    for item in items:
        graph.store.capture(edge(item))
        if gradient_dtype(edge(item)) not in dtypes.INEXACT:
            raise InvalidArgumentError(f"{item.name!r} is {item.dtype}, but {what} must be floats. Cast it first.")
    return list(items)


def _seeds(graph: BaseGraph, ys: Sequence[Output], dx: Sequence[Operand] | None) -> list[tuple[Output, Output]]:
    weights: Sequence[Any] = [None] * len(ys) if dx is None else dx if isinstance(dx, list | tuple) else [dx]
    if len(weights) != len(ys):
        raise InvalidArgumentError(f"dx has {len(weights)} items, but must have one for each of the {len(ys)} ys.")
    seeds = []
    for y, weight in zip(ys, weights, strict=True):
        if weight is None:
            seeds.append((y, apply("OnesLike", y)))
            continue
        dy = as_output(weight, graph, y.dtype)
        if dy.dtype is not y.dtype or not (dy.shape == () or shapes.compatible(dy.shape, y.shape)):
            raise InvalidArgumentError(f"The dx {dy!r} does not have the type and shape of its y, {y!r}.")
        seeds.append((y, apply("BroadcastTo", dy, apply("Shape", y))))
    return seeds


def _check_connected(ys: Sequence[Output], xs: Sequence[Output], unconnected: str) -> None:
    masks = functools.cache(influence)
    reached = reachable(ys, lambda y: (x for k, x in enumerate(sources(y.op)) if masks(y.op)[y.index] >> k & 1))
    for x in xs:
        if x not in reached and unconnected == "error":
            names = ", ".join(repr(y.name) for y in ys)
            raise InvalidArgumentError(
                f"{names} does not depend on {x.name!r}. Leave it out or, in Python, pass unconnected='zeros'."
            )
