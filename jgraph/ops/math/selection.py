"""Ops that take each element from one operand or another."""

from jgraph.graph import Operand, Operation, Output, Trait, adding_ops, apply, as_output, define, gradient
from jgraph.ops.basic import with_shape
from jgraph.ops.gradient_rules import Lazy, unbroadcast
from jgraph.ops.math.elementwise import BINARY, scalar_or_like, unbroadcast_input
from jgraph.program import NUMBERS, REALS, Value, prims as p

__all__ = ["clip_by_value", "maximum", "minimum"]

_SELECT = "condition: bool, t: T, e: T -> output: T"


@define("Select", _SELECT)
def _select(condition: Value, t: Value, e: Value) -> Value:
    """The condition is a scalar, a vector that picks whole rows, or of the operands' shape."""
    t = p.same_shape(t, e, "the two choices")
    if condition.rank == 0:
        return p.select(condition, t, e)
    if condition.rank is not None and (condition.rank > 1 or t.rank == 1):
        return p.select(p.same_shape(condition, t, "the condition and the choices"), t, e)
    rank, missing = p.rank(condition), p.rank(t) - p.rank(condition)
    p.require(
        p.equal(missing, 0) | ((rank <= 1) & (missing > 0)),
        "The condition must be a scalar, a vector or of the choices' shape {}, but its shape is {}.",
        p.shape(t),
        p.shape(condition),
    )
    condition = p.expect_shape(condition, p.cut(p.shape(t), None, rank), "the condition")
    aligned = p.reshape(condition, p.vector(p.shape(condition), p.filled(missing, 1)))
    return with_shape(p.select(aligned, t, e), t.shape, "the result")


@gradient("Select")
def _select_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    condition, zeros = op.inputs[0], apply("ZerosLike", grad)
    return [None, lambda: apply("Select", condition, grad, zeros), lambda: apply("Select", condition, zeros, grad)]


define("SelectV2", _SELECT)(p.select)


def _only_where(condition: Output, grad: Output) -> Output:
    return apply("SelectV2", condition, grad, 0)


def _except_where(condition: Output, grad: Output) -> Output:
    return apply("SelectV2", condition, 0, grad)


@gradient("SelectV2")
def _select_v2_gradient(op: Operation, grad: Output) -> list[Lazy | None]:
    condition = op.inputs[0]
    return [
        None,
        unbroadcast_input(op, 1, lambda: _only_where(condition, grad)),
        unbroadcast_input(op, 2, lambda: _except_where(condition, grad)),
    ]


define("Maximum", BINARY, T=REALS, traits=Trait.ELEMENTWISE)(p.maximum)
define("Minimum", BINARY, T=REALS, traits=Trait.ELEMENTWISE)(p.minimum)


@gradient("Maximum Minimum")
def _extreme_gradient(op: Operation, grad: Output) -> list[Lazy]:
    """A tie goes to x."""
    x, y = op.inputs
    takes_x = x >= y if op.type == "Maximum" else x <= y
    return unbroadcast(x, y, lambda: _only_where(takes_x, grad), lambda: _except_where(takes_x, grad))


def maximum(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The larger of `x` and `y`, element by element."""
    return apply("Maximum", x, y, name=name)


def minimum(x: Operand, y: Operand, *, name: str | None = None) -> Output:
    """The smaller of `x` and `y`, element by element."""
    return apply("Minimum", x, y, name=name)


@define("ClipByValue", "t: T, clip_value_min: T, clip_value_max: T -> output: T", T=NUMBERS)
def _clip_by_value(t: Value, low: Value, high: Value) -> Value:
    if t.dtype.is_complex:
        return p.complex_(*(_clip_by_value(part(t), part(low), part(high)) for part in (p.real, p.imag)))
    low, high = (scalar_or_like(bound, t, "each bound") for bound in (low, high))
    capped = p.select(high < t, high, t)
    return p.select(capped < low, low, capped)


@gradient("ClipByValue")
def _clip_by_value_gradient(op: Operation, grad: Output) -> list[Lazy]:
    t, low, high = op.inputs
    raised = minimum(t, high) < low
    lowered = (t > high) & ~raised
    return [
        lambda: _except_where(raised | lowered, grad),
        unbroadcast_input(op, 1, lambda: _only_where(raised, grad)),
        unbroadcast_input(op, 2, lambda: _only_where(lowered, grad)),
    ]


def clip_by_value(t: Operand, clip_value_min: Operand, clip_value_max: Operand, *, name: str | None = None) -> Output:
    """The bounds broadcast."""
    with adding_ops(t, clip_value_min, clip_value_max) as graph:
        dtype = next((x.dtype for x in (t, clip_value_min, clip_value_max) if isinstance(x, Output)), None)
        return maximum(minimum(as_output(t, graph, dtype), clip_value_max), clip_value_min, name=name)
