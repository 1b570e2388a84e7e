"""Adds the op that takes one step of training."""

import functools
from collections.abc import Callable, Sequence

from jgraph.autodiff.dependence import is_differentiable, passes_gradient, sources
from jgraph.errors import InvalidArgumentError, errors_within
from jgraph.graph import BaseGraph, Operand, Operation, Output, Trait, Variable, reachable
from jgraph.graph.building import as_output, graph_of
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.graph.names import check_name
from jgraph.ops.basic import group
from jgraph.ops.gradient_rules import cast_to
from jgraph.program import dtypes, shapes
from jgraph.public_graph import public
from jgraph.train.clipping import clip_by_global_norm
from jgraph.train.optimizers import LearningRate, Optimizer, Parameter, StepCount


def minimize(
    loss: Output,
    optimizer: Optimizer,
    *,
    variables: Sequence[Output] | None = None,
    clip_norm: float | Output | None = None,
    name: str | None = None,
) -> Operation:
    """An op that takes one step toward a lower `loss` each time it is run. A loss fetched with it is the one before.

    By default it trains `trainable_variables(loss)`. `variables` lists the ones to train instead, whatever their
    marks. With `clip_norm`, the gradients first pass through `clip_by_global_norm`.
    What the optimizer remembers is kept in new variables, so each Session trains on its own.
    """
    _require_loss(loss)
    graph = graph_of(loss)
    chosen = trainable_variables(loss) if variables is None else list(dict.fromkeys(_checked(variables)))

    def differentiate() -> list[Output]:
        value, unconnected = as_output(loss, graph), "zeros" if variables is None else "error"
        gradients = public(graph).add_gradients([value], chosen, unconnected=unconnected)
        return [*(gradients if clip_norm is None else clip_by_global_norm(gradients, clip_norm)[0]), value]

    return _add_step(graph, optimizer, chosen, differentiate, name)


def apply_gradients(
    optimizer: Optimizer, gradients: Sequence[Operand], variables: Sequence[Output], *, name: str | None = None
) -> Operation:
    """An op that takes one step with gradients that you have computed, one for each of the variables."""
    chosen = _checked(variables)
    if not isinstance(gradients, list | tuple) or len(gradients) != len(chosen):
        raise InvalidArgumentError(
            f"gradients must be a list with one for each of the {len(chosen)} variables, but is {gradients!r:.80}."
        )
    if len({variable.op for variable in chosen}) < len(chosen):
        twice = next(x for k, x in enumerate(chosen) if x in chosen[:k])
        raise InvalidArgumentError(f"variables lists {twice.op.name!r} twice. List it once, and add up its gradients.")
    graph = graph_of(chosen, gradients)
    return _add_step(graph, optimizer, chosen, lambda: [*map(_gradient, chosen, gradients)], name)


def _add_step(
    graph: BaseGraph,
    optimizer: Optimizer,
    variables: Sequence[Output],
    add_inputs: Callable[[], list[Output]],
    name: str | None,
) -> Operation:
    """`add_inputs` gives a gradient for each variable, and then any other tensors to compute before the updates."""
    if not isinstance(optimizer, Optimizer):
        raise InvalidArgumentError(f"The optimizer must be such as `jgraph.train.Adam()`, but is {optimizer!r:.80}.")
    check_name(name := "train" if name is None else name)
    contexts = graph.store.contexts

    @functools.cache
    def steps() -> Output:
        return public(graph).variable(0, dtype=dtypes.int64, name="steps", trainable=False).assign_add(1)

    with graph.store.transaction():
        scope = graph.store.claim_scope(contexts.current().scope + name, exact=False)
        with contexts.changed(scope=f"{scope}/"):
            inputs, rate = add_inputs(), _rate(optimizer.learning_rate, graph, steps)
            rates = {dtype: cast_to(rate, dtype) for dtype in dict.fromkeys(x.dtype for x in variables)}
            trained = [Parameter(x, dx, rates[x.dtype]) for x, dx in zip(variables, inputs, strict=False)]
            # No variable may change while anything that this step uses has yet to read it.
            with graph.control_dependencies([group(*inputs, *rates.values(), name="ready")]):
                updates = optimizer.add_updates(trained, steps)
        with contexts.changed(scope=""):
            return group(*updates, name=scope)


def _rate(given: LearningRate, graph: BaseGraph, steps: StepCount) -> Output:
    with errors_within("The learning rate"):
        rate = as_output(given(steps() - 1) if callable(given) else given, graph, dtypes.float64)
    if not rate.dtype.is_floating or rate.shape not in (None, ()):
        raise InvalidArgumentError(f"The learning rate must be one float, but is {rate!r}.")
    return rate


def _gradient(variable: Output, given: Operand) -> Output:
    with errors_within(f"The gradient of {variable.op.name!r}"):
        gradient = as_output(given, graph_of(variable, given), variable.dtype)
        if gradient.dtype is not variable.dtype or not shapes.compatible(gradient.shape, variable.shape):
            raise InvalidArgumentError(
                f"It must be {variable.dtype}{shapes.show(variable.shape)}, but is {gradient!r}."
            )
    return gradient


def trainable_variables(loss: Output) -> list[Output]:
    """The float variables that the loss depends on, other than through `ops.stop_gradient`, in the order added.

    It leaves out those that are marked as not trainable, by `trainable=False` or by a loaded model.
    """

    def feeding(x: Output) -> list[Output]:
        return list(filter(is_differentiable, sources(x.op))) if passes_gradient(x.op) else []

    _require_loss(loss)
    found = [variable for x in reachable([loss], feeding) if (variable := _as_trainable(x)) is not None]
    if not found:
        raise InvalidArgumentError(
            f"{loss.name!r} has no gradient by any float variable. Make its weights with `graph.variable`."
        )
    trainable = [variable for variable in found if not variable.op.stored_attrs.get(NOT_TRAINABLE)]
    if not trainable:
        raise InvalidArgumentError(
            f"{loss.name!r} depends only on variables that are marked as not trainable, such as {found[0].op.name!r}. "
            "List those to train in `variables`."
        )
    return sorted(trainable, key=lambda variable: variable.op.id)


def _require_loss(loss: object) -> None:
    if not isinstance(loss, Output):
        raise InvalidArgumentError(f"The loss must be an Output, but is {loss!r:.80}.")


def _as_trainable(x: object) -> Output | None:
    if not isinstance(x, Output) or not x.op.has_trait(Trait.VARIABLE):
        return None
    variable = Variable(x.op, 0) if x.op.type == "VarHandleOp" else x
    return variable if variable.dtype.is_floating else None


def _checked(variables: Sequence[Output]) -> list[Output]:
    if not isinstance(variables, list | tuple) or not variables:
        raise InvalidArgumentError(f"variables must be a list of one or more, but is {variables!r:.80}.")
    found: dict[Operation, Output] = {}  # Each mention of a variable gives the same object.
    for given in variables:
        if (variable := _as_trainable(given)) is None:
            raise InvalidArgumentError(f"Only float variables can be trained, and {given!r:.80} is not one.")
        found.setdefault(variable.op, variable)
    return [found[given.op] for given in variables]
