"""The steps of optimizers, for resource variables and for TF1's references."""

from collections.abc import Callable
from typing import Any

from jgraph.graph import define
from jgraph.ops.variables import load, store
from jgraph.program import FLOATS, INEXACT, DType, Value, prims as p

# Takes the value of each input by its name, and gives the new values of the variable and its slots.
_Rule = Callable[..., list[Value]]


def _step(
    op_type: str, state: str, operands: str, gradient: str, among: tuple[DType, ...], **options: bool
) -> Callable[[_Rule], _Rule]:
    """Declare both forms of an op. `state` names its variables, and all other inputs but `gradient` are scalars."""
    variable_names, operand_names = state.split(), operands.split()

    def declare(rule: _Rule) -> _Rule:
        def by_reference(*inputs: Value, **attrs: Any) -> Value:
            variables, dtype = inputs[: len(variable_names)], inputs[-1].dtype
            values = [*(load(variable, dtype) for variable in variables), *inputs[len(variables) :]]
            arguments = {}
            for name, value in zip((*variable_names, *operand_names), values, strict=True):
                if name in (*variable_names[1:], gradient):
                    value = p.same_shape(value, values[0], f"{name!r} for this variable")
                elif name in operand_names:
                    value = p.expect_rank(value, 0, repr(name))
                arguments[name] = p.widened(value)
            updated = [p.cast(value, dtype) for value in rule(**arguments, **{key: attrs[key] for key in options})]
            for variable, value in zip(variables, updated, strict=True):
                store(variable, value)
            return variables[0]

        def by_handle(*inputs: Value, **attrs: Any) -> None:
            by_reference(*inputs, **attrs)

        for prefix, kind, result, lower in (
            ("", "&T", "out: &T", by_reference),
            ("Resource", "resource", "", by_handle),
        ):
            inputs = [*(f"{name}: {kind}" for name in variable_names), *(f"{name}: T" for name in operand_names)]
            attrs: dict[str, Any] = {"T": among, "use_locking": False, **options}
            define(prefix + op_type, f"{', '.join(inputs)} -> {result}", stateful=True, **attrs)(lower)
        return rule

    return declare


@_step("ApplyGradientDescent", "var", "alpha delta", "delta", INEXACT)
def _gradient_descent(*, var: Value, alpha: Value, delta: Value) -> list[Value]:
    return [var - delta * alpha]


@_step("ApplyMomentum", "var accum", "lr grad momentum", "grad", INEXACT, use_nesterov=False)
def _momentum(*, var: Value, accum: Value, lr: Value, grad: Value, momentum: Value, use_nesterov: bool) -> list[Value]:
    accum = accum * momentum + grad
    return [var - (grad + accum * momentum if use_nesterov else accum) * lr, accum]


@_step(
    "ApplyAdam", "var m v", "beta1_power beta2_power lr beta1 beta2 epsilon grad", "grad", FLOATS, use_nesterov=False
)
def _adam(
    *, var: Value, m: Value, v: Value, beta1_power: Value, beta2_power: Value, lr: Value, beta1: Value, beta2: Value,
    epsilon: Value, grad: Value, use_nesterov: bool,
) -> list[Value]:  # fmt: skip
    rate = lr * p.sqrt(1 - beta2_power) / (1 - beta1_power)
    m = m + (grad - m) * (1 - beta1)
    v = v + (grad * grad - v) * (1 - beta2)
    direction = grad * (1 - beta1) + m * beta1 if use_nesterov else m
    return [var - direction * rate / (p.sqrt(v) + epsilon), m, v]
