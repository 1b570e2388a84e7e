"""Running sums and products."""

from collections.abc import Callable

from jgraph.graph import INDEX, Operand, Operation, Output, apply, define, gradient
from jgraph.ops.gradient_rules import conj
from jgraph.program import NUMBERS, Value, prims as p, shapes

__all__ = ["cumprod", "cumsum"]


def _running(combine: str, neutral: int) -> Callable[..., Value]:
    def along(x: Value, axis: int, exclusive: bool, reverse: bool) -> Value:
        if reverse:
            x = p.cut(x, None, None, -1, axis=axis)
        x = p.accumulate(x, axis, combine=combine)
        if exclusive:
            first = p.full(p.shape(p.cut(x, None, 1, axis=axis)), neutral, x.dtype)
            x = p.concat([first, p.cut(x, None, -1, axis=axis)], axis)
        return p.cut(x, None, None, -1, axis=axis) if reverse else x

    def lower(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
        axis = p.expect_rank(axis, 0, "the axis")
        if not (exclusive or reverse):
            return p.accumulate(x, axis, combine=combine)
        if x.rank is not None and axis.constant is not None:
            return along(x, shapes.axis(axis.scalar(), x.rank), exclusive, reverse)
        sizes, position = p.shape(x), p.front_axis(axis, p.rank(x))
        p.require((position >= 0) & (position < p.rank(x)), "Axis {} is out of range for rank {}.", axis, p.rank(x))
        outer, inner = p.reduce_prod(p.cut(sizes, None, position)), p.reduce_prod(p.cut(sizes, position + 1, None))
        blocks = p.reshape(x, p.vector(outer, p.item(sizes, position), inner))
        return p.reshape(along(blocks, 1, exclusive, reverse), sizes)

    return lower


for _op_type, _lower in (("Cumsum", _running("add", 0)), ("Cumprod", _running("multiply", 1))):
    define(_op_type, "x: T, axis: Tidx -> out: T", exclusive=False, reverse=False, T=NUMBERS, Tidx=INDEX)(_lower)


@gradient("Cumsum")
def _cumsum_gradient(op: Operation, grad: Output) -> list[Output]:
    return [cumsum(grad, op.inputs[1], exclusive=op.get_attr("exclusive"), reverse=not op.get_attr("reverse"))]


@gradient("Cumprod")
def _cumprod_gradient(op: Operation, grad: Output) -> list[Output]:
    """As in TensorFlow, an element that is zero gets no gradient."""
    (total,) = _cumsum_gradient(op, grad * conj(op.output()))
    return [apply("DivNoNan", total, conj(op.inputs[0]))]


def cumsum(
    x: Operand, axis: Operand = 0, *, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Output:
    """The running sum along an axis. If `exclusive`, each element is left out of its own sum."""
    return apply("Cumsum", x, axis, name=name, exclusive=exclusive, reverse=reverse)


def cumprod(
    x: Operand, axis: Operand = 0, *, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Output:
    """The running product along an axis. If `exclusive`, each element is left out of its own product."""
    return apply("Cumprod", x, axis, name=name, exclusive=exclusive, reverse=reverse)
