"""The rules by which a step changes the variables."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, ShapeAttr, Variable, add_op, apply, apply_op, graph_of
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.program import dtypes, shapes
from jgraph.public_graph import public
from jgraph.train.settings import require_not_negative

LearningRate: TypeAlias = float | Output | Callable[[Output], Output]
# Gives the number of steps taken, this one included. The variable that counts them is added on first use.
StepCount: TypeAlias = Callable[[], Output]


@dataclass(frozen=True)
class Parameter:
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
    """`variable -= learning_rate * gradient`. Any optimizer's learning rate may be a scalar Output or a schedule."""

    learning_rate: LearningRate

    def add_updates(self, trained: Sequence[Parameter], steps: StepCount) -> list[Operation]:
        return [each.update("ApplyGradientDescent", each.rate, each.gradient) for each in trained]


@dataclass(frozen=True)
class Momentum:
    """`velocity = momentum * velocity + gradient`, and then `variable -= learning_rate * velocity`."""

    learning_rate: LearningRate
    momentum: float
    _: KW_ONLY
    nesterov: bool = False

    def add_updates(self, trained: Sequence[Parameter], steps: StepCount) -> list[Operation]:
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

    learning_rate: LearningRate = 0.001
    _: KW_ONLY
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-7

    def add_updates(self, trained: Sequence[Parameter], steps: StepCount) -> list[Operation]:
        types = dict.fromkeys(each.variable.dtype for each in trained)
        powers = {dtype: self._powers(apply("Cast", steps(), DstT=dtype)) for dtype in types}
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


@dataclass(frozen=True)
class AdamW(Adam):
    """`variable -= learning_rate * weight_decay * variable`, and then a step of Adam, with the defaults of Keras."""

    weight_decay: float = 0.004

    def __post_init__(self) -> None:
        require_not_negative(weight_decay=self.weight_decay)

    def add_updates(self, trained: Sequence[Parameter], steps: StepCount) -> list[Operation]:
        decays = [each.update("ApplyGradientDescent", each.rate * self.weight_decay, each.variable) for each in trained]
        with graph_of(trained[0].rate).control_dependencies(decays):
            return super().add_updates(trained, steps)


Optimizer: TypeAlias = SGD | Momentum | Adam
