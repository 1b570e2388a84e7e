"""Trains a graph's variables by gradient descent.

step = jg.train.minimize(loss, jg.train.Adam(0.01))
for batch in batches:
    session.run(loss, {x: batch}, targets=[step])
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from jgraph.autodiff.dependence import is_differentiable, passes_gradient, sources
from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Operation, Output, ShapeAttr, Trait, Variable, reachable
from jgraph.graph.building import add_op, apply, apply_op, as_output, graph_of
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.graph.names import check_name
from jgraph.ops.basic import group
from jgraph.program import DType, dtypes, shapes
from jgraph.public_graph import Graph, public

__all__ = ["SGD", "Adam", "Momentum", "minimize"]


@dataclass(frozen=True)
class _Parameter:
    """A resource variable or a TF1 variable, with its gradient and the learning rate in its type."""

    variable: Output
    gradient: Output
    rate: Output

    def update(self, op_type: str, *operands: Output | float, **attrs: bool) -> Operation:
        prefix = "Resource" if isinstance(self.variable, Variable) else ""
        return apply_op(prefix + op_type, self.variable, *operands, name=None, graph=None, **attrs)

    def slot(self, name: str) -> Output:
        """A new variable like this one, that starts at zero."""
        variable, graph = self.variable, self.variable.graph
        name = f"{variable.op.name}/{name}"
        # It is set up once, whatever loop or control dependencies the step is in.
        with graph.store.contexts.changed(body=None, controls=()):
            if (sizes := shapes.known(variable.shape)) is None:
                zeros = apply("ZerosLike", variable)
            else:
                zeros = apply("Fill", list(sizes), graph.constant(0, dtype=variable.dtype))
            if isinstance(variable, Variable):
                return public(graph).variable(zeros, name=name, trainable=False)
            attrs = {"dtype": variable.dtype, "shape": ShapeAttr(variable.shape), NOT_TRAINABLE: True}
            slot = add_op("VariableV2", [], attrs, graph=graph, name=name).output()
            graph.store.add_initializer(apply_op("Assign", slot, zeros))
            return slot


@dataclass(frozen=True)
class SGD:
    """`variable -= learning_rate * gradient`. Any optimizer's learning rate may be a scalar Output."""

    learning_rate: float | Output

    def add_updates(self, graph: Graph, trained: Sequence[_Parameter]) -> list[Operation]:
        return [each.update("ApplyGradientDescent", each.rate, each.gradient) for each in trained]


@dataclass(frozen=True)
class Momentum:
    """`velocity = momentum * velocity + gradient`, and then `variable -= learning_rate * velocity`."""

    learning_rate: float | Output
    momentum: float
    _: KW_ONLY
    nesterov: bool = False

    def add_updates(self, graph: Graph, trained: Sequence[_Parameter]) -> list[Operation]:
        return [
            each.update(
                "ApplyMomentum", each.slot("velocity"), each.rate, each.gradient, self.momentum,
                use_nesterov=self.nesterov,
            )
            for each in trained
        ]  # fmt: skip


@dataclass(frozen=True)
class Adam:
    """Kingma and Ba's method, with the defaults of Keras."""

    learning_rate: float | Output = 0.001
    _: KW_ONLY
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-7

    def add_updates(self, graph: Graph, trained: Sequence[_Parameter]) -> list[Operation]:
        steps = graph.variable(0, dtype=dtypes.int64, name="steps", trainable=False).assign_add(1)
        types = dict.fromkeys(each.variable.dtype for each in trained)
        powers = {dtype: self._powers(apply("Cast", steps, DstT=dtype)) for dtype in types}
        return [
            each.update(
                "ApplyAdam", each.slot("m"), each.slot("v"), *powers[each.variable.dtype], each.rate, self.beta_1,
                self.beta_2, self.epsilon, each.gradient,
            )
            for each in trained
        ]  # fmt: skip

    def _powers(self, steps: Output) -> list[Output]:
        for name, beta in (("beta_1", self.beta_1), ("beta_2", self.beta_2)):
            if not 0 <= float(dtypes.as_array(beta, steps.dtype)) < 1:
                raise InvalidArgumentError(f"{name} must be at least 0 and, as {steps.dtype}, below 1. It is {beta}.")
        return [apply("Pow", beta, steps) for beta in (self.beta_1, self.beta_2)]


def minimize(
    loss: Output,
    optimizer: SGD | Momentum | Adam,
    *,
    variables: Sequence[Output] | None = None,
    name: str | None = None,
) -> Operation:
    """An op that takes one step toward a lower `loss` each time it is run. A loss fetched with it is the one before.

    By default it trains every float variable that the loss depends on, other than through `ops.stop_gradient`,
    but for those that are marked as not trainable. `variables` lists the ones to train instead, whatever their marks.
    What the optimizer remembers is kept in new variables, so each Session trains on its own.
    """
    if not isinstance(loss, Output):
        raise InvalidArgumentError(f"The loss must be an Output, but is {loss!r:.80}.")
    if not isinstance(optimizer, SGD | Momentum | Adam):
        raise InvalidArgumentError(f"The optimizer must be such as `jgraph.train.Adam()`, but is {optimizer!r:.80}.")
    check_name(name := "train" if name is None else name)
    graph = graph_of(loss)
    contexts = graph.store.contexts
    with graph.store.transaction():
        scope = graph.store.claim_scope(contexts.current().scope + name, exact=False)
        with contexts.changed(scope=f"{scope}/"):
            loss = as_output(loss, graph)
            chosen = _variables_of(loss) if variables is None else _checked(variables)
            gradients = public(graph).add_gradients(
                [loss], chosen, unconnected="zeros" if variables is None else "error"
            )
            types = dict.fromkeys(variable.dtype for variable in chosen)
            rates = {dtype: _rate(optimizer.learning_rate, graph, dtype) for dtype in types}
            trained = [_Parameter(x, dx, rates[x.dtype]) for x, dx in zip(chosen, gradients, strict=True)]
            # No variable may change while anything that this step uses has yet to read it.
            with graph.control_dependencies([group(loss, *gradients, *rates.values(), name="ready")]):
                updates = optimizer.add_updates(public(graph), trained)
        with contexts.changed(scope=""):
            return group(*updates, name=scope)


def _rate(given: float | Output, graph: BaseGraph, dtype: DType) -> Output:
    rate = as_output(given, graph, dtype)
    if not rate.dtype.is_floating or rate.shape not in (None, ()):
        raise InvalidArgumentError(f"The learning rate must be one float, but is {given!r:.80}.")
    return rate if rate.dtype is dtype else apply("Cast", rate, DstT=dtype)


def _as_trainable(x: object) -> Output | None:
    if not isinstance(x, Output) or not x.op.has_trait(Trait.VARIABLE):
        return None
    variable = Variable(x.op, 0) if x.op.type == "VarHandleOp" else x
    return variable if variable.dtype.is_floating else None


def _variables_of(loss: Output) -> list[Output]:
    def feeding(x: Output) -> list[Output]:
        return list(filter(is_differentiable, sources(x.op))) if passes_gradient(x.op) else []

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


def _checked(variables: Sequence[Output]) -> list[Output]:
    if not isinstance(variables, list | tuple) or not variables:
        raise InvalidArgumentError(f"variables must be a list of one or more, but is {variables!r:.80}.")
    found: dict[Operation, Output] = {}
    for given in variables:
        if (variable := _as_trainable(given)) is None:
            raise InvalidArgumentError(f"Only float variables can be trained, and {given!r:.80} is not one.")
        found[variable.op] = variable
    return list(found.values())
